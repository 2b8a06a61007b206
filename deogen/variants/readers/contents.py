"""What a table's rows and columns hold, for when their names do not tell."""

import re
from collections.abc import Callable, Sequence

from deogen.variants.asides import TRANSCRIPT
from deogen.variants.identifiers import names_protein, products
from deogen.variants.notation import holds_protein_change, is_readable, parse_variant
from deogen.variants.readers.delimited import IsHeader, Row, filled, is_comment, likely_header
from deogen.variants.readers.records import MISSING

SAMPLE_ROWS = 200


def _is_change(cell: str) -> bool:
    """Beyond doubt, which `T2D`, `A2M` and `0` are not."""
    return bool(re.search(r"[A-Z]\d\d|p\.", cell, re.I)) and holds_protein_change(cell)


def is_official(text: str) -> bool:
    """Aliases, such as `T`, could be anything in a column of unknown meaning."""
    return is_uniprot_id(text) or any(text.upper() == p.gene.upper() for p in products(text)[0])


def is_uniprot_id(text: str) -> bool:
    return any(text.upper() in (p.accession, p.entry_name) for p in products(text)[0])


def holds_variant(row: Row) -> bool:
    return not is_comment("\t".join(row)) and any(map(_is_change, row))


def lists_variants(rows: Sequence[Row], *, with_proteins: bool) -> bool:
    """Whether half of the rows hold one. A legend has but a few look-alikes, such as `T47D`."""

    def has_protein(cell: str) -> bool:
        return names_protein(parse_variant(cell).protein) if _is_change(cell) else is_official(cell)

    found = [
        r for r in rows if holds_variant(r) and (not with_proteins or any(map(has_protein, r)))
    ]
    return 2 * len(found) >= len(rows) > 0


def named_header(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    """The first row with the most known names, unless rows of variants would be lost above it."""
    counts = [is_header(row) for row in rows]
    if not any(counts):
        return None
    index = counts.index(max(counts))
    header, is_weak = rows[index], max(counts) < 3
    # A title may name a variant, but has one cell. A column may too, beside other known names.
    above = (row for row in rows[: index + is_weak] if filled(row) >= min(2, filled(header)))
    return None if any(map(holds_variant, above)) else index


def unknown_header(rows: Sequence[Row]) -> int | None:
    """A row of words above rows of variants. With a number or a gene in it, it may be data."""
    index = likely_header(rows)
    if index is None or filled(rows[index]) < 2:
        return None
    if any(re.search(r"\d", c) or (c.isupper() and names_protein(c)) for c in rows[index]):
        return None
    first = next((number for number, row in enumerate(rows) if holds_variant(row)), 0)
    return index if first > index else None


def mostly(sample: Sequence[Row], column: int, test: Callable[[str], object]) -> bool:
    """Whether most of the column's values pass the test."""
    values = [row[column] for row in sample if row[column] not in MISSING]
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def holds_changes(sample: Sequence[Row], column: int) -> bool:
    return any(_is_change(row[column]) for row in sample) and mostly(
        sample, column, lambda cell: is_readable(parse_variant(cell).change)
    )


def holds_transcripts(sample: Sequence[Row], column: int) -> bool:
    return mostly(sample, column, lambda cell: len(re.findall(TRANSCRIPT, cell.upper())) == 1)
