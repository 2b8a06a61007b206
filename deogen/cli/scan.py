"""deogen scan"""

import sys
from typing import Annotated

import typer

from deogen.cli import variant_options as option
from deogen.cli.options import JobsOption, ModelOption, SchedulerOption
from deogen.errors import UsageError
from deogen.io.files import refuse_to_overwrite
from deogen.io.output import Format, format_for
from deogen.parallel import core_count

_FOR_ALL_PROTEINS = {
    *("proteins", "everything", "genomic", "assembly", "reference", "chr_prefix"),
    *("model", "format", "output", "jobs", "scheduler"),
}


def scan(
    context: typer.Context,
    proteins: Annotated[
        list[str] | None, typer.Argument(metavar="[PROTEIN...]", help="Such as P36897 or TGFBR1.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The proteome, by default into the folder -o, resumably.")
    ] = False,
    genomic: Annotated[
        bool,
        typer.Option(
            "--genomic",
            help="Every missense SNV by coordinate; -o FILE.tsv.gz or .vcf.gz gets a tabix index.",
        ),
    ] = False,
    assembly: Annotated[str | None, typer.Option(help="For --genomic: GRCh38 or GRCh37.")] = None,
    reference: option.ReferenceOption = None,
    chr_prefix: Annotated[
        bool | None,
        typer.Option(
            help="chr17 or 17. By default as in --reference, or else chr17 on GRCh38 only."
        ),
    ] = None,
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
    given = context.params.items()
    for_one_protein = any(value for name, value in given if name not in _FOR_ALL_PROTEINS)
    if genomic:
        if for_one_protein or scheduler or not assembly or bool(proteins) == everything:
            raise UsageError(
                "--genomic needs --assembly, and either genes or --all; otherwise give only -o, "
                "--format, --reference, --chr-prefix, --model or --jobs."
            )
        from deogen.prediction.genomic_files import write_genomic_scan

        refuse_to_overwrite(output, [reference])
        coverage = write_genomic_scan(
            output,
            proteins or None,
            assembly=assembly,
            format=format,
            reference=reference,
            chr_prefix=chr_prefix,
            model=model,
            jobs=jobs,
        )
        sys.stdout.flush()
        print(coverage, file=sys.stderr)
        return
    if assembly or reference or chr_prefix is not None:
        raise UsageError("--assembly, --reference and --chr-prefix go with --genomic.")
    if everything:
        if proteins or for_one_protein or output is None or format not in (None, Format.PARQUET):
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
