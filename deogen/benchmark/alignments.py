"""The features that need only an alignment, which score the assays of any species."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.alignment.phmmer import search
from deogen.alignment.readers import read_alignment
from deogen.benchmark.scorers import Method, Scorer
from deogen.features.from_alignment import alignment_scores
from deogen.features.registry import FEATURES
from deogen.parallel import core_count
from deogen.sources.assay import Assay
from deogen.variants.residues import UNKNOWN
from deogen.variants.substitution import Variants

_CODES = ("PR", "CI", "LO", "profile")


class AlignmentScores(Scorer):
    """Scores from ready alignments, by the name of an assay or its protein.

    For any other assay that is not of a human protein, `homologs` are searched.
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
            self._tables[assay.target, name] = _table(alignment)
        return self._tables[assay.target, name][assay.position - 1, assay.mutant]

    def notes(self) -> list[str]:
        unused = self._files.keys() - {name for _, name in self._tables}
        return self._notes + [
            f"The alignment for {name} is not used: no assay or protein has that name."
            for name in sorted(unused)
        ]


def _table(alignment: Alignment) -> NDArray[np.float64]:
    """(length, 20, features); no score where no homolog has a residue."""
    table = np.full((len(alignment.query), UNKNOWN, len(_CODES)), np.nan)
    if (covered := alignment.covered).any():
        scores = alignment_scores(alignment)
        table[covered] = np.stack([scores[code] for code in _CODES], axis=-1)[covered]
    return table
