"""Recognise a file of variants, whatever its format, and stream its records."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.io.lines import Fate
from deogen.io.tables import Clues, Page, Table, is_comment, sample_of
from deogen.variants.errors import quoted
from deogen.variants.notation import is_nucleotide_level, is_readable, parse_variant
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.exports import is_vep_text, vep_records
from deogen.variants.readers.records import Reading, Record, Source, assembly_named_in
from deogen.variants.readers.tables import VariantClues, holds_variant, site_columns, table_on
from deogen.variants.readers.vcf import Vcf, is_vcf

_EDGES = " \t,;\"'\xa0"


def open_variants(
    path: Path, reading: Reading, *, implied: bool = False, most_bytes: int | None = None
) -> Source:
    """`implied` says that a protein is known for rows that name none.

    A file that unpacks to more than `most_bytes` raises a `FileTooLargeError` as it is read.
    """
    page = Page(path, VariantClues(reading), reading.sheet, most_bytes)
    if is_vcf(page):
        return Vcf(page, reading.info).source()
    if table := table_on(page) or _headless_table(page):
        return table_source(table, reading, path.name, implied=implied)
    _check_list(path, page.top, reading)
    assembly = assembly_named_in("\n".join(filter(is_comment, page.top)), path.name)
    return Source([], _list_records(page, implied), assembly, account=page.account)


def open_vcf(path: Path) -> Vcf:
    page = Page(path, Clues())
    if not is_vcf(page):
        raise UnusableFileError(path, "is not a VCF, so the result cannot be one; write a table.")
    return Vcf(page)


def _headless_table(page: Page) -> Table | None:
    """Bare variants are left as a list."""
    rows = page.cells()[1]
    in_cells = sum(map(holds_variant, rows))
    has_more_than_sites = 2 * sum(len(row) > 4 and bool(site_columns(row)) for row in rows) > len(
        rows
    )
    is_list = in_cells <= 2 * sum(map(_looks_like_variant, _entries(page.top)))
    return None if is_list and not has_more_than_sites else page.headless_table()


def table_source(table: Table, reading: Reading, name: str, *, implied: bool) -> Source:
    sample = sample_of(table.rows, SAMPLE_ROWS, lambda row: row)
    table = table._replace(rows=chain(sample, table.rows))
    assembly = assembly_named_in(table.preamble, name)
    if is_vep_text(table) and not reading.change_column:
        return Source(table.header, vep_records(table), assembly, account=table.account)
    layout = Layout(table.header, sample, reading, implied=implied)
    records, assembly = map(layout.record, table.rows), layout.assembly or assembly
    return Source(table.header, records, assembly, layout.from_assay, account=table.account)


def _list_records(page: Page, implied: bool) -> Iterator[Record]:
    fates = page.account.fates
    for number, line in page.lines():
        if not (text := _entry(line)):
            fates[number] = Fate.BLANK
        elif not is_comment(text):
            fates[number] = Fate.ROW
            yield Record(text, (parse_variant(text, implied=implied),), (), False, number)


def _entry(line: str) -> str:
    """Without the quotes and empty cells that a spreadsheet adds."""
    return line.strip().strip(_EDGES).replace('"', "")


def _entries(lines: list[str]) -> list[str]:
    return [text for text in map(_entry, lines) if text and not is_comment(text)]


def _check_list(path: Path, top: list[str], reading: Reading) -> None:
    entries = _entries(top)
    if not entries:
        raise UnusableFileError(path, "holds no variants.")
    named = reading.change_column or reading.position_column or reading.protein_column
    if named:
        problem = f"has no column {named!r}; its first line is {quoted(entries[0])}."
        raise UnusableFileError(path, problem)
    if not any(map(_looks_like_variant, entries)):
        raise UnusableFileError(
            path,
            f"holds no variant in a form that deogen knows (it starts {quoted(entries[0])}); "
            "write one such as `TP53 R175H` on each line, or name a table's columns with "
            "--protein-column and --change-column.",
        )


def _looks_like_variant(text: str) -> bool:
    return is_nucleotide_level(text) or is_readable(parse_variant(text).change)
