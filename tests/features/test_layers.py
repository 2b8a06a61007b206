import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from deogen.errors import UnusableFileError
from deogen.features import early_folding, layers, registry
from deogen.features.atlas import shipped_atlas
from deogen.features.layers import FIRST_RELEASE, Layer, archive_fingerprint, fingerprints
from deogen.features.registry import FEATURE_SETS, FEATURES
from deogen.model.storage import model_folder
from deogen.prediction import predictor
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

FORMAT_1 = str(Path(__file__).parents[1] / "stored" / "format-1" / "on-shipped-atlas")


def test_no_released_layer_has_changed():
    found = fingerprints(FEATURES.values(), shipped_atlas().fingerprint)
    assert found.items() >= (FIRST_RELEASE | {"atlas": "6704399a7b1a6228"}).items()


def test_features_record_only_the_layers_that_they_read():
    assert fingerprints([FEATURES["AA"]], "own") == {"atlas": "own"}
    assert list(fingerprints([FEATURES["PR"], FEATURES["pli"]], "own")) == ["atlas", "gene tables"]


def test_the_papers_model_reads_neither_the_shipped_domains_nor_pathways():
    paper = FEATURE_SETS["deogen2"]
    found = paper.fingerprints([FEATURES[code] for code in paper.codes], shipped_atlas())
    assert list(found) == ["atlas", "early folding", "gene tables"]


def test_a_fingerprint_follows_the_arrays_and_not_how_they_are_packed(tmp_path):
    one, same, other = (tmp_path / f"{name}.npz" for name in ("one", "same", "other"))
    np.savez(one, a=np.arange(5), b=np.ones(3))
    np.savez_compressed(same, b=np.ones(3), a=np.arange(5))
    np.savez(other, a=np.arange(5), b=np.array([1, 1, np.nextafter(1, 2)]))
    assert archive_fingerprint(one) == archive_fingerprint(same) != archive_fingerprint(other)


def test_a_damaged_layer_is_named(tmp_path):
    (tmp_path / "cut.npz").write_bytes(b"PK")
    for name in ("cut.npz", "absent.npz"):
        with pytest.raises(UnusableFileError, match=name):
            archive_fingerprint(tmp_path / name)


@pytest.fixture
def loading():
    """Loads a model anew, so that its layers are checked again."""
    return lambda model: predictor._load.__wrapped__(model_folder(model), 0)


@pytest.mark.parametrize("model", ["default", FORMAT_1])
@pytest.mark.parametrize(
    ("table", "array", "layer"),
    [
        ("genes", "rvis", "gene tables"),
        ("domains", "span", "domains"),
        ("reactome", "members", "pathways"),
    ],
)
def test_a_changed_table_is_noticed(model, table, array, layer, loading, tmp_path, monkeypatch):
    folder = shutil.copytree(layers._table_path(table).parent, tmp_path / "context")
    monkeypatch.setattr(layers, "_table_path", lambda name: folder / f"{name}.npz")
    loading(model)
    arrays = layers.shipped_arrays(table)
    np.savez(folder / f"{table}.npz", **arrays | {array: arrays[array] // 2})
    with pytest.raises(UnusableFileError, match=rf"other data .*\({layer}\)"):
        loading(model)


@pytest.mark.parametrize("model", ["default", "deogen2", FORMAT_1])
def test_changed_early_folding_weights_are_noticed(model, loading, monkeypatch):
    refitted = replace(early_folding.shipped_early_folding(), intercept=0.0)
    monkeypatch.setattr(early_folding, "shipped_early_folding", lambda: refitted)
    with pytest.raises(UnusableFileError, match=r"\(early folding\)"):
        loading(model)


@pytest.mark.parametrize("model", ["default", FORMAT_1])
def test_a_model_from_before_a_new_layer_still_runs(model, loading, monkeypatch):
    variants = Variants.all_of(human_proteome()["P01112"])[200:205]
    before = loading(model).score(variants).score
    novel = replace(FEATURES["AA"], code="novel", layers=(Layer("novel", lambda: "1234"),))
    monkeypatch.setitem(FEATURES, novel.code, novel)
    grown = replace(FEATURE_SETS["default"], codes=registry._default_codes())
    monkeypatch.setitem(FEATURE_SETS, "default", grown)
    assert "novel" in grown.fingerprints(map(FEATURES.get, grown.codes), shipped_atlas())
    np.testing.assert_array_equal(loading(model).score(variants).score, before)


def test_a_model_with_a_feature_that_is_not_declared_is_refused(loading, monkeypatch):
    monkeypatch.delitem(FEATURES, "volume")
    with pytest.raises(UnusableFileError, match=r"lacks \(volume\)"):
        loading("default")
