"""A stream of Arrow tables as TSV, CSV, JSON, Parquet or an Excel workbook.

Text is made a column at a time. Arrow's own CSV writer quotes every text cell, which breaks `cut`
and `awk`; pandas takes 11 times as long as this, and the json module 3.6 times.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deogen.errors import UsageError
from deogen.io.arrays import number_array, text_array, text_scalar
from deogen.parallel import in_chunks

# A spreadsheet would run these as formulas, unless they are a number or a lone minus.
_FORMULA = r"^[\s]*[=+@-]"
_HARMLESS = r"^(?:-|[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?)$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_delimited(
    tables: Iterable[pa.Table], file: IO[bytes], delimiter: str, jobs: int = 1
) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    schema, tables = _with_schema(tables)
    names = _delimited_cells(text_array(schema.names), delimiter)
    file.write(f"{delimiter.join(names.to_pylist())}\n".encode())
    for lines in _rendered(tables, partial(delimited_lines, delimiter=delimiter), jobs):
        file.write(lines)


def write_json_rows(tables: Iterable[pa.Table], file: IO[bytes], jobs: int = 1) -> None:
    """A list with an object on each line."""
    _, tables = _with_schema(tables)  # so that unusable input fails before anything is written
    file.write(b"[")
    for number, items in enumerate(_rendered(tables, _json_items, jobs)):
        file.write(items if number else items.removeprefix(b","))
    file.write(b"\n]\n")


def write_parquet(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    schema, tables = _with_schema(tables)
    repetitive = [field.name for field in schema if field.type == pa.string()]
    with ParquetWriter(file, schema, compression="zstd", use_dictionary=repetitive) as writer:
        for table in tables:
            writer.write_table(table)


def write_workbook(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    """One sheet, in which text is never a formula, a link, a date or a number."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    schema, tables = _with_schema(tables)
    if len(schema) > _SHEET_COLUMNS:
        raise _beyond_excel(f"{_SHEET_COLUMNS:,} columns")
    with TemporaryDirectory(prefix="deogen-") as folder:
        path = Path(folder, "results.xlsx")
        settings = {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True}
        book = Workbook(path, settings | {"use_zip64": True})
        sheet = book.add_worksheet("results")
        try:
            _fill_sheet(book, sheet, schema, tables)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        finally:
            sheet.row_data_fh.close()
        with path.open("rb") as whole:
            shutil.copyfileobj(whole, file)


def _fill_sheet(book: Any, sheet: Any, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    # Without the format for text, a cell would become a formula or a date when it is edited.
    plain, bold = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))

    def write_text(row: int, column: int, text: str, style: Any = plain) -> None:
        if len(text) > _CELL_CHARACTERS:
            raise _beyond_excel(f"{_CELL_CHARACTERS:,} characters in a cell (see row {row + 1})")
        sheet.write_string(row, column, text, style)

    by_type = {pa.string(): write_text, pa.bool_(): sheet.write_boolean}
    writers = [by_type.get(kind, sheet.write_number) for kind in schema.types]
    for column, name in enumerate(schema.names):
        sheet.set_column(column, column, min(max(len(name) + 4, 14), 40))
        write_text(0, column, name, bold)
    row = 0
    for table in tables:
        if row + len(table) >= _SHEET_ROWS:
            raise _beyond_excel(f"{_SHEET_ROWS:,} rows")
        for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
            row += 1
            for column, value in enumerate(values):
                if value is not None:
                    writers[column](row, column, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, len(schema) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _beyond_excel(limit: str) -> UsageError:
    return UsageError(f"Excel takes at most {limit}; write TSV or Parquet instead.")


def shortened(numbers: pa.ChunkedArray, decimals: int = 12) -> pa.ChunkedArray:
    """Twelve decimals write three times as fast as 17. Arrow's own rounding leaves a tail."""
    scale = number_array(np.array([10.0**decimals]))[0]
    return pc.divide(pc.round(pc.multiply(numbers, scale)), scale)


def _with_schema(tables: Iterable[pa.Table]) -> tuple[pa.Schema, Iterator[pa.Table]]:
    rest = iter(tables)
    first = next(rest)
    return first.schema, chain([first], rest)


def _rendered(
    tables: Iterable[pa.Table], render: Callable[[pa.Table], bytes], jobs: int
) -> Iterator[bytes]:
    for table in filter(len, tables):
        yield from in_chunks(lambda rows: render(table[rows]), len(table), jobs)  # noqa: B023


def concatenated(
    parts: Sequence[pa.Array | str], separator: str = "", missing: str = ""
) -> pa.Array:
    """Row by row; a plain string is the same in every row."""
    arrays = [text_scalar(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(
        *arrays, text_scalar(separator), null_handling="replace", null_replacement=missing
    )


def end_to_end(texts: pa.Array) -> bytes:
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return b""
    bounds = memoryview(offsets).cast("B")[: 4 * (texts.offset + len(texts) + 1)].cast("i")
    return data[bounds[texts.offset] : bounds[-1]].to_pybytes()


def _holds(texts: pa.Array, characters: bytes) -> bool:
    """Far quicker than a pattern, and most columns hold none."""
    data = end_to_end(texts)
    return any(character in data for character in characters)


def _columns(table: pa.Table) -> list[pa.Array]:
    return [column.combine_chunks() for column in table.columns]


def _delimited_cells(column: pa.Array, delimiter: str) -> pa.Array:
    if column.type != pa.string():
        return column.cast(pa.string())
    if _holds(column, b"=+@-"):
        risky = pc.and_not(
            pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _HARMLESS)
        )
        column = pc.if_else(risky, concatenated(["'", column]), column)
    if _holds(column, f'"\r\n{delimiter}'.encode()):
        quoted = concatenated(['"', pc.replace_substring(column, '"', '""'), '"'])
        column = pc.if_else(pc.match_substring_regex(column, f'["\r\n{delimiter}]'), quoted, column)
    return column


def delimited_lines(table: pa.Table, delimiter: str) -> bytes:
    *cells, last = [_delimited_cells(column, delimiter) for column in _columns(table)]
    return end_to_end(concatenated([*cells, concatenated([last, "\n"])], delimiter))


def _json_values(column: pa.Array) -> pa.Array:
    if pa.types.is_struct(column.type):
        values = _json_objects([field.name for field in column.type], column.flatten())
    elif column.type != pa.string():
        return column.cast(pa.string())
    elif _holds(column, bytes(range(32)) + b'"\\'):
        return text_array([json.dumps(text, ensure_ascii=False) for text in column.to_pylist()])
    else:
        values = concatenated(['"', column, '"'])
    return pc.if_else(column.is_valid(), values, text_scalar("null"))


def _json_objects(names: Sequence[str], columns: Sequence[pa.Array]) -> pa.Array:
    parts: list[pa.Array | str] = []
    for name, column in zip(names, columns, strict=True):
        parts += [f"{', ' if parts else '{'}{json.dumps(name)}: ", _json_values(column)]
    return concatenated([*parts, "}"], missing="null")


def _json_items(table: pa.Table) -> bytes:
    """Each row as a comma, a line end and an object."""
    return end_to_end(concatenated([",\n", _json_objects(table.column_names, _columns(table))]))
