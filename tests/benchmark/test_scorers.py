from pathlib import Path

import numpy as np
import pytest

from deogen.benchmark import Matrices, ModelScores, benchmark_dms
from deogen.benchmark.scorers import APART
from deogen.model.export import write_trained
from deogen.model.folds import Split
from deogen.model.training import train
from deogen.prediction.predictor import load_predictor
from deogen.sources.labels import read_labels

TRAINED = ("P04637", "P60484", "P01112")
UNSEEN = "P51580"


@pytest.fixture(scope="module")
def models(scan_of, table_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    paths = [folder / f"{accession}.csv" for accession in TRAINED]
    for path in paths:
        labels = np.random.default_rng(0).integers(2, size=40)
        table_of(scan_of(path.stem).variants[::19], label=labels).to_csv(path, index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("deogen.model.learner.TREES", 5)
        for split in (Split.homology, Split.protein):
            trained = train(read_labels(paths), name="small", split=split, n_folds=3, jobs=1)
            write_trained(trained, folder / split, keep_folds=True)
            write_trained(trained, folder / f"{split}-final")
    return folder


def test_a_model_with_folds_is_scored_out_of_fold(models, scan_of):
    assay, predictor = scan_of(TRAINED[0]), load_predictor(models / "homology")
    scorer = ModelScores(models / "homology")
    scores = scorer.on_assay(assay)[:, 0]
    np.testing.assert_array_equal(scores, predictor.score_held_out(assay.variants))
    assert (scores != predictor.score(assay.variants).score).any()
    assert not scorer.saw_assay(assay).any()


@pytest.mark.parametrize("name", ["homology-final", "protein"])
def test_otherwise_its_training_clusters_are_kept_out_of_the_headline(models, scan_of, name):
    assays = [scan_of("P01116"), scan_of(UNSEEN)]  # KRAS is in the cluster of HRAS
    results = benchmark_dms(assays, [ModelScores(models / name), Matrices()], bootstraps=0).tables[
        "results"
    ]
    names = results.groupby(["analysis", "predictor"]).name.agg(set)
    assert (
        names["all", "deogen:small"] == names["all", "Domain sensitivity (PF, small)"] == {"TPMT"}
    )
    assert names["all_seen", "deogen:small"] == {"KRAS"}
    assert names["all", "PROVEAN (PR)"] == {"KRAS", "TPMT"}


def test_single_features_are_of_the_kind_that_their_source_is():
    kinds = {method.name: method.kind for method in ModelScores().methods}
    assert (kinds["Language model (LM)"], kinds["PROVEAN (PR)"]) == ("unsupervised", "empirical")


def test_the_shipped_scores_of_the_change_alone_count_even_on_training_genes(scan_of):
    assay, scorer = scan_of(TRAINED[0]), ModelScores(features=False)
    names = [method.name.removeprefix("deogen:default").strip() for method in scorer.methods]
    assert names == ["", "evidence_score", "effect"]
    assert scorer.saw_assay(assay).tolist() == [True, False, False]
    scores = load_predictor().score(assay.variants)
    expected = np.column_stack([scores.score, scores.evidence_score, scores.effect])
    np.testing.assert_array_equal(scorer.on_assay(assay), expected)


def test_the_effect_of_a_model_without_fold_models_stands_apart(scan_of):
    scorer = ModelScores(
        Path(__file__).parents[1] / "stored/format-1/on-shipped-atlas", features=False
    )
    assert scorer.methods[-1].name.endswith("effect")
    assert {method.training for method in scorer.methods} == {APART}
