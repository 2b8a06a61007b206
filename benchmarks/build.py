"""`deogen build` against the bare search in it, and how that search grows with the database."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import proteins_near
from benchmarks.measuring import DEOGEN, Bench, Cost, run
from benchmarks.rows import Peer, Row, growth
from deogen.alignment.mmseqs import SETTINGS, Database
from deogen.parallel import core_count
from deogen.variants.proteome import Protein, human_proteome

LENGTH = 415  # the proteome's median
HOMOLOGS_OF_A_PROTEIN = 50
CHANGED_SHARE = 0.35
UNIREF90_RESIDUES = 42e9  # see docs/cluster.md


def measure(bench: Bench) -> list[Row]:
    counts, builds, peers = bench.sizes(10), [], []
    for count in counts:
        proteins = proteins_near(bench.random, LENGTH, count)
        homologs = bench.folder / "homologs.fasta"
        Database.write(homologs, _relatives(bench.random, proteins * HOMOLOGS_OF_A_PROTEIN))
        chosen = [word for protein in proteins for word in ("--protein", protein.accession)]
        output = bench.folder / f"atlas-{count}"
        builds.append(run(*DEOGEN, "build", "--homologs", homologs, *chosen, "-o", output))
        peers.append(Peer("MMseqs2 alone", _search(bench, proteins, homologs).seconds))
    return [*growth("Build", "protein", counts, {"command": builds}, peers), *_searches(bench)]


def _searches(bench: Bench) -> list[Row]:
    proteome, database = human_proteome(), bench.folder / "database.fasta"
    queries = proteins_near(bench.random, LENGTH, bench.size(100))
    sizes, costs = bench.sizes(5_000_000), []
    for residues in sizes:
        drawn = bench.random.integers(len(proteome), size=int(residues / proteome.lengths.mean()))
        Database.write(database, _relatives(bench.random, (proteome[index] for index in drawn)))
        costs.append(_search(bench, queries, database))
    work = f"Search with {len(queries)} proteins"
    rows = growth(work, "residue", sizes, {"MMseqs2 alone": costs})
    if bench.trial:
        return rows
    scale = UNIREF90_RESIDUES / (sizes[-1] - sizes[-2])
    estimate = Cost(
        scale * (costs[-1].seconds - costs[-2].seconds),
        scale * (costs[-1].megabytes - costs[-2].megabytes),
    )
    size = f"UniRef90, about {UNIREF90_RESIDUES / 1e9:g} billion residues"
    return [*rows, Row("The same, extrapolated from the last two rows", size, estimate)]


def _relatives(random: np.random.Generator, proteins: Iterable[Protein]) -> Iterator[str]:
    """A copy of each, with some residues changed to others as common as in the proteome."""
    for protein in proteins:
        letters = np.frombuffer(protein.sequence.encode(), np.uint8)
        others = random.choice(human_proteome().residues, len(letters))
        changed = random.random(len(letters)) < CHANGED_SHARE
        yield np.where(changed, others, letters).tobytes().decode()


def _search(bench: Bench, proteins: list[Protein], database: Path) -> Cost:
    queries = bench.folder / "queries.fasta"
    Database.write(queries, (protein.sequence for protein in proteins))
    with TemporaryDirectory(dir=bench.folder) as scratch:
        files = queries, database, Path(scratch, "hits.tsv"), scratch
        return run("mmseqs", "easy-search", *files, *SETTINGS, "-a", "--threads", core_count(None))
