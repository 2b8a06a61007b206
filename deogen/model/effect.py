"""The model of molecular effect, learned from the ranks within mutational scans.

It is the mean of a ridge regression and boosted trees, which err differently. That is the input ME.
The column `effect` also leans on the evidence score.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deogen.features.effect import EFFECT
from deogen.features.feature import Feature
from deogen.features.registry import varies_along_protein
from deogen.model.boosting import BoostedTrees
from deogen.model.rows import Rows
from deogen.variants.residues import UNKNOWN
from deogen.variants.substitution import Variants

if TYPE_CHECKING:
    from deogen.sources.assay import Assay

PENALTY = 2000
BOOSTING = {
    "max_iter": 100,
    "max_depth": 5,
    "learning_rate": 0.1,
    "min_samples_leaf": 200,
    "max_features": 0.3,
    "max_bins": 63,
    "early_stopping": False,
}
# About this many rows are drawn, or a few large experiments would decide everything.
ROWS_PER_PROTEIN, ROWS_PER_SCREEN = 1500, 60_000
# Screens measure only whether a lone domain folds, so their rows count less in the regression.
SCREEN_WEIGHT = 0.25
# The shares of the scans' model and of the evidence score's log-odds in `effect`, and those
# log-odds in a typical scan.
SCANS_SHARE, EVIDENCE_SHARE, TYPICAL_EVIDENCE = 0.75, 0.03, 0.4


class EffectModel(NamedTuple):
    weights: NDArray[np.float64]  # per feature
    by_change: NDArray[np.float64]  # (wild type, mutant)
    trees: BoostedTrees | None = None  # Older models have the regression alone.

    def predict(self, rows: Rows) -> NDArray[np.float32]:
        """From 0 to 1: about the share of a typical scan's substitutions that are milder."""
        total = self.linear(rows)
        if self.trees:
            total = (total + self.trees.predict(rows.inputs)) / 2
        return _squeezed(total)

    def linear(self, rows: Rows) -> NDArray[np.float64]:
        total = self.by_change[rows.wild_type, rows.mutant]
        # Column by column, since a matrix product rounds differently with the number of rows.
        for column in np.flatnonzero(self.weights):
            total += self.weights[column] * rows.inputs[:, column]
        return total

    def with_evidence(
        self, predicted: NDArray[np.float32], evidence_score: NDArray[np.float64] | None
    ) -> NDArray[np.float32]:
        """The column `effect`, from what `predict` gave."""
        if evidence_score is None or not self.trees:
            return predicted
        centred, chance = predicted.astype(float) - 0.5, evidence_score.clip(1e-6, 1 - 1e-6)
        total = centred / np.sqrt(1 - 4 * centred * centred)
        log_odds = np.log(chance / (1 - chance))
        return _squeezed(SCANS_SHARE * total + EVIDENCE_SHARE * (log_odds - TYPICAL_EVIDENCE))

    def arrays(self) -> dict[str, np.ndarray]:
        trees = self.trees.arrays() if self.trees else {}
        return {"weights": self.weights, "by_change": self.by_change, **trees}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        trees = dict(arrays)
        weights, by_change = trees.pop("weights"), trees.pop("by_change")
        return cls(weights, by_change, BoostedTrees(**trees) if trees else None)


def _squeezed(total: NDArray[np.float64]) -> NDArray[np.float32]:
    return (0.5 + 0.5 * total / np.sqrt(0.25 + total * total)).astype(np.float32)


@dataclass(frozen=True)
class Measurements:
    """The rows of some scans. `damage` is the rank within the assay, from -0.5 to 0.5."""

    rows: Rows
    assay: NDArray[np.intp]
    damage: NDArray[np.float64]
    in_screen: NDArray[np.bool_]

    @classmethod
    def drawn(
        cls, scans: Sequence["Assay"], rows_of: Callable[[Variants], Rows], seed: int
    ) -> Self:
        """A sample of the scans' rows on human proteins. A screen's proteins share its rows."""
        from deogen.stats import ranks

        sizes = Counter[tuple[str, str]]()
        for assay in scans:
            sizes[assay.screen, assay.protein_name] += int(assay.mapped.sum())
        proteins = Counter(screen for screen, _ in sizes)
        random, variants, damage = np.random.default_rng(seed), [], []
        for assay in scans:
            wanted = ROWS_PER_PROTEIN
            if assay.screen:
                wanted = min(wanted, ROWS_PER_SCREEN // proteins[assay.screen])
            fitness = assay.measured[assay.mapped]
            count = wanted * len(fitness) // sizes[assay.screen, assay.protein_name]
            chosen = np.sort(random.permutation(len(fitness))[: max(count, 2)])
            variants.append(assay.variants[chosen])
            damage.append((0.5 - (ranks(fitness) - 0.5) / len(fitness))[chosen])
        assay_of_row = np.repeat(np.arange(len(scans)), list(map(len, damage)))
        in_screen = np.array([bool(assay.screen) for assay in scans])[assay_of_row]
        return cls(
            rows_of(Variants.joined(variants)), assay_of_row, np.concatenate(damage), in_screen
        )

    def __len__(self) -> int:
        return len(self.damage)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(part[chosen] for part in vars(self).values()))

    def assay_means(self, values: np.ndarray) -> NDArray[np.float64]:
        """For each row, the mean of `values` in its assay."""
        return np.bincount(self.assay, values)[self.assay] / np.bincount(self.assay)[self.assay]


def fit_effect(scans: Measurements, features: tuple[Feature, ...], seed: int) -> EffectModel:
    """A scan ranks one protein's changes, so only what varies along a protein is learned from."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    used = np.array([varies_along_protein(feature) for feature in features])
    with threadpool_limits(1):  # so that the order of sums is the same on any machine
        ridge = _fit_ridge(scans, np.flatnonzero(used))
        # Ranks in a folded domain and in a disordered protein mean different things. The
        # regression tells how far apart assays lie, so that the trees can learn on one scale.
        damage = scans.damage + scans.assay_means(ridge.linear(scans.rows) - scans.damage)
        inputs = scans.rows.inputs * used  # A constant column is never split on.
        # ME's own column is zero in `Rows`. The trees learn there how screens differ, and so
        # predict for the other scans.
        inputs[:, features.index(EFFECT)] = scans.in_screen
        estimator = HistGradientBoostingRegressor(**BOOSTING, random_state=seed)
        return ridge._replace(trees=BoostedTrees.of(estimator.fit(inputs, damage), inputs))


def _fit_ridge(scans: Measurements, used: NDArray[np.intp]) -> EffectModel:
    rows, letters = scans.rows, np.eye(UNKNOWN, dtype=np.float32)
    design = np.hstack([rows.inputs[:, used], letters[rows.wild_type], letters[rows.mutant]])
    means, scales = design.mean(0, dtype=float), design.std(0, dtype=float) + 1e-6
    # Ranks compare rows of one assay only, so each assay gets an intercept of its own.
    centred = (
        np.array([column - scans.assay_means(column) for column in design.T]) / scales[:, None]
    )
    weighted = centred * np.where(scans.in_screen, SCREEN_WEIGHT, 1)
    gram = weighted @ centred.T + PENALTY * np.eye(len(means))
    # Rounded, so that the order in which a library sums cannot change the model.
    slopes = np.linalg.solve(gram, weighted @ scans.damage).round(7) / scales

    weights = np.zeros(rows.inputs.shape[1])
    weights[used], of_wild_type, of_mutant = np.split(slopes, [len(used), len(used) + UNKNOWN])
    return EffectModel(weights, of_wild_type[:, None] + of_mutant - (slopes * means).sum())
