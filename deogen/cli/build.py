"""deogen build"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli.options import FolderOption, JobsOption, SchedulerOption
from deogen.errors import UnusableFileError, UsageError


def build(
    context: typer.Context,
    output: FolderOption,
    homologs: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="FASTA files to search; .gz and .xz too."),
    ] = None,
    more_homologs: Annotated[
        list[Path] | None, typer.Argument(exists=True, dir_okay=False, hidden=True, metavar="")
    ] = None,
    mammals: Annotated[
        Path | None, typer.Option(help="A folder of ready-made mammal alignments.")
    ] = None,
    structures: Annotated[
        Path | None, typer.Option(exists=True, help="A folder, tar or zip of AlphaFold's files.")
    ] = None,
    secondary: Annotated[
        Path | None,
        typer.Option(exists=True, help="DSSP's states, if --structures is a table of contacts."),
    ] = None,
    protein: Annotated[
        list[str] | None, typer.Option(help="Build only this protein; repeats. All by default.")
    ] = None,
    esm: Annotated[
        str | None,
        typer.Option(help="Run ESM-2 anew, from this folder or Hugging Face name; takes hours."),
    ] = None,
    large_esm: Annotated[
        str | None,
        typer.Option(help="Add a layer from a larger ESM-2, named likewise; a day on one core."),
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
    """Make an atlas from your own databases, structures or ESM-2. Run it again to resume."""
    from deogen.build.atlas import build_atlas
    from deogen.build.language import build_large_language_layer, require_esm
    from deogen.build.structure import build_structure_layer
    from deogen.features.atlas import ATLAS_FILE, LARGE_LANGUAGE_FOLDER, STRUCTURE_FOLDER
    from deogen.io.files import locked
    from deogen.variants.identifiers import find_protein

    if not homologs and (not (structures or large_esm) or more_homologs or mammals or esm):
        raise UsageError(
            "Give --homologs to build alignments, or only --structures or --large-esm."
        )
    if secondary and not structures:
        raise UsageError("--secondary goes with --structures.")
    for layer, wanted in {STRUCTURE_FOLDER: structures, LARGE_LANGUAGE_FOLDER: large_esm}.items():
        if wanted and not overwrite and (output / layer / ATLAS_FILE).exists():
            raise UnusableFileError(
                output / layer, "holds a finished layer: name another folder, or add --overwrite."
            )
    if large_esm:
        require_esm("--large-esm")
    proteins = [find_protein(name) for name in protein] if protein else None
    context.with_resource(locked(output))
    if homologs:
        build_atlas(
            output,
            [*homologs, *(more_homologs or ())],
            mammals=mammals,
            proteins=proteins,
            esm=esm,
            work_folder=work,
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
        )
    # Before the structures, so that a build that is stopped in these hours can be run again.
    if large_esm:
        build_large_language_layer(
            output, large_esm, proteins=proteins, work_folder=work, jobs=jobs, scheduler=scheduler
        )
    if structures:
        build_structure_layer(output, structures, secondary=secondary, proteins=proteins)
    print(f"The atlas is ready. To use it: deogen train --atlas {output} ...", file=sys.stderr)
