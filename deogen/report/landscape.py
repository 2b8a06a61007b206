"""The scores of every substitution of one protein, and what else is known along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.features.domains import describe_domain
from deogen.features.sites import Domain
from deogen.features.structure import burial
from deogen.model.calibration import EVIDENCE_NAMES
from deogen.prediction.predictor import Predictor
from deogen.variants.errors import quoted
from deogen.variants.humsavar import BENIGN, PATHOGENIC, UNCERTAIN, KnownVariant, humsavar
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution

CLASSES = {
    PATHOGENIC: "pathogenic or likely so",
    BENIGN: "benign or likely so",
    UNCERTAIN: "of uncertain significance",
}
_CHUNK = 38_000  # bounds the memory that a long protein's features take


@dataclass(frozen=True)
class Measure:
    """One number for each substitution: `score`, `evidence_score` or `effect`."""

    name: str
    values: NDArray[np.float64]  # (length, 20); NaN where there is no missense change
    calls: NDArray[np.int8]  # (length, 20); harmful above zero, harmless below, and 0 for neither
    words: dict[int, str]  # for each call
    middle: float  # the value at which colours turn
    ends: tuple[str, str]  # what the lowest and the highest values mean

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def count(self) -> int:
        return int(np.isfinite(self.values).sum())

    @property
    def harmful(self) -> int:
        return int((self.calls > 0).sum())

    @property
    def harm_is_rare(self) -> bool:
        """So rare that a heat map of the whole protein could hide it."""
        return 0 < self.harmful < self.count / 20

    @property
    def harmless(self) -> int:
        return int((self.calls < 0).sum())

    @cached_property
    def means(self) -> NDArray[np.float64]:
        """By position."""
        return np.ma.masked_invalid(self.values).mean(1).filled(np.nan)

    def of(self, change: Substitution) -> float:
        return float(self.values[cell_of(change)])

    def share_below(self, change: Substitution) -> float:
        return int((self.values < self.of(change)).sum()) / self.count

    def call_of(self, change: Substitution) -> str:
        return self.words[int(self.calls[cell_of(change)])]


def known_text(known: KnownVariant) -> str:
    diseases = f" ({'; '.join(known.diseases)})" if known.diseases else ""
    return CLASSES[known.category] + diseases


def cell_of(change: Substitution) -> tuple[int, int]:
    return change.position - 1, AMINO_ACIDS.index(change.mutant)


@dataclass(frozen=True)
class Landscape:
    protein: Protein
    measures: dict[str, Measure]  # those that the model has, by name
    conservation: NDArray[np.floating]  # by position; NaN is missing
    burial: NDArray[np.floating]  # likewise
    domains: list[Domain]
    known: list[KnownVariant]

    @property
    def name(self) -> str:
        return self.protein.short_name

    @property
    def scores(self) -> NDArray[np.float64]:
        return self.measures["score"].values

    def measure(self, name: str) -> Measure:
        if name not in self.measures:
            raise UsageError(
                f"This model has no {quoted(name)}; choose {' or '.join(self.measures)}."
            )
        return self.measures[name]


def landscape_of(predictor: Predictor, protein: Protein) -> Landscape:
    model, shape = predictor.model, (len(protein), len(AMINO_ACIDS))
    score, evidence, effect = np.full((3, *shape), np.nan)
    verdicts, points, no_calls = np.zeros((3, *shape), np.int8)
    conservation = np.full(len(protein), np.nan, np.float32)
    columns = {group.code: at for group, at in zip(model.groups, model.group_columns, strict=True)}
    variants, missense = predictor.substitutions(protein)
    variants = variants[missense]
    for start in range(0, len(variants), _CHUNK):
        chunk = variants[start : start + _CHUNK]
        scored, cells = predictor.score(chunk), (chunk.position - 1, chunk.mutant)
        if "CI" in columns:
            conservation[cells[0]] = scored.inputs[:, columns["CI"]]
        for matrix, column in [
            (score, scored.score),
            (verdicts, np.where(scored.deleterious, 1, -1)),
            (evidence, scored.evidence_score),
            (points, scored.points),
            (effect, scored.effect),
        ]:
            if column is not None:
                matrix[cells] = column

    verdict_words = {-1: "benign", 0: "", 1: "deleterious"}
    level_words = {
        at: name.replace("_", " ") * predictor.calibrated for at, name in EVIDENCE_NAMES.items()
    }
    (neither,) = (band for band in model.calibration_of(protein.index).bands if band.points == 0)
    measures = [
        Measure(
            "score", score, verdicts, verdict_words, model.threshold, ("benign", "deleterious")
        ),
        Measure(
            "evidence_score",
            evidence,
            points,
            level_words,
            (neither.start + neither.end) / 2,
            ("BP4", "PP3"),
        ),
        Measure("effect", effect, no_calls, {0: ""}, 0.5, ("tolerated", "damaging")),
    ]
    return Landscape(
        protein,
        {measure.name: measure for measure in measures if measure.count or measure is measures[0]},
        conservation,
        burial(protein),
        [
            one._replace(name=describe_domain(protein.index, one) or one.name)
            for one in predictor.domains(protein)
        ],
        humsavar().of_protein(protein),
    )
