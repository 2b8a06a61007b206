"""A trained model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.features.feature import Feature
from deogen.features.registry import FEATURE_SETS, FEATURES, FeatureSet
from deogen.model.calibration import Calibration
from deogen.model.known import KnownVariants
from deogen.model.scorer import Scorer
from deogen.variants.proteome import human_proteome


@dataclass(frozen=True)
class Folds:
    """The models of cross-validation; fold `k`'s saw nothing of the proteins in fold `k`."""

    of_protein: NDArray[np.int8]
    scorer: Callable[[int], Scorer]


@dataclass(frozen=True)
class Model:
    """`card` holds the model's settings and figures as JSON values; see `model.card`."""

    card: dict[str, Any]
    scorer: Scorer
    known: KnownVariants
    folds: Folds | None

    @property
    def name(self) -> str:
        return self.card["name"]

    @property
    def version(self) -> str:
        return self.card["version"]

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def threshold(self) -> float:
        """A score above this is called deleterious."""
        return self.card["threshold"]

    @property
    def baseline(self) -> float:
        return self.scorer.forest.baseline

    @property
    def has_effect(self) -> bool:
        return self.scorer.effect is not None

    @property
    def has_folds(self) -> bool:
        return self.folds is not None

    @property
    def feature_set(self) -> FeatureSet:
        return FEATURE_SETS[self.card["feature_set"]]

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The forest's inputs, in order."""
        return tuple(FEATURES[feature["code"]] for feature in self.card["features"])

    @cached_property
    def group_columns(self) -> list[int]:
        """Where the feature that names each group stands among the inputs."""
        return [column for column, feature in enumerate(self.features) if not feature.under]

    @cached_property
    def groups(self) -> tuple[Feature, ...]:
        return tuple(self.features[column] for column in self.group_columns)

    @cached_property
    def group_of_feature(self) -> list[int]:
        codes = [group.code for group in self.groups]
        return [codes.index(feature.group) for feature in self.features]

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.from_json(self.card["calibration"])

    @property
    def histograms(self) -> dict[str, dict[str, list]]:
        """For each group's raw value, its spread among the training variants of either class."""
        return self.card["histograms"]

    @cached_property
    def trained_proteins(self) -> list[int]:
        """The indexes of the proteins with a training label."""
        return self._indexes("trained_proteins")

    @cached_property
    def scanned_proteins(self) -> list[int]:
        return self._indexes("scanned_proteins")

    def _indexes(self, key: str) -> list[int]:
        return [human_proteome().index_of[accession] for accession in self.card[key].split()]

    def kept_folds(self) -> Folds:
        if self.folds is None:
            raise UsageError(f"The model {self.name} has no fold models: train with --keep-folds.")
        return self.folds

    def fold_of(self, protein: np.ndarray) -> NDArray[np.int8]:
        return self.kept_folds().of_protein[protein]
