"""Options of the commands that take variants."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deogen.prediction.output import Format


def _file_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Files")


def _fresh_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Computing the features afresh")


def _unless_dash(output: Path | None) -> Path | None:
    return None if output == Path("-") else output


FormatOption = Annotated[
    Format | None, typer.Option("--format", "-f", help="By default, as the name of -o shows.")
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", callback=_unless_dash, help="The file to write, if not standard output."
    ),
]
ExplainOption = Annotated[
    bool, typer.Option("--explain", help="Add each feature's value and contribution.")
]
InputOption = Annotated[
    Path | None,
    _file_option("--input", "-i", help="A list, table, annotated VCF or MAF; - is standard input."),
]
ProteinOption = Annotated[str | None, _file_option(help="The protein of rows that name none.")]
ProteinColumnOption = Annotated[str | None, _file_option(help="The column of genes or proteins.")]
ChangeColumnOption = Annotated[str | None, _file_option(help="The column of changes, as N45S.")]
TranscriptColumnOption = Annotated[
    str | None, _file_option(help="The column of transcripts that positions count along.")
]
PositionColumnOption = Annotated[str | None, _file_option(help="The column of residue numbers.")]
RefColumnOption = Annotated[str | None, _file_option(help="The column of reference residues.")]
AltColumnOption = Annotated[str | None, _file_option(help="The column of new residues.")]
SheetOption = Annotated[str | None, _file_option(help="The sheet of an Excel workbook.")]
InfoOption = Annotated[
    list[str] | None, _file_option(help="A VCF's INFO or annotation fields to show, as AF,DP.")
]
TranscriptsOption = Annotated[
    Path | None, _file_option(help="A FASTA of transcripts' proteins, to map other isoforms.")
]
OffsetOption = Annotated[int, _file_option(help="Add this to positions, as for an assay's target.")]
SequenceOption = Annotated[
    str | None, _fresh_option(help="A protein of your own, as letters or a FASTA file.")
]
AlignmentOption = Annotated[
    Path | None, _fresh_option(help="The protein's alignment: A2M, A3M, Stockholm or FASTA.")
]
HomologsOption = Annotated[
    list[Path] | None, _fresh_option(help="A FASTA database to search for homologs; repeats.")
]
PfamOption = Annotated[Path | None, _fresh_option(help="Pfam HMMs, for the domains of --sequence.")]
EsmOption = Annotated[str | None, _fresh_option(help="A folder of ESM-2 weights, for --sequence.")]
