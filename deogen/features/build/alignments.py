"""Build step: one alignment per protein, and the links between human proteins."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from deogen.alignment.alignment import Alignment
from deogen.alignment.clusters import linked
from deogen.alignment.database import Database
from deogen.alignment.hits import hit_alignment, read_hits
from deogen.alignment.mammals import mammal_alignments
from deogen.features.build.searching import DATABASES, database_file, hits_file, search
from deogen.features.build.workspace import Workspace
from deogen.io.files import written_whole
from deogen.parallel import run_all
from deogen.variants.proteome import Protein
from deogen.variants.residues import encode

BATCH_PROTEINS = 2048


def align(
    work: Workspace,
    proteins: list[Protein],
    homologs: Sequence[Path],
    mammals: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> NDArray[np.int32]:
    """Write every protein's alignment; return the (links, 2) pairs of homologous proteins."""
    starts = range(0, len(proteins), BATCH_PROTEINS)
    batches = [range(len(proteins))[start : start + BATCH_PROTEINS] for start in starts]
    search(work, proteins, batches, homologs, jobs, scheduler)
    if mammals and not work.path("mammals", "done").exists():
        for protein, alignment in tqdm(mammal_alignments(mammals, proteins), "Reading mammals"):
            alignment.save(work.result("mammals", protein))
        work.path("mammals", "done").touch()

    merges = [
        (work, number, [proteins[index] for index in batch])
        for number, batch in enumerate(batches)
        if not _links(work, number).exists()
    ]
    run_all(_merge, merges, "Merging alignments", jobs, scheduler)
    return np.concatenate([np.load(_links(work, number)) for number in range(len(batches))])


def _links(work: Workspace, number: int) -> Path:
    return work.path("search", f"links-{number}.npy")


def _merge(work: Workspace, number: int, proteins: list[Protein]) -> None:
    databases = {name: Database(database_file(work, name)) for name in DATABASES}
    hits = {name: read_hits(hits_file(work, name, number)) for name in DATABASES}
    links = []
    for protein in proteins:
        query = encode(protein.sequence)
        parts = {
            name: hit_alignment(query, found[protein.index], databases[name])
            for name, found in hits.items()
            if protein.index in found
        }
        if "human" in parts:
            relatives = hits["human"][protein.index]["target"][linked(parts["human"])]
            links += [(protein.index, relative) for relative in relatives]
        if (ready_made := work.result("mammals", protein)).exists():
            parts["mammals"] = Alignment.load(ready_made)
        Alignment.merged(query, list(parts.values())).save(work.result("alignments", protein))
    with written_whole(_links(work, number)) as scratch:
        np.save(scratch, np.array(links, np.int32).reshape(-1, 2))
