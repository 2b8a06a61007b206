from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau, spearmanr

from deogen.benchmark import (
    AlignmentScores,
    Column,
    Matrices,
    TableScores,
    benchmark_dms,
    list_assay_variants,
    read_scans,
)
from deogen.benchmark.scorers import GRANTHAM
from deogen.benchmark.subsets import ONE_NUCLEOTIDE
from deogen.errors import DeogenError
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER, decode, encode

TP53, PTEN, HRAS, KRAS = "P04637", "P60484", "P01112", "P01116"


def noisy(assay, seed=9):
    return assay.measured + np.random.default_rng(seed).normal(size=len(assay))


def tables_of(assays, frames, columns, **options):
    scorers = [TableScores(frames, columns), Matrices()]
    return benchmark_dms(assays, scorers, **{"bootstraps": 0, **options}).tables


def of(table, analysis="all", index="predictor"):
    return table[table.analysis == analysis].set_index(index)


def test_predictors_are_compared_on_the_rows_that_they_share(scan_of, table_of):
    assay = scan_of(TP53)
    whole, part = noisy(assay), np.where(np.arange(len(assay)) % 2, noisy(assay, 8), np.nan)
    frame = table_of(assay.variants, whole=whole, part=part)
    tables = tables_of(
        [assay], [frame], [Column("whole", "lower"), Column("part", "lower")], bootstraps=200
    )
    row, shared = of(tables["results"]).loc["whole"], np.isfinite(part)
    assert (row.rows, row.shared_rows, of(tables["results"]).coverage["part"]) == (760, 380, 0.5)
    assert row.spearman == pytest.approx(spearmanr(whole[shared], assay.measured[shared]).statistic)
    assert row.kendall == pytest.approx(kendalltau(whole[shared], assay.measured[shared]).statistic)
    assert row.spearman_own_rows == pytest.approx(spearmanr(whole, assay.measured).statistic)
    assert row.spearman - 0.1 < row.spearman_low < row.spearman < row.spearman_high < 0.9
    assert of(tables["pairs"], index=["predictor", "other"]).p_value["whole", "BLOSUM62"] == 0


def test_neither_the_assay_nor_the_predictor_is_turned_to_agree(scan_of, table_of):
    assay = scan_of(TP53)
    frames = [table_of(assay.variants, mine=noisy(assay))]

    def result(assay, damaging):
        return of(tables_of([assay], frames, [Column("mine", damaging)])["results"]).loc["mine"]

    right, wrong = result(assay, "lower"), result(assay, "higher")
    negated = result(replace(assay, measured=-assay.measured), "lower")
    assert right.spearman > 0.5
    for other in (wrong, negated):
        assert (other.spearman, other.kendall) == pytest.approx((-right.spearman, -right.kendall))
    assert wrong.raw_spearman_own_rows == pytest.approx(right.raw_spearman_own_rows)


def test_a_scan_that_looks_upside_down_is_pointed_out(scan_of):
    assay = scan_of(TP53)
    distance = GRANTHAM[assay.wild_type, assay.mutant]
    for sign, notes in ((1, 1), (-1, 0)):
        result = benchmark_dms([replace(assay, measured=sign * distance)], [Matrices()])
        assert sum("COLUMN:higher" in note for note in result.notes) == notes


def test_one_scan_need_not_cover_its_protein(scan_of):
    assay = scan_of(TP53)
    sparse = replace(assay, target=assay.target + "A" * 800)
    assert len(benchmark_dms([sparse], [Matrices()], bootstraps=0).tables["ranking"]) == 4


def test_what_cannot_be_measured_is_named_and_enters_no_mean(scan_of, table_of):
    sound, unscored = scan_of(TP53), scan_of(PTEN)
    flat = replace(scan_of(TP53, "flat"), measured=np.ones(760))
    sparse = replace(sound, name="sparse", target=sound.target + "A" * 800)
    broken = replace(sound, name="broken", problem="shifted numbering")
    frames = [table_of(sound.variants, mine=noisy(sound)), table_of(unscored.variants, mine=1.0)]
    tables = tables_of([sound, unscored, flat, sparse, broken], frames, [Column("mine", "lower")])
    causes = of(tables["problems"], index=["name", "predictor"]).cause.to_dict()
    assert causes == {
        ("PTEN", "mine"): "constant scores",
        ("flat", ""): "constant measurements",
        ("sparse", ""): "measures under 5% of its target's substitutions (4.8%)",
        ("broken", ""): "shifted numbering",
    }
    mine = of(tables["ranking"]).loc["mine"]
    assert mine.proteins == 1
    assert mine.spearman == pytest.approx(spearmanr(noisy(sound), sound.measured).statistic)


def test_predictors_with_no_rows_in_common_are_not_compared(scan_of, table_of):
    assay = scan_of(TP53)
    halves = [
        table_of(assay.variants, a=noisy(assay))[:390],
        table_of(assay.variants, b=noisy(assay))[380:],
    ]
    columns = [Column("a", "lower"), Column("b", "lower")]
    with pytest.raises(DeogenError, match=r"TP53: on the rows that .* share, too few rows \(10 "):
        tables_of([assay], halves, columns)


def test_a_sparse_predictor_does_not_cost_the_others_their_rows(scan_of, table_of):
    assay = scan_of(TP53)
    tables = tables_of(
        [assay], [table_of(assay.variants, mine=noisy(assay))[:76]], [Column("mine", "lower")]
    )
    assert of(tables["results"]).shared_rows["BLOSUM62"] == 760
    assert of(tables["problems"]).cause["mine"] == "scores too few of the rows (10.0%)"


def test_wins_over_few_rivals_are_kept_out_of_the_first_ranking(scan_of, table_of):
    assays = [scan_of(TP53), scan_of(PTEN)]
    frames = [table_of(assays[0].variants, mine=noisy(assays[0]))]
    ranking = tables_of(assays, frames, [Column("mine", "lower")])["ranking"]
    assert of(ranking).proteins["BLOSUM62"] == 2
    assert of(ranking, "well_covered").proteins["BLOSUM62"] == 1


def test_training_on_a_paralogue_keeps_a_protein_out_of_the_headline(scan_of, table_of, tmp_path):
    assays = [scan_of(TP53), scan_of(HRAS)]
    (tmp_path / "seen.txt").write_text("KRAS\n")
    frames = [table_of(assay.variants, mine=noisy(assay)) for assay in assays]
    results = tables_of(
        assays, frames, [Column("mine", "lower", "supervised", tmp_path / "seen.txt")]
    )["results"]
    mine = results[results.predictor == "mine"]
    assert of(mine).name.tolist() == ["TP53"]
    assert of(mine, "all_seen")[["name", "seen_in_training"]].to_numpy().tolist() == [
        ["HRAS", True]
    ]


def test_results_depend_on_the_seed_and_not_on_threads(scan_of):
    assays = [scan_of(TP53), scan_of(PTEN, seed=1)]
    first, again, other = (
        benchmark_dms(assays, [Matrices()], bootstraps=64, seed=seed, jobs=jobs).tables["ranking"]
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    pd.testing.assert_frame_equal(first, again)
    assert not first.spearman_low.equals(other.spearman_low)


def test_assays_of_one_protein_are_set_against_each_other_whatever_their_targets(scan_of):
    one = scan_of(TP53, "domain")
    other = replace(
        one,
        name="whole",
        target=one.protein.sequence,
        position=one.position + 10,
        measured=noisy(one),
    )
    (row,) = (
        benchmark_dms([one, other], [Matrices()], bootstraps=0).tables["agreement"].itertuples()
    )
    assert row.rows == 760
    assert row.spearman == pytest.approx(spearmanr(one.measured, other.measured).statistic)


def test_one_nucleotide_reaches_the_known_neighbours():
    assert decode(np.flatnonzero(ONE_NUCLEOTIDE[encode("W")[0]])) == "CGLRS"
    assert np.triu(ONE_NUCLEOTIDE, 1).sum() == 75


@pytest.mark.parametrize(("pair", "published"), [("LI", 5), ("CW", 215), ("SR", 110), ("DE", 45)])
def test_granthams_distances(pair, published):
    assert GRANTHAM[tuple(map(AMINO_ACIDS.index, pair))] == pytest.approx(published, abs=1)


def test_residues_are_split_by_the_confidence_of_their_structure(scan_of, tmp_path):
    assays = [scan_of(TP53), scan_of(PTEN), scan_of(HRAS)]
    lines = "".join(
        f"ATOM  {n:5}  CA  {THREE_LETTER[letter].upper()} A{n:4}{'':28}"
        f"  1.00{90 if n > 20 else 40:6.2f}\n"
        for n, letter in enumerate(assays[0].protein.sequence, 1)
    )
    (tmp_path / f"AF-{TP53}-F1-model_v6.pdb").write_text(lines)
    (tmp_path / "PTEN.pdb").write_text(lines)
    tables = benchmark_dms(assays, [Matrices()], structures=tmp_path, bootstraps=0).tables
    assert of(tables["results"], "structured").rows.tolist() == [30 * 19] * 2
    assert of(tables["results"], "unstructured").rows.tolist() == [10 * 19] * 2
    assert of(tables["problems"], "structured", "name").cause.to_dict() == {
        "PTEN": "PTEN.pdb is not a structure of the assay's target sequence",
        "HRAS": "no structure was given",
    }


def test_published_values_stand_beside_ours_only_on_the_same_rows(scan_of, table_of, tmp_path):
    same, larger, part = scan_of(TP53), scan_of(PTEN), scan_of(HRAS)
    frames = [
        table_of(a.variants, mine=noisy(a))[: 700 if a is part else None]
        for a in (same, larger, part)
    ]
    (tmp_path / "board.csv").write_text(
        "DMS ID,Good,Poor,Number of Mutants\n"
        "TP53,0.99,0.1,760\nPTEN,0.5,0.1,9000\nHRAS,0.5,0.1,760\n"
    )
    board = tables_of(
        [same, larger, part], frames, [Column("mine", "lower")], leaderboard=tmp_path / "board.csv"
    )["leaderboard"]
    assert board[board.beside == "mine"].predictor.tolist() == ["Good", "mine", "Poor"]
    assert board.groupby("beside").assays.first().to_dict() == {
        "mine": 1,
        "BLOSUM62": 2,
        "Grantham": 2,
    }


def test_the_listed_variants_come_back_as_scores_for_any_species(scan_of):
    human = scan_of(TP53)
    viral = replace(scan_of(PTEN, "virus"), protein=None, group="viral")
    listed = list_assay_variants([human, viral])
    assert listed.iloc[0].tolist() == ["TP53", "E1A", TP53, "TP53", "E11A"]
    listed["mine"] = np.concatenate([human.measured, viral.measured])
    ranking = tables_of(
        [human, viral], [listed.sample(frac=1, random_state=0)], [Column("mine", "lower")]
    )["ranking"]
    assert of(ranking).loc["mine"].set_index("group").spearman.to_dict() == pytest.approx(
        {"human": 1, "viral": 1}
    )


def test_an_alignment_scores_an_assay_that_is_not_human(scan_of, tmp_path):
    assay = replace(scan_of(TP53, "virus"), protein=None, group="viral")
    assay = replace(assay, measured=(assay.position > 20) + assay.measured / 100)
    random = np.random.default_rng(0)
    homologs = [assay.target[:20] + decode(random.integers(20, size=20)) for _ in range(30)]
    (tmp_path / "a.a2m").write_text(
        "".join(f">{n}\n{row}\n" for n, row in enumerate([assay.target, *homologs]))
    )
    result = benchmark_dms(
        [assay], [AlignmentScores({"virus": tmp_path / "a.a2m", "typo": tmp_path})], bootstraps=0
    )
    assert (of(result.tables["ranking"]).spearman > 0.2).tolist() == [True] * 4
    assert "typo is not used" in result.notes[-1]


def test_an_alignment_gives_no_score_where_it_has_only_gaps(scan_of, tmp_path):
    assay = scan_of(TP53)
    (tmp_path / "a.a2m").write_text(f">0\n{assay.target}\n>1\nW{assay.target[1:30]}{'-' * 10}\n")
    scores = AlignmentScores({"TP53": tmp_path / "a.a2m"}).on_assay(assay)
    assert (np.isfinite(scores).all(axis=1) == (assay.position <= 30)).all()


@pytest.mark.shared
def test_the_published_deogen2_has_its_check_value(shared_data):
    folder = shared_data / "dms"
    assays = read_scans(folder / "assays.tsv")
    tables = tables_of(
        assays, [folder / "peers" / "dbnsfp42a.tsv.gz"], [Column("DEOGEN2", "higher")]
    )
    rows = of(tables["results"]).loc["DEOGEN2"]
    assert len(rows) == 17
    assert rows.raw_spearman_own_rows.mean() == pytest.approx(-0.435, abs=5e-4)
    assert rows.spearman.mean() == pytest.approx(0.435, abs=5e-4)
