"""An alignment whose columns are the residues of one query."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.variants.residues import UNKNOWN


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

    @cached_property
    def identity(self) -> NDArray[np.float64]:
        """The share of each row's known residues that equal the query's."""
        same = np.count_nonzero((self.rows == self.query) & (self.query < UNKNOWN), axis=1)
        return same / np.maximum(self._aligned, 1)
