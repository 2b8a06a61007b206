"""deogen calibrate"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli.options import FolderOption, ModelOption
from deogen.cli.train import (
    LABELS_HELP,
    ExcludeOption,
    NameOption,
    OverwriteOption,
    PositiveOption,
    SeedOption,
    StarsOption,
)
from deogen.io.files import locked


def calibrate(
    context: typer.Context,
    labels: Annotated[list[Path], typer.Option(help=LABELS_HELP)],
    output: FolderOption,
    model: ModelOption = "default",
    positive: PositiveOption = None,
    exclude: ExcludeOption = None,
    min_stars: StarsOption = 0,
    seed: SeedOption = 0,
    name: NameOption = "",
    overwrite: OverwriteOption = False,
) -> None:
    """Keep a model's scores, and set its evidence thresholds for the genes of your labels."""
    from deogen.model.card import panel_lines
    from deogen.prediction import panel
    from deogen.sources.labels import read_labels

    read = read_labels(labels, positive=positive, exclude=exclude or (), min_stars=min_stars)
    print(*read.report(), sep="\n", file=sys.stderr)
    context.with_resource(locked(output))
    inputs = [*labels, *(exclude or ())]
    card = panel.calibrate(
        read, output, model=model, name=name, seed=seed, overwrite=overwrite, inputs=inputs
    )
    print(*panel_lines(card), sep="\n")
    print(f"Wrote the model and its card to {output}.", file=sys.stderr)
