"""The layer of a larger language model, with a made-up network in place of ESM-2."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_softmax

import deogen
from deogen.build.language import build_large_language_layer
from deogen.errors import UnusableFileError
from deogen.features.atlas import open_atlas, shipped_atlas
from deogen.features.language import language_tracks
from deogen.features.registry import FEATURES
from deogen.features.sites import Sites
from deogen.model import learner
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import encode
from deogen.variants.substitution import Variants

PROTEINS = [human_proteome()[index] for index in range(500, 10_000, 500)]
FIRST = PROTEINS[0]
STORED = Path(__file__).parents[1] / "stored"


def made_up(sequence):
    """How strict a position is depends on the residue before it, which the atlas cannot know."""
    residues = encode(sequence)
    strictness = 1 + 8 * (np.roll(residues, 1) % 2)
    return log_softmax(np.eye(21, 20)[residues] * strictness[:, None], axis=1).astype(np.float32)


@pytest.fixture(scope="module")
def read():
    """The sequences that the network has been given."""
    sequences = []
    network = SimpleNamespace(embed=lambda one: sequences.append(one) or one)
    network.log_probabilities = made_up
    with pytest.MonkeyPatch.context() as patch:
        esm = SimpleNamespace(load_network=lambda *_, **__: network, has_gpu=lambda: False)
        patch.setitem(sys.modules, "deogen.features.esm", esm)
        patch.setattr(learner, "TREES", 15)
        yield sequences


@pytest.fixture(scope="module")
def built(tmp_path_factory, read):
    folder = tmp_path_factory.mktemp("large")
    (folder / "weights").mkdir()
    build_large_language_layer(folder, str(folder / "weights"), proteins=PROTEINS, jobs=1)
    return folder


def exact_values(protein, variants):
    tracks = language_tracks(protein.sequence, made_up(protein.sequence))
    return tracks["language"][variants.position - 1, variants.mutant]


def trained(folder, atlas, features="LM"):
    random, lines = np.random.default_rng(0), ["protein,change,label"]
    for protein in PROTEINS:
        variants = Variants.all_of(protein)[19:]
        variants = variants[random.choice(len(variants), 20, replace=False)]
        rows = zip(variants.names()["variant"], exact_values(protein, variants) < -5, strict=True)
        lines += [f"{protein.accession},{change},{int(harmful)}" for change, harmful in rows]
    (folder / "labels.csv").write_text("\n".join(lines))
    labels = deogen.read_labels([folder / "labels.csv"])
    found = deogen.train(labels, name="m", features=features, atlas=atlas, n_folds=2, jobs=1)
    deogen.write_trained(found, folder / "model")
    return found


def test_the_features_are_the_larger_models_own(built):
    variants = Variants.all_of(FIRST)
    sites = Sites(variants, open_atlas(built), "ensembl")
    error = FEATURES["large_language"].compute(sites) - exact_values(FIRST, variants)
    assert np.sqrt(np.square(error).mean()) < 0.6
    doubt = language_tracks(FIRST.sequence, made_up(FIRST.sequence))["language_entropy"]
    found = FEATURES["large_doubt"].compute(sites)
    assert np.abs(found - doubt[variants.position - 1]).mean() < 0.15 and found.min() >= 0
    assert [path.name for path in built.glob("large_language/codes-*")] == ["codes-0.npy"]
    assert shipped_atlas().large_language is None


def test_a_build_resumes_and_replaces_nothing_unasked(built, read, run, tmp_path):
    shutil.copytree(built / "work", tmp_path / "work")
    command = ["build", "--large-esm", built / "weights", "-o", tmp_path, "--jobs", 1]
    command += ["--protein", FIRST.accession, "--protein", "HRAS"]
    read.clear()
    assert run(*command)[0] == 0
    assert read == [human_proteome()["P01112"].sequence]
    assert "--overwrite" in run(*command)[2]
    assert "other inputs" in run(*command, "--overwrite", "--large-esm", built)[2]


def test_a_mistyped_name_does_not_claim_the_folder(built, run, tmp_path):
    command = "build", "--protein", "HRAS", "--jobs", 1, "-o", tmp_path, "--large-esm"
    assert run(*command, "no/such-weights")[0] == 2
    assert run(*command, built / "weights")[0] == 0


def test_a_model_learns_from_the_layer_and_needs_it(built, tmp_path):
    shutil.copytree(built, tmp_path / "atlas")
    found = trained(tmp_path, open_atlas(tmp_path / "atlas")).out_of_fold
    assert (found.deleterious == found.pathogenic).mean() > 0.97

    names = Variants.all_of(FIRST)[19:20].names()
    wanted = [f"{FIRST.accession} {names['variant'][0]}", "HRAS G12V"]
    scores = deogen.predict_many(wanted, model=tmp_path / "model").score
    assert scores.notna().tolist() == [True, False]

    shutil.copytree(tmp_path / "model", tmp_path / "again")
    weights = str(built / "weights")
    build_large_language_layer(tmp_path / "atlas", weights, proteins=PROTEINS[:2], jobs=1)
    with pytest.raises(UnusableFileError, match="large language model"):
        deogen.predict_many(wanted, model=tmp_path / "again")


def test_a_new_sequence_is_read_by_both_models(built, tmp_path, monkeypatch):
    monkeypatch.setattr("deogen.prediction.fresh.search_domains", lambda *_: [])
    trained(tmp_path, open_atlas(built))
    (tmp_path / "homologs.fasta").write_text(f">one\n{FIRST.sequence.replace('K', 'R')}\n")
    variants = Variants.all_of(FIRST)[190:191]
    change = variants.names()["variant"][0]
    found = deogen.predict(
        change,
        sequence=FIRST.sequence[:-5],
        homologs=tmp_path / "homologs.fasta",
        model=tmp_path / "model",
    )
    assert found.inputs["large_language"] == pytest.approx(exact_values(FIRST, variants)[0])


def test_a_model_that_does_not_read_the_layer_is_not_confined_by_it(built, tmp_path):
    trained(tmp_path, open_atlas(built), features="PR")
    assert deogen.predict_many(["HRAS G12V"], model=tmp_path / "model").status[0] == "ok"


def test_a_layer_is_refused_beside_other_alignments(built, tmp_path):
    shutil.copytree(built / "large_language", tmp_path / "large_language")
    own = next(p.parent for p in STORED.rglob("atlas.npz"))
    shutil.copytree(own, tmp_path, dirs_exist_ok=True)
    with pytest.raises(UnusableFileError, match="other alignments"):
        open_atlas(tmp_path)
