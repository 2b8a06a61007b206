"""Searching a database for many proteins at once, with MMseqs2 (Steinegger and Söding 2017)."""

import hashlib
import shutil
import subprocess
import tempfile
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.compiled import kernel
from deogen.errors import DeogenError
from deogen.files import written_whole
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS, CODE_OF_BYTE, GAP, UNKNOWN

SETTINGS = ("-s", "5.7", "--max-seqs", "600", "-e", "0.1")
# In a database as small as the proteome, most of the 600 candidates are noise.
GIVE_UP_EARLY = ("--max-rejected", "50")
_METHIONINE = AMINO_ACIDS.index("M")
_COLUMNS = ["query", "target", "evalue", "bits", "qstart", "tstart", "cigar"]


class SearchError(DeogenError):
    """MMseqs2 is absent, or it failed."""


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
            np.save(path.with_suffix(".npy"), np.reshape(spans, (-1, 2)))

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


def search(
    queries: list[Protein], database: Path, table: Path, threads: int, extra: Sequence[str] = ()
) -> None:
    """Write the queries' hits, with their alignments, to `table`."""
    program = shutil.which("mmseqs")
    if not program:
        raise SearchError("Building an atlas needs MMseqs2: install the mmseqs2 package.")
    with tempfile.TemporaryDirectory(dir=table.parent) as scratch, written_whole(table) as hits:
        fasta = Path(scratch) / "queries.fasta"
        fasta.write_text("".join(f">{query.index}\n{query.sequence}\n" for query in queries))
        command = [program, "easy-search", fasta, database.resolve(), hits.resolve(), scratch]
        options = ["-a", "--dbtype", "1", "--threads", str(threads), "-v", "1", *extra]
        finished = subprocess.run(
            [*map(str, command), *SETTINGS, *options, "--format-output", ",".join(_COLUMNS)],
            capture_output=True,
            text=True,
        )
        if finished.returncode:
            complaint = " ".join((finished.stdout + finished.stderr).split())[-300:]
            raise SearchError(f"MMseqs2 failed: {complaint}")


def read_hits(table: Path) -> dict[int, pd.DataFrame]:
    """The hits in a table that `search` wrote, by query index, in a fixed order."""
    hits = pd.read_csv(table, sep="\t", names=_COLUMNS).sort_values(["query", "target"])
    return dict(iter(hits.groupby("query")))


def hit_alignment(query: NDArray[np.uint8], hits: pd.DataFrame, database: Database) -> Alignment:
    """One row per hit, in the order of `hits`."""
    sequences = tuple(database[target] for target in hits["target"].tolist())
    rows = np.full((len(hits), len(query)), GAP, np.uint8)
    placements = zip(
        hits["qstart"].tolist(), hits["tstart"].tolist(), hits["cigar"].tolist(), strict=True
    )
    for row, sequence, (query_start, start, cigar) in zip(rows, sequences, placements, strict=True):
        _place(cigar.encode(), sequence, start - 1, row, query_start - 1)
    return Alignment(query, rows, sequences, hits["evalue"].to_numpy(np.float64))


@kernel(boundscheck=True)
def _place(cigar: bytes, target: np.ndarray, offset: int, row: np.ndarray, column: int) -> None:
    # Databases hold many fragments and single exons. What lies beyond their ends is unknown, not
    # absent: counted as a gap, it would make PROVEAN call every change there harmless.
    beyond = GAP if target[0] == _METHIONINE else UNKNOWN
    row[: max(column - offset, 0)] = beyond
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
    row[column + len(target) - offset :] = beyond
