"""deogen scan"""

import sys
from typing import Annotated

import typer

from deogen.cli import variant_options as option
from deogen.cli.options import JobsOption, ModelOption, SchedulerOption
from deogen.errors import UsageError
from deogen.io.output import Format, format_for
from deogen.parallel import core_count


def scan(
    context: typer.Context,
    proteins: Annotated[
        list[str] | None, typer.Argument(metavar="[PROTEIN...]", help="Such as P36897 or TGFBR1.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The proteome, into the folder -o; run again to resume.")
    ] = False,
    model: ModelOption = "default",
    format: option.FormatOption = None,
    output: option.OutputOption = None,
    explain: option.ExplainOption = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    sequence: option.SequenceOption = None,
    alignment: option.AlignmentOption = None,
    homologs: option.HomologsOption = None,
    structure: option.StructureOption = None,
    pfam: option.PfamOption = None,
    esm: option.EsmOption = None,
) -> None:
    """Score every substitution of a protein, or of the proteome."""
    if everything:
        others = (
            proteins or explain or sequence or alignment or homologs or structure or pfam or esm
        )
        if others or output is None or format not in (None, Format.PARQUET):
            raise UsageError(
                "--all writes Parquet files to a folder: give -o FOLDER, and otherwise only "
                "--model, --jobs or --scheduler."
            )
        from deogen.prediction.proteome_scan import scan_proteome

        written, total = scan_proteome(output, model=model, jobs=jobs, scheduler=scheduler)
        print(f"Wrote {written} of the {total} parts in {output}; all are there.", file=sys.stderr)
        return
    if scheduler:
        raise UsageError("--scheduler goes with --all.")

    from deogen.prediction.scans import scan_tables
    from deogen.prediction.writers import write

    chosen = format_for(output, format, Format.TSV)
    options = option.library_options(context.params, output)
    write(
        scan_tables(proteins or [None], explain=explain, **options),
        output,
        chosen,
        core_count(jobs),
    )
