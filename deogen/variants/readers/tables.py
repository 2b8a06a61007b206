"""Tables as people save them: CSV, TSV, Excel, Parquet and UniProt's humsavar.txt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from deogen.errors import UnusableFileError
from deogen.variants.readers.contents import lists_variants, named_header
from deogen.variants.readers.delimited import (
    DELIMITERS,
    SPACES,
    IsHeader,
    Row,
    filled,
    is_comment,
    likely_delimiter,
    likely_header,
    split_line,
    split_lines,
)
from deogen.variants.readers.lines import read_lines
from deogen.variants.readers.sheets import WORKBOOK_SUFFIXES, parquet_rows, workbook_sheets

if TYPE_CHECKING:
    import pandas as pd

HUMSAVAR_COLUMNS = ["gene", "accession", "FTId", "change", "category", "dbSNP", "disease"]
_HUMSAVAR_ROW = re.compile(r"\S+ +\S+ +VAR_\d+ +p\.")
TOP_ROWS = 100  # the header is among these


class Table(NamedTuple):
    """Distinct column names, and rows with one stripped cell for each."""

    header: Row
    rows: Iterator[Row]
    preamble: str = ""


def is_typed(path: Path) -> bool:
    return path.suffix.lower() in (*WORKBOOK_SUFFIXES, ".parquet")


def typed_rows(path: Path, is_header: IsHeader, sheet: str | None) -> Iterator[Row]:
    """The rows of a Parquet file, or of the one sheet of a workbook that holds the table."""
    if path.suffix.lower() == ".parquet":
        return parquet_rows(path)
    sheets = {name: filter(any, rows) for name, rows in workbook_sheets(path).items()}
    if sheet is not None and sheet not in sheets:
        raise UnusableFileError(path, f"has no sheet {sheet!r}; its sheets are {list(sheets)}.")
    tops = {name: list(islice(sheets[name], TOP_ROWS)) for name in ([sheet] if sheet else sheets)}
    chosen = [
        name
        for name, top in tops.items()
        if any(map(is_header, top)) or lists_variants(top, with_proteins=True)
    ] or [name for name, top in tops.items() if lists_variants(top, with_proteins=False)]
    if len(chosen) > 1:
        problem = f"has variants in the sheets {chosen}; pick one with --sheet, or save it alone."
        raise UnusableFileError(path, problem)
    name = chosen[0] if chosen else max(tops, key=lambda name: len(tops[name]), default="")
    return chain(tops.get(name, ()), sheets.get(name, ()))


def top_lines(lines: Iterator[str]) -> list[str]:
    """The first lines that are not blank: any `##` lines, and those among which a header lies."""
    top, others = [], 0
    for line in lines:
        if line.strip():
            top.append(line)
            others += not line.startswith("##")
        if others == TOP_ROWS:
            break
    return top


def table_of_lines(top: list[str], lines: Iterator[str], is_header: IsHeader) -> Table | None:
    """The table whose header has known names, if `top` holds such a header."""
    if any(map(_HUMSAVAR_ROW.match, top)):
        rows = (line.split(maxsplit=6) for line in chain(top, lines) if _HUMSAVAR_ROW.match(line))
        return _table(HUMSAVAR_COLUMNS, rows, SPACES)
    delimiters = [max(DELIMITERS, key=line.count) for line in top]
    cut = list(map(split_line, top, delimiters))
    index = named_header(cut, is_header)
    if index is None:
        delimiters, cut = [SPACES] * len(top), [line.split() for line in top]
        index = named_header(cut, is_header)
        if index is None or any(len(row) < len(cut[index]) for row in cut[index : index + 2]):
            return None
    return table_below(top, index, lines, delimiters[index])


def table_below(top: list[str], index: int, lines: Iterator[str], delimiter: str) -> Table:
    header = split_line(top[index], delimiter)
    rows = split_lines(chain(top[index + 1 :], lines), delimiter, len(header))
    return _table(header, rows, delimiter)._replace(preamble="\n".join(top[:index]))


def headless_table(lines: Iterator[str], delimiter: str, width: int) -> Table:
    return _table([""] * width, split_lines(lines, delimiter, width), delimiter)


def table_of_rows(top: list[Row], rows: Iterator[Row], index: int | None) -> Table | None:
    return None if index is None else _table(top[index], chain(top[index + 1 :], rows), "\t")


def _table(header: Row, rows: Iterator[Row], delimiter: str) -> Table:
    top = list(islice(rows, TOP_ROWS))
    numbered = [row for row in top if len(row) == len(header) + 1 and row[0].isdecimal()]
    if top == numbered and any(row[-1] for row in top):
        header = ["", *header]  # R writes row numbers with no name above them
    used = (i for row in (header, *top) for i, cell in enumerate(row[: len(header)], 1) if cell)
    width = max(used)
    return Table(distinct(header[:width]), _fitted(chain(top, rows), width, delimiter))


def _fitted(rows: Iterable[Row], width: int, delimiter: str) -> Iterator[Row]:
    """Drop empty rows and comments. Cells past the header stay, joined to the last."""
    for row in rows:
        if not any(row) or (is_comment(row[0]) and filled(row) == 1):
            continue
        if len(row) < width:
            row += [""] * (width - len(row))
        elif len(row) > width:
            row[width - 1 :] = [delimiter.join(row[width - 1 :]).rstrip(delimiter)]
        yield row


def distinct(names: Iterable[str]) -> Row:
    """Give each unnamed or repeated column a name of its own."""
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column_{number}"
        while name in result:
            name = f"{name}_{number}"
        result[name] = None
    return list(result)


def open_table(path: Path) -> Table:
    """Stream any table, whatever its columns are called."""
    if is_typed(path):
        rows = typed_rows(path, lambda _: False, None)
        top_rows = list(islice(rows, TOP_ROWS))
        table = table_of_rows(top_rows, rows, likely_header(top_rows))
    else:
        lines = read_lines(path)
        top = top_lines(lines)
        delimiter = likely_delimiter(top)
        index = likely_header([split_line(line, delimiter) for line in top])
        table = table_of_lines(top, lines, lambda _: False)
        if table is None and index is not None:
            table = table_below(top, index, lines, delimiter)
    if table is None:
        raise UnusableFileError(path, "holds no table.")
    return table


def read_table(path: Path | str) -> "pd.DataFrame":
    """A whole table as text; an empty cell is the empty string."""
    import pandas as pd

    table = open_table(Path(path))
    return pd.DataFrame(list(table.rows), columns=table.header, dtype=str)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def find_column(columns: "pd.DataFrame | Sequence[str]", names: Iterable[str]) -> str | None:
    """The column with the first of these names, whatever its case, spaces or punctuation."""
    exact = [str(column) for column in columns]
    plain = {plain_name(column): column for column in reversed(exact)}
    found = (name if name in exact else plain.get(plain_name(name)) for name in names)
    return next(filter(None, found), None)
