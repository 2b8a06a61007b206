"""Rows of text from the formats that have typed cells: Excel workbooks and Parquet."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS
from deogen.io.lines import FileTooLargeError

Row = list[str]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
UNCALCULATED = "#UNCALCULATED!"  # a formula that was saved without its value
# A workbook stores a repeated text once, so this holds for its cells as well as for its parts.
LARGEST_WORKBOOK = 400_000_000
_LAST_ROW = 1 << 20  # Excel's own limit
_DAMAGE = (
    *READ_ERRORS,
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, RuntimeError, BadZipFile),
)
_MERGED = re.compile(rb'[<:]mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
# An empty value is a true one only where the type says that the formula gives text.
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^<>]*t="str")[^<>]*+><f[^<>]*+>(?:[^<>]*+</f>)?'
    rb"(?:<v ?/>|<v></v>)?</c>"
)
_PADDED = re.compile(r'((?:"[^"0]*"|\\[^0])*)(0(?:0|\\?[- ])*0)')


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()


@contextmanager
def _read_as(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UnusableFileError(path, f"cannot be read as {kind} ({error}).") from error


def _within(path: Path, rows: Iterator[Row], most_bytes: int) -> Iterator[Row]:
    size = 0
    for row in rows:
        size += len(row) + sum(map(len, row))
        if size > most_bytes:
            raise FileTooLargeError(path, most_bytes)
        yield row


def workbook_sheets(path: Path, most_bytes: int | None = None) -> dict[str, Iterator[Row]]:
    """The rows of each sheet, by its name, as the sheet shows them; empty ones too."""
    from openpyxl import load_workbook

    most_bytes = most_bytes or LARGEST_WORKBOOK
    with _read_as(path, "an Excel workbook"), warnings.catch_warnings():
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > most_bytes:
                raise FileTooLargeError(path, most_bytes)
        warnings.simplefilter("ignore")  # about styles, which do not matter here
        workbook = load_workbook(path, read_only=True, data_only=True)
    return {s.title: _within(path, _sheet_rows(path, s), most_bytes) for s in workbook.worksheets}


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    # Some programs state a wrong size, which would hide rows.
    sheet.reset_dimensions()
    with _read_as(path, "an Excel workbook"):
        merged, uncalculated = _merged_and_uncalculated(sheet)
        spanning: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _LAST_ROW:
                raise ValueError("it has more rows than a sheet can hold")
            row = [_shown(cell) for cell in cells]
            for column in uncalculated.get(number, ()):
                _put(row, column, UNCALCULATED)
            for column, last in merged.get(number, ()):
                spanning[column] = last, "".join(row[column : column + 1])
            if spanning and any(row):
                spanning = {column: span for column, span in spanning.items() if span[0] >= number}
                for column, (_, text) in spanning.items():
                    _put(row, column, text)
            yield row


def _merged_and_uncalculated(
    sheet: Any,
) -> tuple[dict[int, list[tuple[int, int]]], dict[int, list[int]]]:
    """By row: the column and last row of merged cells, and the columns of formulas with no value.

    openpyxl tells of neither while it streams a sheet.
    """
    from openpyxl.utils import column_index_from_string as number_of

    merged, uncalculated = defaultdict(list), defaultdict(list)
    with sheet._get_source() as source:
        xml = source.read()
    for column, first, last in _MERGED.findall(xml) if b"mergeCell " in xml else ():
        merged[int(first)].append((number_of(column.decode()) - 1, int(last)))
    for column, row in _NO_VALUE.findall(xml) if b"<f" in xml else ():
        uncalculated[int(row)].append(number_of(column.decode()) - 1)
    return merged, uncalculated


def _put(row: Row, column: int, text: str) -> None:
    row += [""] * (column + 1 - len(row))
    row[column] = text


def _shown(cell: Any) -> str:
    """A whole number keeps the zeros and the prefix of a format such as `00000` or `"S"000`."""
    text = cell_text(cell.value)
    if not (text.isdecimal() and cell.data_type == "n"):
        return text
    if not (padded := _PADDED.fullmatch(cell.number_format[:100])):
        return text
    prefix, pattern = (re.sub(r'["\\]', "", part) for part in padded.groups())
    digits = text.zfill(pattern.count("0"))
    if len(digits) > pattern.count("0"):
        return prefix + text
    return prefix + pattern.replace("0", "{}").format(*digits)


def parquet_rows(path: Path, most_bytes: int | None = None) -> Iterator[Row]:
    """The column names, then each row."""
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[Row]:
        with _read_as(path, "Parquet"), ParquetFile(path) as file:
            yield file.schema_arrow.names
            # Few at a time, since a long text that repeats is stored once.
            for batch in file.iter_batches(1_000):
                columns = [map(cell_text, column.to_pylist()) for column in batch.columns]
                yield from map(list, zip(*columns, strict=True))

    return _within(path, rows(), most_bytes) if most_bytes else rows()
