"""Every protein's alignment, and the homology clusters that cross-validation keeps together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from deogen.alignment.alignment import Alignment
from deogen.build import mmseqs
from deogen.build.mammals import mammal_alignments
from deogen.build.mmseqs import Database, distinct, hit_alignment, read_hits
from deogen.build.workspace import Workspace
from deogen.io.files import written_whole
from deogen.parallel import core_count, run_all
from deogen.variants.fasta import read_fasta
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import encode

BATCH_PROTEINS = 2048
SHARD_RESIDUES = 1_000_000_000  # whose index takes about 7 GB
DATABASES = {"homologs": (), "human": mmseqs.GIVE_UP_EARLY}
LINK_IDENTITY = 0.25
LINK_EVALUE = 1e-3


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


def database_file(work: Workspace, name: str) -> Path:
    return work.path("search", f"{name}.fasta")


def hits_file(work: Workspace, name: str, batch: int) -> Path:
    return work.path("search", f"{name}-{batch}.tsv")


def search(
    work: Workspace,
    proteins: list[Protein],
    batches: list[range],
    homologs: Sequence[Path],
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Write the hits of each batch of `proteins` in each of the `DATABASES`."""
    _write_databases(work, homologs)
    threads, finding, aligning = core_count(jobs), [], []
    for name, extra in DATABASES.items():
        tables = {hits_file(work, name, number): batch for number, batch in enumerate(batches)}
        if all(map(Path.exists, tables)):
            continue
        fasta = database_file(work, name)
        queries, database = _converted(_queries(work, proteins), in_order=True), _converted(fasta)
        shards = {
            work.path("search", f"{name}-candidates-{shard.start}-{shard.stop}"): shard
            for shard in Database(fasta).shards(SHARD_RESIDUES)
        }
        finding += [
            (queries, database, shard, folder, threads)
            for folder, shard in shards.items()
            if not folder.exists()
        ]
        aligning += [
            (queries, batch, database, list(shards), table, threads, extra)
            for table, batch in tables.items()
            if not table.exists()
        ]
    # MMseqs2 has threads of its own, so one machine runs one task at a time.
    run_all(mmseqs.find_candidates, finding, "Searching", 1, scheduler)
    run_all(mmseqs.align, aligning, "Aligning", 1, scheduler)


def _write_databases(work: Workspace, homologs: Sequence[Path]) -> None:
    contents = {
        "homologs": distinct(letters for path in homologs for _, letters in read_fasta(path)),
        "human": (protein.sequence for protein in human_proteome()),
    }
    for name, sequences in contents.items():
        if not database_file(work, name).exists():
            Database.write(database_file(work, name), sequences)


def _queries(work: Workspace, proteins: list[Protein]) -> Path:
    path = work.path("search", "queries.fasta")
    with written_whole(path) as scratch:
        scratch.write_text("".join(f">{one.index}\n{one.sequence}\n" for one in proteins))
    return path


def _converted(fasta: Path, *, in_order: bool = False) -> Path:
    folder = fasta.with_suffix("")
    if not folder.exists():
        mmseqs.convert(fasta, folder, in_order=in_order)
    return folder


def linked(alignment: Alignment) -> NDArray[np.bool_]:
    """Which rows are significant hits, identical over a quarter of the shorter protein."""
    identical = np.count_nonzero(alignment.rows == alignment.query, axis=1)
    shorter = np.minimum([len(sequence) for sequence in alignment.sequences], len(alignment.query))
    return (identical >= LINK_IDENTITY * shorter) & (alignment.evalues <= LINK_EVALUE)


def components(links: NDArray[np.integer], count: int) -> NDArray[np.int32]:
    """The cluster of each of `count` proteins, given (links, 2) pairs of their indexes."""
    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int32)
