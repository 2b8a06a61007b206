"""Predicting a stream of records, such as a file or a DataFrame, a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.io.arrays import text_array
from deogen.io.sheets import cell_text
from deogen.io.sorting import sorted_tables
from deogen.prediction.setup import FilePath, Options, Setup, set_up
from deogen.prediction.table import Results, flat
from deogen.variants.errors import OK, VariantError, titled
from deogen.variants.notation import parse_change
from deogen.variants.pairwise import offset_votes
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading, Record, Source
from deogen.variants.resolution import Resolved, Resolver

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 20_000
_BATCH_CELLS = 400_000

_FEWEST_SITES = 5
_AGREEMENT = 0.75


class Tally:
    """How many rows met each status."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first_reason: dict[str, str] = {}

    def add(self, resolved: Resolved) -> None:
        self.counts.update(resolved.status)
        for status in self.counts.keys() - self._first_reason.keys():
            self._first_reason[status] = resolved.reason[resolved.status.index(status)]

    @property
    def unscored(self) -> int:
        return self.counts.total() - self.counts[OK]

    def __str__(self) -> str:
        total, common = self.counts.total(), self.counts.most_common()
        statuses = ", ".join(f"{count:,} {status}" for status, count in common)
        line = f"{total:,} {'row' if total == 1 else 'rows'}{': ' * bool(total)}{statuses}."
        if total and not self.counts[OK]:
            return f"{line}\nNothing was scored. For example: {self._first_reason[common[0][0]]}"
        return line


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

    def next_batch(*, first: bool = False) -> tuple[pa.Table, NDArray[np.float64]] | None:
        records = list(islice(source.records, size))
        if first and source.from_assay:
            _check_numbering(setup.resolver, records)
        if not (first or records):
            return None
        results, rows = resolve_records(setup, resolver, records, explain, tally)
        table = _with_own_columns(source.columns, rows, results.table())
        return table, results.urgency() if sort else np.empty(0)

    batches = filter(None, chain(iter([next_batch(first=True)]), iter(next_batch, None)))
    return sorted_tables(batches) if sort else (table for table, _ in batches)


def resolve_records(
    setup: Setup, resolver: Resolver, records: Sequence[Record], explain: bool, tally: Tally | None
) -> tuple[Results, Iterator[Sequence[str]]]:
    """The results, and the user's cells for each."""
    chosen = setup.resolve([record.mentions for record in records], resolver.assembly)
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


def _check_numbering(resolver: Resolver, records: Sequence[Record]) -> None:
    """Refuse an assay that is numbered along a fragment: some residues would match by chance."""
    protein = resolver.protein
    if protein is None or resolver.transcript:
        return
    sites = set()
    for record in records:
        with suppress(VariantError):
            sites.add(parse_change(record.mentions[0].change)[:2])
    votes = offset_votes(sites, protein.sequence)
    if len(sites) < _FEWEST_SITES or votes[resolver.offset] >= _AGREEMENT * len(sites):
        return
    best = max(votes, key=votes.__getitem__, default=0)
    fits = votes[best] >= _AGREEMENT * len(sites)
    advice = f"they fit with --offset {best}" if fits else "check that this is the assay's target"
    raise UsageError(
        f"Only {votes[resolver.offset]} of the file's first {len(sites)} reference residues are "
        f"those of {titled(protein)}; {advice}."
    )


def as_frame(tables: Iterable[pa.Table]) -> "pd.DataFrame":
    import pandas as pd

    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype()}
    return flat(pa.concat_tables(tables)).to_pandas(types_mapper=nullable.get)


def _frame_source(setup: Setup, frame: "pd.DataFrame", reading: Reading) -> Source:
    """An index with a name, such as `gene`, is read as a column."""
    named = [level for level, name in enumerate(frame.index.names) if name is not None]
    frame = frame.reset_index(named, allow_duplicates=True) if named else frame
    header = [str(name) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [[cell_text(value) for value in row] for row in cells]
    layout = Layout(header, rows[:SAMPLE_ROWS], reading, implied=setup.resolver.protein is not None)
    return Source([], map(layout.record, rows), from_assay=layout.from_assay)


def predict_frame(
    setup: Setup, frame: "pd.DataFrame", reading: Reading, explain: bool
) -> "pd.DataFrame":
    """The user's frame, with its own index and types, and the results beside it."""
    import pandas as pd

    header = [str(name) for name in frame.columns]
    source = Source([], iter(())) if len(frame) == 0 else _frame_source(setup, frame, reading)
    ours = pa.concat_tables(predict_source(setup, source, explain=explain))
    names = [
        own if new == name else new
        for own, name, new in zip(frame.columns, header, renamed(header, ours), strict=True)
    ]
    results = as_frame([ours]).set_axis(frame.index)
    return pd.concat([frame.set_axis(names, axis="columns"), results], axis="columns")
