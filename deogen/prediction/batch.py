"""Predicting a stream of records, such as a file of any length, a batch at a time."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.io.arrays import text_array
from deogen.io.sorting import sorted_tables
from deogen.prediction.setup import FilePath, Options, Setup, set_up
from deogen.prediction.table import Results, flat
from deogen.prediction.tally import Tally
from deogen.variants.choice import choose
from deogen.variants.errors import VariantError
from deogen.variants.readers.assays import check_numbering
from deogen.variants.readers.opening import open_variants
from deogen.variants.readers.records import Reading, Record, Source
from deogen.variants.resolution import Resolver

BATCH_ROWS = 20_000
_BATCH_CELLS = 400_000


def predict_file(
    path: FilePath,
    *,
    protein: str | None = None,
    explain: bool = False,
    sort: bool = False,
    reading: Reading | None = None,
    tally: Tally | None = None,
    **options: Unpack[Options],
) -> Iterator[pa.Table]:
    """Yield the user's columns and the results: at least one table, even for no rows."""
    try:
        setup = set_up(protein, **options)
    except VariantError as error:
        raise UsageError(f"--protein: {error}") from error
    implied = setup.resolver.protein is not None
    source = open_variants(Path(path), reading or Reading(), implied=implied)
    return predict_source(setup, source, explain=explain, sort=sort, tally=tally)


def predict_source(
    setup: Setup, source: Source, *, explain: bool, sort: bool = False, tally: Tally | None = None
) -> Iterator[pa.Table]:
    size = min(BATCH_ROWS, _BATCH_CELLS // (len(source.columns) + 1) + 1)
    resolver = replace(setup.resolver, assembly=source.assembly)

    @collector_paused()
    def next_batch(*, first: bool = False) -> tuple[pa.Table, NDArray[np.float64]] | None:
        records = list(islice(source.records, size))
        if first and source.from_assay:
            check_numbering(setup.resolver, records)
        if not (first or records):
            return None
        results, rows = resolve_records(setup, resolver, records, explain, tally)
        table = _with_own_columns(source.columns, rows, results.table())
        return table, results.urgency() if sort else np.empty(0)

    batches = filter(None, chain(iter([next_batch(first=True)]), iter(next_batch, None)))
    return sorted_tables(batches) if sort else (table for table, _ in batches)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A batch is many small objects that die together, and looking for cycles costs a third."""
    with ExitStack() as stack:
        if gc.isenabled():  # Otherwise another thread, or the caller, has paused it.
            gc.disable()
            stack.callback(gc.enable)
        yield


def resolve_records(
    setup: Setup, resolver: Resolver, records: Sequence[Record], explain: bool, tally: Tally | None
) -> tuple[Results, Iterator[Sequence[str]]]:
    """The results, and the user's cells for each."""
    chosen = [choose(resolver, record.mentions) for record in records]
    results = Results(setup, records, [outcome for _, outcome in chosen], explain)
    if tally:
        tally.add(results.resolved)
    pairs = zip(records, chosen, strict=True)
    return results, ([*r.cells, *m.cells] if m.cells else r.cells for r, (m, _) in pairs)


def _with_own_columns(names: list[str], rows: Iterable[Sequence[str]], ours: pa.Table) -> pa.Table:
    if not names:
        return ours
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    own = map(text_array, columns)
    return pa.table([*own, *ours.columns], names=[*renamed(names, ours), *ours.column_names])


def renamed(names: Sequence[str], ours: pa.Table) -> list[str]:
    """The user's column names, with `input_` before each that clashes with ours."""
    clashing = {*ours.column_names, *flat(ours).column_names}
    taken, result = {*clashing, *names}, []
    for name in names:
        if name in clashing:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        result.append(name)
    return result
