"""Writing a stream of result tables."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from deogen.errors import UsageError
from deogen.io.formats import (
    shortened,
    write_delimited,
    write_json_rows,
    write_parquet,
    write_workbook,
)
from deogen.io.output import Destination, Format, format_for, opened
from deogen.prediction.table import flat
from deogen.variants.errors import printable


def write(
    tables: Iterable[pa.Table], destination: Destination, format: str | None = None, jobs: int = 1
) -> None:
    """Write tables of results as one file, which appears only when it is whole.

    Parameters
    ----------
    tables : iterable of pyarrow.Table
        One or more with the same columns, as `predict_file` yields them.
    destination : path, binary file or None
        None is standard output. A name that ends in `.gz` is compressed.
    format : {"tsv", "csv", "xlsx", "json", "parquet", "text"}, optional
        By default what the name shows, or else TSV.
    jobs : int
        Threads that turn numbers into text.

    Examples
    --------
    >>> import io, pyarrow
    >>> file = io.BytesIO()
    >>> write([pyarrow.table({"sample": ["=A1"], "score": [0.9]})], file, "csv")
    >>> file.getvalue()
    b"sample,score\\n'=A1,0.9\\n"
    """
    path = Path(destination) if isinstance(destination, str | Path) else None
    chosen = Format(format) if format else format_for(path, None, Format.TSV)
    if chosen is Format.VCF:
        raise UsageError("Only a VCF given with --input can come back as a VCF; write a table.")
    with opened(destination) as file:
        if chosen is Format.PARQUET:
            write_parquet(map(flat, tables), file)
        elif chosen is Format.XLSX:
            write_workbook(map(flat, tables), file)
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
