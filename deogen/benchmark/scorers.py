"""What the benchmark needs of a predictor, and the predictors that are built in."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.alignment.phmmer import search
from deogen.alignment.readers import read_alignment
from deogen.errors import UsageError
from deogen.features.effect import EFFECT
from deogen.features.homologs import alignment_scores
from deogen.features.language import FEATURES as LANGUAGE_FEATURES
from deogen.features.registry import FEATURES
from deogen.model.folds import Split
from deogen.parallel import core_count
from deogen.prediction.predictor import Predictor, load_predictor
from deogen.sources.assay import Assay
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN
from deogen.variants.substitution import Variants

KINDS = ("supervised", "unsupervised", "empirical", "meta")
DIRECTIONS = {"higher": 1, "lower": -1}

# How a predictor's training data is kept out of the result.
UNTRAINED = "learns from no labels"
OUT_OF_FOLD = "out of fold"
APART = "its training clusters are apart"
UNKNOWN_TRAINING = "unknown, so its figures may be optimistic"


@dataclass(frozen=True)
class Method:
    """One column of scores."""

    name: str
    kind: str
    direction: int  # 1 if higher is more damaging, -1 if lower is
    training: str = ""  # by default unknown, unless its kind learns from no labels
    baseline: bool = False  # a matrix or a single feature, which figures highlight last

    def __post_init__(self) -> None:
        if not self.training:
            unlabelled = self.kind in ("unsupervised", "empirical", "experiment")
            object.__setattr__(self, "training", UNTRAINED if unlabelled else UNKNOWN_TRAINING)


SCAN = Method("Mutational scan", "experiment", 1)


class Scorer(ABC):
    """Gives the scores of one or more methods, as (rows, methods) with NaN where there is none.

    Examples
    --------
    >>> class Earliness(Scorer):
    ...     methods = [Method("position", "empirical", direction=-1)]
    ...
    ...     def on_variants(self, variants):
    ...         return variants.position[:, None].astype(float)
    """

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


# Grantham 1974 (Science 185:862): composition, polarity and volume, and the weight of each.
_PROPERTIES = {
    "A": (0, 8.1, 31), "C": (2.75, 5.5, 55), "D": (1.38, 13.0, 54), "E": (0.92, 12.3, 83),
    "F": (0, 5.2, 132), "G": (0.74, 9.0, 3), "H": (0.58, 10.4, 96), "I": (0, 5.2, 111),
    "K": (0.33, 11.3, 119), "L": (0, 4.9, 111), "M": (0, 5.7, 105), "N": (1.33, 11.6, 56),
    "P": (0.39, 8.0, 32.5), "Q": (0.89, 10.5, 85), "R": (0.65, 10.5, 124), "S": (1.42, 9.2, 32),
    "T": (0.71, 8.6, 61), "V": (0, 5.9, 84), "W": (0.13, 5.4, 170), "Y": (0.2, 6.2, 136),
}  # fmt: skip
_WEIGHTS = (1.833, 0.1018, 0.000399)
_MEAN_TO_100 = 50.723

_PROPERTY_ROWS = np.array([_PROPERTIES[letter] for letter in AMINO_ACIDS])
GRANTHAM = _MEAN_TO_100 * np.sqrt((_PROPERTY_ROWS[:, None] - _PROPERTY_ROWS) ** 2 @ _WEIGHTS)


class Matrices(Scorer):
    """BLOSUM62 and Grantham's distance, for proteins of any species.

    Examples
    --------
    >>> [method.name for method in Matrices.methods]
    ['BLOSUM62', 'Grantham']
    """

    methods = (
        Method("BLOSUM62", "empirical", -1, baseline=True),
        Method("Grantham", "empirical", 1, baseline=True),
    )

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        return _look_up(variants.wild_type, variants.mutant)

    def on_assay(self, assay: Assay) -> NDArray[np.float64]:
        return _look_up(assay.wild_type, assay.mutant)


def _look_up(wild_type: NDArray[np.uint8], mutant: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.column_stack([BLOSUM62[wild_type, mutant], GRANTHAM[wild_type, mutant]])


class ModelScores(Scorer):
    """A model's `score`, `evidence_score` and `effect`, and each feature that leads a group.

    With folds by homology, `evidence_score` and `effect` are always out of fold, and `score` is if
    the model kept its folds. A feature's missing values count as its median, so that they do not
    cost the other predictors rows.

    Examples
    --------
    >>> [method.name for method in ModelScores("default", features=False).methods]
    ['deogen:default', 'deogen:default evidence_score', 'deogen:default effect']
    """

    def __init__(
        self, model: str | Path = "default", *, features: bool = True, jobs: int | None = None
    ) -> None:
        self._predictor, self._jobs = load_predictor(model), core_count(jobs)
        loaded = self._predictor.model
        by_homology = loaded.card.split == Split.homology
        self._out_of_fold = by_homology and loaded.has_folds
        training = OUT_OF_FOLD if self._out_of_fold else APART
        served_by_fold = by_homology and loaded.scorer.inputs.fold_of_protein is not None
        has = {"evidence_score": loaded.has_evidence_score, "effect": loaded.has_effect}
        self._outputs = ["score", *filter(has.__getitem__, has)]
        name = f"deogen:{loaded.name}"
        methods = [Method(name, "supervised", 1, training)] + [
            Method(f"{name} {output}", "supervised", 1, OUT_OF_FOLD if served_by_fold else training)
            for output in self._outputs[1:]
        ]
        self._columns = []
        for column, feature in enumerate(loaded.features):
            if not features or feature == EFFECT or feature.under or not feature.direction:
                continue
            if feature.compute:
                method = Method(
                    f"{feature.name} ({feature.code})",
                    "unsupervised" if feature in LANGUAGE_FEATURES else "empirical",
                    feature.direction,
                    baseline=True,
                )
            else:
                title = f"{feature.name} ({feature.code}, {loaded.name})"
                method = Method(title, "supervised", feature.direction, training, baseline=True)
            methods.append(method)
            self._columns.append(column)
        self.methods = methods

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        if self._out_of_fold:
            scores = self.no_scores(len(variants))
            for rows, predictor in self._predictor.by_fold(variants):
                scores[rows] = self._scores(predictor, variants[rows])
        else:
            scores = self._scores(self._predictor, variants)
        for column in scores.T:
            if (missing := np.isnan(column)).any() and not missing.all():
                column[missing] = np.median(column[~missing])
        return scores

    def _scores(self, predictor: Predictor, variants: Variants) -> NDArray[np.float64]:
        scores = predictor.score(variants, jobs=self._jobs)
        outputs = [getattr(scores, output) for output in self._outputs]
        return np.column_stack([*outputs, scores.inputs[:, self._columns]])

    def saw(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        learned = np.array([method.training == APART for method in self.methods])
        return self._predictor.saw_cluster(proteins)[:, None] & learned


_CODES = ("PR", "CI", "LO", "profile")


class AlignmentScores(Scorer):
    """The features that need only an alignment, which score the assays of any species.

    Ready `alignments` go by the name of an assay or its protein. For any other assay that is not
    of a human protein, `homologs` are searched.
    """

    def __init__(
        self,
        alignments: Mapping[str, Path] | None = None,
        homologs: Sequence[Path] = (),
        jobs: int | None = None,
    ) -> None:
        self._files, self._homologs, self._jobs = dict(alignments or {}), homologs, core_count(jobs)
        self._tables: dict[tuple[str, str | None], NDArray[np.float64]] = {}
        self._notes: list[str] = []
        self.methods = [
            Method(f"{feature.name} ({feature.code}, alignment)", "empirical", feature.direction)
            for feature in map(FEATURES.__getitem__, _CODES)
        ]

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        return self.no_scores(len(variants))

    def on_assay(self, assay: Assay) -> NDArray[np.float64]:
        name = next((name for name in assay.names if name in self._files), None)
        if name is None and (assay.protein or not self._homologs):
            return self.no_scores(len(assay))
        if (assay.target, name) not in self._tables:
            if name is None:
                alignment = search(assay.target, list(map(Path, self._homologs)), self._jobs)
            else:
                alignment = read_alignment(Path(self._files[name]), assay.target)
            alignment = Alignment.merged(alignment.query, [alignment])
            self._notes.append(
                f"The alignment of {assay.protein_name} has {len(alignment):,} homologs."
            )
            self._tables[assay.target, name] = _alignment_table(alignment)
        return self._tables[assay.target, name][assay.position - 1, assay.mutant]

    def notes(self) -> list[str]:
        unused = self._files.keys() - {name for _, name in self._tables}
        return self._notes + [
            f"The alignment for {name} is not used: no assay or protein has that name."
            for name in sorted(unused)
        ]


def _alignment_table(alignment: Alignment) -> NDArray[np.float64]:
    """(length, 20, features); no score where no homolog has a residue."""
    table = np.full((len(alignment.query), UNKNOWN, len(_CODES)), np.nan)
    if (covered := alignment.covered).any():
        scores = alignment_scores(alignment)
        table[covered] = np.stack([scores[code] for code in _CODES], axis=-1)[covered]
    return table
