"""Which changes lie next to an exon junction, where they can alter splicing."""

from bisect import bisect_right
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deogen.variants.codons import CODONS, genetic_code
from deogen.variants.genome import shipped_arrays
from deogen.variants.proteome import Protein
from deogen.variants.residues import LETTERS
from deogen.variants.substitution import Variants

EXONIC_BASES = 3  # on each side of a junction, as in the Sequence Ontology's splice region
JUNCTION_NOTE = (
    f"The change can lie within {EXONIC_BASES} bases of an exon junction and alter splicing, which "
    "deogen does not assess."
)
_BASE_BITS = 20
_FAR = np.iinfo(np.int64).max


@cache
def _junctions() -> NDArray[np.int64]:
    """The first base of each exon but the first: its protein, and below it its offset."""
    counts, bases = shipped_arrays("residues", "junction_counts", "junctions")
    proteins = np.repeat(np.arange(len(counts)), counts)
    return np.append((proteins << _BASE_BITS) + bases, _FAR)


def _near(proteins: np.ndarray | int, bases: np.ndarray, count: int = 1) -> NDArray[np.bool_]:
    """Whether any of `count` bases, from each of these on, is next to a junction."""
    keys = (np.asarray(proteins, np.int64) << _BASE_BITS) + bases
    following = _junctions()[_junctions().searchsorted(keys - EXONIC_BASES, "right")]
    return following < keys + count + EXONIC_BASES


@cache
def changed_places() -> NDArray[np.bool_]:
    """By wild type and mutant, the places in a codon where one base makes the change; else all."""
    places = np.zeros((len(LETTERS), len(LETTERS), 3), bool)
    coded = [(codon, LETTERS.find(genetic_code(False)[codon])) for codon in CODONS]
    for codon, wild_type in coded:
        for place in range(3):
            for other in (codon[:place] + base + codon[place + 1 :] for base in "ACGT"):
                places[wild_type, coded[CODONS.index(other)][1], place] = True
    return places | ~places.any(axis=2, keepdims=True)


def near_junction(variants: Variants) -> NDArray[np.bool_]:
    """Whether a base that can make the change is next to a junction, of the protein or of MANE."""
    near = _near(variants.protein, 3 * variants.position - 3, 3)
    if near.any():
        close = variants[near]
        bases = _near(close.protein[:, None], 3 * close.position[:, None] - 3 + np.arange(3))
        near[near] = (bases & changed_places()[close.wild_type, close.mutant]).any(axis=1)
    return near


def bases_near_junction(protein: Protein, position: int, new: str) -> bool:
    """The same for the new bases of one codon."""
    junctions, first = _junctions().data, (protein.index << _BASE_BITS) + 3 * position - 3
    keys = (first + place for place, base in enumerate(new) if base != "N")
    return any(
        junctions[bisect_right(junctions, k - EXONIC_BASES)] <= k + EXONIC_BASES for k in keys
    )
