"""A database of homologs, whose sequences can be read in any order."""

import hashlib
import math
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.io.files import written_whole
from deogen.variants.residues import CODE_OF_BYTE


class Database:
    """Sequences in a FASTA file that names them 0, 1, 2..., with an index into its bytes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = np.asarray(np.memmap(path, mode="r"))
        self._spans = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))

    @staticmethod
    def write(path: Path, sequences: Iterable[str]) -> None:
        spans = array("q")
        with written_whole(path) as scratch, scratch.open("wb") as file:
            for number, sequence in enumerate(sequences):
                file.write(b">%d\n" % number)
                spans.append(file.tell())
                spans.append(spans[-1] + file.write(sequence.encode("ascii", "replace")))
                file.write(b"\n")
            if not spans:
                raise UsageError("The files of homologs hold headers, but no sequence.")
            np.save(path.with_suffix(".npy"), np.reshape(spans, (-1, 2)))

    def shards(self, residues: int) -> list[range]:
        """Even ranges of sequence numbers, which hold at most about so many residues each."""
        count = len(self._spans)
        size = math.ceil(count / math.ceil(np.diff(self._spans).sum() / residues))
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def __getitem__(self, number: int) -> NDArray[np.uint8]:
        start, end = self._spans[number]
        return CODE_OF_BYTE[self._text[start:end]]


def distinct(sequences: Iterable[str]) -> Iterable[str]:
    """Upper-cased, ungapped sequences, each once."""
    seen = set()
    for written in sequences:
        sequence = written.upper().replace("-", "").replace(".", "")
        digest = hashlib.blake2b(sequence.encode(), digest_size=12).digest()
        if sequence and digest not in seen:
            seen.add(digest)
            yield sequence
