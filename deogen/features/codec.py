"""Residual vector quantisation: all the tracks of one residue in a few bytes.

Each byte picks a vector from a codebook of its own for the residue's amino acid, and the vectors
add up to the tracks. Codebooks hold whole numbers, so every machine decodes the same values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CODES = 256


class Codec(NamedTuple):
    books: NDArray[np.int8]  # (bytes, 21 amino acids x CODES, columns)
    means: NDArray[np.float32]
    steps: NDArray[np.float32]

    def decode(
        self,
        codes: Sequence[np.ndarray],
        wild_type: NDArray[np.uint8],
        columns: slice = slice(None),
    ) -> NDArray[np.float32]:
        """The values of residues with these codes, one array for each byte."""
        base = wild_type.astype(np.intp) * CODES
        total = np.zeros((*base.shape, len(self.steps[columns])), np.int16)
        for book, code in zip(self.books, codes, strict=True):
            total += book[:, columns].take(base + code, axis=0)
        return total * self.steps[columns] + self.means[columns]
