"""Whether a change can fall on the bases at an exon's ends, where it may alter splicing.

The junctions are those of the genome map at one time. The map follows new annotation, but a layer
never changes, so they are kept apart.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import Feature, Finding
from deogen.features.layers import shipped_arrays, shipped_tables
from deogen.features.sites import Sites
from deogen.variants.proteome import NOT_IN_PROTEOME

JUNCTIONS = shipped_tables("exon junctions", "junctions")
BASE_BITS = 20  # a base is one number: its protein, and below it its offset
# By a base's distance from the next exon's first base: 0 for that one, 1 for this exon's last.
_GRADES = np.array([2, 3, 1, 1, 0], np.float32)


@cache
def _tables() -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The bases that follow an intron; by wild type and mutant, those of a codon that change."""
    arrays = shipped_arrays("junctions")
    return np.append(arrays["steps"].cumsum(dtype=np.int64), 2**62), arrays["changed_places"]


def _grade(sites: Sites) -> NDArray[np.float32]:
    variants, first, (starts, changed) = sites.variants, sites.run_starts, _tables()
    codon = (
        (variants.protein[first].astype(np.int64) << BASE_BITS) + 3 * variants.position[first] - 3
    )
    close = starts[starts.searchsorted(codon)] - codon < len(_GRADES) + 1
    rows = np.flatnonzero(sites.by_variant(close))
    bases = sites.by_variant(codon)[rows, None] + np.arange(3)
    graded = _GRADES.take(starts[starts.searchsorted(bases)] - bases, mode="clip")
    grades = np.zeros(len(variants), np.float32)
    grades[rows] = (graded * changed[sites.wild_type[rows], sites.mutant[rows]]).max(1)
    return np.where(variants.protein == NOT_IN_PROTEOME, np.float32("nan"), grades)


FEATURES = (
    Feature(
        "SP",
        "Exon junction",
        "grade",
        "3 if the change can fall on an exon's last base, 2 on its first, 1 on the two before its "
        "last; else 0.",
        _grade,
        direction=1,
        scope="change",
        missing="The exons of this sequence are not known.",
        layers=(JUNCTIONS,),
        findings=(
            Finding("The change can hit an exon's last base, and so upset splicing.", 1, above=2.5),
            Finding("The change can lie next to an exon junction.", 1, above=0.5),
            Finding("The change is not at a known exon junction.", 0, below=0.5),
        ),
    ),
)
