"""`deogen benchmark`, with every analysis, its bootstraps and its page."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.csv import write_csv

from benchmarks import calls
from benchmarks.bootstrap import auc_loop, spearman_loop
from benchmarks.inputs import proteins_near, write_labels
from benchmarks.interfaces import in_python
from benchmarks.measuring import DEOGEN, Bench, run
from benchmarks.rows import Row, growth
from deogen.benchmark import Matrices, ModelScores
from deogen.variants.substitution import Variants

# As in the 86 assays and the table of peers that docs/accuracy.md uses.
RESIDUES = 190
COLUMNS = [f"predictor_{number}" for number in range(30)]


def measure(bench: Bench) -> list[Row]:
    built_in = len(ModelScores().methods) + len(Matrices().methods)
    return [*_dms(bench, built_in + len(COLUMNS)), *_clinical(bench, built_in)]


def _dms(bench: Bench, predictors: int) -> list[Row]:
    sizes = [1] if bench.trial else [1, 9, 90]
    inputs = [_write_scans(bench.folder / str(size), bench.random, size) for size in sizes]
    commands = [
        run(
            *(*DEOGEN, "benchmark", "dms", "--index", folder / "index.csv"),
            *("--scores", folder / "scores.csv", "--predictors", folder / "predictors.csv"),
            *("-o", folder / "command"),
        )
        for folder in inputs
    ]
    costs = {"command": commands, "Python": in_python(calls.benchmark_dms, inputs)}
    loop = spearman_loop(bench.random, 19 * RESIDUES, predictors)
    peers = [loop._replace(seconds=loop.seconds * size) for size in sizes]
    rows = growth(f"`dms`, {predictors} predictors", "assay", sizes, costs, peers)
    largest = len(sizes) - 1
    rows[largest] = rows[largest].under(120)
    return rows


def _clinical(bench: Bench, predictors: int) -> list[Row]:
    sizes = bench.sizes(1000)
    inputs = [write_labels(bench.folder / f"{size}.csv", bench.random, size) for size in sizes]
    commands = [
        run(*DEOGEN, "benchmark", "clinical", "--labels", path, "-o", path.with_suffix(".command"))
        for path in inputs
    ]
    costs = {"command": commands, "Python": in_python(calls.benchmark_clinical, inputs)}
    peers = [auc_loop(bench.random, size, predictors) for size in sizes]
    return growth(f"`clinical`, {predictors} predictors", "label", sizes, costs, peers)


def _write_scans(folder: Path, random: np.random.Generator, count: int) -> Path:
    """Whole scans of human proteins, and the scores of predictors that know a little of them."""
    folder.mkdir()
    proteins = proteins_near(random, RESIDUES, count)
    names = [protein.accession for protein in proteins]
    targets = [protein.sequence for protein in proteins]
    index = {"DMS_id": names, "uniprot_accession": names, "target_seq": targets}
    write_csv(pa.table(index | {"taxon": ["Human"] * count}), folder / "index.csv")
    declared = {"predictor": COLUMNS, "damaging": ["lower"] * len(COLUMNS)}
    write_csv(pa.table(declared), folder / "predictors.csv")

    tables = []
    for protein in proteins:
        mutants = Variants.all_of(protein).names()["variant"]
        fitness = random.normal(size=len(mutants))
        assay = pa.table({"mutant": mutants, "DMS_score": fitness})
        write_csv(assay, folder / f"{protein.accession}.csv")
        scores = {name: random.normal(fitness, 2).round(3) for name in COLUMNS}
        keys = {"assay": [protein.accession] * len(mutants), "mutant": mutants}
        tables.append(pa.table(keys | scores))
    write_csv(pa.concat_tables(tables), folder / "scores.csv")
    return folder
