"""Recognise a file of variants, whatever its format, and stream its records."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.variants.errors import quoted
from deogen.variants.notation import is_nucleotide_level, is_readable, parse_variant
from deogen.variants.readers.columns import Layout
from deogen.variants.readers.contents import (
    SAMPLE_ROWS,
    holds_variant,
    named_header,
    unknown_header,
)
from deogen.variants.readers.delimited import SPACES, is_comment, likely_delimiter, split_line
from deogen.variants.readers.headers import is_header
from deogen.variants.readers.lines import read_lines
from deogen.variants.readers.records import Reading, Record, Source, assembly_named_in
from deogen.variants.readers.tables import (
    TOP_ROWS,
    Table,
    find_column,
    headless_table,
    is_typed,
    table_below,
    table_of_lines,
    table_of_rows,
    top_lines,
    typed_rows,
)
from deogen.variants.readers.vcf import Vcf, is_vcf
from deogen.variants.readers.vep_text import is_vep_text, vep_records

_EDGES = " \t,;\"'\xa0"


def open_variants(path: Path, reading: Reading, *, implied: bool = False) -> Source:
    """`implied` says that a protein is known for rows that name none."""
    has_names = partial(is_header, reading=reading)
    lines: Iterator[str]
    if is_typed(path):
        rows = typed_rows(path, has_names, reading.sheet)
        top_rows = list(islice(rows, TOP_ROWS))
        table = table_of_rows(top_rows, rows, named_header(top_rows, has_names))
        top, lines = ["\t".join(row) for row in top_rows], map("\t".join, rows)
    else:
        lines = read_lines(path)
        top = top_lines(lines)
        if top and is_vcf(top):
            return Vcf(path, top, lines, reading.info).source()
        table = table_of_lines(top, lines, has_names)
    if table := table or _table_by_contents(top, lines):
        return table_source(table, reading, path.name, implied=implied)
    _check_list(path, top, reading)
    return Source([], list_records(_entries(chain(top, lines)), implied=implied))


def _table_by_contents(top: list[str], lines: Iterator[str]) -> Table | None:
    """A table whose columns have unknown names, or none. Bare variants are left as a list."""
    delimiter = likely_delimiter(top)
    if 2 * sum(delimiter in line for line in top) <= len(top):
        delimiter = SPACES
    rows = [split_line(line, delimiter) for line in top]
    if delimiter != SPACES and (index := unknown_header(rows)) is not None:
        return table_below(top, index, lines, delimiter)
    if sum(map(holds_variant, rows)) <= 2 * sum(map(_looks_like_variant, _entries(top))):
        return None
    width = max(len(row) for row in rows if holds_variant(row))
    uncommented = (line for line in chain(top, lines) if not is_comment(line))
    return headless_table(uncommented, delimiter, width)


def open_vcf(path: Path) -> Vcf:
    lines = iter(()) if is_typed(path) else read_lines(path)
    top = top_lines(lines)
    if not (top and is_vcf(top)):
        raise UnusableFileError(path, "is not a VCF, so the result cannot be one; write a table.")
    return Vcf(path, top, lines, ())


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
