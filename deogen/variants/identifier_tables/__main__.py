"""Writing the tables."""

import lzma
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from deogen.io.files import written_whole
from deogen.variants.identifier_tables.genes import Genes
from deogen.variants.identifier_tables.rows import read_rows
from deogen.variants.identifier_tables.transcripts import Transcripts
from deogen.variants.shipped import FORMAT_LINE
from deogen.variants.transcripts import CANONICAL


def _write(path: Path, header: str, rows: Iterable[Sequence[str]]) -> None:
    text = "\n".join([FORMAT_LINE, header, *map("\t".join, rows), ""]).encode()
    with written_whole(path) as scratch:
        scratch.write_bytes(lzma.compress(text) if path.suffix == ".xz" else text)


def write_identifier_tables(data: Path, folder: Path) -> None:
    genes = Genes(read_rows(data / "packaged/hgnc_entries.tsv.gz"))
    transcripts = Transcripts(data, genes)
    select = list(transcripts.select())
    canonical = {p.accession for _, p in select if p.stretches == CANONICAL}
    placed = {product.accession for _, product in select if product.stretches}
    differing = sorted(
        (p.accession, n, p.stretches) for n, p in select if p.accession not in canonical
    )
    _write(folder / "genes.tsv.xz", "name\taccessions", genes.rows(placed))
    header = "ids\taccession\tscope\tlength\tstretches"
    _write(folder / "transcripts.tsv.xz", header, transcripts.rows())
    _write(folder / "mane.tsv", "accession\ttranscript\tstretches", differing)


if __name__ == "__main__":
    typer.run(write_identifier_tables)
