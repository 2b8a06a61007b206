"""Cross-validation folds. They depend on which variants are labelled, never on the labels."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from deogen.errors import DeogenError


class Split(StrEnum):
    """What stays whole within a fold. Only `homology` is free of leaks."""

    homology = "homology"
    protein = "protein"
    variant = "variant"


class TooFewLabelsError(DeogenError):
    """Labels on which no honest cross-validation is possible."""


def deal(unit_of_row: np.ndarray, n_units: int, n_folds: int, seed: int) -> NDArray[np.int8]:
    """Each unit's fold: the largest first, each to the emptiest fold; unlabelled ones at random."""
    random = np.random.default_rng(seed)
    sizes = np.bincount(unit_of_row, minlength=n_units)
    folds = random.integers(n_folds, size=n_units).astype(np.int8)
    order = np.lexsort((random.random(n_units), -sizes))[: np.count_nonzero(sizes)]
    loads = [0] * n_folds
    for unit, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        folds[unit] = emptiest = loads.index(min(loads))
        loads[emptiest] += size
    return folds


def make_folds(
    protein: NDArray[np.int32], clusters: NDArray[np.int32], split: Split, n_folds: int, seed: int
) -> tuple[NDArray[np.int8], NDArray[np.int8] | None]:
    """The fold of each labelled row, and of every protein unless variants are split."""
    unit_of_protein = clusters if split == Split.homology else np.arange(len(clusters))
    units = np.arange(len(protein)) if split == Split.variant else unit_of_protein[protein]
    if (count := len(np.unique(units))) < n_folds:
        raise TooFewLabelsError(_too_few(count, split, n_folds))
    if split == Split.variant:
        return deal(units, len(units), n_folds, seed), None
    of_protein = deal(units, len(clusters), n_folds, seed)[unit_of_protein]
    return of_protein[protein], of_protein


def _too_few(count: int, split: Split, n_folds: int) -> str:
    unit = "homology cluster" if split == Split.homology else split.value
    ways = ["add labels from other proteins (--labels repeats)"]
    if count >= 3:
        ways.append(f"use --folds {count}")
    if split != Split.variant:
        ways.append("use --split variant, whose figures hold only for these same proteins")
    return (
        f"The labels come from {count} {unit}{'s' * (count != 1)}, too few to fill "
        f"{n_folds} folds: {', or '.join(ways)}."
    )
