"""Ready-made mammal alignments, moved onto canonical UniProt sequences."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.sources.mammals import family_table, read_families
from deogen.variants.pairing import map_positions
from deogen.variants.proteome import Protein
from deogen.variants.residues import GAP, UNKNOWN, encode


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
