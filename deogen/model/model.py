"""A trained model."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.features.feature import Feature
from deogen.features.own import OwnFeature
from deogen.features.registry import FEATURE_SETS, FEATURES, FeatureSet
from deogen.model.calibration import Calibration
from deogen.model.card import Card, Histogram
from deogen.model.odds import look_up
from deogen.model.scorer import Scorer
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

_PREFIX_SHIFT = np.uint64(43)


@dataclass(frozen=True)
class TrainingVariants:
    """The variants that a model was trained on, by hash."""

    hashes: NDArray[np.uint64]  # sorted

    @classmethod
    def of(cls, variants: Variants) -> Self:
        return cls(np.sort(_hashes(variants)))

    def holds(self, variants: Variants) -> NDArray[np.bool_]:
        hashes = _hashes(variants)
        known = self._has_prefix[hashes >> _PREFIX_SHIFT]
        known[known.nonzero()] = look_up(self.hashes, hashes[known])[1]
        return known

    @cached_property
    def _has_prefix(self) -> NDArray[np.bool_]:
        """Rules out most variants far sooner than a search does."""
        table = np.zeros(2 ** (64 - int(_PREFIX_SHIFT)), bool)
        table[self.hashes >> _PREFIX_SHIFT] = True
        return table


def _hashes(variants: Variants) -> NDArray[np.uint64]:
    change = variants.position.astype(np.uint64) << 5 | variants.mutant
    mixed: np.ndarray = _accession_hashes()[variants.protein] << 32 | change
    # The finaliser of SplitMix64 (Steele et al. 2014).
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    return mixed ^ mixed >> 31


@cache
def _accession_hashes() -> NDArray[np.uint64]:
    # The last entry serves `NOT_IN_PROTEOME`, so that a new sequence matches no label.
    names = [*human_proteome().accessions, ""]
    return np.array([zlib.crc32(accession.encode()) for accession in names], np.uint64)


@dataclass(frozen=True)
class Folds:
    """The models of cross-validation; fold `k`'s saw nothing of the proteins in fold `k`."""

    of_protein: NDArray[np.int8]
    scorer: Callable[[int], Scorer]


@dataclass(frozen=True)
class Model:
    card: Card
    scorer: Scorer
    training_variants: TrainingVariants
    folds: Folds | None
    own_features: tuple[OwnFeature, ...] = ()

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def version(self) -> str:
        return self.card.version

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def threshold(self) -> float:
        """A score above this is called deleterious."""
        return self.card.threshold

    @property
    def baseline(self) -> float:
        return self.scorer.forest.baseline

    @property
    def has_effect(self) -> bool:
        return self.scorer.inputs.change_models[0].effect is not None

    @property
    def has_evidence_score(self) -> bool:
        return self.scorer.inputs.change_models[0].evidence is not None

    @property
    def has_folds(self) -> bool:
        return self.folds is not None

    @property
    def feature_set(self) -> FeatureSet:
        return FEATURE_SETS[self.card.feature_set]

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The forest's inputs, in order."""
        declared = FEATURES | {own.code: own.feature for own in self.own_features}
        return tuple(declared[feature["code"]] for feature in self.card.features)

    @cached_property
    def group_columns(self) -> list[int]:
        """Where the feature that names each group stands among the inputs."""
        return [column for column, feature in enumerate(self.features) if feature.heads_group]

    @cached_property
    def groups(self) -> tuple[Feature, ...]:
        """The feature that heads each group, under the group's code."""
        heads = (self.features[column] for column in self.group_columns)
        return tuple(replace(head, code=head.group, under="") for head in heads)

    @cached_property
    def group_of_feature(self) -> list[int]:
        codes = [group.code for group in self.groups]
        return [codes.index(feature.group) for feature in self.features]

    @property
    def histograms(self) -> dict[str, Histogram]:
        """For each group's raw value, its spread among the training variants of either class."""
        stored, heads = self.card.histograms, (self.features[at] for at in self.group_columns)
        return stored | {head.group: stored[head.code] for head in heads}

    @cached_property
    def trained_proteins(self) -> list[int]:
        """The indexes of the proteins with a training label."""
        return _indexes(self.card.trained_proteins)

    @cached_property
    def scanned_proteins(self) -> list[int]:
        return _indexes(self.card.scanned_proteins)

    def calibration_of(self, protein: int) -> Calibration:
        """The panel's if the protein is in it, and otherwise the general one."""
        proteins, own = self._panel
        return own if protein in proteins else self.card.calibration

    def points(self, evidence_score: np.ndarray, protein: np.ndarray) -> NDArray[np.int8]:
        points, (proteins, own) = self.card.calibration.points(evidence_score), self._panel
        if proteins:
            inside = np.isin(protein, proteins)
            points[inside] = own.points(evidence_score[inside])
        return points

    @cached_property
    def _panel(self) -> tuple[list[int], Calibration]:
        if not (panel := self.card.panel):
            return [], self.card.calibration
        return _indexes(panel["proteins"]), Calibration.from_json(panel["calibration"])

    def kept_folds(self) -> Folds:
        if self.folds is None:
            raise UsageError(f"The model {self.name} has no fold models: train with --keep-folds.")
        return self.folds

    def fold_of(self, protein: np.ndarray) -> NDArray[np.int8]:
        return self.kept_folds().of_protein[protein]


def accessions(protein: np.ndarray) -> str:
    """Some proteins as a card lists them."""
    return " ".join(human_proteome().accessions[index] for index in np.unique(protein))


def _indexes(listed: str) -> list[int]:
    return [human_proteome().index_of[accession] for accession in listed.split()]
