"""Which variant each row of a table of labels is, judged with the other rows of its protein."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError, UsageError
from deogen.sources.label_words import listed
from deogen.variants.choice import choose
from deogen.variants.errors import OK, OtherIsoformError
from deogen.variants.notation import Mention
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.delimited import Row
from deogen.variants.readers.records import Reading
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.resolution import Resolver
from deogen.variants.substitution import Variants

NO_VARIANT = -1
DOUBTFUL = "doubtful_numbering"
_PROVING_SITES = 3  # they all match by chance in about one transcript of 3,000
_STRAY_SHARE = 0.02  # RefSeq and UniProt differ at common polymorphisms
_ROWS_AT_ONCE = 50_000


class RowVariants(NamedTuple):
    key: NDArray[np.int64]  # `Variants.key` wherever the reference residue matches, else -1
    status: NDArray[np.object_]  # that of a result, or DOUBTFUL
    proved: NDArray[np.bool_]  # `ok` only by the evidence of the other rows


def row_variants(path: Path, header: Row, rows: Iterator[Row]) -> RowVariants:
    """Resolve each row, then weigh the numbering of each protein or transcript.

    On another isoform's numbering one reference residue in 15 matches by chance. So where most
    rows mismatch, the others prove nothing; and where a transcript's sequence is unknown, rows
    that all match at several sites prove that it is numbered as the canonical one.
    """
    chunk = list(islice(rows, _ROWS_AT_ONCE))
    if not chunk:
        raise UnusableFileError(path, "has no rows below its header.")
    try:
        layout = Layout(header, chunk[:: len(chunk) // SAMPLE_ROWS + 1], Reading())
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
        mention, (protein, change, error, *_) = choose(resolver, layout.record(row).mentions)
        along = mention.transcript or (protein.accession if protein else "")
        statuses.append(error.status if error else OK)
        numberings.append(numbers.setdefault(along, len(numbers)))
        changes.append(mention.change)
        if isinstance(error, OtherIsoformError) and protein:
            change = resolver.resolve(Mention(protein.accession, mention.change)).substitution
        if protein and change:
            found[number] = protein.index, change
    key = np.full(len(rows), NO_VARIANT, np.int64)
    key[list(found)] = Variants.of(found.values()).key
    status = pd.Series(statuses, dtype=object)
    return pd.DataFrame({"key": key, "status": status, "numbering": numberings, "change": changes})
