"""Build step: search the homologs, and the human proteome, with every protein."""

from collections.abc import Sequence
from pathlib import Path

from deogen.alignment import mmseqs
from deogen.alignment.database import Database, distinct
from deogen.features.build.workspace import Workspace
from deogen.io.files import written_whole
from deogen.parallel import core_count, run_all
from deogen.variants.fasta import read_fasta
from deogen.variants.proteome import Protein, human_proteome

SHARD_RESIDUES = 1_000_000_000  # whose index takes about 7 GB
DATABASES = {"homologs": (), "human": mmseqs.GIVE_UP_EARLY}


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
