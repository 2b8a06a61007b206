"""All substitutions of a protein: deogen against the original PROVEAN (Debian: provean, cd-hit)."""

import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import Bench, Cost
from benchmarks.rows import Peer, Row
from deogen.alignment.alignment import Alignment
from deogen.alignment.provean import provean_of_clusters
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import GAP, encode

# A query, then human paralogues from near-identical to distant, with indels and extra domains.
FAMILIES = {
    "HRAS": "P01112 P01116 P01111 P62826 P10301 P61224 P62834 P11233 P20336 Q15382 P61586 P84077",
    "HBB": "P68871 P02042 P69891 P69892 P02100 P69905 P02008 P02144 Q8WWM9 Q9NPG2",
    "TP53": "P04637 O15350 Q9H3D4",
    "TGFBR1": "P36897 P36896 Q8NER5 P36894 O00238 Q04771 P37023 P37173 P27037 Q13705 Q16671 P06493",
}


def _run_original(folder: Path, *options: str) -> subprocess.CompletedProcess[str]:
    inputs = "-q query.fa --subject_sequences family.fa --all_sap --cdhit /usr/bin/cd-hit"
    unused = "-d false --psiblast false --blastdbcmd false"
    command = ["provean", *inputs.split(), *unused.split(), *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def original(accessions: list[str]) -> tuple[np.ndarray, list[Alignment], float]:
    """The original program's scores for the first protein, its clusters, and its seconds."""
    sequences = {accession: human_proteome()[accession].sequence for accession in accessions}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        records = [f">{accession}\n{sequence}\n" for accession, sequence in sequences.items()]
        (folder / "query.fa").write_text(records[0])
        (folder / "family.fa").write_text("".join(records))
        # This run fails for want of a BLAST database, but only after it has saved the clusters.
        _run_original(folder, "--save_supporting_set", "clusters.txt")
        members = np.loadtxt(folder / "clusters.txt", str, skiprows=2, usecols=(0, 1))
        start = time.perf_counter()
        finished = _run_original(folder)
        seconds = time.perf_counter() - start
    finished.check_returncode()
    lines = [line for line in finished.stdout.splitlines() if line.startswith("[allsap score]")]
    scores = np.array([line.split()[-20:] for line in lines], float)

    query = encode(sequences[accessions[0]])
    family = Alignment(
        query,
        np.full((len(members), len(query)), GAP, np.uint8),
        tuple(encode(sequences[accession]) for accession in members[:, 0]),
        np.zeros(len(members)),
    )
    return scores, [family[members[:, 1] == label] for label in np.unique(members[:, 1])], seconds


def measure(_bench: Bench) -> list[Row]:
    """The families are fixed, so the seed has no effect."""
    rows = []
    for gene, accessions in FAMILIES.items():
        expected, clusters, peer_seconds = original(accessions.split())
        np.testing.assert_allclose(provean_of_clusters(clusters), expected, rtol=0, atol=0.001)
        cost = Cost(timeit.timeit(partial(provean_of_clusters, clusters), number=20) / 20)
        size = f"{len(expected)} residues, {sum(map(len, clusters))} sequences"
        peer = Peer("PROVEAN 1.1.5", peer_seconds)
        rows.append(Row(f"Every substitution of {gene}", size, cost, peer).faster(30))
    return rows
