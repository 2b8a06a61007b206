"""What is known of some variants before any label is seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.features.domains import family_at
from deogen.features.feature import Feature
from deogen.features.sites import Sites
from deogen.model.odds import ANY_CLUSTER
from deogen.variants.proteome import NOT_IN_PROTEOME


@dataclass(frozen=True)
class Rows:
    inputs: NDArray[np.float32]  # (variants, features), with zeros in the learned columns
    wild_type: NDArray[np.uint8]
    mutant: NDArray[np.uint8]
    protein: NDArray[np.int32]
    cluster: NDArray[np.int32]
    family: NDArray[np.int32]

    @classmethod
    def of(cls, sites: Sites, features: tuple[Feature, ...], clusters: NDArray[np.int32]) -> Self:
        columns = np.zeros((len(features), len(sites.variants)), np.float32)
        for column, feature in zip(columns, features, strict=True):
            if feature.compute:
                column[:] = feature.compute(sites)
        protein = sites.variants.protein
        cluster = np.where(protein == NOT_IN_PROTEOME, ANY_CLUSTER, clusters[protein])
        return cls(
            columns.T, sites.wild_type, sites.mutant, protein, cluster, sites.once(family_at)
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.protein)

    def __getitem__(self, chosen: slice | np.ndarray) -> Self:
        return type(self)(*(array[chosen] for array in vars(self).values()))
