from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from deogen.features.atlas import shipped_atlas
from deogen.features.registry import FEATURES
from deogen.features.sites import Sites
from deogen.model import effect
from deogen.model.effect import EffectModel, Measurements, fit_effect
from deogen.model.rows import Rows
from deogen.sources.assay import Assay
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

COLUMNS = tuple(FEATURES[code] for code in ("PR", "volume", "length", "ME"))
*TAUGHT, UNSEEN = (human_proteome()[one] for one in ("P01112", "P63165", "P60484", "P68871"))


def rows_of(variants):
    atlas = shipped_atlas()
    return Rows.of(Sites(variants, atlas, "ensembl"), COLUMNS, atlas.clusters)


def damage(rows):
    """Partly not linear: any change of size is bad."""
    return np.abs(rows.inputs[:, 1]) / 15 - rows.inputs[:, 0]


def scan(protein, screen=""):
    variants = Variants.all_of(protein)
    names = protein.accession, protein.accession, "human", protein.sequence, protein
    rows = variants.position, variants.mutant, -damage(rows_of(variants))
    return Assay(*names, *rows, screen=screen)


@pytest.fixture(scope="module")
def model():
    return fit_effect(Measurements.drawn(list(map(scan, TAUGHT)), rows_of, 0), COLUMNS, 0)


@pytest.fixture(scope="module")
def rows():
    return rows_of(Variants.all_of(UNSEEN))


def test_the_trees_add_what_the_regression_cannot_learn(model, rows):
    both, linear = (
        spearmanr(x, damage(rows))[0] for x in (model.predict(rows), model.linear(rows))
    )
    assert both > 0.9 and both > linear + 0.03


def test_it_is_blind_to_what_tells_proteins_apart(model, rows):
    longer = replace(rows, inputs=rows.inputs * np.float32([1, 1, 50, 1]))
    np.testing.assert_array_equal(model.predict(longer), model.predict(rows))


def test_it_is_the_same_from_its_arrays_and_in_any_batch(model, rows):
    again = EffectModel.from_arrays(model.arrays())
    np.testing.assert_array_equal(again.predict(rows), model.predict(rows))
    np.testing.assert_array_equal(model.predict(rows[5:700]), model.predict(rows)[5:700])
    assert model.predict(rows[77:78]) == model.predict(rows)[77]


def test_evidence_moves_the_effect_but_not_that_of_an_older_model(model):
    predicted, evidence = np.float32([0.5, 0.5, 0.5, 0.9]), np.array([0, 0.6, 1, 0.6])
    low, middle, high, impaired = model.with_evidence(predicted, evidence)
    assert 0 < low < middle < high < 1 and impaired > 0.8
    assert middle == pytest.approx(0.5, abs=0.001)
    assert model._replace(trees=None).with_evidence(predicted, evidence) is predicted


def test_no_protein_or_screen_outweighs_the_others(monkeypatch):
    monkeypatch.setattr(effect, "ROWS_PER_SCREEN", 200)
    scans = [scan(TAUGHT[2]), scan(TAUGHT[2]), scan(TAUGHT[0], "screen"), scan(TAUGHT[1], "screen")]
    drawn = Measurements.drawn(scans, rows_of, 0)
    assert np.bincount(drawn.assay).tolist() == [750, 750, 100, 100]
    assert drawn.in_screen.sum() == 200
