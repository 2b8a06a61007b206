"""The structured algebra against scikit-learn's plain Gaussian process."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct

from deogen.imputation import process
from deogen.imputation.process import NOISE, Kernel, Posterior, Shared, diagonals, fit_settings

MUTANTS = 4


def example(seed, positions=7, share=0.6):
    """A kernel, each term's explicit features, and a grid drawn from the process."""
    random = np.random.default_rng(seed)
    channels = random.normal(size=(positions, MUTANTS, 3))
    shared = {
        name: Shared(random.normal(size=(positions, rank)), used, np.zeros(positions))
        for name, rank, used in [("a", 3, [2, 0]), ("b", 2, [0, 1]), ("c", 1, [1])]
    }
    roots = random.normal(size=(positions, MUTANTS, 2))
    usual = {name: random.uniform(0.2, 2) for name in [*shared, "own", NOISE]}
    features = {
        name: np.einsum("pr,pmc->pmrc", term.basis, channels[..., term.channels])
        for name, term in shared.items()
    } | {"own": np.einsum("pq,pmr->pmqr", np.eye(positions), roots)}
    features = {name: x.reshape(positions, MUTANTS, -1) for name, x in features.items()}
    errors = random.uniform(0.1, 1, (positions, MUTANTS))
    design = weighted(features, usual)
    values = design @ random.normal(size=design.shape[2])
    values += random.normal(size=errors.shape) * np.sqrt(errors * usual[NOISE])
    values[:, 1:][random.random((positions, MUTANTS - 1)) > share] = np.nan
    return Kernel(channels, shared, {"own": roots @ roots.mT}, usual), features, values, errors


def weighted(features, settings):
    return np.dstack([x * np.sqrt(settings[name]) for name, x in features.items()])


def oracle(features, settings, values, errors):
    known = np.isfinite(values)
    noise = settings[NOISE] * errors[known]
    plain = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=noise, optimizer=None)
    return plain.fit(weighted(features, settings)[known], values[known])


@given(st.integers(0, 1000))
def test_means_and_covariances_are_exact_at_seen_and_unseen_positions(seed):
    kernel, features, values, errors = example(seed)
    values[5:] = np.nan
    ours = Posterior(kernel.at(slice(5)), kernel.usual, values[:5], errors[:5])
    other_means, other_blocks = ours.elsewhere(kernel.at(slice(5, None)))
    means, blocks = np.vstack([ours.mean, other_means]), np.vstack([ours.blocks, other_blocks])
    plain = oracle(features, kernel.usual, values, errors)
    for position, cells in enumerate(weighted(features, kernel.usual)):
        mean, covariance = plain.predict(cells, return_cov=True)
        assert means[position] == pytest.approx(mean, abs=1e-8)
        assert blocks[position] == pytest.approx(covariance, abs=1e-8)


@pytest.mark.parametrize("whole_position", [False, True])
def test_leaving_out_in_closed_form_equals_fitting_again(whole_position):
    kernel, features, values, errors = example(1)
    posterior = Posterior(kernel, kernel.usual, values, errors)
    ours = posterior.without_position() if whole_position else posterior.without_row()
    for row, cell in enumerate(map(tuple, np.argwhere(np.isfinite(values)))):
        rest = values.copy()
        rest[cell[0] if whole_position else cell] = np.nan
        plain = oracle(features, kernel.usual, rest, errors)
        mean, sd = plain.predict([weighted(features, kernel.usual)[cell]], return_std=True)
        assert ours.mean[row] == pytest.approx(mean[0])
        assert ours.sd[row] ** 2 == pytest.approx(sd[0] ** 2 + posterior.noise[cell])


def test_the_fitted_settings_are_a_maximum_of_the_marginal_likelihood(monkeypatch):
    monkeypatch.setattr(process, "ROUNDS", 60)
    monkeypatch.setattr(process, "PRIOR_WEIGHT", 1e-9)
    kernel, features, values, errors = example(2, positions=40, share=0.9)
    best = fit_settings(kernel, values, errors)

    def likelihood(settings):
        return oracle(features, settings, values, errors).log_marginal_likelihood_value_

    for name in best:
        for factor in (0.9, 1.1):
            assert likelihood(best | {name: best[name] * factor}) < likelihood(best)


def test_variance_beyond_a_basis_adds_to_the_uncertainty():
    kernel, _, values, errors = example(3)
    posterior = Posterior(kernel, kernel.usual, values, errors)
    shared = {**kernel.shared, "c": kernel.shared["c"]._replace(beyond=np.full(7, 2.0))}
    wider = Kernel(kernel.channels, shared, kernel.local, kernel.usual)
    added = diagonals(posterior.elsewhere(wider)[1] - posterior.elsewhere(kernel)[1])
    assert added == pytest.approx(2 * kernel.usual["c"] * kernel.channels[..., 1] ** 2)
