"""Cutting placed proteins and their genes' transcripts into the blocks of the map."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from deogen.build.genome.annotation import Sites
from deogen.build.genome.placement import Track
from deogen.variants.genome import (
    INTRON_AFTER,
    INTRON_BEFORE,
    MAIN,
    NONE,
    REVERSE,
    UNMAPPED,
    Block,
    expected_steps,
)

_SHORTEST_INTRON = 20  # shorter gaps stand for errors of the assembly, or slips of the ribosome
_BIN = 512

Span = tuple[int, int]  # the first site and the last


def intron_follows(sites: Sites) -> NDArray[np.bool_]:
    gaps = (np.diff(sites) > _SHORTEST_INTRON) & (sites[1:] != 0) & (sites[:-1] != 0)
    return np.append(gaps, False)


def junctions(sites: Sites, tracks: Sequence[Track]) -> NDArray[np.intp]:
    """The protein's coding bases that begin an exon, in its own transcript or in MANE's."""
    found = intron_follows(sites)
    beside_gap = np.append(sites[1:] == 0, False) ^ (sites == 0)
    for track in tracks if beside_gap.any() else [track for track in tracks if track.mane]:
        last = np.flatnonzero(intron_follows(track.sites))
        here = np.isin(sites, track.sites[last])
        here[:-1] |= np.isin(sites[1:], track.sites[last + 1])
        found |= here & (beside_gap | bool(track.mane))
    return np.flatnonzero(found) + 1


class Blocks:
    """The blocks of one assembly, gathered a locus at a time."""

    def __init__(self) -> None:
        self._rows: list[NDArray[np.int64]] = []
        self._names: dict[str, int] = {"": 0}
        self.proteins: list[int] = []  # of each locus

    def __iter__(self) -> Iterator[Block]:
        for start, length, *rest in np.concatenate(self._rows, axis=1).T.tolist():
            yield Block(start, start + length - 1, *rest)

    def add(
        self, placed: dict[int, Sites], tracks: Sequence[Track], allowed: Sites, broken: list[Sites]
    ) -> None:
        """Each base is named on the first track that has it.

        Only `allowed` sites are written. The surroundings of the others, and of the sites that
        only `broken` transcripts have, are marked as unmapped.
        """
        distinct = {track.sites.tobytes(): track for track in tracks[::-1]}
        tracks = [track for track in tracks if distinct[track.sites.tobytes()] is track]
        bases = np.concatenate([self._bases(track) for track in tracks], axis=1)
        bases = bases[:, np.unique(bases[0], return_index=True)[1]]
        bases = bases[:, bases[0] != 0]
        is_allowed = np.isin(bases[0], allowed)
        unmapped, bases = bases[0, ~is_allowed], bases[:, is_allowed]
        unmapped = np.concatenate([unmapped, *(np.setdiff1d(sites, bases[0]) for sites in broken)])
        remaining = np.ones(bases.shape[1], bool)
        first_locus = len(self.proteins)
        for protein, sites in placed.items():
            _, columns, offsets = np.intersect1d(bases[0], sites, return_indices=True)
            own = bases[:, columns]
            follows = intron_follows(sites)
            own[1] |= MAIN | INTRON_AFTER * follows[offsets] | INTRON_BEFORE * follows[offsets - 1]
            self._cut(own, offsets, len(self.proteins))
            self.proteins.append(protein)
            remaining[columns] = False
        self._cut(bases[:, remaining], np.full(remaining.sum(), NONE), first_locus)
        for start in np.unique(abs(unmapped) // _BIN * _BIN).tolist():
            self._unmapped(start, _BIN, first_locus)

    def add_unmapped(self, protein: int, spans: Sequence[Span]) -> None:
        """Parts of a gene in which no codon is known."""
        if spans and protein not in self.proteins:
            self.proteins.append(protein)
        for start, end in spans:
            self._unmapped(start, end - start + 1, self.proteins.index(protein))

    def _unmapped(self, start: int, length: int, locus: int) -> None:
        self._rows.append(np.array([[start, length, UNMAPPED, locus, NONE, 0, 0]]).T)

    def _bases(self, track: Track) -> NDArray[np.int64]:
        """Rows: the site, flags, transcript and offset of each base."""
        follows = intron_follows(track.sites)
        flags = INTRON_AFTER * follows + INTRON_BEFORE * np.roll(follows, 1)
        flags += MAIN * bool(track.mane) + REVERSE * (track.sites < 0)
        name = np.full(len(flags), self._names.setdefault(track.name, len(self._names)))
        return np.stack([track.sites, flags, name, np.arange(len(flags))])

    def _cut(self, bases: NDArray[np.int64], offsets: np.ndarray, locus: int) -> None:
        sites, flags, names, along = bases
        if not len(sites):
            return
        breaks = (np.diff(sites) != 1) | (np.diff(names) != 0) | (np.diff(along) != 1)
        breaks |= (np.diff(offsets) != 1) & (offsets[1:] != NONE)
        breaks |= (flags[:-1] & INTRON_AFTER | flags[1:] & INTRON_BEFORE) != 0
        first = np.flatnonzero(np.append(True, breaks))
        last = np.append(first[1:], len(sites)) - 1
        start = np.minimum(abs(sites[first]), abs(sites[last]))
        columns = [start, last - first + 1, flags[first] | flags[last], np.full(len(first), locus)]
        self._rows.append(np.stack([*columns, offsets[first], names[first], along[first]]))

    def arrays(self) -> dict[str, np.ndarray]:
        rows = np.concatenate(self._rows, axis=1)
        start, length, flags, locus, offset, name, along = rows[:, rows[0].argsort(kind="stable")]
        used, name = np.unique(name, return_inverse=True)
        expected = expected_steps(flags, length)
        return {
            "steps": np.diff(start, prepend=0),
            "lengths": length.astype(np.int32),
            "flags": flags.astype(np.uint8),
            "locus": locus.astype(np.uint16),
            "protein_offset": (np.diff(offset, prepend=0) - expected).astype(np.int32),
            "transcript": name.astype(np.uint16),
            "transcript_offset": (np.diff(along, prepend=0) - expected).astype(np.int32),
            "names": np.array(list(self._names), "S")[used],
            "proteins": np.array(self.proteins, np.int32),
        }
