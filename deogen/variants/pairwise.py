"""Where an isoform is identical to the canonical sequence, so that positions carry over."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ANCHOR = 20  # a stretch holds at least this many residues that occur once in both sequences
_MARGIN = 2  # where unrelated exons begin, a residue or two can agree by chance


class Stretch(NamedTuple):
    """`length` identical residues, from `start` in the isoform and from `canonical_start`."""

    start: int
    canonical_start: int
    length: int

    @property
    def shift(self) -> int:
        return self.canonical_start - self.start


Stretches = tuple[Stretch, ...]


def carry_over(position: int, stretches: Iterable[Stretch]) -> int | None:
    """The canonical position of an isoform's residue, or None outside every stretch."""
    return next((position + s.shift for s in stretches if 0 <= position - s.start < s.length), None)


def reverse(stretches: Stretches) -> Stretches:
    return tuple(Stretch(s.canonical_start, s.start, s.length) for s in stretches)


def identical_stretches(isoform: str, canonical: str) -> Stretches:
    """Align two isoforms on their unique words, and keep what can be aligned in only one way."""
    if isoform == canonical:
        return (Stretch(1, 1, len(canonical)),)
    chain = _longest_chain(_exact_matches(isoform, canonical))
    heads = [_MARGIN * (stretch.start > 1) for stretch in chain]
    tails = [_MARGIN * (stretch.start + stretch.length <= len(isoform)) for stretch in chain]
    for index, (left, right) in enumerate(pairwise(chain)):
        # Residues that both neighbours claim, as in a repeat, belong to neither.
        overlap = left.length - min(
            right.start - left.start, right.canonical_start - left.canonical_start
        )
        cut = overlap if overlap >= 0 else 0 if left.shift == right.shift else _MARGIN
        tails[index] = heads[index + 1] = cut
    return tuple(
        Stretch(s.start + head, s.canonical_start + head, s.length - head - tail)
        for s, head, tail in zip(chain, heads, tails, strict=True)
        if s.length > head + tail
    )


def map_positions(source: str, canonical: str) -> NDArray[np.int32]:
    """For each residue of `source`, its index from 0 in `canonical`, or -1 where uncertain."""
    indexes = np.full(len(source), -1, np.int32)
    for start, canonical_start, length in identical_stretches(source, canonical):
        indexes[start - 1 : start - 1 + length] = np.arange(length) + canonical_start - 1
    return indexes


def offset_votes(sites: Iterable[tuple[str, int]], sequence: str) -> Counter[int]:
    """For each offset, how many (residue, position) sites fit the sequence if it is added."""
    places = defaultdict(list)
    for place, residue in enumerate(sequence, 1):
        places[residue].append(place)
    return Counter(place - position for residue, position in sites for place in places[residue])


def _unique_words(sequence: str) -> dict[str, int]:
    words = [sequence[start : start + ANCHOR] for start in range(len(sequence) - ANCHOR + 1)]
    counts = Counter(words)
    return {word: start for start, word in enumerate(words) if counts[word] == 1}


def _exact_matches(isoform: str, canonical: str) -> list[Stretch]:
    """Each unique word of both sequences, extended both ways as far as they agree."""
    in_canonical = _unique_words(canonical)
    matches: list[Stretch] = []
    end = shift = 0
    for word, start in _unique_words(isoform).items():
        if word not in in_canonical or (start < end and in_canonical[word] - start == shift):
            continue
        shift, end = in_canonical[word] - start, start + ANCHOR
        while min(start, start + shift) > 0 and isoform[start - 1] == canonical[start + shift - 1]:
            start -= 1
        last = min(len(isoform), len(canonical) - shift)
        while end < last and isoform[end] == canonical[end + shift]:
            end += 1
        matches.append(Stretch(start + 1, start + shift + 1, end - start))
    return sorted(matches)


def _longest_chain(matches: list[Stretch]) -> list[Stretch]:
    """The matches that cover most residues while keeping the same order in both sequences."""
    chains: list[tuple[int, list[Stretch]]] = []
    for match in matches:
        earlier = (c for c in chains if c[1][-1].canonical_start < match.canonical_start)
        covered, chain = max(earlier, default=(0, []))
        chains.append((covered + match.length, [*chain, match]))
    return max(chains, default=(0, []))[1]
