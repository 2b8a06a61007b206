"""Everything that is fitted to labels: what one fold, or the final model, has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.features.effect import EFFECT
from deogen.features.feature import Feature
from deogen.model.effect import EffectModel
from deogen.model.forest import Forest
from deogen.model.odds import Odds
from deogen.model.rows import Rows


def completed(
    rows: Rows, features: tuple[Feature, ...], odds: Odds, effect: EffectModel | None
) -> NDArray[np.float32]:
    """The forest's inputs: the rows' own, and those that were learned."""
    learned = {
        "PF": odds.of_domain(rows.family, rows.cluster),
        "PA": odds.of_pathways(rows.protein),
    }
    if effect:
        learned[EFFECT.code] = effect.predict(rows)
    inputs = rows.inputs.copy(order="K")
    for column, feature in enumerate(features):
        if not feature.compute:
            inputs[:, column] = learned[feature.code]
    return inputs


@dataclass(frozen=True)
class Scorer:
    odds: Odds
    effect: EffectModel | None
    forest: Forest

    def inputs(self, rows: Rows, features: tuple[Feature, ...]) -> NDArray[np.float32]:
        return completed(rows, features, self.odds, self.effect)

    def arrays(self) -> dict[str, np.ndarray]:
        parts = {
            "odds": self.odds._asdict(),
            "effect": self.effect._asdict() if self.effect else {},
            "forest": self.forest.arrays(),
        }
        return {f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def part(prefix: str) -> dict[str, np.ndarray]:
            return {
                key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)
            }

        effect = part("effect.")
        return cls(
            Odds(**part("odds.")),
            EffectModel(**effect) if effect else None,
            Forest(**part("forest.")),
        )
