"""An alignment whose columns are the residues of one query, and scores along those columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.io.files import written_whole
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN

_METHIONINE = AMINO_ACIDS.index("M")


@dataclass(frozen=True)
class Alignment:
    """A query's homologs, best first. The query itself is not one of the rows.

    Attributes
    ----------
    query : (length,) residue codes
    rows : (homologs, length) codes, with `GAP` and `UNKNOWN`; insertions are left out
    sequences : each homolog's whole, ungapped codes, which PROVEAN realigns
    evalues : (homologs,) from the search; 0 where the alignment came ready-made
    """

    query: NDArray[np.uint8]
    rows: NDArray[np.uint8]
    sequences: tuple[NDArray[np.uint8], ...]
    evalues: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        indexes = np.arange(len(self))[chosen]
        sequences = tuple(self.sequences[index] for index in indexes)
        return type(self)(self.query, self.rows[indexes], sequences, self.evalues[indexes])

    @cached_property
    def _aligned(self) -> NDArray[np.int64]:
        return np.count_nonzero(self.rows < UNKNOWN, axis=1)

    @property
    def coverage(self) -> NDArray[np.float64]:
        """The share of the query against which each row has a known residue."""
        return self._aligned / len(self.query)

    @property
    def covered(self) -> NDArray[np.bool_]:
        """The positions at which some row has a known residue."""
        return self.rows.min(axis=0, initial=UNKNOWN) < UNKNOWN

    @cached_property
    def identity(self) -> NDArray[np.float64]:
        """The share of each row's known residues that equal the query's."""
        same = np.count_nonzero((self.rows == self.query) & (self.query < UNKNOWN), axis=1)
        return same / np.maximum(self._aligned, 1)

    def by_similarity(self) -> NDArray[np.intp]:
        """The rows' indexes, by falling BLOSUM62 score of their known residues."""
        pair_scores = np.pad(BLOSUM62[:, :UNKNOWN], ((0, 0), (0, 2)))[self.query].ravel()
        scores = pair_scores[self.rows + np.arange(0, len(pair_scores), UNKNOWN + 2)].sum(1)
        return np.argsort(-scores, kind="stable")

    @classmethod
    def merged(cls, query: NDArray[np.uint8], parts: Sequence[Self]) -> Self:
        """The distinct rows of several alignments, by falling BLOSUM62 score against the query."""
        whole = cls(
            query,
            np.concatenate([np.empty((0, len(query)), np.uint8), *(part.rows for part in parts)]),
            tuple(sequence for part in parts for sequence in part.sequences),
            np.concatenate([np.empty(0), *(part.evalues for part in parts)]),
        )
        first_of = {query.tobytes(): -1}
        for index in whole.by_similarity().tolist():
            first_of.setdefault(whole.rows[index].tobytes(), index)
        return whole[np.array(list(first_of.values())[1:], np.intp)]

    def save(self, path: Path) -> None:
        with written_whole(path) as scratch:
            np.savez(
                scratch,
                query=self.query,
                rows=self.rows,
                letters=np.concatenate([self.query[:0], *self.sequences]),
                ends=np.cumsum([len(sequence) for sequence in self.sequences], dtype=np.int64),
                evalues=self.evalues,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            sequences = tuple(np.split(stored["letters"], stored["ends"])[:-1])
            return cls(stored["query"], stored["rows"], sequences, stored["evalues"])


def blank_beyond_fragment(
    row: NDArray[np.uint8], sequence: NDArray[np.uint8], start: int, end: int
) -> None:
    """Make a row unknown outside the columns `start:end` that its sequence spans, if that lacks
    a first methionine.

    Databases hold many fragments and single exons. Counted as gaps, their missing ends would make
    PROVEAN call every change there harmless.
    """
    if sequence[0] != _METHIONINE:
        row[: max(start, 0)] = row[end:] = UNKNOWN


def against_wild_type(values: np.ndarray, query: NDArray[np.uint8]) -> np.ndarray:
    """Each (length, 20) value less the wild type's; zero where that is not a standard residue."""
    known = (query < UNKNOWN)[:, None]
    return (values - np.take_along_axis(values, query[:, None] * known, 1)) * known


def entropy(log_probabilities: np.ndarray) -> np.ndarray:
    return -(np.exp(log_probabilities) * log_probabilities).sum(1)
