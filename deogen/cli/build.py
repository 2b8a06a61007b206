"""deogen build"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli.options import FolderOption, JobsOption, SchedulerOption


def build(
    homologs: Annotated[
        list[Path],
        typer.Option(exists=True, dir_okay=False, help="FASTA files to search; .gz and .xz too."),
    ],
    output: FolderOption,
    more_homologs: Annotated[
        list[Path] | None, typer.Argument(exists=True, dir_okay=False, hidden=True, metavar="")
    ] = None,
    mammals: Annotated[
        Path | None, typer.Option(help="A folder of ready-made mammal alignments.")
    ] = None,
    protein: Annotated[
        list[str] | None, typer.Option(help="Build only this protein; repeats. All by default.")
    ] = None,
    esm: Annotated[
        str | None,
        typer.Option(help="Run ESM-2 anew, from this folder or Hugging Face name; takes hours."),
    ] = None,
    work: Annotated[
        Path | None,
        typer.Option(help="Where alignments and finished steps go; OUTPUT/work by default."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an atlas that is in the folder.")
    ] = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Align proteins with your own databases, and make an atlas. Run it again to resume."""
    from deogen.build.atlas import build_atlas
    from deogen.variants.identifiers import find_protein

    build_atlas(
        output,
        [*homologs, *(more_homologs or ())],
        mammals=mammals,
        proteins=[find_protein(name) for name in protein] if protein else None,
        esm=esm,
        work_folder=work,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    print(f"The atlas is ready. To use it: deogen train --atlas {output} ...", file=sys.stderr)
