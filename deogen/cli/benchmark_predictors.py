"""The options of `deogen benchmark` that name predictors, and the scorers that they stand for."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deogen.errors import UsageError

if TYPE_CHECKING:
    from deogen.benchmark import Column, Scorer

Texts = list[str] | None
Paths = list[Path] | None


def _option(text: str, *names: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Predictors")


Models = Annotated[
    Texts, _option("default, deogen2, a trained folder, or none; repeats.", "--model")
]
Features = Annotated[bool, _option("Also test the first model's single features.")]
Scores = Annotated[Paths, _option("A table of other predictors' scores; repeats.")]
Declared = Annotated[
    Texts,
    _option(
        "A column of --scores, its damaging end (higher or lower) and its kind (supervised, "
        "unsupervised, empirical or meta), as in REVEL:higher:meta; repeats.",
        "--predictor",
        metavar="COLUMN:END[:KIND]",
    ),
]
Declarations = Annotated[
    Path | None, _option("The same as a table: predictor, damaging, kind.", "--predictors")
]
TrainedOn = Annotated[
    Texts,
    _option(
        "The proteins, variants or assays that trained one column, or all of them; repeats.",
        metavar="[COLUMN=]FILE",
    ),
]
Alignments = Annotated[
    Texts, _option("An alignment for an assay or protein; repeats.", metavar="NAME=FILE")
]
Homologs = Annotated[Paths, _option("FASTA files to search for the assays that are not human.")]


def declared_columns(
    scores: Paths, declared: Texts, table: Path | None, trained_on: Texts
) -> list["Column"]:
    from deogen.benchmark.score_table import parse_column, read_columns

    columns = [*(read_columns(table) if table else ()), *map(parse_column, declared or ())]
    if not scores and (columns or trained_on):
        raise UsageError(
            "--predictor and --trained-on describe columns of --scores, which is missing."
        )
    for text in trained_on or ():
        named = [column.name for column in columns if text.startswith(f"{column.name}=")]
        path = Path(text.removeprefix(f"{named[0]}=") if named else text)
        columns = [
            replace(column, trained_on=[*column.trained_on, path])
            if not named or column.name in named
            else column
            for column in columns
        ]
    return columns


def scorers(
    models: Texts, features: bool, scores: Paths, columns: list["Column"], jobs: int | None
) -> list["Scorer"]:
    from deogen.benchmark import Matrices, ModelScores, TableScores

    tables = [TableScores(scores, columns)] if scores else []
    names = [name for name in dict.fromkeys(models or ["default"]) if name != "none"]
    ours = [ModelScores(name, features=features and name == names[0], jobs=jobs) for name in names]
    return [*ours, *tables, Matrices()]


def alignment_scorers(alignments: Texts, homologs: Paths, jobs: int | None) -> list["Scorer"]:
    from deogen.benchmark import AlignmentScores

    named = [text.partition("=") for text in alignments or ()]
    if not all(name and file for name, _, file in named):
        raise UsageError("Write --alignment as NAME=FILE, with the name of an assay or protein.")
    files = {name: Path(file) for name, _, file in named}
    return [AlignmentScores(files, homologs or (), jobs)] if files or homologs else []
