"""deogen train"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli.options import FolderOption, JobsOption
from deogen.errors import UsageError
from deogen.io.files import locked
from deogen.model.folds import Split

LABELS_HELP = "Humsavar, ClinVar, or a table of protein, change and label; repeats."
PositiveOption = Annotated[
    list[str] | None, typer.Option(help="The harmful label, where it is not obvious; repeats.")
]
ExcludeOption = Annotated[
    list[Path] | None, typer.Option(help="A file of variants to keep out, such as a test set.")
]
StarsOption = Annotated[
    int, typer.Option(min=0, max=4, help="The fewest ClinVar review stars, where files give them.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31, help="One seed gives one model.")]
NameOption = Annotated[str, typer.Option(help="The model's name; its folder's by default.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace a model that is in the folder.")
]


def train(
    context: typer.Context,
    output: FolderOption,
    labels: Annotated[
        list[Path] | None, typer.Option(help=f"{LABELS_HELP} By default, the shipped Humsavar.")
    ] = None,
    with_humsavar: Annotated[
        bool, typer.Option("--with-humsavar", help="Add the shipped Humsavar to your labels.")
    ] = False,
    features: Annotated[
        str,
        typer.Option(
            help="default, deogen2 (the paper's eleven), or a list such as PR,LM,my_column."
        ),
    ] = "default",
    feature_table: Annotated[
        list[Path] | None,
        typer.Option(help="Features of your own, by variant, position or gene; repeats."),
    ] = None,
    fill_gaps: Annotated[
        bool, typer.Option("--fill-gaps", help="Let the median stand in for your features' gaps.")
    ] = False,
    positive: PositiveOption = None,
    exclude: ExcludeOption = None,
    min_stars: StarsOption = 0,
    scans: Annotated[
        list[Path] | None,
        typer.Option(
            help="A ProteinGym index or a screen, to learn molecular effect from; repeats."
        ),
    ] = None,
    atlas: Annotated[Path | None, typer.Option(help="A folder that `deogen build` wrote.")] = None,
    split: Annotated[
        Split, typer.Option(help="protein and variant show what leaky folds would claim.")
    ] = Split.homology,
    folds: Annotated[int, typer.Option(min=2, max=100, help="The number of folds.")] = 10,
    seed: SeedOption = 0,
    name: NameOption = "",
    keep_folds: Annotated[
        bool, typer.Option("--keep-folds", help="Save the folds' forests.")
    ] = False,
    export_joblib: Annotated[
        bool, typer.Option("--export-joblib", help="Also save the scikit-learn forest.")
    ] = False,
    overwrite: OverwriteOption = False,
    jobs: JobsOption = None,
) -> None:
    """Cross-validate, fit and calibrate a model; write it with its card."""
    from deogen.features.atlas import open_atlas
    from deogen.features.own_tables import read_feature_tables
    from deogen.model import training
    from deogen.model.card import card_lines
    from deogen.model.export import prepare_folder, write_trained
    from deogen.model.selection import unused
    from deogen.sources.labels import read_labels
    from deogen.sources.screens import left_out_lines, read_training_scans

    if keep_folds and split == Split.variant:
        raise UsageError(
            "--keep-folds cannot go with --split variant: no fold holds out a protein."
        )
    labels, exclude, tables = labels or [], exclude or [], feature_table or []
    read = read_labels(
        labels,
        positive=positive,
        exclude=exclude,
        min_stars=min_stars,
        humsavar=with_humsavar or not labels,
    )
    own = read_feature_tables(tables)
    print(*read.report(), *own.report, sep="\n", file=sys.stderr)
    for code in unused(features, own.features):
        print(f"The column {code} is unused: --features does not name it.", file=sys.stderr)
    assays = read_training_scans(scans or ())
    for line in left_out_lines(assays):
        print(line, file=sys.stderr)
    context.with_resource(locked(output))
    prepare_folder(output, overwrite=overwrite, inputs=[*labels, *exclude, *tables])
    trained = training.train(
        read,
        name=name or output.resolve().name,
        features=features,
        own_features=own.features,
        fill_gaps=fill_gaps,
        scans=assays,
        atlas=open_atlas(atlas) if atlas else None,
        split=split,
        n_folds=folds,
        seed=seed,
        jobs=jobs,
    )
    write_trained(trained, output, keep_folds=keep_folds, export_joblib=export_joblib)
    print(*card_lines(trained.model.card), sep="\n")
    print(f"Wrote the model and its card to {output}.", file=sys.stderr)
