"""Substitution matrices: the floor that any predictor should clear."""

import numpy as np
from numpy.typing import NDArray

from deogen.benchmark.scorers import Method, Scorer
from deogen.sources.assay import Assay
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Variants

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

_ROWS = np.array([_PROPERTIES[letter] for letter in AMINO_ACIDS])
GRANTHAM = _MEAN_TO_100 * np.sqrt((_ROWS[:, None] - _ROWS) ** 2 @ _WEIGHTS)


class Matrices(Scorer):
    """BLOSUM62 and Grantham's distance, for proteins of any species."""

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
