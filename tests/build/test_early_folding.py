import json

import numpy as np
import pytest

from deogen.build import early_folding as training
from deogen.features.early_folding import shipped_early_folding, weights_path
from deogen.variants.residues import AMINO_ACIDS


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """Seven made-up proteins, the last two related, whose aliphatic residues fold early."""
    monkeypatch.setattr(training, "GRID", training.GRID[:2])
    random = np.random.default_rng(0)
    sequences = ["".join(random.choice(list(AMINO_ACIDS), 50)) for _ in range(6)]
    sequences.append("X" + sequences[-1][5:])
    lines = [f"{one}\t{''.join(str(int(r in 'ILV')) for r in one)}\n" for one in sequences]
    (tmp_path / "efr.tsv").write_text("sequence\tearly_folding\n" + "".join(lines))
    return training.read_start2fold(tmp_path / "efr.tsv")


def test_relatives_share_a_family_and_unknown_residues_are_dropped(examples):
    assert np.bincount(examples.family).tolist() == [50] * 5 + [95]


def test_a_real_signal_is_found_on_held_out_families(examples):
    assert training.validate(examples)["auc"] > 0.85


def test_a_familys_labels_cannot_change_its_own_scores(examples):
    own = examples.family == 5
    before = training.held_out_log_odds(examples)
    after = training.held_out_log_odds(examples._replace(early=examples.early ^ own))
    np.testing.assert_array_equal(before[own], after[own])
    assert not np.allclose(before[~own], after[~own])


@pytest.mark.shared
def test_refitting_gives_the_shipped_weights_and_figures(shared_data, tmp_path):
    training.refit(shared_data / "context" / "start2fold_efr.tsv", tmp_path / "svm.json")
    refitted = json.loads((tmp_path / "svm.json").read_text())
    np.testing.assert_allclose(refitted["weights"], shipped_early_folding().weights, atol=1e-3)
    assert refitted["held_out"] == pytest.approx(
        json.loads(weights_path().read_text())["held_out"], abs=0.002
    )
