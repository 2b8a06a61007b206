"""Searching a database for many proteins at once, with MMseqs2 (Steinegger and Söding 2017).

These are the steps of `mmseqs easy-search`, taken apart so that they can be spread over machines:
each shard of the database is indexed once, and only a protein's best candidates are aligned.
Each step writes a folder or a table whole.
"""

import hashlib
import math
import shutil
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment, blank_beyond_fragment
from deogen.compiled import kernel
from deogen.errors import DeogenError, UsageError
from deogen.io.files import folder_written_whole, written_whole
from deogen.parallel import run_program
from deogen.variants.residues import CODE_OF_BYTE, GAP

_CANDIDATES = "600"
_FINDING, _ALIGNING = ("-s", "5.7", "--max-seqs", _CANDIDATES), ("-e", "0.1")
SETTINGS = (*_FINDING, *_ALIGNING)
# In a database as small as the proteome, most of the 600 candidates are noise.
GIVE_UP_EARLY = ("--max-rejected", "50")
HIT_COLUMNS = ["query", "target", "evalue", "bits", "qstart", "tstart", "cigar"]
_DB = "db"  # what MMseqs2's files in a folder are called


class SearchError(DeogenError):
    """MMseqs2 is absent, or it failed."""


def convert(fasta: Path, folder: Path, *, in_order: bool = False) -> None:
    """Store sequences as MMseqs2 reads them. Unless `in_order`, it mixes them to even the work."""
    with folder_written_whole(folder) as scratch:
        options = "--dbtype", 1, "--write-lookup", 0, "--shuffle", int(not in_order)
        _run("createdb", fasta, scratch / _DB, *options)


def find_candidates(
    queries: Path, database: Path, shard: range, folder: Path, threads: int
) -> None:
    """Each query's best candidates among the database's sequences with these numbers."""
    with TemporaryDirectory(dir=folder.parent) as name, folder_written_whole(folder) as found:
        part = _subset(database, shard, Path(name))
        _run("prefilter", queries / _DB, part, found / _DB, *_FINDING, "--threads", threads)


def align(
    queries: Path,
    batch: range,
    database: Path,
    candidates: Sequence[Path],
    table: Path,
    threads: int,
    extra: Sequence[str] = (),
) -> None:
    """Align some queries with their best candidates of all shards, and write the hits."""
    with TemporaryDirectory(dir=table.parent) as name, written_whole(table) as hits:
        joined, ranked, best, aligned = (Path(name, step) for step in ("1", "2", "3", "4"))
        cores = "--threads", threads
        if len(candidates) == 1:
            best = _subset(candidates[0], batch, Path(name))
        else:
            chosen = _subset(queries, batch, Path(name))
            _run("mergedbs", chosen, joined, *(folder / _DB for folder in candidates))
            _run("filterdb", joined, ranked, "--filter-column", 2, "--sort-entries", 2, *cores)
            _run("filterdb", ranked, best, "--extract-lines", _CANDIDATES, *cores)
        # Mapped into memory, a database larger than it is read only where the candidates are.
        pair, mapped = (queries / _DB, database / _DB), ("--db-load-mode", 2, *cores)
        _run(
            "align", *pair, best, aligned, "-a", "--alignment-mode", 3, *_ALIGNING, *mapped, *extra
        )
        columns = ",".join(HIT_COLUMNS)
        _run("convertalis", *pair, aligned, hits, "--format-output", columns, *mapped)


def _subset(folder: Path, numbers: Iterable[int], scratch: Path) -> Path:
    """A view of some entries, which keep their numbers."""
    listing, subset = scratch / "numbers", scratch / folder.name
    with listing.open("w") as file:
        file.writelines(map("{}\n".format, numbers))
    _run("createsubdb", listing, folder / _DB, subset, "--subdb-mode", 1)
    return subset


def _run(*arguments: object) -> None:
    program = shutil.which("mmseqs")
    if not program:
        raise SearchError("Building an atlas needs MMseqs2: install the mmseqs2 package.")
    status, printed = run_program([program, *map(str, arguments), "-v", "1"])
    if status:
        complaint = " ".join(printed.split())[-300:]
        raise SearchError(f"MMseqs2 failed: {complaint}")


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


def read_hits(table: Path) -> dict[int, pd.DataFrame]:
    """The hits in a table that `align` wrote, by query index, in a fixed order."""
    hits = pd.read_csv(table, sep="\t", names=HIT_COLUMNS).sort_values(["query", "target"])
    return dict(iter(hits.groupby("query")))


def hit_alignment(query: NDArray[np.uint8], hits: pd.DataFrame, database: Database) -> Alignment:
    """One row per hit, in the order of `hits`."""
    sequences = tuple(database[target] for target in hits["target"].tolist())
    rows = np.full((len(hits), len(query)), GAP, np.uint8)
    placements = zip(
        hits["qstart"].tolist(), hits["tstart"].tolist(), hits["cigar"].tolist(), strict=True
    )
    for row, sequence, (query_start, start, cigar) in zip(rows, sequences, placements, strict=True):
        end = _place(cigar.encode(), sequence, start - 1, row, query_start - 1)
        blank_beyond_fragment(row, sequence, query_start - start, end)
    return Alignment(query, rows, sequences, hits["evalue"].to_numpy(np.float64))


@kernel(boundscheck=True)
def _place(cigar: bytes, target: np.ndarray, offset: int, row: np.ndarray, column: int) -> int:
    """Fill the row, and give the column at which the target would end if it went on aligned."""
    run = 0
    for letter in cigar:
        if letter <= ord("9"):
            run = 10 * run + letter - ord("0")
            continue
        if letter == ord("M"):
            for step in range(run):
                row[column + step] = target[offset + step]
        # I is a residue of the query alone, D of the target alone.
        column += run * (letter != ord("D"))
        offset += run * (letter != ord("I"))
        run = 0
    return column + len(target) - offset
