"""Writing a stream of result tables."""

from collections.abc import Iterable

import pyarrow as pa

from deogen.errors import UsageError
from deogen.io.formats import shortened, write_delimited, write_json_rows, write_parquet
from deogen.io.output import Destination, Format, opened
from deogen.prediction.table import flat
from deogen.variants.errors import printable


def write(
    tables: Iterable[pa.Table], destination: Destination, format: str = "tsv", jobs: int = 1
) -> None:
    """Write one or more tables with the same columns as one."""
    chosen = Format(format)
    if chosen is Format.VCF:
        raise UsageError("Only a VCF given with --input can come back as a VCF; write a table.")
    with opened(destination) as file:
        if chosen is Format.PARQUET:
            write_parquet(map(flat, tables), file)
        elif chosen is Format.JSON:
            write_json_rows(tables, file, jobs)
        elif chosen is Format.TEXT:
            for table in tables:
                file.write(_text_lines(table))
        else:
            delimiter = "," if chosen is Format.CSV else "\t"
            write_delimited(map(_with_short_numbers, tables), file, delimiter, jobs)


def _with_short_numbers(table: pa.Table) -> pa.Table:
    """The score keeps every digit, since thresholds are applied to it."""
    table = flat(table)
    columns = [
        shortened(column) if column.type == pa.float64() and name != "score" else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, table.column_names)


def _text_lines(table: pa.Table) -> bytes:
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
