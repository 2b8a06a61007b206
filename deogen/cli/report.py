"""deogen report"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deogen.cli import variant_options as option
from deogen.cli.options import JobsOption, ModelOption
from deogen.errors import UsageError
from deogen.io.output import FOREIGN_SUFFIXES, Format, opened, suffix_of

if TYPE_CHECKING:
    from deogen.prediction.setup import Options, Setup
    from deogen.variants.readers.records import Source


def report(
    context: typer.Context,
    variants: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PROTEIN [CHANGE...]]",
            help="As in P36897 N45S. A protein alone gives its map; several changes, a table.",
        ),
    ] = None,
    output: option.OutputOption = None,
    figures: Annotated[
        Path | None, typer.Option(help="A folder in which to save each figure as SVG and PNG.")
    ] = None,
    structure: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A PDB or mmCIF file, for a 3D view. The word alphafold downloads one, which "
            "tells AlphaFold DB the protein.",
        ),
    ] = None,
    model: ModelOption = "default",
    jobs: JobsOption = None,
    inputs: option.InputOption = None,
    assembly: option.AssemblyOption = None,
    reference: option.ReferenceOption = None,
    info: option.InfoOption = None,
    sheet: option.SheetOption = None,
    protein: option.ProteinOption = None,
    protein_column: option.ProteinColumnOption = None,
    change_column: option.ChangeColumnOption = None,
    transcript_column: option.TranscriptColumnOption = None,
    position_column: option.PositionColumnOption = None,
    ref_column: option.RefColumnOption = None,
    alt_column: option.AltColumnOption = None,
    offset: option.OffsetOption = 0,
    transcripts: option.TranscriptsOption = None,
    alignment: option.AlignmentOption = None,
    homologs: option.HomologsOption = None,
    sequence: option.SequenceOption = None,
    esm: option.EsmOption = None,
    pfam: option.PfamOption = None,
) -> None:
    """Write one self-contained HTML page that shows why a variant has its score."""
    from deogen.prediction.api import prepare
    from deogen.prediction.setup import set_up
    from deogen.variants.arguments import variants_in
    from deogen.variants.identifiers import names_protein
    from deogen.variants.readers.formats import open_variants
    from deogen.variants.readers.records import Source

    input = option.one_input(inputs)
    words, implied = variants or [], bool(protein or sequence)
    if (words and input) or not (words or input or implied):
        raise UsageError(
            "Give either a variant, as in `deogen report P36897 N45S`, or --input FILE."
        )
    if output is None and figures is None and sys.stdout.isatty():
        raise UsageError("A report is a web page; name its file, as in -o report.html.")
    options = option.library_options(context.params, output)
    if suffix_of(output) in {*FOREIGN_SUFFIXES, *Format}:
        raise UsageError("A report is a web page; end its name in .html, or use --figures.")
    is_protein = len(words) == 1 and not implied and names_protein(words[0])
    named = words if is_protein else variants_in(words, implied=implied)
    if input is None and len(named) <= 1:
        _one(named[0] if named else "", protein, options, output, figures)
    elif figures or structure:
        raise UsageError(
            f"--{'figures' if figures else 'structure'} is for one variant or one protein."
        )
    elif input:
        setup = set_up(protein, **options)
        reading = option.reading(context.params)
        title = "Variants" if input == Path("-") else input.name
        _table(title, setup, open_variants(input, reading, implied=implied), output)
    else:
        setup, records = prepare(named, protein, options)
        raise typer.Exit(int(_table("Variants", setup, Source([], records), output) > 0))


def _one(
    variant: str | tuple[str, str],
    protein: str | None,
    options: "Options",
    output: Path | None,
    figures: Path | None,
) -> None:
    from deogen.report.variant import make_report

    if isinstance(variant, str):
        name, change = (protein, variant) if protein else (variant, None)
    else:
        name, change = variant
    made = make_report(name, change, **options)
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
        for name, figure in made.figures.items():
            figure.save(figures / f"{name}.svg")
            figure.save(figures / f"{name}.png")
    if output or not figures:
        with opened(output) as file:
            file.write(made.html.encode())


def _table(title: str, setup: "Setup", source: "Source", output: Path | None) -> int:
    """Write the table's page; give the number of rows that have no score."""
    from deogen.report.results import results_document, scored_file

    with opened(output) as file:
        scored = scored_file(setup, source)
        file.write(results_document(title, scored).encode(errors="replace"))
    print(scored.tally, file=sys.stderr)
    return scored.tally.unscored
