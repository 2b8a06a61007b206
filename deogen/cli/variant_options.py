"""Options of the commands that take variants, and what the library makes of them."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from deogen.errors import UsageError
from deogen.io.files import refuse_to_overwrite
from deogen.io.output import Format

if TYPE_CHECKING:
    from deogen.prediction.setup import Options
    from deogen.variants.readers.records import Reading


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
    list[Path] | None,
    _file_option("--input", "-i", help="A list, table, VCF, BCF or MAF; - is standard input."),
]
ProteinOption = Annotated[str | None, _file_option(help="The protein of rows that name none.")]
AssemblyOption = Annotated[
    str | None, _file_option(help="GRCh38 or GRCh37, if the file or the coordinate does not say.")
]
ReferenceOption = Annotated[
    Path | None, _file_option(help="The genome as an indexed FASTA, to read codons from.")
]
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
StructureOption = Annotated[
    Path | None, _fresh_option(help="The protein's structure, as a PDB or mmCIF file.")
]
PfamOption = Annotated[Path | None, _fresh_option(help="Pfam HMMs, for the domains of --sequence.")]
EsmOption = Annotated[str | None, _fresh_option(help="A folder of ESM-2 weights, for --sequence.")]


def one_input(inputs: list[Path] | None) -> Path | None:
    """Were the option not a list, all files but the last would be passed over in silence."""
    if inputs and len(inputs) > 1:
        raise UsageError("--input takes one file; run the command once for each.")
    return inputs[0] if inputs else None


def library_options(given: Mapping[str, Any], output: Path | None) -> "Options":
    """Those of a command's parameters that the library takes, if none would be overwritten."""
    from deogen.prediction.setup import Options

    files = [
        given.get(name)
        for name in ("transcripts", "sequence", "alignment", "structure", "pfam", "reference")
    ]
    refuse_to_overwrite(output, [*files, *(given.get("inputs") or ()), *(given["homologs"] or ())])
    return cast(Options, {name: given[name] for name in Options.__annotations__ if name in given})


def reading(given: Mapping[str, Any]) -> "Reading":
    """Those of a command's parameters that say how to read its file."""
    from deogen.variants.readers.records import Reading

    named = {field.name: given.get(field.name) for field in fields(Reading)}
    info = [field for text in named.pop("info") or () for field in text.split(",")]
    return Reading(**named, info=info)
