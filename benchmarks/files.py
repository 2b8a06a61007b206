"""`deogen predict` and `deogen scan` as users run them: a new process, from file to file."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE, Tree

from deogen.model.forest import Forest
from deogen.prediction.api import scan
from deogen.prediction.predictor import load_predictor
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER, UNKNOWN
from deogen.variants.shipped import shipped_lines
from deogen.variants.substitution import Variants

DEOGEN = [sys.executable, "-m", "deogen"]
CSQ = "Allele|Consequence|IMPACT|SYMBOL|Gene|Feature_type|Feature|BIOTYPE|EXON|INTRON|HGVSc|HGVSp"
CSQ += "|cDNA_position|CDS_position|Protein_position|Amino_acids|Codons"
OTHER_FIELDS = 55  # as with `vep --everything`
# A child's peak memory starts from its parent's, so a small process starts the measured one.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def run(*command: object) -> dict:
    """Seconds, peak memory and the summary of one command, on one thread."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, cpu_seconds, peak = map(float, done.stdout.split())
    return {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "peak_mb": peak,
        "said": done.stderr.strip(),
    }


def row(work: str, size: int, measured: dict, peer: str = "", seconds: float | None = None) -> dict:
    return {"work": work, "size": size, **measured, "peer": peer, "peer_seconds": seconds}


def random_variants(random: np.random.Generator, proteins: np.ndarray) -> Variants:
    """A missense change in each of these proteins, but for the few that fall on an odd residue."""
    position = random.integers(2, human_proteome().lengths[proteins] + 1).astype(np.int32)
    wild_type = Variants(proteins, position, position.astype(np.uint8)).wild_type
    mutant = (wild_type + random.integers(1, 20, len(proteins))) % 20
    return Variants(proteins.astype(np.int32), position, mutant.astype(np.uint8))[
        wild_type < UNKNOWN
    ]


def changes(variants: Variants) -> Iterator[tuple[int, str, int, str]]:
    columns = variants.protein, variants.wild_type, variants.position, variants.mutant
    for protein, wild_type, position, mutant in zip(*(c.tolist() for c in columns), strict=True):
        yield protein, AMINO_ACIDS[wild_type], position, AMINO_ACIDS[mutant]


def write_list(path: Path, random: np.random.Generator, count: int) -> Variants:
    accessions = human_proteome().accessions
    variants = random_variants(random, random.integers(len(accessions), size=count))
    with path.open("w") as file:
        file.writelines(f"{accessions[i]} {w}{p}{m}\n" for i, w, p, m in changes(variants))
    return variants


def write_exome(path: Path, random: np.random.Generator, records: int = 50_000) -> int:
    """VEP's output: 24% missense over 6,000 genes, six transcripts a record. Gives the missense."""
    proteome, canonical = human_proteome(), {}
    for line in shipped_lines("transcripts.tsv.xz"):
        ids, accession, scope, _, stretches = line.split("\t")
        if (scope, stretches) == ("current", "=") and proteome.genes[proteome.index_of[accession]]:
            canonical[proteome.index_of[accession]] = next(i for i in ids.split() if "ENST" in i)
    genes = random.choice(list(canonical), 6_000, replace=False)
    variants = random_variants(random, np.resize(genes, records))
    missense = len(variants) * 24 // 100
    header = "|".join([CSQ, *(f"field_{number}" for number in range(OTHER_FIELDS))])
    lines = [
        "##fileformat=VCFv4.2",
        f'##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {header}">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tmother\tfather\tchild",
    ]

    def entry(terms: str, gene: int, transcript: str, change: tuple = ()) -> str:
        protein = "|||||"
        if change:
            wild_type, position, mutant = change
            text = f"{THREE_LETTER[wild_type]}{position}{THREE_LETTER.get(mutant, '%3D')}"
            protein = f"ENSP00000000001.1:p.{text}|1|1|{position}|{wild_type}/{mutant}|cGc/cAc"
        start = f"T|{terms}|LOW|{proteome.genes[gene]}||Transcript|{transcript}|protein_coding|||"
        return f"{start}{transcript}:c.1G>A|{protein}" + "|0.01|" * (OTHER_FIELDS // 2) + "|"

    for number, (gene, wild_type, position, mutant) in enumerate(changes(variants)):
        terms, change = "intron_variant", ()
        if number < missense:
            terms, change = "missense_variant", (wild_type, position, mutant)
        elif number < 2 * missense:
            terms, change = "synonymous_variant", (wild_type, position, "=")
        neighbour = genes[(number + 1) % len(genes)]
        entries = [entry(terms, gene, f"ENST009{gene:07}{n}.1", change) for n in range(2)]
        entries += [entry(terms, gene, canonical[gene], change)]
        entries += [entry("intron_variant", gene, f"ENST009{gene:07}{n}.1") for n in (3, 4)]
        entries += [entry("upstream_gene_variant", neighbour, canonical[neighbour])]
        calls = "\t".join(["0/1:12,9:21"] * 3)
        lines.append(
            f"1\t{number + 1}\t.\tC\tT\t50\tPASS\tCSQ={','.join(entries)}\tGT:AD:DP\t{calls}"
        )
    path.write_text("\n".join([*lines, ""]))
    return missense


def cold_start() -> dict:
    ours = [run(*DEOGEN, "predict", "P36897", "N45S") for _ in range(5)]
    peer = "import sklearn.ensemble, pandas"
    seconds = median(run(sys.executable, "-c", peer)["seconds"] for _ in range(3))
    typical = sorted(ours, key=lambda one: one["seconds"])[2]
    return row("predict one variant, new process", 1, typical, peer, seconds)


def exome(folder: Path, random: np.random.Generator) -> list[dict]:
    missense, rows = write_exome(folder / "exome.vcf", random), []
    for name in ("out.tsv", "out.vcf"):
        command = "predict", "-i", folder / "exome.vcf", "--explain", "-j", 1, "-o", folder / name
        rows.append(row(f"exome VCF to {name[4:]}, explained", 50_000, run(*DEOGEN, *command)))
        assert f"{missense:,} ok" in rows[-1]["said"], rows[-1]["said"]
    return rows


def listed(folder: Path, random: np.random.Generator, count: int, *options: str) -> dict:
    scored = len(write_list(folder / "list.txt", random, count))
    command = "predict", "-i", folder / "list.txt", "-j", 1, "-o", folder / "out.tsv", *options
    measured = run(*DEOGEN, *command)
    assert f"{scored:,} rows: {scored:,} ok" in measured["said"], measured["said"]
    return row(f"list to tsv {' '.join(options)}".strip(), count, measured)


def as_estimator(forest: Forest) -> RandomForestClassifier:
    """A stored forest as scikit-learn's again, with the nodes in the order that fitting gives."""
    trees, children = forest._trees, forest._trees.children.reshape(-1, 2)
    pairs = children.tolist()
    estimator = RandomForestClassifier(forest.n_trees, random_state=0)
    estimator.fit(np.eye(2, forest.n_features), [0, 1])
    for root, fitted in zip(trees.roots.tolist(), estimator.estimators_, strict=True):
        order, pending = [], [root]
        while pending:
            order.append(node := pending.pop())
            pending += pairs[node][::-1] if node < len(pairs) else []
        order, place = np.array(order), np.empty(forest.n_nodes, np.intp)
        place[order] = np.arange(len(order))
        is_split = order < len(pairs)
        splits, nodes = order[is_split], np.zeros(len(order), NODE_DTYPE)
        nodes["left_child"] = nodes["right_child"] = -1
        nodes["left_child"][is_split], nodes["right_child"][is_split] = place[children[splits]].T
        nodes["feature"][is_split], nodes["missing_go_to_left"][is_split] = divmod(
            trees.columns[splits], 2
        )
        nodes["threshold"][is_split] = trees.thresholds[splits]
        values = np.column_stack([1 - trees.values[order], trees.values[order]])[:, None]
        state = {"node_count": len(order), "nodes": nodes, "values": np.ascontiguousarray(values)}
        fitted.tree_ = Tree(forest.n_features, np.array([2]), 1)
        fitted.tree_.__setstate__(state | {"max_depth": 0})
    return estimator


def predict_proba_seconds(variants: Variants) -> float:
    """scikit-learn's time for the shipped forest's own trees, on a ready matrix and one thread."""
    predictor = load_predictor()
    scores, estimator = predictor.score(variants), as_estimator(predictor.model.scorer.forest)
    started = time.perf_counter()
    theirs = estimator.predict_proba(scores.inputs)[:, 1]
    seconds = time.perf_counter() - started
    np.testing.assert_allclose(theirs, scores.score, rtol=0, atol=1e-9)
    return seconds


def spread(folder: Path, seed: int) -> dict:
    measured = listed(folder, np.random.default_rng(seed), 100_000, "--explain")
    same = write_list(folder / "list.txt", np.random.default_rng(seed), 100_000)
    return measured | {"peer": "predict_proba", "peer_seconds": predict_proba_seconds(same)}


def scans(random: np.random.Generator) -> dict:
    proteins = [human_proteome()[index] for index in random.integers(20_000, size=20)]
    scan("TGFBR1")
    started = time.perf_counter()
    size = sum(len(scan(protein.accession, jobs=1)) for protein in proteins)
    measured = {"seconds": time.perf_counter() - started}
    parts = [Variants.all_of(protein) for protein in proteins]
    names = "protein", "position", "mutant"
    variants = Variants(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))
    return row(
        "scan 20 proteins, in Python",
        size,
        measured,
        "predict_proba",
        predict_proba_seconds(variants),
    )


def measure(seed: int) -> list[dict]:
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as name:
        folder = Path(name)
        run(*DEOGEN, "scan", "TGFBR1")  # compiles the forest's kernel, once for all
        rows = [cold_start(), *exome(folder, random), spread(folder, seed), scans(random)]
        rows += [listed(folder, random, count) for count in (100_000, 1_000_000, 5_000_000)]
        return [*rows, listed(folder, random, 1_000_000, "--sort", "score")]


if __name__ == "__main__":
    print(json.dumps(measure(seed=1), indent=1))
