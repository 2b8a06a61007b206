"""The ready-made mammal alignments of Marcovitz et al. (doi:10.1101/170985)."""

import csv
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.io.files import open_text
from deogen.variants.fasta import read_fasta

TABLE = "mammals_uniprot.tsv"
_COLUMNS = {"family", "uniprot", "exact", "identity", "coverage_uniprot", "rows", "file"}


def family_table(folder: Path) -> list[dict[str, str]]:
    """One row per pair of family (an Ensembl transcript) and UniProt accession."""
    with open_text(folder / TABLE) as text:
        rows = csv.DictReader(text, delimiter="\t")
        if missing := _COLUMNS - set(rows.fieldnames or ()):
            raise UnusableFileError(folder / TABLE, f"lacks the columns {sorted(missing)}.")
        return list(rows)


def family_files(folder: Path) -> list[Path]:
    return [folder / name for name in sorted({row["file"] for row in family_table(folder)})]


def read_families(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Each family's aligned rows. The first is human, and every column is a human residue."""
    for path in family_files(folder):
        records = read_fasta(path)
        for family, members in groupby(records, lambda record: record[0].partition("|")[0]):
            yield family, [row for _, row in members]
