"""Where an assay's construct lies on a canonical human protein."""

from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deogen.variants.pairing import map_positions
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import encode

# Below this, a construct may be a paralogue or a homologue from another species.
MIN_IDENTITY = 0.9
WORD = 12
UNMAPPED = 0


@cache
def canonical_positions(target: str, canonical: str) -> NDArray[np.int32] | None:
    """The canonical position of each residue of `target`, or None if it is another protein.

    Tags, linkers and residues that differ from the canonical one are `UNMAPPED`.
    """
    if canonical.count(target) == 1:
        return np.arange(len(target), dtype=np.int32) + canonical.find(target) + 1
    indexes = map_positions(target, canonical)
    certain = np.flatnonzero(indexes >= 0)
    if not len(certain):
        return None
    # A construct has point differences where an isoform has splice junctions, so a residue also
    # maps if the certain stretches on either side of it agree on the shift.
    places, shifts = np.arange(len(target)), indexes[certain] - certain
    following = certain.searchsorted(places)
    before, after = shifts[np.maximum(following - 1, 0)], shifts.take(following, mode="clip")
    indexes = np.where(indexes >= 0, indexes, np.where(before == after, places + after, -1))
    placed = (indexes >= 0) & (indexes < len(canonical))
    same = placed & (encode(canonical).take(indexes, mode="clip") == encode(target))

    # Beyond the outermost stretches lie tags, where a residue agrees only by chance.
    first, last = certain[0], certain[-1]
    same[:first] &= _unbroken(same[:first][::-1])[::-1]
    same[last:] &= _unbroken(same[last:])
    span = np.flatnonzero(same)
    core = slice(span[0], span[-1] + 1)
    if same[core].sum() < MIN_IDENTITY * placed[core].sum() or 2 * len(span) < len(target):
        return None
    return np.where(same, indexes + 1, UNMAPPED).astype(np.int32)


def _unbroken(same: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """True until a difference is not followed by an agreement and, soon after, by another."""
    later = np.append(same, [False] * 3)
    resumed = later[1:-2] & (later[2:-1] | later[3:])
    return ~np.logical_or.accumulate(~same & ~resumed)


@cache
def protein_like(target: str) -> Protein | None:
    """The one human protein that shares most words with `target`; None if several or none do."""
    proteome = human_proteome()
    residues, hits = proteome.residues.tobytes(), Counter[int]()
    for start in range(0, len(target) - WORD + 1, max(WORD, len(target) // 30)):
        word, found, holders = target[start : start + WORD].encode(), -1, set()
        while (found := residues.find(word, found + 1)) >= 0:
            holders.add(int(proteome.offsets.searchsorted(found, "right")) - 1)
        hits.update(holders)
    leaders = hits.most_common(2)
    if not leaders or (len(leaders) == 2 and leaders[0][1] == leaders[1][1]):
        return None
    return proteome[leaders[0][0]]


def protein_holding(target: str) -> Protein | None:
    """The one human protein of which `target` is an exact stretch."""
    protein = protein_like(target)
    return protein if protein and target in protein.sequence else None
