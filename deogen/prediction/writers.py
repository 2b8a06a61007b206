"""Writing a stream of result tables."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import pyarrow as pa

from deogen.errors import UsageError
from deogen.parallel import in_chunks
from deogen.prediction.cells import delimited_header, delimited_lines, json_items, text_lines
from deogen.prediction.output import Destination, Format, opened
from deogen.prediction.table import flat


def write(
    tables: Iterable[pa.Table], destination: Destination, format: str = "tsv", jobs: int = 1
) -> None:
    """Write one or more tables with the same columns as one."""
    chosen = Format(format)
    if chosen is Format.VCF:
        raise UsageError("Only a VCF given with --input can come back as a VCF; write a table.")
    with opened(destination) as file:
        if chosen is Format.PARQUET:
            _write_parquet(map(flat, tables), file)
            return
        for piece in pieces(tables, chosen, jobs):
            file.write(piece)


def pieces(tables: Iterable[pa.Table], format: Format, jobs: int = 1) -> Iterator[bytes]:
    """The bytes of a text format, a few thousand rows at a time."""
    tables = iter(tables)
    first = next(tables)

    def rendered(render: Callable[[pa.Table], bytes]) -> Iterator[bytes]:
        for table in filter(len, chain([first], tables)):
            yield from in_chunks(lambda rows: render(table[rows]), len(table), jobs)  # noqa: B023

    if format is Format.JSON:
        yield b"["
        for number, items in enumerate(rendered(json_items)):
            yield items if number else items.removeprefix(b",")
        yield b"\n]\n"
    elif format is Format.TEXT:
        yield from rendered(text_lines)
    else:
        delimiter = "," if format is Format.CSV else "\t"
        yield delimited_header(first, delimiter)
        yield from rendered(partial(delimited_lines, delimiter=delimiter))


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    repetitive = [field.name for field in first.schema if field.type == pa.string()]
    with ParquetWriter(file, first.schema, compression="zstd", use_dictionary=repetitive) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
