import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.build.early_folding import window_counts
from deogen.errors import UnusableFileError
from deogen.features import early_folding
from deogen.features.early_folding import early_folding_change, shipped_early_folding
from deogen.variants.residues import AMINO_ACIDS, encode


def ascii_array(text):
    return np.frombuffer(text.encode(), np.uint8)


def propensity(sequence, place):
    """From the training code's windows, which share nothing with the prediction code."""
    model = shipped_early_folding()
    window = window_counts(encode(sequence))[place, : model.weights.size]
    return 1 / (1 + np.exp(-(window @ model.weights.ravel() + model.intercept)))


@given(st.lists(st.text(AMINO_ACIDS + "U", min_size=1, max_size=30), min_size=1), st.data())
def test_change_is_the_mutants_propensity_less_the_wild_types(sequences, data):
    offsets = np.cumsum([0, *map(len, sequences)])
    row = st.tuples(st.integers(0, offsets[-1] - 1), st.integers(0, 19))
    index, mutant = np.array(data.draw(st.lists(row, min_size=1, max_size=12))).T
    protein = np.searchsorted(offsets, index, side="right") - 1
    expected = []
    for number, place, new in zip(protein, index - offsets[protein], mutant, strict=True):
        sequence = sequences[number]
        changed = sequence[:place] + AMINO_ACIDS[new] + sequence[place + 1 :]
        expected.append(propensity(changed, place) - propensity(sequence, place))
    residues = ascii_array("".join(sequences))
    found = early_folding_change(residues, index, offsets[protein], offsets[protein + 1], mutant)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_proline_costs_more_in_a_hydrophobic_stretch_than_in_a_flexible_one():
    residues = ascii_array("AEVKALLIEAV" + "GSPDGLPSGDS")
    proline = np.full(2, AMINO_ACIDS.index("P"))
    folded, flexible = early_folding_change(residues, np.array([5, 16]), 0, 22, proline)
    assert folded < 2 * flexible < 0


def test_no_rows():
    nothing = np.zeros(0, int)
    assert early_folding_change(ascii_array("ACD"), nothing, 0, 3, nothing).shape == (0,)


@pytest.mark.parametrize("content", ["", '{"format": 99}', '{"format": 1}'])
def test_damaged_weights_are_named(content, tmp_path, monkeypatch):
    (tmp_path / "svm.json").write_text(content)
    monkeypatch.setattr(early_folding, "weights_path", lambda: tmp_path / "svm.json")
    with pytest.raises(UnusableFileError, match="reinstall"):
        shipped_early_folding.__wrapped__()
