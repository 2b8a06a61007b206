"""The declaration of a feature, which training, explanations, the page and the card all read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from deogen.features.layers import Layer
from deogen.features.sites import Sites

YES_OR_NO = "yes or no"  # the unit of a feature that is 1 or 0

Scope = Literal["change", "position", "protein", "gene"]


@dataclass(frozen=True)
class Finding:
    """What a range of a feature's values says, in plain biology.

    Attributes
    ----------
    text : a sentence, which may hold {wild_type}, {mutant}, {gene}, {domain} and {value}
    direction : 1 if it suggests harm, -1 if it suggests tolerance, 0 if neither
    above, below : it holds for values strictly between these
    given : a further condition on the model's inputs, by code; one that is missing is NaN
    """

    text: str
    direction: int
    _: KW_ONLY
    above: float = -math.inf
    below: float = math.inf
    given: Callable[[Mapping[str, float]], bool] = lambda _inputs: True


@dataclass(frozen=True)
class Feature:
    """One input of the models.

    Attributes
    ----------
    meaning : one plain sentence for a geneticist
    compute : its value for each variant; None if it is learned from labels, see `model.scorer`
    direction : 1 if higher is more damaging, -1 if lower is, 0 if neither
    under : the code of the group in which its contribution is shown, if not its own
    scope : what it describes. "protein" is a summary of the sequence or its alignment, and "gene"
        comes from gene-level tables and pathways, which the evidence score never reads
    missing : a sentence on what a missing value means; empty if there always is a value
    layers : the data that it reads
    findings : how its values read; the first that holds applies
    replaces : the code of an older feature, whose place it takes in new `default` models
    """

    code: str
    name: str
    unit: str
    meaning: str
    compute: Callable[[Sites], np.ndarray] | None
    direction: int = 0
    under: str = ""
    _: KW_ONLY
    scope: Scope = "change"
    missing: str = ""
    layers: tuple[Layer, ...] = ()
    findings: tuple[Finding, ...] = ()
    replaces: str = ""

    @property
    def group(self) -> str:
        return self.under or self.code

    def finding(self, inputs: Mapping[str, float]) -> Finding | None:
        """What its value among these inputs says, if anything."""
        value = inputs[self.code]
        holding = (one for one in self.findings if one.above < value < one.below)
        return next((one for one in holding if one.given(inputs)), None)

    @property
    def heads_group(self) -> bool:
        """Whether its value is the one that results give under the group's code."""
        return self.group in (self.code, self.replaces)
