"""`deogen data`: the outside data that deogen can use."""

import csv
import json
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from deogen.sources.download import Status

data = typer.Typer(
    help="Outside data: what is there, its size and its licence.", no_args_is_help=True
)


class Format(StrEnum):
    TEXT = "text"
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"


@data.command()
def status(
    output_format: Annotated[Format, typer.Option("--format", help="How to print.")] = Format.TEXT,
) -> None:
    """List each source, and check the copies that are at hand. Nothing is downloaded."""
    from deogen.sources.download import Status, source_statuses

    statuses = source_statuses()
    if output_format is Format.TEXT:
        _show(statuses)
    elif output_format is Format.JSON:
        print(json.dumps([row._asdict() for row in statuses], indent=2))
    else:
        delimiter = "\t" if output_format is Format.TSV else ","
        writer = csv.writer(sys.stdout, delimiter=delimiter, lineterminator="\n")
        writer.writerows([Status._fields, *statuses])


@data.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Sources, MaveDB URNs or alphafold:P04637; by default, deogen2's."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every source: about 1 GB.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Download again.")] = False,
) -> None:
    """Download sources into the cache, and print the path of each."""
    from deogen.sources import download, registry

    names = [*(names or ()), *(registry.SOURCES if everything else ())]
    sources = [registry.find_source(name) for name in dict.fromkeys(names or registry.FOR_DEOGEN2)]
    for source in sources:
        print(download.fetch(source.name, refresh=refresh), flush=True)


def _show(statuses: "list[Status]") -> None:
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Column, Table

    from deogen.sources.download import downloads_folder, mirror_folder
    from deogen.sources.registry import FOR_DEOGEN2

    fixed = [Column(name, no_wrap=True) for name in ("Source", "State", "Size")]
    table = Table(*fixed, "Licence", "Content", box=None, pad_edge=False)
    for row in statuses:
        size = decimal(row.bytes) if row.bytes else "unknown"
        table.add_row(row.name, row.state, size, row.licence, row.title)
    Console(width=None if sys.stdout.isatty() else 200).print(table)
    print("\nFor protein changes, the default model needs none of these.")
    print("DNA changes without --reference need mane-rna, mane-gff.")
    print(f"The deogen2 model needs {', '.join(FOR_DEOGEN2)}.")
    print(f"Cache: {downloads_folder()}")
    if mirror := mirror_folder():
        print(f"Mirror: {mirror}{'' if mirror.is_dir() else ' (not a folder)'}; downloads are off.")
