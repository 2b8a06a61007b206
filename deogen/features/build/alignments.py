"""Build step: one alignment per protein, and the links between human proteins."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from deogen.alignment import mmseqs
from deogen.alignment.alignment import Alignment
from deogen.alignment.clusters import linked
from deogen.alignment.mammals import mammal_alignments
from deogen.features.build.workspace import Workspace
from deogen.files import written_whole
from deogen.parallel import core_count, run_all
from deogen.variants.fasta import read_fasta
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import encode

# Each search indexes the database anew, so a killed one should be worth several indexings.
QUERIES_PER_SEARCH = 2048
DATABASES = {"homologs": (), "human": mmseqs.GIVE_UP_EARLY}


def align(
    work: Workspace,
    proteins: list[Protein],
    homologs: Sequence[Path],
    mammals: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> NDArray[np.int32]:
    """Write every protein's alignment; return the (links, 2) pairs of homologous proteins."""
    _write_databases(work, homologs)
    starts = range(0, len(proteins), QUERIES_PER_SEARCH)
    batches = dict(enumerate(proteins[start : start + QUERIES_PER_SEARCH] for start in starts))
    searches = [
        (batch, _database(work, name), _hits(work, name, number), core_count(jobs), extra)
        for name, extra in DATABASES.items()
        for number, batch in batches.items()
        if not _hits(work, name, number).exists()
    ]
    run_all(mmseqs.search, searches, "Searching", 1, scheduler)

    if mammals and not work.path("mammals", "done").exists():
        for protein, alignment in tqdm(mammal_alignments(mammals, proteins), "Reading mammals"):
            alignment.save(work.result("mammals", protein))
        work.path("mammals", "done").touch()

    merges = [(work, *item) for item in batches.items() if not _links(work, item[0]).exists()]
    run_all(_merge, merges, "Aligning", jobs, scheduler)
    return np.concatenate([np.load(_links(work, number)) for number in batches])


def _database(work: Workspace, name: str) -> Path:
    return work.path("search", f"{name}.fasta")


def _hits(work: Workspace, name: str, number: int) -> Path:
    return work.path("search", f"{name}-{number}.tsv")


def _links(work: Workspace, number: int) -> Path:
    return work.path("search", f"links-{number}.npy")


def _write_databases(work: Workspace, homologs: Sequence[Path]) -> None:
    contents = {
        "homologs": mmseqs.distinct(
            letters for path in homologs for _, letters in read_fasta(path)
        ),
        "human": (protein.sequence for protein in human_proteome()),
    }
    for name, sequences in contents.items():
        if not _database(work, name).exists():
            mmseqs.Database.write(_database(work, name), sequences)


def _merge(work: Workspace, number: int, proteins: list[Protein]) -> None:
    databases = {name: mmseqs.Database(_database(work, name)) for name in DATABASES}
    hits = {name: mmseqs.read_hits(_hits(work, name, number)) for name in DATABASES}
    links = []
    for protein in proteins:
        query = encode(protein.sequence)
        parts = {
            name: mmseqs.hit_alignment(query, found[protein.index], databases[name])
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
