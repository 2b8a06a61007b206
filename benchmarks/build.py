"""`deogen build` against the bare searches in it, and how a search grows with the database."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import proteins_near
from benchmarks.measuring import DEOGEN, Bench, Cost, run
from benchmarks.rows import Peer, Row, growth
from deogen.build.mmseqs import GIVE_UP_EARLY, SETTINGS, Database
from deogen.parallel import core_count
from deogen.variants.proteome import Protein, human_proteome

LENGTH = 415  # the proteome's median
HOMOLOGS_OF_A_PROTEIN = 50
CHANGED_SHARE = 0.35


def measure(bench: Bench) -> list[Row]:
    counts, costs, peers = bench.sizes(10), {"command": [], "Python": []}, []
    Database.write(human := bench.folder / "human.fasta", (p.sequence for p in human_proteome()))
    for count in counts:
        proteins = proteins_near(bench.random, LENGTH, count)
        homologs, names = bench.folder / f"{count}.fasta", [one.accession for one in proteins]
        Database.write(homologs, _relatives(bench.random, proteins * HOMOLOGS_OF_A_PROTEIN))
        chosen = [word for name in names for word in ("--protein", name)]
        output = homologs.with_suffix(".command")
        costs["command"].append(
            run(*DEOGEN, "build", "--homologs", homologs, *chosen, "-o", output)
        )
        searches = (
            _search(bench, proteins, homologs),
            _search(bench, proteins, human, *GIVE_UP_EARLY),
        )
        peers.append(Peer("its two searches by MMseqs2", sum(cost.seconds for cost in searches)))
        # In a process of its own, so that the memory of MMseqs2 and the workers counts.
        call = f"from benchmarks.calls import build; build({str(homologs)!r}, {names!r})"
        costs["Python"].append(run(sys.executable, "-c", call))
    return [*growth("Build", "protein", counts, costs, peers), *_searches(bench)]


def _searches(bench: Bench) -> list[Row]:
    proteome, database = human_proteome(), bench.folder / "database.fasta"
    queries = proteins_near(bench.random, LENGTH, bench.size(100))
    sizes, costs = bench.sizes(5_000_000), []
    for residues in sizes:
        drawn = bench.random.integers(len(proteome), size=int(residues / proteome.lengths.mean()))
        Database.write(database, _relatives(bench.random, (proteome[index] for index in drawn)))
        costs.append(_search(bench, queries, database))
    work = f"Search with {len(queries)} proteins"
    return growth(work, "residue", sizes, {"MMseqs2 alone": costs})


def _relatives(random: np.random.Generator, proteins: Iterable[Protein]) -> Iterator[str]:
    """A copy of each, with some residues changed to others as common as in the proteome."""
    for protein in proteins:
        letters = np.frombuffer(protein.sequence.encode(), np.uint8)
        others = random.choice(human_proteome().residues, len(letters))
        changed = random.random(len(letters)) < CHANGED_SHARE
        yield np.where(changed, others, letters).tobytes().decode()


def _search(bench: Bench, proteins: list[Protein], database: Path, *extra: str) -> Cost:
    queries = bench.folder / "queries.fasta"
    Database.write(queries, (protein.sequence for protein in proteins))
    with TemporaryDirectory(dir=bench.folder) as scratch:
        files = queries, database, Path(scratch, "hits.tsv"), scratch
        return run(
            "mmseqs", "easy-search", *files, *SETTINGS, *extra, "-a", "--threads", core_count(None)
        )
