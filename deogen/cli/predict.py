"""deogen predict"""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deogen.cli import variant_options as option
from deogen.cli.options import JobsOption, ModelOption
from deogen.errors import UsageError
from deogen.io.output import Format, format_for, opened
from deogen.parallel import core_count

if TYPE_CHECKING:
    from deogen.prediction.setup import Options


class Order(StrEnum):
    input = "input"
    score = "score"


def predict(
    context: typer.Context,
    variants: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PROTEIN CHANGE...]",
            help="As in P36897 N45S R487W, TP53:c.524G>A or chr7:140753336:A:T.",
        ),
    ] = None,
    model: ModelOption = "default",
    format: option.FormatOption = None,
    output: option.OutputOption = None,
    explain: option.ExplainOption = False,
    sort: Annotated[Order, typer.Option(help="score puts the most damaging first.")] = Order.input,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if any row of a file has no score.")
    ] = False,
    coding_only: Annotated[
        bool,
        typer.Option(
            "--coding-only", help="Leave out a file's rows that lie outside coding exons."
        ),
    ] = False,
    jobs: JobsOption = None,
    inputs: option.InputOption = None,
    protein: option.ProteinOption = None,
    assembly: option.AssemblyOption = None,
    reference: option.ReferenceOption = None,
    protein_column: option.ProteinColumnOption = None,
    change_column: option.ChangeColumnOption = None,
    transcript_column: option.TranscriptColumnOption = None,
    position_column: option.PositionColumnOption = None,
    ref_column: option.RefColumnOption = None,
    alt_column: option.AltColumnOption = None,
    sheet: option.SheetOption = None,
    info: option.InfoOption = None,
    transcripts: option.TranscriptsOption = None,
    offset: option.OffsetOption = 0,
    sequence: option.SequenceOption = None,
    alignment: option.AlignmentOption = None,
    homologs: option.HomologsOption = None,
    structure: option.StructureOption = None,
    pfam: option.PfamOption = None,
    esm: option.EsmOption = None,
) -> None:
    """Score amino-acid changes, and say why."""
    input = option.one_input(inputs)
    if bool(variants) == bool(input):
        raise UsageError(
            "Give either variants, as in `deogen predict P36897 N45S`, or --input FILE."
        )
    chosen = format_for(output, format, Format.TSV if input else Format.TEXT)
    options = option.library_options(context.params, output)
    by_score = sort is Order.score
    if input is None:
        unscored = _named(variants or [], protein, options, output, chosen, explain, by_score)
        raise typer.Exit(int(unscored > 0))

    from deogen.prediction.annotated_vcf import annotate_vcf
    from deogen.prediction.batch import Tally, predict_file
    from deogen.prediction.writers import write

    tally = Tally()
    if chosen is Format.VCF:
        if by_score:
            raise UsageError("A VCF stays in its order; leave out --sort, or write a table.")
        annotate_vcf(
            input, output, explain=explain, coding_only=coding_only, tally=tally, **options
        )
    else:
        tables = predict_file(
            input,
            protein=protein,
            explain=explain,
            sort=by_score,
            coding_only=coding_only,
            reading=option.reading(context.params),
            tally=tally,
            **options,
        )
        write(tables, output, chosen, core_count(jobs))
    sys.stdout.flush()
    print(tally, file=sys.stderr)
    raise typer.Exit(2 if tally.is_unusable else int(strict and tally.unscored > 0))


def _named(
    words: list[str],
    protein: str | None,
    options: "Options",
    output: Path | None,
    format: Format,
    explain: bool,
    by_score: bool,
) -> int:
    """Predict the variants on the command line; give the number that have no score."""
    from deogen.cli.terminal import terminal_view, unstyled
    from deogen.prediction.api import prepare
    from deogen.prediction.result import predictions
    from deogen.variants.arguments import variants_in
    from deogen.variants.errors import quoted
    from deogen.variants.readers.records import Source

    variants = variants_in(words, implied=bool(protein or options["sequence"]))
    setup, stream = prepare(variants, protein, options)
    records = list(stream)
    outcomes = [outcome for _, outcome in setup.resolve([r.mentions for r in records])]
    scored = [(r.text, o) for r, o in zip(records, outcomes, strict=True) if o.error is None]
    if format is not Format.TEXT:
        from deogen.prediction.batch import predict_source
        from deogen.prediction.writers import write

        source = Source([], iter(records))
        write(predict_source(setup, source, explain=explain, sort=by_score), output, format)
    elif scored:
        results = predictions(setup.predictor, [t for t, _ in scored], [o for _, o in scored])
        results.sort(key=lambda result: -result.score * by_score)
        views = (terminal_view(r, setup.predictor.model, explain=explain) for r in results)
        text = "\n\n".join(views) + "\n"
        coloured = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        with opened(output) as file:
            file.write((text if coloured else unstyled(text)).encode())
    sys.stdout.flush()
    for record, outcome in zip(records, outcomes, strict=True):
        if outcome.error:
            print(f"deogen: {quoted(record.text)}: {outcome.error}", file=sys.stderr)
    return len(records) - len(scored)
