"""deogen benchmark"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from deogen.cli.options import JobsOption
from deogen.errors import UsageError
from deogen.io.files import refuse_to_overwrite

if TYPE_CHECKING:
    import pandas as pd

    from deogen.benchmark import Assay, Column, Result, Scorer

benchmark = typer.Typer(
    help="Test predictors against mutational scans or clinical labels.", no_args_is_help=True
)

Texts = list[str] | None
Paths = list[Path] | None
Value = TypeVar("Value")


def _option(
    panel: str, text: str, *names: str, metavar: str | None = None
) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


_scan_option, _predictor_option = partial(_option, "Scans"), partial(_option, "Predictors")

Output = Annotated[Path | None, typer.Option("--output", "-o", help="The folder to write.")]
ListVariants = Annotated[
    bool, typer.Option("--list-variants", help="Only export what a predictor has to score.")
]
Bootstraps = Annotated[int, typer.Option(min=0, max=100_000, help="The number of resamples.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
MinShare = Annotated[
    float, typer.Option(min=0, max=1, help="The share of rows that a predictor must score.")
]

Index = Annotated[
    Path | None, _scan_option("ProteinGym's index, or one like it.", "--index", "--scans")
]
Folder = Annotated[Path | None, _scan_option("Its assays' files, if not beside it.", "--assays")]
Only = Annotated[Texts, _scan_option("Use just this assay of the index; repeats.", "--assay")]
MaveDb = Annotated[
    Texts, _scan_option("A MaveDB score set; repeats.", "--mavedb", metavar="FILE|URN")
]
Targets = Annotated[
    Texts,
    _scan_option("A human protein, a sequence or a FASTA file, for each score set.", "--target"),
]
Offsets = Annotated[
    list[int] | None,
    _scan_option("Added to each score set's positions to fit its target.", "--offset"),
]
Groups = Annotated[
    Texts, _scan_option("human, yeast, bacterial, viral or other, for each.", "--group")
]
ScoreColumns = Annotated[
    Texts,
    _scan_option(
        "A column of the score sets and its damaging end; score:lower by default. Repeats.",
        "--score-column",
        metavar="COLUMN[:END]",
    ),
]

Models = Annotated[
    Texts, _predictor_option("default, deogen2, a trained folder, or none; repeats.", "--model")
]
Features = Annotated[bool, _predictor_option("Also test the first model's single features.")]
Scores = Annotated[Paths, _predictor_option("A table of other predictors' scores; repeats.")]
Declared = Annotated[
    Texts,
    _predictor_option(
        "A column of --scores, its damaging end (higher or lower) and its kind (supervised, "
        "unsupervised, empirical or meta), as in REVEL:higher:meta; repeats.",
        "--predictor",
        metavar="COLUMN:END[:KIND]",
    ),
]
Declarations = Annotated[
    Path | None,
    _predictor_option("The same as a table: predictor, damaging, kind.", "--predictors"),
]
TrainedOn = Annotated[
    Texts,
    _predictor_option(
        "The proteins, variants or assays that trained one column, or all of them; repeats.",
        metavar="[COLUMN=]FILE",
    ),
]
Alignments = Annotated[
    Texts, _predictor_option("An alignment for an assay or protein; repeats.", metavar="NAME=FILE")
]
Homologs = Annotated[
    Paths, _predictor_option("FASTA files to search for the assays that are not human.")
]


@benchmark.command()
def dms(
    output: Output = None,
    index: Index = None,
    folder: Folder = None,
    only: Only = None,
    mavedb: MaveDb = None,
    targets: Targets = None,
    offsets: Offsets = None,
    groups: Groups = None,
    score_columns: ScoreColumns = None,
    models: Models = None,
    features: Features = True,
    scores: Scores = None,
    declared: Declared = None,
    declarations: Declarations = None,
    trained_on: TrainedOn = None,
    alignment: Alignments = None,
    homologs: Homologs = None,
    structures: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of predicted PDB structures."),
    ] = None,
    leaderboard: Annotated[
        Path | None, typer.Option(help="ProteinGym's published Spearman by assay.")
    ] = None,
    min_coverage: Annotated[
        float,
        typer.Option(min=0, max=1, help="The share of its target that an assay must measure."),
    ] = 0.05,
    min_share: MinShare = 0.2,
    bootstraps: Bootstraps = 1000,
    seed: Seed = 0,
    list_variants: ListVariants = False,
    jobs: JobsOption = None,
) -> None:
    """Rank predictors by their correlation with deep mutational scans (ProteinGym by default)."""
    from deogen.benchmark import benchmark_dms, list_assay_variants
    from deogen.benchmark.dms import usable_assays
    from deogen.sources.download import fetch

    _check_output(output, list_variants, [index, declarations, leaderboard, *(scores or ())])
    columns = _declared_columns(scores, declared, declarations, trained_on)
    if not index and not mavedb:
        index, folder = fetch("proteingym-index"), folder or fetch("proteingym")
    assays = _indexed(index, folder, only)
    assays += _score_sets(mavedb, targets, offsets, groups, score_columns)
    if list_variants:
        left_out = usable_assays(assays, min_coverage)[1]
        notes = [f"Left out: {problem.name}: {problem.cause}." for problem in left_out]
        return _list(list_assay_variants(assays, min_coverage), output, notes, assays)

    scorers = _scorers(models, features, scores, columns, jobs)
    scorers += _alignment_scorers(alignment, homologs, jobs)
    result = benchmark_dms(
        assays,
        scorers,
        structures=structures,
        leaderboard=leaderboard,
        min_coverage=min_coverage,
        min_share=min_share,
        bootstraps=bootstraps,
        seed=seed,
        jobs=jobs,
    )
    return _finish(result, output)


@benchmark.command()
def clinical(
    output: Output = None,
    labels: Annotated[
        Paths, typer.Option("--labels", "--clinvar", help="ClinVar or other labels; repeats.")
    ] = None,
    gnomad: Annotated[Paths, typer.Option(help="A gnomAD browser export; repeats.")] = None,
    min_stars: Annotated[int, typer.Option(min=0, max=4, help="ClinVar's review stars.")] = 0,
    positive: Annotated[str | None, typer.Option(help="The harmful label, if not obvious.")] = None,
    exclude: Annotated[
        Paths, typer.Option(help="A file of variants to leave out; repeats.")
    ] = None,
    index: Index = None,
    folder: Folder = None,
    only: Only = None,
    mavedb: MaveDb = None,
    targets: Targets = None,
    offsets: Offsets = None,
    groups: Groups = None,
    score_columns: ScoreColumns = None,
    models: Models = None,
    features: Features = True,
    scores: Scores = None,
    declared: Declared = None,
    declarations: Declarations = None,
    trained_on: TrainedOn = None,
    min_share: MinShare = 0.5,
    bootstraps: Bootstraps = 10_000,
    seed: Seed = 0,
    list_variants: ListVariants = False,
    jobs: JobsOption = None,
) -> None:
    """Rank predictors and scans by how well they find pathogenic variants (ClinVar by default)."""
    from deogen.benchmark import benchmark_clinical, list_clinical_variants, read_clinical
    from deogen.sources.download import fetch

    _check_output(output, list_variants, [declarations, *(labels or ()), *(scores or ())])
    columns = _declared_columns(scores, declared, declarations, trained_on)
    scorers = [] if list_variants else _scorers(models, features, scores, columns, jobs)
    assays = _indexed(index, folder, only)
    assays += _score_sets(mavedb, targets, offsets, groups, score_columns)
    sets = read_clinical(
        labels or [fetch("clinvar")],
        gnomad or (),
        min_stars=min_stars,
        positive=positive,
        exclude=exclude or (),
    )
    if list_variants:
        notes = [note for labelled in sets for note in labelled.notes]
        return _list(list_clinical_variants(sets), output, notes)
    result = benchmark_clinical(
        sets,
        scorers,
        scans=assays,
        min_share=min_share,
        bootstraps=bootstraps,
        seed=seed,
        jobs=jobs,
    )
    return _finish(result, output)


def _indexed(index: Path | None, folder: Path | None, only: Texts) -> list["Assay"]:
    from deogen.sources.scans import read_scans

    if not index and (folder or only):
        raise UsageError("--assays and --assay need the --index that lists them.")
    return read_scans(index, folder, names=only or None) if index else []


def _score_sets(
    files: Texts, targets: Texts, offsets: list[int] | None, groups: Texts, columns: Texts
) -> list["Assay"]:
    from deogen.benchmark.scorers import DIRECTIONS
    from deogen.sources.download import fetch
    from deogen.sources.scans import read_score_set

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


def _declared_columns(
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


def _scorers(
    models: Texts, features: bool, scores: Paths, columns: list["Column"], jobs: int | None
) -> list["Scorer"]:
    from deogen.benchmark import Matrices, ModelScores, TableScores

    tables = [TableScores(scores, columns)] if scores else []
    names = [name for name in dict.fromkeys(models or ["default"]) if name != "none"]
    ours = [ModelScores(name, features=features and name == names[0], jobs=jobs) for name in names]
    return [*ours, *tables, Matrices()]


def _alignment_scorers(alignments: Texts, homologs: Paths, jobs: int | None) -> list["Scorer"]:
    from deogen.benchmark import AlignmentScores

    named = [text.partition("=") for text in alignments or ()]
    if not all(name and file for name, _, file in named):
        raise UsageError("Write --alignment as NAME=FILE, with the name of an assay or protein.")
    files = {name: Path(file) for name, _, file in named}
    return [AlignmentScores(files, homologs or (), jobs)] if files or homologs else []


def _check_output(output: Path | None, listing: bool, inputs: Sequence[Path | None]) -> None:
    from deogen.benchmark.result import prepare_folder

    if listing:
        return
    if not output:
        raise UsageError("Name the folder for the results with -o.")
    for earlier in prepare_folder(output):
        refuse_to_overwrite(earlier, inputs)


def _list(
    variants: "pd.DataFrame", folder: Path | None, notes: list[str], assays: Sequence["Assay"] = ()
) -> None:
    from deogen.benchmark.result import save_listing, write_table

    if folder:
        table = save_listing(variants, folder, assays)
        notes = [*notes, f"Wrote {len(variants):,} variants to {table}."]
    else:
        write_table(variants, None)
    for note in notes:
        print(note, file=sys.stderr)


def _finish(result: "Result", folder: Path | None) -> None:
    from deogen.benchmark.result import PAGE

    assert folder
    result.save(folder)
    for line in (*result.notes, *result.omissions()):
        print(line, file=sys.stderr)
    print(f"Wrote {folder / PAGE}, with its tables and figures.", file=sys.stderr)
    print(result.summary())
