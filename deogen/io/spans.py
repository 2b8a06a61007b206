"""Many pieces of one block of text, cut and compared all at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deogen.io.arrays import number_array

Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Spans:
    """Pieces in the order of the text, with no overlap.

    >>> lines = Spans.lines_of(b"a,1\\nb,22\\n")
    >>> lines.fields(",", [1])[0].numbers().tolist()
    [1, 22]
    """

    block: NDArray[np.uint8]
    starts: Indexes
    ends: Indexes
    found: dict[str, Indexes]  # where each delimiter stands in the block, once it was sought
    _firsts: dict[str, Indexes] = field(default_factory=dict, init=False)

    @classmethod
    def lines_of(cls, block: bytes) -> Self:
        data = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        return cls(data, np.append(0, ends[:-1] + 1), ends, {})

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Indexes | Mask | slice) -> Self:
        return replace(self, starts=self.starts[chosen], ends=self.ends[chosen])

    @property
    def lengths(self) -> Indexes:
        return self.ends - self.starts

    def _delimiters(self, delimiter: str) -> tuple[Indexes, Indexes]:
        """All their places, with the block's end last, and which is the first in each piece."""
        if delimiter not in self.found:
            is_delimiter = self.block == ord(delimiter)
            is_delimiter[-1] = True
            self.found[delimiter] = np.flatnonzero(is_delimiter)
        if delimiter not in self._firsts:
            self._firsts[delimiter] = self.found[delimiter].searchsorted(self.starts)
        return self.found[delimiter], self._firsts[delimiter]

    def count(self, delimiter: str) -> Indexes:
        places, first = self._delimiters(delimiter)
        return places.searchsorted(self.ends) - first

    def fields(self, delimiter: str, numbers: Sequence[int]) -> list[Self]:
        """For each number, from 0, that field of every piece; empty where a piece has fewer."""
        places, first = self._delimiters(delimiter)
        fields = []
        for number in numbers:
            starts = places.take(first + (number - 1), mode="clip") + 1 if number else self.starts
            ends = np.minimum(places.take(first + number, mode="clip"), self.ends)
            fields.append(replace(self, starts=np.minimum(starts, ends), ends=ends))
        return fields

    def split(self, delimiter: str) -> tuple[Self, Indexes]:
        """All fields of all pieces, and the piece that each comes from."""
        places, first = self._delimiters(delimiter)
        counts = places.searchsorted(self.ends) - first + 1
        parents = np.repeat(np.arange(len(self)), counts)
        numbers = np.arange(len(parents)) - (counts.cumsum() - counts)[parents]
        closing = first[parents] + numbers
        starts = np.where(numbers > 0, places[closing - 1] + 1, self.starts[parents])
        ends = np.minimum(places[closing], self.ends[parents])
        return replace(self, starts=starts, ends=ends), parents

    def after(self, count: int | Indexes) -> Self:
        return replace(self, starts=np.minimum(self.starts + count, self.ends))

    def byte(self, offset: int) -> NDArray[np.uint8]:
        """Of a piece that is too short, some byte after it."""
        return self.block.take(self.starts + offset, mode="clip")

    def start_with(self, text: str) -> Mask:
        chosen = np.flatnonzero(self.lengths >= len(text.encode()))
        for offset, byte in enumerate(text.encode()):
            chosen = chosen[self.block[self.starts[chosen] + offset] == byte]
        return mask_of(chosen, len(self))

    def texts(self) -> pa.Array:
        # As an array over the whole block, in which the gaps between pieces are items too.
        offsets = np.append(np.column_stack([self.starts, self.ends]), self.ends[-1:].sum())
        buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(self.block)]
        with_gaps = pa.Array.from_buffers(pa.string(), 2 * len(self), buffers)
        return with_gaps.take(number_array(np.arange(0, len(with_gaps), 2)))

    def cells(self) -> pa.Array:
        """As `texts`, with null for the empty ones."""
        texts = self.texts()
        present = pa.py_buffer(np.packbits(self.ends > self.starts, bitorder="little"))
        return pa.Array.from_buffers(pa.string(), len(self), [present, *texts.buffers()[1:]])

    def numbers(self) -> Indexes:
        """-1 for a piece that is not one to ten digits."""
        texts, numbers = self.texts(), np.full(len(self), -1)
        valid = as_mask(pc.ascii_is_decimal(texts)) & (self.lengths <= 10)
        texts = texts if valid.all() else texts.filter(number_array(valid))
        numbers[valid] = _values(texts.cast(pa.int64()), np.int64)
        return numbers


def codes_of(texts: pa.Array) -> tuple[list[str], Indexes]:
    """The distinct texts, and which of them each item is."""
    coded = texts.dictionary_encode()
    return coded.dictionary.to_pylist(), _values(coded.indices, np.int32).astype(np.int64)


def as_mask(flags: pa.Array) -> Mask:
    return _values(flags.cast(pa.uint8()), np.uint8).view(bool)


def mask_of(chosen: Indexes, count: int) -> Mask:
    mask = np.zeros(count, bool)
    mask[chosen] = True
    return mask


def _values(array: pa.Array, kind: type[np.generic]) -> np.ndarray:
    """`to_numpy` would import pandas."""
    return np.frombuffer(array.buffers()[1] or b"", kind, len(array))
