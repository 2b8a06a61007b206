"""The mammal alignments of Marcovitz et al. (doi:10.1101/170985), on UniProt's sequences."""

import csv
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.errors import UnusableFileError
from deogen.io.files import open_text
from deogen.variants.fasta import read_fasta
from deogen.variants.pairwise import map_positions
from deogen.variants.proteome import Protein
from deogen.variants.residues import GAP, UNKNOWN, encode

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


def mammal_alignments(folder: Path, proteins: list[Protein]) -> Iterator[tuple[Protein, Alignment]]:
    """For each protein that has a family, the alignment of the one that fits it best."""
    wanted = {protein.accession: protein for protein in proteins}
    table = [row for row in family_table(folder) if row["uniprot"] in wanted]
    best_family = {row["uniprot"]: row["family"] for row in sorted(table, key=_fit)}
    members: dict[str, list[Protein]] = {}
    for accession, family in best_family.items():
        members.setdefault(family, []).append(wanted[accession])
    for family, rows in read_families(folder):
        for protein in members.get(family, ()):
            yield protein, family_alignment(protein.sequence, rows)


def _fit(row: dict[str, str]) -> tuple[float, int]:
    return float(row["identity"]) * float(row["coverage_uniprot"]), int(row["rows"])


def family_alignment(canonical: str, rows: list[str]) -> Alignment:
    """Columns that the human row lacks are unknown, since another isoform is no deletion."""
    human, *others = rows
    codes = encode("".join(others)).reshape(len(others), len(human))
    places = map_positions(human, canonical)
    moved = np.full((len(others), len(canonical)), UNKNOWN, np.uint8)
    moved[:, places[places >= 0]] = codes[:, places >= 0]
    sequences = tuple(row[row != GAP] for row in moved)
    return Alignment(encode(canonical), moved, sequences, np.zeros(len(others)))
