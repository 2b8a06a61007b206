"""The declaration of a feature, which training, explanations, the page and the card all read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deogen.features.sites import Sites

YES_OR_NO = "yes or no"  # the unit of a feature that is 1 or 0


@dataclass(frozen=True)
class Feature:
    """One input of the forest.

    Attributes
    ----------
    meaning : one plain sentence for a geneticist
    compute : its value for each variant; None if it is learned from labels, see `model.scorer`
    direction : 1 if higher is more damaging, -1 if lower is, 0 if neither
    under : the feature under whose code its contribution is shown, if not its own
    """

    code: str
    name: str
    unit: str
    meaning: str
    compute: Callable[[Sites], np.ndarray] | None
    direction: int = 0
    under: str = ""

    @property
    def group(self) -> str:
        return self.under or self.code
