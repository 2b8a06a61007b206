"""The model of molecular effect: a ridge regression on the ranks within mutational scans.

With a few dozen scanned proteins, boosted trees and neural networks do no better out of fold.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import Feature
from deogen.features.registry import varies_along_protein
from deogen.model.rows import Rows
from deogen.variants.residues import UNKNOWN

PENALTY = 10_000
# A protein counts for at most this many rows, or a few large scans would decide everything.
ROWS_PER_PROTEIN = 1500


class EffectModel(NamedTuple):
    weights: NDArray[np.float64]  # per feature
    by_change: NDArray[np.float64]  # (wild type, mutant)

    def predict(self, rows: Rows) -> NDArray[np.float32]:
        """From 0 to 1: about the share of a typical scan's substitutions that are milder."""
        total = self.by_change[rows.wild_type, rows.mutant]
        # Column by column, since a matrix product rounds differently with the number of rows.
        for column in np.flatnonzero(self.weights):
            total += self.weights[column] * rows.inputs[:, column]
        return (0.5 + 0.5 * total / np.sqrt(0.25 + total * total)).astype(np.float32)


@dataclass(frozen=True)
class Measurements:
    """The rows of some scans. `damage` is the rank within the assay, from -0.5 to 0.5."""

    rows: Rows
    assay: NDArray[np.intp]
    damage: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.damage)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(self.rows[chosen], self.assay[chosen], self.damage[chosen])


def fit_effect(scans: Measurements, features: tuple[Feature, ...]) -> EffectModel:
    rows, letters = scans.rows, np.eye(UNKNOWN, dtype=np.float32)
    # A scan ranks the changes of one protein, so it says nothing of what tells proteins apart.
    used = [i for i, feature in enumerate(features) if varies_along_protein(feature)]
    design = np.hstack([rows.inputs[:, used], letters[rows.wild_type], letters[rows.mutant]])
    means, scales = design.mean(0, dtype=float), design.std(0, dtype=float) + 1e-6
    weight = np.minimum(1, ROWS_PER_PROTEIN / np.bincount(rows.protein)[rows.protein])

    gram, moments = PENALTY * np.eye(len(means)), np.zeros(len(means))
    for assay in np.unique(scans.assay):
        # Ranks compare rows of one assay only, so each assay gets an intercept of its own.
        inside = scans.assay == assay
        centred = (design[inside] - design[inside].mean(0, dtype=float)) / scales
        weighted = centred.T * weight[inside]
        gram += weighted @ centred
        moments += weighted @ scans.damage[inside]
    # Rounded, so that the order in which a library sums cannot change the model.
    slopes = np.linalg.solve(gram, moments).round(7) / scales

    weights = np.zeros(len(features))
    weights[used], of_wild_type, of_mutant = np.split(slopes, [len(used), len(used) + UNKNOWN])
    return EffectModel(weights, of_wild_type[:, None] + of_mutant - (slopes * means).sum())
