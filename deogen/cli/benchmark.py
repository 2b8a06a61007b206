"""deogen benchmark"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deogen.cli import benchmark_predictors as predictors
from deogen.cli import benchmark_scans as scans
from deogen.cli.benchmark_predictors import Paths
from deogen.cli.options import JobsOption
from deogen.errors import UsageError
from deogen.files import refuse_to_overwrite

if TYPE_CHECKING:
    import pandas as pd

    from deogen.benchmark import Assay, Result

benchmark = typer.Typer(
    help="Test predictors against mutational scans or clinical labels.", no_args_is_help=True
)

Output = Annotated[Path | None, typer.Option("--output", "-o", help="The folder to write.")]
ListVariants = Annotated[
    bool, typer.Option("--list-variants", help="Only export what a predictor has to score.")
]
Bootstraps = Annotated[int, typer.Option(min=0, max=100_000, help="The number of resamples.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
MinShare = Annotated[
    float, typer.Option(min=0, max=1, help="The share of rows that a predictor must score.")
]


@benchmark.command()
def dms(
    output: Output = None,
    index: scans.Index = None,
    folder: scans.Folder = None,
    only: scans.Only = None,
    mavedb: scans.MaveDb = None,
    targets: scans.Targets = None,
    offsets: scans.Offsets = None,
    groups: scans.Groups = None,
    score_columns: scans.ScoreColumns = None,
    models: predictors.Models = None,
    features: predictors.Features = True,
    scores: predictors.Scores = None,
    declared: predictors.Declared = None,
    declarations: predictors.Declarations = None,
    trained_on: predictors.TrainedOn = None,
    alignment: predictors.Alignments = None,
    homologs: predictors.Homologs = None,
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
    columns = predictors.declared_columns(scores, declared, declarations, trained_on)
    if not index and not mavedb:
        index, folder = fetch("proteingym-index"), folder or fetch("proteingym")
    assays = scans.indexed(index, folder, only)
    assays += scans.score_sets(mavedb, targets, offsets, groups, score_columns)
    if list_variants:
        left_out = usable_assays(assays, min_coverage)[1]
        notes = [f"Left out: {problem.name}: {problem.cause}." for problem in left_out]
        return _list(list_assay_variants(assays, min_coverage), output, notes, assays)

    scorers = predictors.scorers(models, features, scores, columns, jobs)
    scorers += predictors.alignment_scorers(alignment, homologs, jobs)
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
    index: scans.Index = None,
    folder: scans.Folder = None,
    only: scans.Only = None,
    mavedb: scans.MaveDb = None,
    targets: scans.Targets = None,
    offsets: scans.Offsets = None,
    groups: scans.Groups = None,
    score_columns: scans.ScoreColumns = None,
    models: predictors.Models = None,
    features: predictors.Features = True,
    scores: predictors.Scores = None,
    declared: predictors.Declared = None,
    declarations: predictors.Declarations = None,
    trained_on: predictors.TrainedOn = None,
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
    columns = predictors.declared_columns(scores, declared, declarations, trained_on)
    scorers = [] if list_variants else predictors.scorers(models, features, scores, columns, jobs)
    assays = scans.indexed(index, folder, only)
    assays += scans.score_sets(mavedb, targets, offsets, groups, score_columns)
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
    from deogen.benchmark.listing import save_listing
    from deogen.benchmark.result import write_table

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
