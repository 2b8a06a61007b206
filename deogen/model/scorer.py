"""Everything that is fitted to labels and scans: what one fold, or the final model, has learned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deogen.features.effect import EFFECT
from deogen.features.feature import Feature
from deogen.model.boosting import BoostedTrees
from deogen.model.effect import EffectModel
from deogen.model.forest import Forest
from deogen.model.odds import Odds
from deogen.model.rows import Rows

Arrays = Mapping[str, np.ndarray]


class ChangeModel(NamedTuple):
    """What judges a change without knowing its gene."""

    effect: EffectModel | None = None
    evidence: BoostedTrees | None = None

    def arrays(self) -> Arrays:
        effect = self.effect.arrays() if self.effect else {}
        return _nested(effect=effect, evidence=self.evidence.arrays() if self.evidence else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        effect, evidence = _part(arrays, "effect"), _part(arrays, "evidence")
        return cls(
            EffectModel.from_arrays(effect) if effect else None,
            BoostedTrees(**evidence) if evidence else None,
        )


@dataclass(frozen=True)
class Inputs:
    """How rows become the forest's inputs.

    A protein is served by the one of `change_models` that saw nothing of its fold. So users get the
    very numbers that were validated.
    """

    odds: Odds
    change_models: Sequence[ChangeModel]
    fold_of_protein: NDArray[np.int8] | None = None  # None if there is one change model
    typical: NDArray[np.float32] | None = None  # by feature: what stands in for a missing value

    def of(self, rows: Rows, features: tuple[Feature, ...]) -> NDArray[np.float32]:
        """The rows' own values, and those that were learned. NaN is missing."""
        learned = {
            "PF": self.odds.of_domain(rows.family, rows.cluster),
            "PA": self.odds.of_pathways(rows.protein),
            EFFECT.code: np.empty(len(rows), np.float32),
        }
        if self.change_models[0].effect:
            whole = replace(rows, inputs=self.filled(rows.inputs))
            for chosen, model in self._by_fold(rows.protein):
                assert model.effect
                learned[EFFECT.code][chosen] = model.effect.predict(whole[chosen])
        inputs = rows.inputs.copy(order="K")
        for column, feature in enumerate(features):
            if not feature.compute:
                inputs[:, column] = learned[feature.code]
        return inputs

    def filled(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """With a typical value in each gap, so that a gap is never itself a sign."""
        return inputs if self.typical is None else filled(inputs, self.typical)

    def evidence_scores(
        self, filled: NDArray[np.float32], protein: NDArray[np.int32]
    ) -> NDArray[np.float64] | None:
        """From 0 to 1, if the model has learned them."""
        log_odds = np.empty(len(filled))
        for chosen, model in self._by_fold(protein):
            if model.evidence is None:
                return None
            log_odds[chosen] = model.evidence.predict(filled[chosen])
        # Rounded, so that a score as any format prints it lies in the band that it was given.
        return (1 / (1 + np.exp(-log_odds))).round(6)

    def _by_fold(self, protein: np.ndarray) -> Iterator[tuple[slice | np.ndarray, ChangeModel]]:
        if self.fold_of_protein is None or not len(protein):
            yield slice(None), self.change_models[0]
            return
        fold_of_row = self.fold_of_protein[protein]
        folds = np.flatnonzero(np.bincount(fold_of_row)).tolist()
        for fold in folds:
            chosen = np.flatnonzero(fold_of_row == fold) if len(folds) > 1 else slice(None)
            yield chosen, self.change_models[fold]


class Scorer(NamedTuple):
    inputs: Inputs
    forest: Forest

    def arrays(self) -> Arrays:
        inputs = self.inputs
        changes = {str(fold): model.arrays() for fold, model in enumerate(inputs.change_models)}
        plain = {"fold_of_protein": inputs.fold_of_protein, "typical": inputs.typical}
        return {name: array for name, array in plain.items() if array is not None} | _nested(
            odds=inputs.odds._asdict(), change=_nested(**changes), forest=self.forest.arrays()
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        folds, changes = arrays.get("fold_of_protein"), _part(arrays, "change")
        count = 1 if folds is None else int(folds.max()) + 1
        models = [ChangeModel.from_arrays(_part(changes, str(fold))) for fold in range(count)]
        inputs = Inputs(Odds(**_part(arrays, "odds")), models, folds, arrays.get("typical"))
        return cls(inputs, Forest(**_part(arrays, "forest")))


def filled(inputs: NDArray[np.float32], typical: NDArray[np.float32]) -> NDArray[np.float32]:
    gaps = np.isnan(inputs)
    if gaps.any():
        inputs = inputs.copy(order="K")
        np.copyto(inputs, typical, where=gaps)
    return inputs


def _nested(**parts: Arrays) -> dict[str, np.ndarray]:
    return {f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]}


def _part(arrays: Arrays, part: str) -> dict[str, np.ndarray]:
    prefix = f"{part}."
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
