"""Whole columns as lines of TSV, CSV, JSON or plain text."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deogen.prediction.arrays import number_array, text_array, text_scalar
from deogen.prediction.table import flat
from deogen.variants.errors import printable

# A spreadsheet would run these as formulas, unless they are a number or a lone minus.
_FORMULA = r"^[\s]*[=+@-]"
_HARMLESS = r"^(?:-|[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?)$"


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


def delimited_header(table: pa.Table, delimiter: str) -> bytes:
    names = _delimited_cells(text_array(flat(table).column_names), delimiter)
    return f"{delimiter.join(names.to_pylist())}\n".encode()


def _shortened(numbers: pa.Array) -> pa.Array:
    """To 12 decimals, which write three times as fast as 17. Arrow's own rounding leaves a tail."""
    scale = number_array(np.array([1e12]))[0]
    return pc.divide(pc.round(pc.multiply(numbers, scale)), scale)


def delimited_lines(table: pa.Table, delimiter: str) -> bytes:
    table = flat(table)
    columns = [
        _shortened(column) if column.type == pa.float64() and name != "score" else column
        for name, column in zip(table.column_names, _columns(table), strict=True)
    ]
    *cells, last = [_delimited_cells(column, delimiter) for column in columns]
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


def json_items(table: pa.Table) -> bytes:
    """Each row as a comma, a line end and an object."""
    return _bytes(_joined([",\n", _json_objects(table.column_names, _columns(table))]))


def text_lines(table: pa.Table) -> bytes:
    """A line for each variant, for people to read."""
    names = ["input", "status", "reason", "score", "prediction", "evidence", "note"]
    lines = []
    for text, status, reason, score, *words in zip(
        *(table[name].to_pylist() for name in names), strict=True
    ):
        verdict, evidence, note = (word or "" for word in words)
        result = (
            f"{status}: {reason}" if reason else f"{score:.3f}  {verdict:11}  {evidence:15}  {note}"
        )
        lines.append(printable(f"{text or '':24}  {result}").rstrip() + "\n")
    return "".join(lines).encode()
