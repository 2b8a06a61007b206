"""The one reader of tables as people save them: delimited text, Excel and Parquet."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from deogen.errors import UnusableFileError
from deogen.io.lines import LONGEST_LINE, Account, Fate, FileTooLargeError, Item, TextFile, at_most
from deogen.io.sheets import WORKBOOK_SUFFIXES, Row, parquet_rows, workbook_sheets

if TYPE_CHECKING:
    import pandas as pd

Line = tuple[int, str]  # after its number

DELIMITERS = "\t,;|"
SPACES = " "
TOP_ROWS = 100  # the header is among these
MOST_COLUMNS = 20_000
LARGEST_HEADER = 32 << 20  # of `##` lines
_SAMPLE_BYTES = 4 << 20
_LINES_IN_A_CELL = 50
_ROWS_THAT_SHOW_A_PROGRAM = 20

csv.field_size_limit(LONGEST_LINE)


class NumberedRow(list[str]):
    """Cells, with the line or the sheet's row on which they start."""

    __slots__ = ("line",)
    line: int


class Table(NamedTuple):
    """Distinct column names, and rows with one stripped cell for each."""

    header: Row
    rows: Iterator[Row]
    preamble: str = ""
    account: Account | None = None  # complete once all rows are read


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

    def __init__(
        self, path: Path, clues: Clues, sheet: str | None = None, most_bytes: int | None = None
    ) -> None:
        self.path, self._clues, self._most_bytes = path, clues, most_bytes
        self.text = None if is_typed(path) else TextFile(path, most_bytes)
        if self.text:
            self.account = self.text.account
            self._top = _top_lines(self.text)
        else:
            self.account, self._top_rows, self._rest = _typed_rows(path, clues, sheet, most_bytes)
            self._top = list(map(_as_line, self._top_rows))
        self.top = [line for _, line in self._top]
        self.numbers = [number for number, _ in self._top]

    def lines(self) -> Iterator[Line]:
        return self.text.lines() if self.text else chain(self._top, map(_as_line, self._rest))

    def table(self) -> Table | None:
        """The table below the header, or None if no row is one."""
        delimiter, index = self._header()
        if index is None:
            return None
        header = split_line(self.top[index], delimiter) if self.text else self._top_rows[index][1]
        for number, line in self._top[:index]:
            if line.startswith("##"):
                self.account.fates[number] = Fate.HEADER
        self.account.fates[number := self._top[index][0]] = Fate.HEADER
        table = self.table_of(header, self._rows(number, delimiter, len(header)), delimiter)
        return table._replace(preamble="\n".join(self.top[:index]))

    def headless_table(self) -> Table:
        """Every line but the comments as a row, as wide as the widest row of data."""
        delimiter, top = self.cells()
        width = max(len(row) for row in top if self._clues.is_data(row))
        rows = self._rows(0, delimiter, width)
        kept = (numbered for numbered in rows if not self._is_remark(numbered[1], width))
        return self.table_of([""] * width, kept, delimiter)

    def cells(self) -> tuple[str, list[Row]]:
        """The likely delimiter of a table with no header, and the first lines cut by it."""
        if not self.text and 2 * sum(filled(row) > 1 for _, row in self._top_rows) > len(self.top):
            return "\t", [row for _, row in self._top_rows]
        delimiter = _likely_delimiter(self.top)
        if 2 * sum(delimiter in line for line in self.top) <= len(self.top):
            delimiter = SPACES
        return delimiter, [split_line(line, delimiter) for line in self.top]

    def table_of(self, header: Row, rows: Iterator[tuple[int, Row]], delimiter: str) -> Table:
        """The table of these rows, less its empty columns on the right."""
        first = sample_of(rows, TOP_ROWS, lambda numbered: numbered[1])
        top = [row for _, row in first if any(row)]
        numbered = [row for row in top if len(row) == len(header) + 1 and row[0].isdecimal()]
        if top == numbered and any(row[-1] for row in top):
            header = ["", *header]  # R writes row numbers with no name above them
        used = (i for row in (header, *top) for i, cell in enumerate(row[: len(header)], 1) if cell)
        header = header[: max(used, default=1)]
        if len(header) > MOST_COLUMNS:
            raise UnusableFileError(self.path, f"has over {MOST_COLUMNS:,} columns, the limit.")
        fitted = self._fitted(header, chain(first, rows), delimiter)
        return Table(distinct(header), fitted, account=self.account)

    def check_size(self, columns: int) -> None:
        """A short line is filled up to the header's width, and an empty cell takes bytes too."""
        if self._most_bytes and columns * self.account.total > self._most_bytes:
            raise FileTooLargeError(self.path, self._most_bytes)

    def _fitted(
        self, header: Row, rows: Iterable[tuple[int, Row]], delimiter: str
    ) -> Iterator[NumberedRow]:
        """Drop empty rows, comments and repeated headers. Cells past the header join the last."""
        fates, width, names = self.account.fates, len(header), {*header} - {""}
        whole = short = 0
        for number, cells in rows:
            if not any(cells):
                fates[number] = Fate.BLANK
                continue
            if cells[0][:1] == "#" and is_comment(cells[0]) and filled(cells) == 1:
                continue
            if not names.isdisjoint(cells) and self._is_header(
                cells, header, number, whole + short
            ):
                continue
            row = NumberedRow(cells)
            row.line, fates[number] = number, Fate.ROW
            if len(row) < width:
                self.check_size(width)
                if not short and whole >= _ROWS_THAT_SHOW_A_PROGRAM:
                    self._check_not_cut(number)
                row += [""] * (width - len(row))
            elif len(row) > width:
                row[width - 1 :] = [delimiter.join(row[width - 1 :]).rstrip(delimiter)]
            short, whole = short + (len(cells) < width), whole + (len(cells) >= width)
            yield row

    def _is_header(self, cells: Row, header: Row, number: int, rows_above: int) -> bool:
        """Whether the header comes again. Another header would put cells under wrong names."""
        theirs, ours = list(map(plain_name, cells)), list(map(plain_name, header))
        if theirs[: len(ours)] == ours and not any(theirs[len(ours) :]):
            return True
        shared = len(({*theirs} & {*ours}) - {""})
        is_other = shared >= max(2, filled(cells) * 2 / 3) or self._clues.known_names(cells) > 2
        if rows_above and is_other and not self._clues.is_data(cells):
            raise UnusableFileError(
                self.path,
                f"{self.account.unit} {number} is the header of a second table, with other "
                "columns; save each table as a file of its own.",
            )
        return False

    def _check_not_cut(self, number: int) -> None:
        if self.text and number == self.text.unended_line:
            raise cut_short(self.path, number)

    def _rows(self, after: int, delimiter: str, width: int) -> Iterator[tuple[int, Row]]:
        if not self.text and delimiter == "\t":
            return dropwhile(lambda row: row[0] <= after, chain(self._top_rows, self._rest))
        return self._split(dropwhile(lambda line: line[0] <= after, self.lines()), delimiter, width)

    def _split(
        self, lines: Iterator[Line], delimiter: str, width: int
    ) -> Iterator[tuple[int, Row]]:
        """A quoted cell may span lines, but stray quotes swallow no other row."""
        ahead: deque[Line] = deque()
        while numbered := ahead.popleft() if ahead else next(lines, None):
            number, line = numbered
            if '"' in line and line.count('"') % 2:
                spanned = [line, *_up_to_closing_quote(ahead, lines)]
                if cells := self._spanning(spanned, delimiter, width):
                    for _ in spanned[1:]:
                        self.account.fates[ahead.popleft()[0]] = Fate.CONTINUED
                    yield number, cells
                    continue
            yield number, split_line(line, delimiter)

    def _spanning(self, lines: list[str], delimiter: str, width: int) -> Row | None:
        """The one row on these lines, unless their quotes pair up by chance."""
        cells = _unquoted([f"{line}\n" for line in lines], delimiter) if lines[1:] else None
        if not cells or len(cells) > width + 1:
            return None
        dittos = all('"' in split_line(line, delimiter) for line in (lines[0], lines[-1]))
        if dittos or (delimiter == "\t" and any("\t" in cell for cell in cells)):
            return None
        # Prose has a space after each comma, and a row has none unless the others do.
        in_prose = "\n" if f"{delimiter} " in lines[0].partition('"')[0] else f"{delimiter} "
        first, *later = (line.count(delimiter) - line.count(in_prose) + 1 for line in lines)
        are_rows = min(first, max(later)) >= width > 1 or any(
            fields >= max(2, width - 1) and self._is_row(split_line(line, delimiter))
            for fields, line in zip(
                later, lines[1 : None if len(cells) < width else -1], strict=False
            )
        )
        return None if are_rows else cells

    def _is_remark(self, cells: Row, width: int) -> bool:
        """`#A12` is a sample's name if a full row of data follows it."""
        first = "".join(cells[:1])
        is_full = len(cells) >= width and self._is_row(cells) and not re.match(r"#([#\s]|$)", first)
        return is_comment(first) and not is_full

    def _is_row(self, cells: Row) -> bool:
        return filled(cells) > 1 and self._clues.is_data(cells)

    def _header(self) -> tuple[str, int | None]:
        """The delimiter, and the header's place in `top`: by its names, or else by its shape."""
        if not self.text:
            delimiter, rows = "\t", [row for _, row in self._top_rows]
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


def line_of(row: Row) -> int:
    return row.line if isinstance(row, NumberedRow) else 0


def is_typed(path: Path) -> bool:
    return path.suffix.lower() in (*WORKBOOK_SUFFIXES, ".parquet")


def cut_short(path: Path, line: int) -> UnusableFileError:
    return UnusableFileError(
        path,
        f"is cut short in line {line}, which lacks some of its fields; copy or make the file again "
        "or, if the line is whole, end it with a line break.",
    )


def sample_of(
    items: Iterator[Item], most: int, cells: Callable[[Item], Sequence[str]]
) -> list[Item]:
    """The next `most` rows, or fewer if they are very large."""
    return at_most(
        islice(items, most),
        _SAMPLE_BYTES,
        lambda item: sum(map(len, row := cells(item))) + len(row),
    )


def _typed_rows(
    path: Path, clues: Clues, sheet: str | None, most_bytes: int | None
) -> tuple[Account, list[tuple[int, Row]], Iterator[tuple[int, Row]]]:
    """The first rows and the rest, of a Parquet file or of the sheet that holds the table."""
    if path.suffix.lower() == ".parquet":
        sheets = {sheet or "": parquet_rows(path, most_bytes)}
    else:
        sheets = workbook_sheets(path, most_bytes) or {"": iter(())}
    if sheet is not None and sheet not in sheets:
        raise UnusableFileError(path, f"has no sheet {sheet!r}; its sheets are {list(sheets)}.")
    accounts = {name: Account("row") for name in ([sheet] if sheet else sheets)}
    rests = {name: _numbered(sheets[name], account) for name, account in accounts.items()}
    tops = {name: sample_of(rows, TOP_ROWS, lambda row: row[1]) for name, rows in rests.items()}
    chosen = clues.likely_sheets({name: [row for _, row in top] for name, top in tops.items()})
    if len(chosen) > 1:
        problem = f"has data in the sheets {chosen}; pick one with --sheet, or save it alone."
        raise UnusableFileError(path, problem)
    name = chosen[0] if chosen else max(tops, key=lambda name: len(tops[name]))
    accounts[name].other_sheets = [other for other, top in tops.items() if top and other != name]
    return accounts[name], tops[name], rests[name]


def _numbered(rows: Iterator[Row], account: Account) -> Iterator[tuple[int, Row]]:
    for number, row in enumerate(rows, 1):
        account.add(1)
        if any(row):
            yield number, row
        else:
            account.fates[number] = Fate.BLANK


def _as_line(numbered: tuple[int, Row]) -> Line:
    return numbered[0], "\t".join(numbered[1])


def _top_lines(text: TextFile) -> list[Line]:
    """The first lines that are not blank: any `##` lines, and those among which a header lies."""
    top, others, size, others_size = [], 0, 0, 0
    for number, line in text.lines(ahead=True):
        if not line or line.isspace():
            continue
        top.append((number, line))
        if line.startswith("##"):
            size += len(line) + 100  # what a short line costs to hold
        else:
            others, others_size = others + 1, others_size + len(line)
        if size > LARGEST_HEADER:
            problem = f"has over {LARGEST_HEADER >> 20} MB of `##` lines, which is the limit."
            raise UnusableFileError(text.path, problem)
        if others == TOP_ROWS or (others > 2 and others_size > _SAMPLE_BYTES):
            break
    return top


def _up_to_closing_quote(ahead: deque[Line], lines: Iterator[Line]) -> list[str]:
    """The next lines, up to one with an odd number of quotes; they stay in `ahead`."""
    size = 0
    for index in range(_LINES_IN_A_CELL):
        if index == len(ahead):
            ahead.extend(islice(lines, 1))
        if index == len(ahead) or (size := size + len(ahead[index][1])) > _SAMPLE_BYTES:
            break
        if ahead[index][1].count('"') % 2:
            return [line for _, line in islice(ahead, index + 1)]
    return []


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
