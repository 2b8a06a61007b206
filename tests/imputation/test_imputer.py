from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.imputation.imputer import HALF_WIDTH, Imputer, Scale, tamed
from deogen.imputation.likeness import Descriptors, kernel_for
from deogen.imputation.process import Estimate
from deogen.imputation.scan_table import read_scan
from deogen.imputation.validation import SPLITS, folds_of, held_out, out_of_fold, position_means
from deogen.stats import spearman


@pytest.fixture(scope="module")
def scan(simulated):
    return read_scan(simulated, "SUMO1")


@pytest.fixture(scope="module")
def inputs(scan):
    return Descriptors.of(scan.setup.predictor, scan.assay.protein)


def estimate(inputs, given, wanted):
    grids = Imputer(kernel_for(inputs, np.unique(given.index)), given).estimate()
    return Estimate(*(grid[wanted.index, wanted.mutant] for grid in grids))


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, unique=True))
def test_the_scale_keeps_the_order_and_goes_back(numbers):
    values = tamed(np.sort(numbers) / 7)
    scale = Scale(np.array(numbers) / 7)
    mapped = scale.forward(values)
    assert np.array_equal(np.sign(np.diff(mapped)), np.sign(np.diff(values)))
    assert scale.back(Estimate(mapped, 0 * mapped)).mean == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("split", SPLITS)
def test_intervals_cover_hidden_rows_and_the_truth_is_found(inputs, scan, simulated, split):
    hidden = folds_of(scan.rows.index, split) % 2 == 1
    mean, sd = estimate(inputs, scan.rows[~hidden], scan.rows[hidden])
    assert 0.8 < np.mean(abs(scan.rows.value[hidden] - mean) < HALF_WIDTH * sd) < 0.97
    assert spearman(mean, simulated.truth[hidden]) > (0.95 if split == "random" else 0.5)


def test_estimates_follow_the_unit_and_direction_of_the_scan(inputs, scan):
    rows = scan.rows[200:800:3]
    usual = estimate(inputs, rows, scan.rows)
    other = estimate(inputs, replace(rows, value=50 - 1000 * rows.value), scan.rows)
    assert other.mean == pytest.approx(50 - 1000 * usual.mean, rel=1e-6)
    assert other.sd == pytest.approx(1000 * usual.sd, rel=0.02)


def test_errors_and_outliers_do_little_harm(inputs, scan, simulated):
    rows, truth = scan.rows[:600], simulated.truth[:600].to_numpy()
    random = np.random.default_rng(1)
    error = random.choice([0.1, 2], 600)
    noisy = replace(rows, value=truth + error * random.normal(size=600))

    def miss(given):
        return np.median(abs(estimate(inputs, given, rows).mean - truth))

    assert miss(replace(noisy, error=error)) < 0.6 * miss(noisy)
    assert miss(replace(rows, value=np.r_[1e6, rows.value[1:]])) < 1.5 * miss(rows)


def test_nearness_in_space_is_used_and_a_gap_in_the_structure_does_no_harm(inputs, scan):
    random = np.random.default_rng(2)
    coordinates = random.uniform(0, 40, (101, 3))
    value = np.sin(coordinates[scan.rows.index, 0] / 10) + random.normal(0, 0.1, len(scan.rows))
    coordinates[:8] = np.nan
    rows = replace(scan.rows, value=value)[::3]
    given, hidden = rows[rows.index % 4 > 0], rows[rows.index % 4 == 0]
    without, with_it = (
        spearman(estimate(one, given, hidden).mean, hidden.value)
        for one in (inputs, inputs.with_structure(coordinates))
    )
    assert without < 0.5 < 0.7 < with_it


def test_a_held_out_row_learns_nothing_from_its_fold(inputs, scan):
    rows = scan.rows[:400:2]
    kernel, folds = kernel_for(inputs, np.unique(rows.index)), folds_of(rows.index, "random")
    changed = replace(rows, value=np.where(folds == 0, -50 * rows.value, rows.value))
    before, after = (np.array(out_of_fold(kernel, one, folds)) for one in (rows, changed))
    assert np.array_equal(before[:, folds == 0], after[:, folds == 0])
    assert not np.allclose(before[:, folds == 1], after[:, folds == 1])


def test_folds_and_position_means(scan):
    index = np.array([3, 3, 4, 9, 10, 11, 12, 20, 21, 22, 30])
    assert folds_of(index, "modulo").tolist() == [0, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4]
    assert folds_of(index, "contiguous").tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    rows = replace(scan.rows[:5], index=np.array([0, 0, 0, 1, 2]), value=np.array([1, 2, 6, 0, 9]))
    assert position_means(rows, np.arange(5)).tolist() == [4, 3.5, 1.5, 6, 0]


def test_an_assay_is_held_out_in_its_own_rows(small):
    scan = read_scan(small, "SUMO1")
    (mean, _), *others = held_out(scan.setup.predictor, scan.assay, ["random"]).values()
    assert not others
    assert spearman(mean, scan.assay.measured) > 0.8


def test_the_inputs_do_not_depend_on_labels_of_the_cluster(scan, inputs):
    """`score`, PF and PA may have seen them."""
    predictor, protein = scan.setup.predictor, scan.assay.protein
    scores = predictor.score(predictor.substitutions(protein)[0])
    ours = np.dstack([inputs.zero_shot, inputs.features])[inputs.possible]
    codes = [feature.code for feature in predictor.model.features]
    for unsafe in (scores.score, scores.inputs[:, codes.index("PF")]):
        assert not np.isclose(ours, unsafe[:, None]).all(0).any()
    assert np.array_equal(ours[:, :2].T, [scores.effect, scores.evidence_score])
