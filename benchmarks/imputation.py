"""Measure `deogen impute`, and rewrite the tables of docs/impute.md.

    python -m benchmarks.imputation accuracy ../shared/data/dms --keep results
    python -m benchmarks.imputation speed

`accuracy` keeps each assay's figures in the folder --keep, so a run that was stopped goes on.
"""

import argparse
import hashlib
import inspect
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import deogen
from benchmarks.measuring import DEOGEN, on_cores, run
from benchmarks.pages import DOCS, rewrite, table
from deogen.features.coordinates import read_structure
from deogen.imputation import imputer, likeness, process, validation
from deogen.imputation.likeness import Descriptors, kernel_for
from deogen.imputation.validation import SPLITS, accuracy, folds_of, measurements_of, out_of_fold
from deogen.io.files import written_whole
from deogen.prediction.predictor import Predictor, load_predictor
from deogen.sources.assay import Assay
from deogen.sources.scans import read_scans

PAGE = DOCS / "impute.md"
TITLES = {"random": "Random rows", "modulo": "Every fifth position", "contiguous": "Five stretches"}
SIZES = {10_000: "MTHFR", 100_000: "KMT2D"}  # rows, and a protein that is long enough


def measure(predictor: Predictor, assay: Assay, structure: Path | None) -> list[dict]:
    """With a structure, only on unseen positions, which are what it is for."""
    assert assay.protein is not None
    inputs, rows = Descriptors.of(predictor, assay.protein), measurements_of(assay)
    if structure:
        inputs = inputs.with_structure(read_structure(structure, assay.protein.sequence).alpha)
    kernel, results = kernel_for(inputs, np.unique(rows.index)), []
    for split in SPLITS[bool(structure) :]:
        folds = folds_of(rows.index, split)
        figures = accuracy(inputs, rows, folds, out_of_fold(kernel, rows, folds))
        results.append({"assay": assay.name, "split": split, **figures._asdict()})
    return results


def kept_results(
    predictor: Predictor, assays: list[Assay], folder: Path, structures: Path | None = None
) -> pd.DataFrame:
    """Of every assay, or of those that have a structure. Another model or method starts anew."""
    modules = (imputer, likeness, process, validation)
    code = hashlib.sha256("".join(map(inspect.getsource, modules)).encode()).hexdigest()[:8]
    folder /= f"{predictor.model.version}-{code}{'-structure' * bool(structures)}"
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    for assay in sorted(assays, key=len):
        path = folder / f"{assay.name}.json"
        structure = structures and structures / f"{assay.protein.accession}.pdb.gz"
        if structure and not structure.exists():
            continue
        if not path.exists():
            with written_whole(path) as scratch, threadpool_limits(1):
                scratch.write_text(json.dumps(measure(predictor, assay, structure)))
            print(assay.name, flush=True)
        results += json.loads(path.read_text())
    return pd.DataFrame(results)


def structure_sentence(results: pd.DataFrame, folded: pd.DataFrame) -> str:
    both = folded.merge(results, on=["assay", "split"], suffixes=("", "_without"))
    gains = (both.imputed - both.imputed_without).groupby(both.split).mean()
    return (
        f"On the {both.assay.nunique()} with an AlphaFold model at hand, `--structure` adds "
        f"{gains['modulo']:.3f} on every fifth position and {gains['contiguous']:.3f} on stretches."
    )


def accuracy_table(results: pd.DataFrame, kermut: dict[str, pd.Series]) -> str:
    """Means over the assays. The interval of the difference resamples proteins."""
    lines = []
    for split, rows in results.groupby("split", sort=False):
        theirs = kermut[split][rows.assay].to_numpy()
        gains = (
            (rows.imputed - theirs).groupby(rows.assay.str.split("_").str[0]).agg(["sum", "size"])
        )
        drawn = np.random.default_rng(0).integers(len(gains), size=(2000, len(gains)))
        low, high = np.quantile(np.divide(*gains.to_numpy()[drawn].sum(1).T), [0.025, 0.975])
        means = rows.imputed.mean(), theirs.mean(), rows.zero_shot.mean(), rows.position_mean.mean()
        ours, peer, *others = (f"{mean:.3f}" for mean in means)
        difference = f"{means[0] - means[1]:+.3f} ({low:+.3f} to {high:+.3f})"
        covered = rows.coverage.agg(["mean", "min", "max"])
        coverage = "{:.0%} ({:.0%} to {:.0%})".format(*covered)
        lines.append([TITLES[split], ours, peer, difference, *others, coverage])
    header = ["Folds", "`impute`", "Kermut", "Difference (95%)", "`effect`", "Position mean"]
    return table([*header, "In 90% interval (range)"], lines)


def measure_accuracy(data: Path, keep: Path, model: str) -> str:
    predictor = load_predictor(model)
    index = pd.read_csv(data / "assays.tsv", sep="\t")
    names = index.query("taxon.str.lower() == 'human' and not has_multiple_mutants").DMS_id
    assays = read_scans(data / "assays.tsv", names=names.tolist())
    published = data / "leaderboards"
    kermut = {
        split: pd.read_csv(
            published / f"dms_supervised_spearman_{split}.csv.gz", index_col="DMS_id"
        ).Kermut
        for split in SPLITS
    }
    total, used = sum(map(len, assays)), sum(assay.mapped.sum() for assay in assays)
    results = kept_results(predictor, assays, keep)
    folded = kept_results(predictor, assays, keep, data / "structures")
    return (
        f"{accuracy_table(results, kermut)}\n\n"
        f"{len(assays)} assays; {used:,} of their {total:,} rows fit UniProt's sequence. "
        f"{structure_sentence(results, folded)} Model: {predictor.model.label}."
    )


def measure_speed(sizes: list[int]) -> str:
    """The whole command, with its cross-validation, on simulated scans."""
    random, sentences = np.random.default_rng(0), []
    with TemporaryDirectory() as folder, on_cores(2):
        path = Path(folder, "scan.csv")
        for size in sizes:
            rows = deogen.scan(SIZES[size]).dropna(subset="effect").sample(size, random_state=0)
            by_position = random.normal(0, 0.15, rows.position.max() + 1)[rows.position]
            fitness = by_position - rows.effect + random.normal(0, 0.15, size)
            rows[["variant"]].assign(fitness=fitness).to_csv(path, index=False)
            cost = run(*DEOGEN, "impute", "--input", path, "--protein", SIZES[size])
            sentences.append(
                f"{size:,} rows take {cost.seconds:.0f} s and {cost.megabytes / 1000:.1f} GB."
            )
    return " ".join(sentences)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.imputation", description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    assays = parts.add_parser("accuracy")
    assays.add_argument(
        "data", type=Path, help="with assays.tsv, assays/, leaderboards/, structures/"
    )
    assays.add_argument("--keep", type=Path, required=True, metavar="FOLDER")
    assays.add_argument("--model", default="default")
    parts.add_parser("speed").add_argument(
        "--rows", type=int, nargs="+", choices=SIZES, default=SIZES
    )
    options = parser.parse_args()
    if options.part == "speed":
        text = measure_speed(options.rows)
    else:
        text = measure_accuracy(options.data, options.keep, options.model)
    print(text)
    rewrite(PAGE, {options.part: text})


if __name__ == "__main__":
    main()
