"""Cross-validation of imputation, with the three kinds of fold that ProteinGym uses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from deogen.errors import UsageError
from deogen.imputation.imputer import HALF_WIDTH, Imputer, Measurements
from deogen.imputation.likeness import Descriptors, kernel_for
from deogen.imputation.process import Array, Estimate, Kernel
from deogen.prediction.predictor import Predictor
from deogen.sources.assay import Assay
from deogen.stats import spearman

SPLITS = ("random", "modulo", "contiguous")
FOLDS = 5
FEWEST_ROWS = 25


def shortfall(rows: Measurements) -> str:
    """Why nothing can be learned from these rows and checked, if so."""
    positions = len(np.unique(rows.index))
    if len(rows) < FEWEST_ROWS or positions < FOLDS:
        return (
            f"has too few measured substitutions, {len(rows):,} at {positions:,} of the protein's "
            f"positions; imputing needs {FEWEST_ROWS} at {FOLDS} positions or more"
        )
    values, counts = np.unique(rows.value, return_counts=True)
    if len(rows) - counts.max() < FOLDS:
        share = "every" if len(values) == 1 else "nearly every"
        return f"has the same score, {values[counts.argmax()]:g}, for {share} substitution"
    return ""


def folds_of(index: NDArray[np.intp], split: str, seed: int = 0) -> NDArray[np.intp]:
    """Each row's fold: at random, by every fifth measured position, or by five stretches."""
    place = np.unique(index, return_inverse=True)[1]
    if split == "random":
        return np.random.default_rng(seed).permutation(len(index)) % FOLDS
    if split == "modulo":
        return place % FOLDS
    if split == "contiguous":
        return place * FOLDS // (place.max() + 1)
    raise UsageError(f"A split is one of {', '.join(SPLITS)}, not {split!r}.")


def out_of_fold(kernel: Kernel, rows: Measurements, folds: NDArray[np.intp]) -> Estimate:
    """Each row from the other folds, which alone give the scale, settings and calibration."""
    seen, place = np.unique(rows.index, return_inverse=True)
    kernel, rows = kernel.at(seen), replace(rows, index=place)
    result = np.empty((2, len(rows)))
    for fold in range(FOLDS):
        hidden = folds == fold
        grids = np.array(Imputer(kernel, rows[~hidden]).estimate())
        result[:, hidden] = grids[:, place[hidden], rows.mutant[hidden]]
    return Estimate(*result)


def position_means(rows: Measurements, folds: NDArray[np.intp]) -> Array:
    """The other folds' mean at each row's position, or else between the nearest that they have."""
    means = np.empty(len(rows))
    for fold in range(FOLDS):
        given = rows[folds != fold]
        seen, place = np.unique(given.index, return_inverse=True)
        by_position = np.bincount(place, given.value) / np.bincount(place)
        means[folds == fold] = np.interp(rows.index[folds == fold], seen, by_position)
    return means


class Accuracy(NamedTuple):
    """Of all the held-out rows together. The first three are Spearman correlations."""

    imputed: float
    zero_shot: float
    position_mean: float
    rmse: float
    coverage: float  # of the 90% intervals


def accuracy(
    inputs: Descriptors, rows: Measurements, folds: np.ndarray, estimate: Estimate
) -> Accuracy:
    def correlation(values: Array) -> float:
        return spearman(values, rows.value) or 0.0

    misses = abs(rows.value - estimate.mean)
    return Accuracy(
        correlation(estimate.mean),
        # It is given the scan's direction for nothing.
        abs(correlation(inputs.zero_shot[rows.index, rows.mutant, 0])),
        correlation(position_means(rows, folds)),
        float(np.sqrt(np.mean(misses**2))),
        float(np.mean(misses <= HALF_WIDTH * estimate.sd)),
    )


def measurements_of(assay: Assay) -> Measurements:
    """The rows of an assay that are substitutions of its canonical human protein."""
    variants = assay.variants
    index = variants.position.astype(np.intp) - 1
    return Measurements(index, variants.mutant, assay.measured[assay.mapped])


@threadpool_limits.wrap(1)
def held_out(
    predictor: Predictor, assay: Assay, splits: Sequence[str] = SPLITS, *, seed: int = 0
) -> dict[str, Estimate]:
    """For each split, every row of a human assay out of fold; NaN where it is not `mapped`."""
    if assay.protein is None:
        raise UsageError(f"{assay.name} is not a scan of a human protein.")
    rows = measurements_of(assay)
    if problem := shortfall(rows):
        raise UsageError(f"{assay.name} {problem}.")
    kernel = kernel_for(Descriptors.of(predictor, assay.protein), np.unique(rows.index))
    results = {}
    for split in splits:
        result = np.full((2, len(assay)), np.nan)
        result[:, assay.mapped] = out_of_fold(kernel, rows, folds_of(rows.index, split, seed))
        results[split] = Estimate(*result)
    return results
