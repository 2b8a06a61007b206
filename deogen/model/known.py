"""The variants that a model was trained on, by hash, with their out-of-fold evidence."""

import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.model.odds import look_up
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

_PREFIX_SHIFT = np.uint64(43)


@dataclass(frozen=True)
class KnownVariants:
    hashes: NDArray[np.uint64]  # sorted
    evidence: NDArray[np.int8]

    @classmethod
    def of(cls, variants: Variants, evidence: NDArray[np.int8]) -> Self:
        hashes = _hashes(variants)
        order = hashes.argsort()
        return cls(hashes[order], evidence[order])

    def find(self, variants: Variants) -> tuple[NDArray[np.bool_], NDArray[np.int8]]:
        """Which variants were labels, and the evidence of those that were."""
        hashes = _hashes(variants)
        known = self._has_prefix[hashes >> _PREFIX_SHIFT]
        place, found = look_up(self.hashes, hashes[known])
        known[known.nonzero()] = found
        return known, self.evidence[place[found]]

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
    accessions = [*human_proteome().accessions, ""]
    return np.array([zlib.crc32(accession.encode()) for accession in accessions], np.uint64)
