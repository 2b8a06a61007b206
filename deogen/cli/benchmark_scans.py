"""The options of `deogen benchmark` that name mutational scans, and the assays that they hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from deogen.errors import UsageError

if TYPE_CHECKING:
    from deogen.benchmark import Assay

Texts = list[str] | None
Value = TypeVar("Value")


def _option(text: str, *names: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Scans")


Index = Annotated[Path | None, _option("ProteinGym's index, or one like it.", "--index", "--scans")]
Folder = Annotated[Path | None, _option("Its assays' files, if not beside it.", "--assays")]
Only = Annotated[Texts, _option("Use just this assay of the index; repeats.", "--assay")]
MaveDb = Annotated[Texts, _option("A MaveDB score set; repeats.", "--mavedb", metavar="FILE|URN")]
Targets = Annotated[
    Texts, _option("A human protein, a sequence or a FASTA file, for each score set.", "--target")
]
Offsets = Annotated[
    list[int] | None,
    _option("Added to each score set's positions to fit its target.", "--offset"),
]
Groups = Annotated[Texts, _option("human, yeast, bacterial, viral or other, for each.", "--group")]
ScoreColumns = Annotated[
    Texts,
    _option(
        "A column of the score sets and its damaging end; score:lower by default. Repeats.",
        "--score-column",
        metavar="COLUMN[:END]",
    ),
]


def indexed(index: Path | None, folder: Path | None, only: Texts) -> list["Assay"]:
    from deogen.sources.scans import read_scans

    if not index and (folder or only):
        raise UsageError("--assays and --assay need the --index that lists them.")
    return read_scans(index, folder, names=only or None) if index else []


def score_sets(
    files: Texts, targets: Texts, offsets: list[int] | None, groups: Texts, columns: Texts
) -> list["Assay"]:
    from deogen.benchmark.scorers import DIRECTIONS
    from deogen.sources.download import fetch
    from deogen.sources.mavedb import read_score_set

    if not files:
        if targets or offsets or groups or columns:
            raise UsageError("--target, --offset, --group and --score-column go with --mavedb.")
        return []
    if not targets:
        raise UsageError("A MaveDB score set does not name its protein: give it with --target.")

    def for_each(values: Sequence[Value], option: str) -> Sequence[Value]:
        if len(values) not in (1, len(files)):
            raise UsageError(f"Give {option} once, or once for each --mavedb.")
        return list(values) * (len(files) // len(values))

    directions = {}
    for text in columns or ():
        name, _, end = text.rpartition(":")
        directions[name if end in DIRECTIONS else text] = DIRECTIONS.get(end, -1)
    return [
        assay
        for file, target, offset, group in zip(
            files,
            for_each(targets, "--target"),
            for_each(offsets or [0], "--offset"),
            for_each(groups or [""], "--group"),
            strict=True,
        )
        for assay in read_score_set(
            fetch(file) if file.startswith("urn:") and not Path(file).exists() else Path(file),
            target,
            offset=offset,
            columns=directions,
            group=group or None,
        )
    ]
