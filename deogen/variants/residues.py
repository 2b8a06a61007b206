"""The amino-acid alphabet. Arrays hold residues as indexes into `AMINO_ACIDS`."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = 20  # X, selenocysteine, and `?` in an alignment
GAP = 21
LETTERS = AMINO_ACIDS + "X-"

THREE_LETTER = dict(
    zip(
        AMINO_ACIDS,
        "Ala Cys Asp Glu Phe Gly His Ile Lys Leu Met Asn Pro Gln Arg Ser Thr Val Trp Tyr".split(),  # noqa: SIM905
        strict=True,
    )
)

_FULL_NAMES = (
    "alanine,cysteine,aspartic acid,glutamic acid,phenylalanine,glycine,histidine,isoleucine,"
    "lysine,leucine,methionine,asparagine,proline,glutamine,arginine,serine,threonine,valine,"
    "tryptophan,tyrosine"
)
FULL_NAME = dict(zip(AMINO_ACIDS, _FULL_NAMES.split(","), strict=True))

CODE_OF_BYTE = np.full(256, UNKNOWN, np.uint8)
CODE_OF_BYTE[list(LETTERS.encode())] = CODE_OF_BYTE[list(LETTERS.lower().encode())] = range(GAP + 1)
CODE_OF_BYTE[ord(".")] = GAP


def encode(sequence: str) -> NDArray[np.uint8]:
    """Residue codes of a sequence in either case."""
    return CODE_OF_BYTE[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]


def decode(codes: NDArray[np.uint8]) -> str:
    return np.frombuffer(LETTERS.encode(), np.uint8)[codes].tobytes().decode()
