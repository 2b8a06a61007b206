"""The scores of every substitution of one protein."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deogen.features.sites import Domain
from deogen.prediction.predictor import Predictor
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution

_CHUNK = 38_000  # bounds the memory that a long protein's features take


@dataclass(frozen=True)
class Landscape:
    protein: Protein
    scores: NDArray[np.float64]  # (length, 20); NaN where there is no missense change
    deleterious: NDArray[np.bool_]  # (length, 20)
    conservation: NDArray[np.float32]  # by position; NaN is missing
    domains: list[Domain]
    threshold: float
    note: str  # what the predictor says of all its results

    @property
    def name(self) -> str:
        return self.protein.short_name

    @property
    def count(self) -> int:
        return int(np.isfinite(self.scores).sum())

    @property
    def share_deleterious(self) -> float:
        return int(self.deleterious.sum()) / self.count

    @cached_property
    def means(self) -> NDArray[np.float64]:
        """Each position's mean score."""
        return np.ma.masked_invalid(self.scores).mean(1).filled(np.nan)

    def score_of(self, change: Substitution) -> float:
        return float(self.scores[change.position - 1, AMINO_ACIDS.index(change.mutant)])

    def share_below(self, change: Substitution) -> float:
        """The share of the protein's substitutions that score lower than this one."""
        return int((self.scores < self.score_of(change)).sum()) / self.count


def landscape_of(predictor: Predictor, protein: Protein) -> Landscape:
    scores = np.full((len(protein), len(AMINO_ACIDS)), np.nan)
    deleterious = np.zeros(scores.shape, bool)
    conservation = np.full(len(protein), np.nan, np.float32)
    codes = [group.code for group in predictor.model.groups]
    variants, missense = predictor.substitutions(protein)
    for start in range(0, len(variants), _CHUNK):
        chunk = variants[start : start + _CHUNK]
        scored, rows = predictor.score(chunk), chunk.position - 1
        scores[rows, chunk.mutant] = scored.score
        deleterious[rows, chunk.mutant] = scored.deleterious
        if "CI" in codes:
            conservation[rows] = scored.inputs[:, predictor.model.group_columns[codes.index("CI")]]
    start_lost = variants.position[~missense] - 1
    scores[start_lost], deleterious[start_lost] = np.nan, False
    domains, threshold = predictor.domains(protein), predictor.model.threshold
    return Landscape(protein, scores, deleterious, conservation, domains, threshold, predictor.note)
