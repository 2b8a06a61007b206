"""deogen benchmark"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from deogen.cli import variant_options as files
from deogen.cli.options import JobsOption
from deogen.errors import UsageError
from deogen.io.files import refuse_to_overwrite

if TYPE_CHECKING:
    import pandas as pd

    from deogen.benchmark import Assay, Column, Result, Scorer
    from deogen.variants.readers.records import Reading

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

Inputs = Annotated[
    Paths, _scan_option("A scan of your own, as variant,fitness; repeats.", "--input", "-i")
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
    _scan_option(
        "The human protein of each scan; for MaveDB also a sequence or FASTA file.",
        "--protein",
        "--target",
    ),
]
Offsets = Annotated[
    list[int] | None,
    _scan_option("Added to each scan's positions to fit its protein.", "--offset"),
]
Groups = Annotated[
    Texts, _scan_option("human, yeast, bacterial, viral or other, for each.", "--group")
]
ScoreColumns = Annotated[
    Texts,
    _scan_option(
        "A column of measurements and its damaging end, which is lower by default; repeats.",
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
    context: typer.Context,
    output: Output = None,
    inputs: Inputs = None,
    index: Index = None,
    folder: Folder = None,
    only: Only = None,
    mavedb: MaveDb = None,
    targets: Targets = None,
    offsets: Offsets = None,
    groups: Groups = None,
    score_columns: ScoreColumns = None,
    average_repeats: Annotated[
        bool, _scan_option("Repeated variants of --input are replicates.")
    ] = False,
    sheet: files.SheetOption = None,
    protein_column: files.ProteinColumnOption = None,
    change_column: files.ChangeColumnOption = None,
    position_column: files.PositionColumnOption = None,
    ref_column: files.RefColumnOption = None,
    alt_column: files.AltColumnOption = None,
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
    supervised: Annotated[
        bool, typer.Option("--supervised", help="Also test impute on three kinds of fold; slow.")
    ] = False,
    supervised_leaderboard: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="ProteinGym's values for those folds."),
    ] = None,
    min_coverage: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="The share of its target that an assay must measure; 0.05 if several.",
        ),
    ] = None,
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

    given = [index, declarations, leaderboard, *(scores or ()), *(inputs or ())]
    _check_output(output, list_variants, given)
    columns = _declared_columns(scores, declared, declarations, trained_on)
    aligned = _alignment_scorers(alignment, homologs, jobs)
    if inputs and (mavedb or groups):
        raise UsageError("--input takes scans of human proteins, without --mavedb or --group.")
    if inputs:
        reading = files.reading(context.params)
        assays = _own_scans(inputs, targets, offsets, score_columns, average_repeats, reading)
    else:
        assays = _score_sets(mavedb, targets, offsets, groups, score_columns)
    if not index and not assays:
        index, folder = fetch("proteingym-index"), folder or fetch("proteingym")
    assays = _indexed(index, folder, only) + assays
    left_out = usable_assays(assays, min_coverage)[1]
    if list_variants:
        notes = [f"Left out: {problem.name}: {problem.cause}." for problem in left_out]
        return _list(list_assay_variants(assays, min_coverage), output, notes, assays)

    scanned = {assay.protein.accession for assay in assays if assay.protein}
    protein = scanned.pop() if inputs and not index and len(scanned) == 1 else None
    scorers = _scorers(models, features, scores, columns, jobs, protein) + aligned
    result = benchmark_dms(
        assays,
        scorers,
        structures=structures,
        leaderboard=leaderboard,
        supervised=supervised,
        supervised_leaderboard=supervised_leaderboard,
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


def _own_scans(
    paths: list[Path],
    proteins: Texts,
    offsets: list[int] | None,
    columns: Texts,
    average_repeats: bool,
    reading: "Reading",
) -> list["Assay"]:
    from deogen.benchmark import read_assay

    ends = _damaging_ends(columns)
    assays = []
    for path, protein, offset in zip(
        paths,
        _for_each(paths, proteins or [""], "--protein"),
        _for_each(paths, offsets or [0], "--offset"),
        strict=True,
    ):
        for column, end in (ends or {"": "lower"}).items():
            assay = read_assay(
                path,
                protein or None,
                score_column=column or None,
                damaging=end,
                offset=offset,
                average_repeats=average_repeats,
                reading=reading,
            )
            assays.append(replace(assay, name=f"{assay.name}:{column}") if len(ends) > 1 else assay)
    return assays


def _score_sets(
    names: Texts, targets: Texts, offsets: list[int] | None, groups: Texts, columns: Texts
) -> list["Assay"]:
    from deogen.benchmark.scorers import DIRECTIONS
    from deogen.sources.download import fetch
    from deogen.sources.scans import read_score_set

    if not names:
        if targets or offsets or groups or columns:
            raise UsageError(
                "--target, --offset, --group and --score-column go with --mavedb or --input."
            )
        return []
    if not targets:
        raise UsageError("A MaveDB score set does not name its protein: give it with --target.")
    directions = {name: DIRECTIONS[end] for name, end in _damaging_ends(columns).items()}
    return [
        assay
        for file, target, offset, group in zip(
            names,
            _for_each(names, targets, "--target"),
            _for_each(names, offsets or [0], "--offset"),
            _for_each(names, groups or [""], "--group"),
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


def _for_each(scans: Sequence[object], values: Sequence[Value], option: str) -> Sequence[Value]:
    if len(values) not in (1, len(scans)):
        raise UsageError(f"Give {option} once, or once for each scan.")
    return list(values) * (len(scans) // len(values))


def _damaging_ends(columns: Texts) -> dict[str, str]:
    """From `COLUMN` or `COLUMN:END`; the column's own name may hold colons."""
    ends: dict[str, str] = {}
    for text in columns or ():
        name, _, end = text.rpartition(":")
        ends |= {name: end.lower()} if end.lower() in ("higher", "lower") else {text: "lower"}
    return ends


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
    models: Texts,
    features: bool,
    scores: Paths,
    columns: list["Column"],
    jobs: int | None,
    protein: str | None = None,
) -> list["Scorer"]:
    from deogen.benchmark import Matrices, ModelScores, TableScores

    tables = [TableScores(scores, columns, protein)] if scores else []
    names = [name for name in dict.fromkeys(models or ["default"]) if name != "none"]
    ours = [ModelScores(name, features=features and name == names[0], jobs=jobs) for name in names]
    return [*ours, *tables, Matrices()]


def _alignment_scorers(alignments: Texts, homologs: Paths, jobs: int | None) -> list["Scorer"]:
    from deogen.benchmark import AlignmentScores

    named = [text.partition("=") for text in alignments or ()]
    if not all(name and file for name, _, file in named):
        raise UsageError("Write --alignment as NAME=FILE, with the name of an assay or protein.")
    paths = {name: Path(file) for name, _, file in named}
    return [AlignmentScores(paths, homologs or (), jobs)] if paths or homologs else []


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
