import csv
import gzip
import statistics
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from deogen.benchmark.leaderboard import Leaderboard
from deogen.benchmark.ranking import Ranking, normalised

NAN = np.nan


def ranking_of(*proteins):
    ranking = Ranking(list("abc"))
    for assays in proteins:
        ranking.add_protein(np.array(assays, float))
    return ranking


def test_assays_are_averaged_within_a_protein_first_and_absence_is_not_zero():
    two_assays, without_c = [[[0.1, 0.3, 0.5]], [[0.2, 0.6, 0.3]]], [[[0.7, 0.4, NAN]]]
    table = ranking_of(two_assays, without_c).table().set_index("predictor")
    assert table.rank_score.to_dict() == pytest.approx({"c": 0.625, "a": 0.5, "b": 0.375})
    assert table["mean"].to_dict() == pytest.approx({"c": 0.4, "a": 0.425, "b": 0.425})
    assert table.proteins.to_dict() == {"c": 1, "a": 2, "b": 2}
    assert table["rank"].tolist() == [1, 2, 3]
    assert table.variation["b"] == pytest.approx(statistics.stdev([0.75, 0]) / 0.375)


def test_a_tie_is_even_and_a_lone_predictor_has_no_rank():
    values = normalised(np.array([[0.3, 0.3, NAN], [0.3, NAN, NAN]]))
    np.testing.assert_array_equal(values, [[0.5, 0.5, NAN], [NAN, NAN, NAN]])


def test_p_values_count_the_resamples_that_were_not_won():
    data, won, lost, tied = [3, 2, 1], [3, 2, 1], [2, 3, 1], [3, 3, 1]
    ranking = ranking_of([[data, won, won, lost, tied]])
    assert ranking.table().p_not_top.tolist() == [0.5, 0.75, 1]
    p_values = ranking.pairs().set_index(["predictor", "other"]).p_value
    assert (p_values["a", "b"], p_values["b", "a"], p_values["a", "c"]) == (0.5, 0.75, 0)


def test_two_predictors_meet_only_on_the_proteins_that_both_have():
    both, without_a = [[[2, 3, 1]] * 2], [[[NAN, 1, 2]] * 2]
    ranking = ranking_of(both, *[without_a] * 40)
    assert ranking.table().predictor.tolist() == ["c", "a", "b"]
    p_values = ranking.pairs().set_index(["predictor", "other"]).p_value
    assert (p_values["a", "b"], p_values["b", "a"], p_values["c", "b"]) == (1, 0, 0)


def test_the_interval_of_a_difference_is_that_of_a_paired_t_test():
    values = np.random.default_rng(0).random((7, 3))
    values[0, 1] = NAN
    pair = ranking_of(*values[:, None, None]).pairs().iloc[0]
    expected = ttest_rel(values[1:, 0], values[1:, 1]).confidence_interval()
    assert (pair.other, pair.proteins) == ("b", 6)
    assert (pair.difference_low, pair.difference_high) == pytest.approx(tuple(expected))


@pytest.mark.shared
@pytest.mark.parametrize("taxon", ["Human", "Virus"])
def test_the_leaderboard_is_ranked_as_the_papers_formula_ranks_it(shared_data, taxon):
    path = shared_data / "dms" / "leaderboards" / "dms_zero_shot_spearman_per_assay.csv.gz"
    with gzip.open(path, "rt") as text:
        rows = [row for row in csv.DictReader(text) if row["Taxon"] == taxon]
    shares = defaultdict(lambda: defaultdict(list))
    for row in rows:
        values = {model: float(row[model]) for model in list(row)[1:-5] if row[model]}
        worst, best = min(values.values()), max(values.values())
        for model, value in values.items():
            shares[model][row["UniProt ID"]].append((value - worst) / (best - worst))
    expected = {
        model: statistics.mean(map(statistics.mean, proteins.values()))
        for model, proteins in shares.items()
    }

    table = Leaderboard(path).ranking(pd.Series({row["DMS ID"]: row["UniProt ID"] for row in rows}))
    assert len(table) == 97
    assert table.predictor.tolist() == sorted(expected, key=expected.get, reverse=True)
    assert table.rank_score.tolist() == pytest.approx([expected[name] for name in table.predictor])
