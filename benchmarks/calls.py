"""What users do from Python. Each imports for itself, so that no other's memory counts."""

from pathlib import Path

import deogen

WARM_UP = "HBB:E7V"


def warm_up() -> None:
    deogen.scan("HBB")
    deogen.predict_many([WARM_UP] * 1000)


def predict(variants: list[str]) -> None:
    for variant in variants:
        deogen.predict(variant)


def predict_many(variants: list[str]) -> None:
    deogen.predict_many(variants, explain=True)


def predict_file(path: Path) -> None:
    from deogen.prediction.batch import predict_file
    from deogen.prediction.writers import write

    write(predict_file(path, explain=True), path.with_suffix(".tsv"))


def scan(accessions: list[str]) -> None:
    for accession in accessions:
        deogen.scan(accession)


def report(variant: str) -> None:
    from deogen.report import report

    assert report(variant).html


def train(labels: Path, folds: int) -> None:
    from deogen.model.export import write_trained
    from deogen.model.training import train
    from deogen.sources.labels import read_labels

    trained = train(read_labels([labels]), name="timed", n_folds=folds)
    write_trained(trained, labels.with_suffix(".python"))


def benchmark_dms(folder: Path) -> None:
    from deogen import benchmark
    from deogen.benchmark.score_table import read_columns

    peers = benchmark.TableScores([folder / "scores.csv"], read_columns(folder / "predictors.csv"))
    scorers = [benchmark.ModelScores(), peers, benchmark.Matrices()]
    assays = benchmark.read_scans(folder / "index.csv")
    benchmark.benchmark_dms(assays, scorers).save(folder / "python")


def benchmark_clinical(labels: Path) -> None:
    from deogen import benchmark

    scorers = [benchmark.ModelScores(), benchmark.Matrices()]
    result = benchmark.benchmark_clinical(benchmark.read_clinical([labels]), scorers)
    result.save(labels.with_suffix(".python"))


def build(database: str, names: list[str]) -> None:
    from deogen.build.atlas import build_atlas
    from deogen.variants.identifiers import find_protein

    homologs = Path(database)
    build_atlas(
        homologs.with_suffix(".python"), [homologs], proteins=list(map(find_protein, names))
    )
