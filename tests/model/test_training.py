import hashlib
import json
import shutil
from copy import copy
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import deogen
from deogen.features.atlas import shipped_atlas
from deogen.features.layers import FIRST_RELEASE
from deogen.features.own_tables import read_feature_tables
from deogen.features.structure import shipped_structure
from deogen.io.archives import save_archive
from deogen.model import forest, learner
from deogen.model.export import write_trained
from deogen.model.model import TrainingVariants
from deogen.model.training import train
from deogen.prediction.predictor import Predictor, load_predictor
from deogen.prediction.stand_in import median_gene
from deogen.sources.assay import Assay
from deogen.sources.labels import read_labels
from deogen.stats import auc
from deogen.variants.proteome import NOT_IN_PROTEOME, human_proteome
from deogen.variants.residues import decode
from deogen.variants.substitution import Variants

PROTEINS = [human_proteome()[index] for index in range(500, 20_000, 500)]


@pytest.fixture(scope="module", autouse=True)
def _few_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "TREES", 15)
        patch.setitem(learner.BOOSTING, "max_iter", 30)
        yield


def drawn(protein, count, random):
    """Some of a protein's variants, with a noisy measure of damage that follows PROVEAN."""
    variants = Variants.all_of(protein)[19:]
    variants = variants[np.sort(random.choice(len(variants), count, replace=False))]
    return variants, random.normal(size=count) - load_predictor().score(variants).inputs[:, 0]


@pytest.fixture(scope="module")
def label_file(tmp_path_factory):
    random, lines = np.random.default_rng(0), ["protein,change,label"]
    for protein in PROTEINS:
        variants, damage = drawn(protein, 20, random)
        rows = decode(variants.wild_type), variants.position, decode(variants.mutant), damage > 3
        lines += [
            f"{protein.accession},{a}{position}{b},{'pathogenic' if harmful else 'benign'}"
            for a, position, b, harmful in zip(*rows, strict=True)
        ]
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    path.write_text("\n".join([*lines, "P36897,N45S,unclassified", ""]))
    return path


@pytest.fixture(scope="module")
def labels(label_file):
    return read_labels([label_file])


@pytest.fixture(scope="module")
def scans():
    random, assays = np.random.default_rng(1), []
    for protein in PROTEINS[:12]:
        variants, damage = drawn(protein, 200, random)
        names = protein.accession, protein.accession, "human"
        assays.append(
            Assay(*names, protein.sequence, protein, variants.position, variants.mutant, -damage)
        )
    return assays


@pytest.fixture(scope="module")
def trained(labels, scans):
    return train(labels, name="trial", scans=scans, n_folds=3, jobs=1)


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    write_trained(trained, folder, keep_folds=True, export_joblib=True)
    return folder


def test_a_model_records_the_layers_that_it_reads(folder):
    recorded = load_predictor(folder).model.card.layers
    assert recorded.items() >= (FIRST_RELEASE | {"atlas": shipped_atlas().fingerprint}).items()


def test_a_signal_is_found_and_random_labels_show_none(trained, labels):
    shuffled = replace(labels, pathogenic=np.random.default_rng(0).permutation(labels.pathogenic))
    real, chance = (
        one.model.card.figures["overall"]["metrics"]["auc"]["value"]
        for one in (trained, train(shuffled, name="noise", n_folds=3, jobs=1))
    )
    assert real > 0.85
    assert chance == pytest.approx(0.5, abs=0.07)


def test_a_folds_labels_and_scans_cannot_change_its_scores(trained, labels, scans):
    inside = trained.out_of_fold.fold == 1
    in_fold = [trained.model.fold_of(scan.protein.index) == 1 for scan in scans]
    changed = train(
        replace(labels, pathogenic=labels.pathogenic ^ inside),
        scans=[
            replace(scan, measured=-scan.measured) if flip else scan
            for scan, flip in zip(scans, in_fold, strict=True)
        ],
        name="trial",
        n_folds=3,
        jobs=1,
    )
    before, after = trained.out_of_fold.score, changed.out_of_fold.score
    assert any(in_fold)
    np.testing.assert_array_equal(after[inside], before[inside])
    assert (after[~inside] != before[~inside]).mean() > 0.9
    before, after = (one.out_of_fold.evidence_score for one in (trained, changed))
    np.testing.assert_array_equal(after[inside], before[inside])


def test_a_seed_gives_one_model_on_any_number_of_cores(trained, labels, scans):
    same, other = (
        train(labels, name="trial", scans=scans, n_folds=3, seed=seed, jobs=2) for seed in (0, 1)
    )
    assert same.model.card == trained.model.card
    assert other.model.version != trained.model.version


def test_the_stored_model_serves_what_was_trained(trained, folder):
    predictor, rows = load_predictor(folder), trained.out_of_fold
    scores = predictor.score(trained.variants, explain=True)
    theirs = joblib.load(folder / "forest.joblib").predict_proba(
        predictor.model.scorer.inputs.filled(scores.inputs)
    )[:, 1]
    np.testing.assert_allclose(scores.score, theirs, rtol=0, atol=1e-12)
    np.testing.assert_allclose(
        predictor.model.baseline + scores.contributions.sum(1), theirs, atol=1e-12
    )
    np.testing.assert_array_equal(predictor.score_held_out(trained.variants), rows.score)
    assert np.corrcoef(scores.effect, scores.inputs[:, 0])[0, 1] < -0.5


def test_users_get_the_very_evidence_scores_that_were_validated(trained, folder):
    predictor, rows = load_predictor(folder), trained.out_of_fold
    scores = predictor.score(trained.variants)
    assert scores.in_training.all()
    np.testing.assert_array_equal(scores.evidence_score, rows.evidence_score)
    np.testing.assert_array_equal(
        scores.effect, predictor.score_held_out(trained.variants, "effect")
    )
    assert auc(rows.evidence_score, rows.pathogenic) > 0.85
    assert predictor.score(Variants.all_of(PROTEINS[0])).in_training.sum() == 20


def test_the_evidence_score_is_blind_to_the_gene(trained, folder):
    predictor, variants = load_predictor(folder), trained.variants
    elsewhere = replace(predictor, own_gene=median_gene(predictor, [0])).score(variants)
    own = predictor.score(variants)
    assert (own.score != elsewhere.score).any()
    np.testing.assert_array_equal(own.evidence_score, elsewhere.evidence_score)


def test_a_missing_gene_value_is_no_sign_even_where_the_labels_make_it_one(labels):
    column = [one.code for one in load_predictor().model.features].index("ES")
    unknown = np.isnan(load_predictor().score(labels.variants).inputs[:, column])
    model = train(replace(labels, pathogenic=labels.pathogenic & ~unknown), name="m", n_folds=3)
    predictor = Predictor(model.model, shipped_atlas(), shipped_atlas().clusters)
    scores = predictor.score
    typical = {column: model.model.scorer.inputs.typical[column]}
    gaps = labels.variants[unknown]
    assert np.isnan(scores(gaps).inputs[:, column]).all()
    assert (scores(gaps).score == replace(predictor, own_gene=typical).score(gaps).score).all()
    assert scores(gaps).deleterious[labels.pathogenic[unknown]].mean() > 0.7


def test_too_few_labels_for_levels_are_counted(labels):
    few = np.isin(labels.variants.protein, [protein.index for protein in PROTEINS[:9]])
    card = train(replace(labels, trusted=few), name="few", n_folds=3).model.card
    assert "need 100 pairs" in card.why_no_levels
    assert card.why_no_levels.endswith(" from 9.")


def test_the_command_writes_a_model_that_predicts(run, label_file, tmp_path):
    arguments = "train", "--labels", label_file, "--folds", 3, "-o", tmp_path / "mine"
    status, output, log = run(*arguments)
    assert (status, "MCC" in output, "1  unclassified" in log) == (0, True, True)
    card = json.loads((tmp_path / "mine/card.json").read_text())
    digest = hashlib.sha256(label_file.read_bytes()).hexdigest()
    assert card["labels"]["files"][0]["sha256"] == digest
    assert len(pd.read_csv(tmp_path / "mine/out_of_fold.tsv", sep="\t")) == 20 * len(PROTEINS)
    result = deogen.predict("P36897", "N45S", model=tmp_path / "mine")
    assert (result.model, result.effect) == (f"mine {card['version']}", None)

    status, _, log = run(*arguments)
    assert (status, "--overwrite" in log) == (2, True)
    assert run(*arguments, "--overwrite", "--split", "variant")[0] == 0
    assert deogen.predict("P36897", "N45S", model=tmp_path / "mine").evidence is None


def test_no_model_is_written_that_disagrees_with_treeinterpreter(
    run, label_file, tmp_path, monkeypatch
):
    explain = forest.Forest.explain

    def skewed(*arguments, **options):
        scores, contributions = explain(*arguments, **options)
        return scores, contributions[:, ::-1]

    monkeypatch.setattr(forest.Forest, "explain", skewed)
    status, _, log = run("train", "--labels", label_file, "--folds", 2, "-o", tmp_path)
    assert (status, "treeinterpreter" in log, list(tmp_path.iterdir())) == (2, True, [])


def test_labels_of_one_class_are_refused(run, label_file, tmp_path):
    (tmp_path / "one.csv").write_text(label_file.read_text().replace("benign", "pathogenic"))
    status, _, log = run("train", "--labels", tmp_path / "one.csv", "-o", tmp_path / "model")
    assert (status, "benign" in log.splitlines()[-1]) == (2, True)


@pytest.mark.parametrize("share", np.linspace(0.02, 0.98, 7))
@pytest.mark.parametrize("cut", [False, True])
def test_a_damaged_model_gives_one_sentence_and_no_score(run, folder, tmp_path, share, cut):
    data = bytearray((folder / "model.npz").read_bytes())
    place = int(share * len(data))
    data[place : None if cut else place + 100] = b"" if cut else bytes(100)
    (tmp_path / "model.npz").write_bytes(data)
    status, output, log = run("predict", "P36897", "N45S", "--model", tmp_path)
    assert (status, output, log.count("\n"), "damaged" in log) == (2, "", 1, True)


def test_a_model_of_a_later_format_asks_for_an_upgrade(run, tmp_path):
    save_archive(tmp_path / "model.npz", 3, {})
    assert "format version 3: upgrade" in run("predict", "P36897", "N45S", "--model", tmp_path)[2]


def test_folds_of_another_model_are_refused(run, folder, tmp_path):
    shutil.copytree(folder / "folds", tmp_path / "folds")
    shutil.copy(deogen.io.files.shipped("models") / "default/model.npz", tmp_path)
    assert "another model's folds" in run("predict", "P36897", "N45S", "--model", tmp_path)[2]


def test_a_path_is_a_folder_even_if_it_is_named_like_a_shipped_model(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path / "default")
    monkeypatch.chdir(tmp_path)
    assert deogen.predict("P36897", "N45S", model=Path("default")).model.startswith("trial")


def test_a_new_sequence_is_never_a_training_label():
    last = Variants.all_of(human_proteome()[len(human_proteome()) - 1])
    known = TrainingVariants.of(last)
    new = replace(last, protein=np.full_like(last.protein, NOT_IN_PROTEOME))
    assert (known.holds(last).all(), known.holds(new).any()) == (True, False)


def test_a_label_that_is_not_trusted_is_tested_but_changes_no_model(labels):
    trusted = np.arange(len(labels)) % 7 > 0
    one, other = (
        train(replace(labels, pathogenic=flipped, trusted=trusted), name="one", n_folds=3)
        for flipped in (labels.pathogenic, labels.pathogenic ^ ~trusted)
    )
    assert one.model.version == other.model.version
    assert one.out_of_fold.score.tolist() == other.out_of_fold.score.tolist()
    assert len(one.out_of_fold.score) == len(labels)
    assert one.model.training_variants.holds(labels.variants).tolist() == trusted.tolist()


@pytest.mark.parametrize(("name", "has_model"), [("card.md", False), ("out_of_fold.tsv", True)])
def test_training_replaces_neither_its_labels_nor_a_strangers_file(
    run, label_file, tmp_path, name, has_model
):
    path = shutil.copy(label_file, tmp_path / name)
    if has_model:
        (tmp_path / "model.npz").touch()
    assert run("train", "--labels", path, "--overwrite", "-o", tmp_path)[0] == 2
    assert path.read_bytes() == label_file.read_bytes()


@pytest.fixture(scope="module")
def feature_table(labels, tmp_path_factory):
    noise = np.random.default_rng(2).normal(size=(2, len(labels)))
    columns = {"planted": 3 * labels.pathogenic + noise[0], "noise": noise[1]}
    path = tmp_path_factory.mktemp("features") / "mine.csv"
    pd.DataFrame(labels.variants.names() | columns).drop(columns="gene").to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("used", "other", "verdict"), [("planted", "noise", "a gain"), ("noise", "planted", "no gain")]
)
def test_a_planted_feature_is_a_gain_and_noise_is_none(
    run, label_file, feature_table, tmp_path, used, other, verdict
):
    table = shutil.copy(feature_table, tmp_path)
    options = "--feature-table", table, "--features", f"pr,LM,AA,{used}", "--folds", 3
    _, output, log = run("train", "--labels", label_file, *options, "-o", tmp_path / "m")
    assert f"): {verdict}" in output.split("less the same folds")[1].splitlines()[1]
    assert f"The column {other} is unused" in log

    row = pd.read_csv(table).iloc[0]
    before = deogen.predict(row.accession, row.variant, model=tmp_path / "m")
    Path(table).unlink()
    moved = (tmp_path / "m").rename(tmp_path / "elsewhere")
    after = deogen.predict(row.accession, row.variant, model=moved)
    assert (after.score, list(after.contributions)) == (before.score, ["PR", "LM", "AA", used])
    assert after.features[used] == pytest.approx(row[used])
    assert (f"Your feature {used} is" in after.summary) == (abs(after.contributions[used]) >= 0.01)
    assert deogen.predict("TP53", "R175H", model=moved).features[used] is None
    assert run("report", "TP53", "R175H", "--model", moved, "-o", tmp_path / "r.html")[0] == 0


def test_a_users_feature_never_reaches_the_evidence(trained, labels, scans, feature_table):
    own = read_feature_tables([feature_table]).features
    rows = train(labels, name="m", scans=scans, own_features=own, n_folds=3).out_of_fold
    assert auc(rows.score, rows.pathogenic) > 0.97
    plain = auc(trained.out_of_fold.evidence_score, rows.pathogenic)
    assert auc(rows.evidence_score, rows.pathogenic) == pytest.approx(plain, abs=0.015)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--fill-gaps"),
        (["--features", "PR,nosuch"], "'nosuch'"),
        (["--features", "PR,ME"], "give --scans"),
        (["--features", "noise"], "at least one"),
    ],
)
def test_gaps_and_unknown_features_are_refused_before_any_work(
    run, label_file, feature_table, tmp_path, options, words
):
    pd.read_csv(feature_table)[5:].to_csv(tmp_path / "gaps.csv", index=False)
    arguments = "--labels", label_file, "--feature-table", tmp_path / "gaps.csv", *options
    status, _, log = run("train", *arguments, "-o", tmp_path / "m")
    assert (status, words in log.splitlines()[-1], "Cross-validating" in log) == (2, True, False)


def test_the_shipped_humsavar_serves_as_labels_alone_or_with_a_users(label_file, labels):
    alone, both = read_labels(humsavar=True), read_labels([label_file], humsavar=True)
    assert alone.counts["rows"] == 82_518
    assert 200 < np.count_nonzero(~alone.trusted) < 600  # the haemoglobins that it calls benign
    assert len(both) - len(alone) == pytest.approx(len(labels), abs=15)


def test_the_forest_trusts_a_label_more_if_several_files_give_it(labels):
    def mean_score(sure):
        in_file = np.column_stack([np.ones_like(sure), sure, sure])
        listed = replace(labels, pathogenic=coin, in_file=in_file, files=labels.files * 3)
        return train(listed, name="m", features="PR", n_folds=2, jobs=1).out_of_fold.score.mean()

    coin = np.random.default_rng(0).random(len(labels)) < 0.5
    assert mean_score(coin) == pytest.approx(0.75, abs=0.06)
    assert mean_score(~coin) == pytest.approx(0.25, abs=0.06)


def test_the_forest_cannot_tell_a_missing_structure_from_a_typical_one(labels):
    atlas, hidden = copy(shipped_atlas()), [protein.index for protein in PROTEINS[::3]]
    atlas.structure = copy(shipped_structure())
    atlas.structure.held = atlas.structure.held.copy()
    atlas.structure.held[hidden] = False
    benign_if_hidden = ~np.isin(labels.variants.protein, hidden)
    benign_if_hidden[::20] ^= True  # so that every gene has labels of both classes
    labels = replace(labels, pathogenic=benign_if_hidden)
    model = train(labels, name="gaps", features="ST", atlas=atlas, n_folds=2, jobs=1).model
    scores = Predictor(model, atlas, atlas.clusters).score(labels.variants).score
    assert scores[~benign_if_hidden].mean() > 0.35
