"""Recognise a file of variants, whatever its format, and stream its records."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.io.tables import Clues, Page, Table, find_column, is_comment, is_typed
from deogen.variants.errors import quoted
from deogen.variants.notation import is_nucleotide_level, is_readable, parse_variant
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.exports import is_vep_text, vep_records
from deogen.variants.readers.records import Reading, Record, Source, assembly_named_in
from deogen.variants.readers.tables import VariantClues, holds_variant, table_on
from deogen.variants.readers.vcf import Vcf, is_vcf

_EDGES = " \t,;\"'\xa0"


def open_variants(path: Path, reading: Reading, *, implied: bool = False) -> Source:
    """`implied` says that a protein is known for rows that name none."""
    page = Page(path, VariantClues(reading), reading.sheet)
    if not is_typed(path) and page.top and is_vcf(page.top):
        return Vcf(path, page.top, page.rest, reading.info).source()
    if table := table_on(page) or _headless_table(page):
        return table_source(table, reading, path.name, implied=implied)
    _check_list(path, page.top, reading)
    return Source([], list_records(_entries(page.lines()), implied=implied))


def _headless_table(page: Page) -> Table | None:
    """Bare variants are left as a list."""
    in_cells = sum(map(holds_variant, page.cells()[1]))
    is_list = in_cells <= 2 * sum(map(_looks_like_variant, _entries(page.top)))
    return None if is_list else page.headless_table()


def open_vcf(path: Path) -> Vcf:
    page = Page(path, Clues())
    if is_typed(path) or not (page.top and is_vcf(page.top)):
        raise UnusableFileError(path, "is not a VCF, so the result cannot be one; write a table.")
    return Vcf(path, page.top, page.rest, ())


def table_source(table: Table, reading: Reading, name: str, *, implied: bool) -> Source:
    sample = list(islice(table.rows, SAMPLE_ROWS))
    table = table._replace(rows=chain(sample, table.rows))
    build = find_column(table.header, ["NCBI_Build"])
    builds = " ".join(f"GRCh{r[table.header.index(build)][-2:]}" for r in sample) if build else ""
    assembly = assembly_named_in(builds.replace("GRCh19", "hg19"), table.preamble, name)
    if is_vep_text(table) and not reading.change_column:
        return Source(table.header, vep_records(table), assembly)
    layout = Layout(table.header, sample, reading, implied=implied)
    return Source(table.header, map(layout.record, table.rows), assembly, layout.from_assay)


def list_records(texts: Iterable[str], *, implied: bool) -> Iterator[Record]:
    return (Record(text, (parse_variant(text, implied=implied),)) for text in texts)


def _entries(lines: Iterable[str]) -> Iterator[str]:
    """Each line that is neither blank nor a comment, less the quotes that a spreadsheet adds."""
    for line in lines:
        if (text := line.strip(_EDGES).replace('"', "")) and not is_comment(text):
            yield text


def _check_list(path: Path, top: list[str], reading: Reading) -> None:
    entries = list(_entries(top))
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
