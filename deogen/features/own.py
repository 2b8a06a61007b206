"""Features of a user's own, which a model carries inside itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import Feature, Scope
from deogen.features.sites import Sites
from deogen.variants.proteome import NOT_IN_PROTEOME
from deogen.variants.substitution import Variants


class OwnFeature(NamedTuple):
    """A value for some variants, positions or genes. Only the forest reads it."""

    code: str
    scope: Scope
    keys: NDArray[np.int64]  # sorted; see `keys_of`
    values: NDArray[np.float32]

    def of(self, variants: Variants) -> NDArray[np.float32]:
        """NaN where the table has no value."""
        keys = keys_of(variants, self.scope)
        rows = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        found = (self.keys[rows] == keys) & (variants.protein != NOT_IN_PROTEOME)
        return np.where(found, self.values[rows], np.float32("nan"))

    @property
    def feature(self) -> Feature:
        def compute(sites: Sites) -> np.ndarray:
            return self.of(sites.variants)

        return Feature(
            self.code,
            self.code,
            "",
            f"Your own value for this {'variant' if self.scope == 'change' else self.scope}.",
            compute,
            scope=self.scope,
            missing=f"Your table has no {self.code} here, so its median stands in.",
        )


def keys_of(variants: Variants, scope: Scope) -> np.ndarray:
    if scope == "change":
        return variants.key
    return variants.residue if scope == "position" else variants.protein
