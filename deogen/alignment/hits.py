"""The hits of a search by MMseqs2, as alignments."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment, blank_beyond_fragment
from deogen.alignment.database import Database
from deogen.alignment.mmseqs import HIT_COLUMNS
from deogen.compiled import kernel
from deogen.variants.residues import GAP


def read_hits(table: Path) -> dict[int, pd.DataFrame]:
    """The hits in a table that `mmseqs.align` wrote, by query index, in a fixed order."""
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
