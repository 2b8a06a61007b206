"""Which variant each row of a table of labels is, judged with the other rows of its protein."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError, UsageError
from deogen.io.sheets import Row
from deogen.variants.errors import (
    OK,
    NotMissenseError,
    OtherIsoformError,
    UnknownProteinError,
    listed,
)
from deogen.variants.identifiers import products
from deogen.variants.notation import Mention
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.records import Reading
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.resolution import Outcome, Resolver, choose
from deogen.variants.substitution import Variants

NO_VARIANT = -1
DOUBTFUL = "doubtful_numbering"
_PROVING_SITES = 3  # they all match by chance in about one transcript of 3,000
_STRAY_SHARE = 0.02  # RefSeq and UniProt differ at common polymorphisms
_ROWS_AT_ONCE = 50_000
# EVE and ProteinGym name an alignment or a construct so: BRCA1_HUMAN_RING_r1_110_b0.5.
_ENTRY_WITH_SUFFIX = re.compile(r"([A-Z\d]+_HUMAN)_.+", re.IGNORECASE)


class RowVariants(NamedTuple):
    key: NDArray[np.int64]  # `Variants.key` wherever the reference residue matches, else -1
    status: NDArray[np.object_]  # that of a result, or DOUBTFUL
    proved: NDArray[np.bool_]  # `ok` only by the evidence of the other rows


def row_variants(path: Path, header: Row, rows: Iterator[Row]) -> RowVariants:
    """Resolve each row, then weigh the numbering of each protein or transcript.

    On another isoform's numbering one reference residue in 15 matches by chance. So where most
    rows mismatch, the others prove nothing; and where the sequence of a transcript or construct
    is unknown, rows that all match at several sites prove that it is numbered as the canonical one.
    """
    chunk = list(islice(rows, _ROWS_AT_ONCE))
    if not chunk:
        raise UnusableFileError(path, "has no rows below its header.")
    try:
        layout = Layout(header, chunk[:: len(chunk) // SAMPLE_ROWS + 1], Reading(), with_dna=False)
    except UsageError as error:
        raise UnusableFileError(
            path, f"needs the columns protein, change and label, but has {listed(header)}."
        ) from error
    numbers: dict[str, int] = {}
    chunks = chain([chunk], iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), []))
    table = pd.concat([_resolve(layout, chunk, numbers) for chunk in chunks], ignore_index=True)
    key, status, numbering = (table[name].to_numpy(copy=True) for name in table.columns[:3])
    distinct = ~table.duplicated(["numbering", "change"]).to_numpy()

    def in_protein(chosen: NDArray[np.bool_]) -> np.ndarray:
        return np.bincount(numbering, chosen & distinct)[numbering]

    matched, isoform = key != NO_VARIANT, status == OtherIsoformError.status
    new_site = ~table.assign(key=key // len(AMINO_ACIDS)).duplicated(["numbering", "key"])
    proved = (
        isoform
        & matched
        & (in_protein(isoform & matched & new_site.to_numpy()) >= _PROVING_SITES)
        & (in_protein(isoform & ~matched) <= _STRAY_SHARE * in_protein(isoform))
    )
    status[proved] = OK
    ok, wrong = status == OK, (status == "reference_mismatch") | (status == "out_of_range")
    status[ok & (in_protein(wrong) > in_protein(ok))] = DOUBTFUL
    return RowVariants(key, status, proved)


def _resolve(layout: Layout, rows: list[Row], numbers: dict[str, int]) -> pd.DataFrame:
    resolver, found = Resolver(), {}
    statuses, numberings, changes = [], [], []
    for number, row in enumerate(rows):
        mention, outcome = choose(resolver, layout.record(row).mentions)
        status = outcome.error.status if outcome.error else OK
        along = mention.transcript or (outcome.protein.accession if outcome.protein else "")
        if canonical := _of_unknown_numbering(mention, outcome):
            along = mention.transcript or mention.protein
            outcome = resolver.resolve(Mention(canonical, mention.change))
            # A start loss or a stop says nothing against the numbering.
            not_missense = isinstance(outcome.error, NotMissenseError)
            status = NotMissenseError.status if not_missense else OtherIsoformError.status
        statuses.append(status)
        numberings.append(numbers.setdefault(along, len(numbers)))
        changes.append(mention.change)
        if outcome.protein and outcome.substitution:
            found[number] = outcome.protein.index, outcome.substitution
    key = np.full(len(rows), NO_VARIANT, np.int64)
    key[list(found)] = Variants.of(found.values()).key
    column = pd.Series(statuses, dtype=object)
    return pd.DataFrame({"key": key, "status": column, "numbering": numberings, "change": changes})


def _of_unknown_numbering(mention: Mention, outcome: Outcome) -> str:
    """The protein of a row whose positions count along a transcript or construct that we lack."""
    if isinstance(outcome.error, OtherIsoformError) and outcome.protein:
        return outcome.protein.accession
    if isinstance(outcome.error, UnknownProteinError):
        match = _ENTRY_WITH_SUFFIX.fullmatch(mention.protein)
        return match[1] if match and products(match[1])[0] else ""
    return ""
