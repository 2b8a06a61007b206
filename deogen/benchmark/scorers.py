"""What the benchmark needs of a predictor."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.sources.assay import Assay
from deogen.variants.substitution import Variants

KINDS = ("supervised", "unsupervised", "empirical", "meta")
DIRECTIONS = {"higher": 1, "lower": -1}
UNTRAINED = "learns from no labels"


@dataclass(frozen=True)
class Method:
    """One column of scores."""

    name: str
    kind: str
    direction: int  # 1 if higher is more damaging, -1 if lower is
    training: str = UNTRAINED  # how its training data is kept out of the result
    baseline: bool = False  # a matrix or a single feature, which figures highlight last


SCAN = Method("Mutational scan", "experiment", 1)


class Scorer(ABC):
    """Gives the scores of one or more methods, as (rows, methods) with NaN where there is none."""

    methods: Sequence[Method]

    @abstractmethod
    def on_variants(self, variants: Variants) -> NDArray[np.float64]: ...

    def on_assay(self, assay: Assay) -> NDArray[np.float64]:
        scores = self.no_scores(len(assay))
        if assay.mapped.any():
            scores[assay.mapped] = self.on_variants(assay.variants)
        return scores

    def saw(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        """(proteins, methods): whether the scores come from training on the protein's cluster."""
        return np.zeros((len(proteins), len(self.methods)), bool)

    def saw_assay(self, assay: Assay) -> NDArray[np.bool_]:
        proteins = [assay.protein.index] if assay.protein else []
        return np.any(self.saw(np.array(proteins, np.int32)), axis=0)

    def notes(self) -> list[str]:
        """What the reader should know of the scores that were given so far."""
        return []

    def no_scores(self, rows: int) -> NDArray[np.float64]:
        return np.full((rows, len(self.methods)), np.nan)


class Panel(Scorer):
    """Scorers side by side, turned so that higher is always more damaging."""

    def __init__(self, scorers: Sequence[Scorer]) -> None:
        self._scorers = scorers
        self.methods = [method for scorer in scorers for method in scorer.methods]
        names = Counter(method.name for method in [*self.methods, SCAN])
        if not self.methods:
            raise UsageError("There is no predictor to benchmark.")
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UsageError(f"Two predictors are called {repeated[0]!r}; rename one of them.")
        self._directions = np.array([method.direction for method in self.methods])

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        return np.hstack([s.on_variants(variants) for s in self._scorers]) * self._directions

    def on_assay(self, assay: Assay) -> NDArray[np.float64]:
        return np.hstack([s.on_assay(assay) for s in self._scorers]) * self._directions

    def saw(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.hstack([scorer.saw(proteins) for scorer in self._scorers])

    def saw_assay(self, assay: Assay) -> NDArray[np.bool_]:
        return np.hstack([scorer.saw_assay(assay) for scorer in self._scorers])

    def notes(self) -> list[str]:
        return [note for scorer in self._scorers for note in scorer.notes()]

    def table(self) -> pd.DataFrame:
        rows = [
            (
                method.name,
                method.kind,
                "higher" if method.direction > 0 else "lower",
                method.training,
                method.baseline,
            )
            for method in self.methods
        ]
        return pd.DataFrame(rows, columns=["predictor", "kind", "damaging", "training", "baseline"])
