"""Rows of text from the formats that have typed cells: Excel workbooks and Parquet."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS

Row = list[str]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_DAMAGE = (*READ_ERRORS, ValueError, KeyError, TypeError, SyntaxError, BadZipFile)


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


def workbook_sheets(path: Path) -> dict[str, Iterator[Row]]:
    """The rows of each sheet, by its name."""
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[Row]:
        # Some programs state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        with _read_as(path, "an Excel workbook"):
            for values in sheet.iter_rows(values_only=True):
                yield [cell_text(value) for value in values]

    with _read_as(path, "an Excel workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles, which do not matter here
        workbook = load_workbook(path, read_only=True, data_only=True)
    return {sheet.title: rows(sheet) for sheet in workbook.worksheets}


def parquet_rows(path: Path) -> Iterator[Row]:
    """The column names, then each row."""
    from pyarrow.parquet import ParquetFile

    with _read_as(path, "Parquet"), ParquetFile(path) as file:
        yield file.schema_arrow.names
        for batch in file.iter_batches(10_000):
            columns = [map(cell_text, column.to_pylist()) for column in batch.columns]
            yield from map(list, zip(*columns, strict=True))
