"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    str, typer.Option("--model", help="default, deogen2, or a folder that `deogen train` wrote.")
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use; all by default.")
]
FolderOption = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", help="A Dask scheduler's address, to run on its workers."),
]
