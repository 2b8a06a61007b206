"""Searching a database for many proteins at once, with MMseqs2 (Steinegger and Söding 2017).

These are the steps of `mmseqs easy-search`, taken apart so that they can be spread over machines:
each shard of the database is indexed once, and only a protein's best candidates are aligned.
Each step writes a folder or a table whole.
"""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from deogen.errors import DeogenError
from deogen.io.files import folder_written_whole, written_whole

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
    command = [program, *map(str, arguments), "-v", "1"]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        complaint = " ".join((finished.stdout + finished.stderr).split())[-300:]
        raise SearchError(f"MMseqs2 failed: {complaint}")
