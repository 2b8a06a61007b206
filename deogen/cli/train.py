"""deogen train"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli.options import FolderOption, JobsOption
from deogen.errors import UsageError
from deogen.io.files import locked
from deogen.model.folds import Split


class Features(StrEnum):
    default = "default"
    deogen2 = "deogen2"


def train(
    context: typer.Context,
    labels: Annotated[
        list[Path],
        typer.Option(help="Humsavar, ClinVar, or a table of protein, change and label; repeats."),
    ],
    output: FolderOption,
    features: Annotated[
        Features, typer.Option(help="deogen2 is the paper's eleven.")
    ] = Features.default,
    positive: Annotated[
        list[str] | None, typer.Option(help="The harmful label, where it is not obvious; repeats.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, typer.Option(help="A file of variants to keep out, such as a test set.")
    ] = None,
    min_stars: Annotated[
        int,
        typer.Option(min=0, max=4, help="The fewest ClinVar review stars, where files give them."),
    ] = 0,
    scans: Annotated[
        Path | None, typer.Option(help="A ProteinGym index: also learn molecular effect from it.")
    ] = None,
    atlas: Annotated[Path | None, typer.Option(help="A folder that `deogen build` wrote.")] = None,
    split: Annotated[
        Split, typer.Option(help="protein and variant show what leaky folds would claim.")
    ] = Split.homology,
    folds: Annotated[int, typer.Option(min=2, max=100, help="The number of folds.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="One seed gives one model.")] = 0,
    name: Annotated[str, typer.Option(help="The model's name; its folder's by default.")] = "",
    keep_folds: Annotated[bool, typer.Option("--keep-folds", help="Save the fold models.")] = False,
    export_joblib: Annotated[
        bool, typer.Option("--export-joblib", help="Also save the scikit-learn forest.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is in the folder.")
    ] = False,
    jobs: JobsOption = None,
) -> None:
    """Cross-validate, fit and calibrate a model; write it with its card."""
    from deogen.features.atlas import open_atlas
    from deogen.model import training
    from deogen.model.card import card_lines
    from deogen.model.export import prepare_folder, write_trained
    from deogen.sources.labels import read_labels
    from deogen.sources.scans import read_scans

    if keep_folds and split == Split.variant:
        raise UsageError(
            "--keep-folds cannot go with --split variant: no fold holds out a protein."
        )
    read = read_labels(labels, positive=positive, exclude=exclude or (), min_stars=min_stars)
    print(*read.report(), sep="\n", file=sys.stderr)
    assays = read_scans(scans) if scans else []
    for assay in assays:
        if not assay.mapped.any():
            reason = assay.problem or "it is not on a human protein"
            print(f"Left out the scan {assay.name}: {reason}.", file=sys.stderr)
    context.with_resource(locked(output))
    prepare_folder(output, overwrite=overwrite, inputs=[*labels, *(exclude or ())])
    trained = training.train(
        read,
        name=name or output.resolve().name,
        features=features.value,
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
