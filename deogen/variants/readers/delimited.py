"""Delimited text as people save it: the delimiter, quoting, and the header among titles."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from deogen.variants.readers.lines import LONGEST_LINE

Row = list[str]
IsHeader = Callable[[Row], int]  # how many known names a row has, or 0 if it is no header

DELIMITERS = "\t,;|"
SPACES = " "
_LINES_IN_A_CELL = 50

csv.field_size_limit(LONGEST_LINE)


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


def split_lines(lines: Iterator[str], delimiter: str, width: int) -> Iterator[Row]:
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


def is_comment(text: str) -> bool:
    """A spreadsheet's errors and a sample's number start with `#` too, but are rows."""
    return text.startswith("#") and not re.match(r"#(?:\d+[\t,;|]\S|N/A|NAME\?|REF!|VALUE!)", text)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def likely_header(rows: Sequence[Row]) -> int | None:
    """The first row that is about as full as the rows of data, which titles are not."""
    widths = Counter(filled(row) for row in rows if any(row) and not row[0].startswith("#"))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for index, row in enumerate(rows):
        is_remark = bool(re.match(r"#[# ]", "".join(row[:1]))) and filled(row) < max(usual, 2)
        if filled(row) > usual * 2 / 3 and not is_remark:
            return index
    return None


def likely_delimiter(lines: Iterable[str]) -> str:
    """The delimiter that cuts most lines into the same number of cells."""
    sample = [line for line in lines if not line.startswith("##")]

    def regularity(delimiter: str) -> tuple[int, bool, int]:
        widths = Counter(len(split_line(line, delimiter)) for line in sample if delimiter in line)
        del widths[1]
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        # Commas inside the cells of a ragged tab-separated file can be as regular as its tabs.
        return widths.total() if delimiter == "\t" else count, delimiter == "\t", width

    return max(DELIMITERS, key=regularity)
