"""deogen impute"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from deogen.cli import variant_options as option
from deogen.cli.options import ModelOption
from deogen.errors import UsageError
from deogen.io.output import Format, format_for


def impute(
    context: typer.Context,
    inputs: Annotated[
        list[Path], typer.Option("--input", "-i", help="The scan: a table of variants and scores.")
    ],
    protein: Annotated[
        str | None, typer.Option(help="The scanned protein, if the rows do not name it.")
    ] = None,
    score_column: Annotated[
        str | None, typer.Option(help="The column of scores, if not score or fitness.")
    ] = None,
    error_column: Annotated[
        str | None, typer.Option(help="That of their standard errors, if not se; '' for none.")
    ] = None,
    structure: Annotated[
        Path | None, typer.Option(help="A PDB or mmCIF file of the protein, for nearness in space.")
    ] = None,
    average_repeats: Annotated[
        bool, typer.Option("--average-repeats", help="Rows of one variant are replicates.")
    ] = False,
    suggest: Annotated[
        int, typer.Option(min=0, metavar="N", help="Rank the N measurements that would teach most.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="Of the cross-validation's random folds.")] = 0,
    model: ModelOption = "default",
    format: option.FormatOption = None,
    output: option.OutputOption = None,
    protein_column: option.ProteinColumnOption = None,
    change_column: option.ChangeColumnOption = None,
    transcript_column: option.TranscriptColumnOption = None,
    position_column: option.PositionColumnOption = None,
    ref_column: option.RefColumnOption = None,
    alt_column: option.AltColumnOption = None,
    sheet: option.SheetOption = None,
    offset: option.OffsetOption = 0,
    assembly: option.AssemblyOption = None,
    reference: option.ReferenceOption = None,
    sequence: option.SequenceOption = None,
    alignment: option.AlignmentOption = None,
    homologs: option.HomologsOption = None,
    esm: option.EsmOption = None,
) -> None:
    """Fill in a partial mutational scan, with an uncertainty for every substitution."""
    scan, chosen = option.one_input(inputs), format_for(output, format, Format.TSV)
    assert scan is not None
    if chosen in (Format.TEXT, Format.VCF):
        raise UsageError(f"impute writes a table, not {chosen}; use .tsv, .csv, .json or .xlsx.")
    options = option.library_options(context.params, output)

    import pyarrow as pa

    from deogen.imputation.api import impute
    from deogen.prediction.writers import write

    results = []

    # Lazily, so that an output that cannot be written is refused before the long work.
    def tables() -> Iterator[pa.Table]:
        result = impute(
            scan,
            protein,
            score_column=score_column,
            error_column=error_column,
            average_repeats=average_repeats,
            suggest=suggest,
            seed=seed,
            reading=option.reading(context.params),
            **options,
        )
        results.append(result)
        table = pa.Table.from_pandas(result.table, preserve_index=False)
        # Doubles are written to 12 decimals, which is too few for a scale such as molar affinity.
        is_tiny = result.table.measured.abs().max() < 1e-4
        kinds = {pa.large_string(): pa.string(), pa.float64(): pa.float32() if is_tiny else None}
        yield table.cast(pa.schema([(f.name, kinds.get(f.type) or f.type) for f in table.schema]))

    write(tables(), output, chosen)
    sys.stdout.flush()
    print(*results, file=sys.stderr)
