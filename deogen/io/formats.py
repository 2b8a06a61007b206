"""A stream of Arrow tables as TSV, CSV, JSON or Parquet.

Text is made a column at a time. Arrow's own CSV writer quotes every text cell, which breaks `cut`
and `awk`; pandas takes 11 times as long as this, and the json module 3.6 times.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deogen.io.arrays import number_array, text_array, text_scalar
from deogen.parallel import in_chunks

# A spreadsheet would run these as formulas, unless they are a number or a lone minus.
_FORMULA = r"^[\s]*[=+@-]"
_HARMLESS = r"^(?:-|[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?)$"


def write_delimited(
    tables: Iterable[pa.Table], file: IO[bytes], delimiter: str, jobs: int = 1
) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    schema, tables = _with_schema(tables)
    names = _delimited_cells(text_array(schema.names), delimiter)
    file.write(f"{delimiter.join(names.to_pylist())}\n".encode())
    for lines in _rendered(tables, partial(_delimited_lines, delimiter=delimiter), jobs):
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


def shortened(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """To 12 decimals, which write three times as fast as 17. Arrow's own rounding leaves a tail."""
    scale = number_array(np.array([1e12]))[0]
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


def _joined(parts: Sequence[pa.Array | str], separator: str = "", missing: str = "") -> pa.Array:
    arrays = [text_scalar(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(
        *arrays, text_scalar(separator), null_handling="replace", null_replacement=missing
    )


def _bytes(texts: pa.Array) -> bytes:
    """All the texts, end to end."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return b""
    bounds = memoryview(offsets).cast("B")[: 4 * (texts.offset + len(texts) + 1)].cast("i")
    return data[bounds[texts.offset] : bounds[-1]].to_pybytes()


def _holds(texts: pa.Array, characters: bytes) -> bool:
    """Far quicker than a pattern, and most columns hold none."""
    data = _bytes(texts)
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
        column = pc.if_else(risky, _joined(["'", column]), column)
    if _holds(column, f'"\r\n{delimiter}'.encode()):
        quoted = _joined(['"', pc.replace_substring(column, '"', '""'), '"'])
        column = pc.if_else(pc.match_substring_regex(column, f'["\r\n{delimiter}]'), quoted, column)
    return column


def _delimited_lines(table: pa.Table, delimiter: str) -> bytes:
    *cells, last = [_delimited_cells(column, delimiter) for column in _columns(table)]
    return _bytes(_joined([*cells, _joined([last, "\n"])], delimiter))


def _json_values(column: pa.Array) -> pa.Array:
    if pa.types.is_struct(column.type):
        values = _json_objects([field.name for field in column.type], column.flatten())
    elif column.type != pa.string():
        return column.cast(pa.string())
    elif _holds(column, bytes(range(32)) + b'"\\'):
        return text_array([json.dumps(text, ensure_ascii=False) for text in column.to_pylist()])
    else:
        values = _joined(['"', column, '"'])
    return pc.if_else(column.is_valid(), values, text_scalar("null"))


def _json_objects(names: Sequence[str], columns: Sequence[pa.Array]) -> pa.Array:
    parts: list[pa.Array | str] = []
    for name, column in zip(names, columns, strict=True):
        parts += [f"{', ' if parts else '{'}{json.dumps(name)}: ", _json_values(column)]
    return _joined([*parts, "}"], missing="null")


def _json_items(table: pa.Table) -> bytes:
    """Each row as a comma, a line end and an object."""
    return _bytes(_joined([",\n", _json_objects(table.column_names, _columns(table))]))
