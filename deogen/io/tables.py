"""The one reader of tables as people save them: delimited text, Excel and Parquet."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from deogen.errors import UnusableFileError
from deogen.io.lines import LONGEST_LINE, read_lines
from deogen.io.sheets import WORKBOOK_SUFFIXES, Row, parquet_rows, workbook_sheets

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = "\t,;|"
SPACES = " "
TOP_ROWS = 100  # the header is among these
_LINES_IN_A_CELL = 50

csv.field_size_limit(LONGEST_LINE)


class Table(NamedTuple):
    """Distinct column names, and rows with one stripped cell for each."""

    header: Row
    rows: Iterator[Row]
    preamble: str = ""


class Clues:
    """What a caller knows of the table that it expects. By default, nothing."""

    def known_names(self, row: Row) -> int:
        """How many known column names the row has, or 0 if it cannot be the header."""
        return 0

    def is_data(self, row: Row) -> bool:
        """Whether the row is data beyond doubt, so that it is no title or header."""
        return False

    def may_be_header(self, rows: Sequence[Row], index: int) -> bool:
        """Whether the first full row is the header, though its names are unknown."""
        return True

    def likely_sheets(self, tops: dict[str, list[Row]]) -> list[str]:
        """The sheets that hold such a table, by their first rows."""
        return []


class Page:
    """A text file, or one sheet of a workbook, with its first lines read ahead in `top`."""

    def __init__(self, path: Path, clues: Clues, sheet: str | None = None) -> None:
        self._clues = clues
        self._rows: Iterator[Row] | None = None
        if is_typed(path):
            self._top_rows, self._rows = _typed_rows(path, clues, sheet)
            self.top = ["\t".join(row) for row in self._top_rows]
            self.rest: Iterator[str] = map("\t".join, self._rows)
        else:
            self.rest = read_lines(path)
            self.top = _top_lines(self.rest)

    def lines(self) -> Iterator[str]:
        return chain(self.top, self.rest)

    def table(self) -> Table | None:
        """The table below the header, or None if no row is one."""
        delimiter, index = self._header()
        if index is None:
            return None
        if self._rows is not None:
            below = chain(self._top_rows[index + 1 :], self._rows)
            return table_of(self._top_rows[index], below, delimiter)
        header = split_line(self.top[index], delimiter)
        rows = _split_lines(chain(self.top[index + 1 :], self.rest), delimiter, len(header))
        return table_of(header, rows, delimiter)._replace(preamble="\n".join(self.top[:index]))

    def headless_table(self) -> Table:
        """Every line but the comments as a row, as wide as the widest row of data."""
        delimiter, rows = self.cells()
        width = max(len(row) for row in rows if self._clues.is_data(row))
        lines = (line for line in self.lines() if not is_comment(line))
        return table_of([""] * width, _split_lines(lines, delimiter, width), delimiter)

    def cells(self) -> tuple[str, list[Row]]:
        """The likely delimiter of a table with no header, and the first lines cut by it."""
        delimiter = _likely_delimiter(self.top)
        if 2 * sum(delimiter in line for line in self.top) <= len(self.top):
            delimiter = SPACES
        return delimiter, [split_line(line, delimiter) for line in self.top]

    def _header(self) -> tuple[str, int | None]:
        """The delimiter, and the header's place in `top`: by its names, or else by its shape."""
        if self._rows is not None:
            delimiter, rows = "\t", self._top_rows
            if (index := _named_header(rows, self._clues)) is not None:
                return delimiter, index
        elif named := self._named_in_text():
            return named
        else:
            delimiter = _likely_delimiter(self.top)
            rows = [split_line(line, delimiter) for line in self.top]
        index = _first_full_row(rows)
        is_header = index is not None and self._clues.may_be_header(rows, index)
        return delimiter, index if is_header else None

    def _named_in_text(self) -> tuple[str, int] | None:
        delimiters = [max(DELIMITERS, key=line.count) for line in self.top]
        index = _named_header(list(map(split_line, self.top, delimiters)), self._clues)
        if index is not None:
            return delimiters[index], index
        rows = [line.split() for line in self.top]
        index = _named_header(rows, self._clues)
        if index is None or any(len(row) < len(rows[index]) for row in rows[index : index + 2]):
            return None
        return SPACES, index


def is_typed(path: Path) -> bool:
    return path.suffix.lower() in (*WORKBOOK_SUFFIXES, ".parquet")


def _typed_rows(path: Path, clues: Clues, sheet: str | None) -> tuple[list[Row], Iterator[Row]]:
    """The first rows and the rest, of a Parquet file or of the sheet that holds the table."""
    if path.suffix.lower() == ".parquet":
        rows = parquet_rows(path)
        return list(islice(rows, TOP_ROWS)), rows
    sheets = {name: filter(any, rows) for name, rows in workbook_sheets(path).items()}
    if sheet is not None and sheet not in sheets:
        raise UnusableFileError(path, f"has no sheet {sheet!r}; its sheets are {list(sheets)}.")
    tops = {name: list(islice(sheets[name], TOP_ROWS)) for name in ([sheet] if sheet else sheets)}
    chosen = clues.likely_sheets(tops)
    if len(chosen) > 1:
        problem = f"has data in the sheets {chosen}; pick one with --sheet, or save it alone."
        raise UnusableFileError(path, problem)
    name = chosen[0] if chosen else max(tops, key=lambda name: len(tops[name]), default="")
    return tops.get(name, []), sheets.get(name, iter(()))


def _top_lines(lines: Iterator[str]) -> list[str]:
    """The first lines that are not blank: any `##` lines, and those among which a header lies."""
    top, others = [], 0
    for line in lines:
        if line.strip():
            top.append(line)
            others += not line.startswith("##")
        if others == TOP_ROWS:
            break
    return top


def _likely_delimiter(lines: Iterable[str]) -> str:
    """The delimiter that cuts most lines into the same number of cells."""
    sample = [line for line in lines if not line.startswith("##")]

    def regularity(delimiter: str) -> tuple[int, bool, int]:
        widths = Counter(len(split_line(line, delimiter)) for line in sample if delimiter in line)
        del widths[1]
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        # Commas inside the cells of a ragged tab-separated file can be as regular as its tabs.
        return widths.total() if delimiter == "\t" else count, delimiter == "\t", width

    return max(DELIMITERS, key=regularity)


def _named_header(rows: Sequence[Row], clues: Clues) -> int | None:
    """The first row with the most known names, unless rows of data would be lost above it."""
    counts = [clues.known_names(row) for row in rows]
    if not any(counts):
        return None
    index = counts.index(max(counts))
    header, is_weak = rows[index], max(counts) < 3
    # A title may look like data, but has one cell. A column may too, beside other known names.
    above = (row for row in rows[: index + is_weak] if filled(row) >= min(2, filled(header)))
    return None if any(map(clues.is_data, above)) else index


def _first_full_row(rows: Sequence[Row]) -> int | None:
    """The first row that is about as full as the rows of data, which titles are not."""
    widths = Counter(filled(row) for row in rows if any(row) and not row[0].startswith("#"))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for index, row in enumerate(rows):
        is_remark = bool(re.match(r"#[# ]", "".join(row[:1]))) and filled(row) < max(usual, 2)
        if filled(row) > usual * 2 / 3 and not is_remark:
            return index
    return None


def is_comment(text: str) -> bool:
    """A spreadsheet's errors and a sample's number start with `#` too, but are rows."""
    return text.startswith("#") and not re.match(r"#(?:\d+[\t,;|]\S|N/A|NAME\?|REF!|VALUE!)", text)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def split_line(line: str, delimiter: str) -> Row:
    """One line's cells. Quotes that do not pair up are taken as text."""
    if '"' in line:
        cells = _unquoted([line.strip(" ")], delimiter) or _unquoted([line], delimiter, lax=True)
        if cells:
            return cells
    return line.split() if delimiter == SPACES else [c.strip() for c in line.split(delimiter)]


def _unquoted(lines: list[str], delimiter: str, *, lax: bool = False) -> Row | None:
    if lax and lines[0].count('"') % 2:
        return None
    try:
        (cells,) = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=not lax)
    except (csv.Error, ValueError):
        return None
    return [cell.strip() for cell in cells]


def _split_lines(lines: Iterator[str], delimiter: str, width: int) -> Iterator[Row]:
    """Rows of cells. A quoted cell may span lines, but stray quotes swallow no other row."""
    ahead: deque[str] = deque()
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        if '"' in line and line.count('"') % 2:
            ahead.extend(islice(lines, _LINES_IN_A_CELL - len(ahead)))
            closing = [count for count, later in enumerate(ahead, 1) if later.count('"') % 2][:1]
            spanned = [line, *islice(ahead, sum(closing))]
            cells = _unquoted([f"{part}\n" for part in spanned], delimiter)
            if cells and len(cells) <= width + 1 and not _are_stray(spanned, cells, delimiter):
                ahead = deque(islice(ahead, len(spanned) - 1, None))
                yield cells
                continue
        yield split_line(line, delimiter)


def _are_stray(spanned: list[str], cells: Row, delimiter: str) -> bool:
    """Quotes also pair up by chance: ditto marks in cells of their own, or with tabs between."""
    dittos = all('"' in split_line(line, delimiter) for line in (spanned[0], spanned[-1]))
    return dittos or (delimiter == "\t" and any("\t" in cell for cell in cells))


def table_of(header: Row, rows: Iterator[Row], delimiter: str) -> Table:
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
