"""Predicting a stream of records, such as a file or a DataFrame, a batch at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.io.arrays import number_array, text_array
from deogen.io.lines import Account, at_most
from deogen.io.sheets import cell_text
from deogen.io.sorting import sorted_tables
from deogen.model.calibration import Withheld
from deogen.prediction.setup import FilePath, Options, Setup, set_up
from deogen.prediction.table import Results, flat
from deogen.variants.errors import (
    HOW_TO_GET_SEQUENCE,
    OK,
    NeedsSequenceError,
    UnknownProteinError,
    UnreadableError,
    UnsupportedError,
    VariantError,
    joined,
)
from deogen.variants.genome import ASSEMBLIES
from deogen.variants.notation import Mention
from deogen.variants.outcome import Outcome
from deogen.variants.phase import Call, Calls
from deogen.variants.readers.columns import SAMPLE_ROWS, Layout
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.positions import assembly_of, check_numbering, unplaced
from deogen.variants.readers.records import OTHER_GENOME, Earlier, Reading, Record, Source
from deogen.variants.readers.vcf import Vcf
from deogen.variants.readers.vcf_blocks import Block, NonCoding, blocks_of, first_coding_records
from deogen.variants.resolution import Resolved

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 20_000
_TELLING_RECORDS = 400  # coding ones, from which a VCF's assembly is told
_BATCH_BYTES = 32 << 20
_BY_COORDINATE = "The annotation lacks this gene, so it was found by the coordinate."
_NOT_UNDERSTOOD = {UnreadableError.status, UnknownProteinError.status, UnsupportedError.status}


class Tally:
    """What became of an input: how many rows met each status, and which lines gave no row.

    Examples
    --------
    >>> print(Tally())
    0 rows.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.left_out = 0  # non-coding rows, on request
        self.account: Account | None = None
        self.assembly_note = ""
        self._first_reason: dict[str, str] = {}

    def add(self, resolved: Resolved, copies: Sequence[int] | None = None) -> None:
        if copies is None:
            self.counts.update(resolved.status)
        for status, count in zip(resolved.status, copies or (), strict=False):
            self.counts[status] += count
        self.counts = +self.counts
        for status in self.counts.keys() - self._first_reason.keys():
            self._first_reason[status] = resolved.reason[resolved.status.index(status)]

    @property
    def unscored(self) -> int:
        return self.counts.total() - self.counts[OK]

    @property
    def is_unusable(self) -> bool:
        """Whether there were rows, and not one could be read as a variant that deogen knows."""
        return bool(self.counts) and self.counts.keys() <= _NOT_UNDERSTOOD and not self.left_out

    @property
    def remarks(self) -> list[str]:
        remarks = [self.assembly_note, *(self.account.remarks() if self.account else ())]
        if self.left_out:
            remarks.append(
                f"{_rows(self.left_out)} outside coding sequence left out, with any at splice "
                "sites of untranslated exons that no annotation marks."
            )
        if count := self.counts[NeedsSequenceError.status]:
            remarks.append(f"To decide {_rows(count)} with needs_sequence, {HOW_TO_GET_SEQUENCE}.")
        return list(filter(None, remarks))

    def __str__(self) -> str:
        total, common = self.counts.total(), self.counts.most_common()
        statuses = ", ".join(f"{count:,} {status}" for status, count in common)
        lines = [f"{_rows(total)}{': ' * bool(total)}{statuses}.", *self.remarks]
        if total and not self.counts[OK]:
            lines.append(f"Nothing was scored. For example: {self._first_reason[common[0][0]]}")
        return "\n".join(lines)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def predict_file(
    path: FilePath,
    *,
    protein: str | None = None,
    explain: bool = False,
    sort: bool = False,
    coding_only: bool = False,
    reading: Reading | None = None,
    tally: Tally | None = None,
    **options: Unpack[Options],
) -> Iterator[pa.Table]:
    """Score a file of any length, in any format that `deogen predict --input` reads.

    Parameters
    ----------
    path : a list, a table, a workbook, a VCF or a BCF; `-` is standard input
    protein : serves the rows that name none
    explain : add each feature's value and contribution
    sort : put the most damaging first
    coding_only : leave out the rows that lie outside coding exons and splice regions
    reading : which columns to read, if they are not found by their names
    tally : filled, as the tables are taken, with what became of each row and line
    **options : see `Options`

    Yields
    ------
    pyarrow.Table
        The file's own columns and the results: at least one table, even for no rows.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "found.csv").write_text("sample,gene,change\\nS1,TP53,R175H\\n")
    ...     (table,) = predict_file(Path(folder, "found.csv"))
    >>> table.select(["sample", "accession", "status"]).to_pylist()
    [{'sample': 'S1', 'accession': 'P04637', 'status': 'ok'}]
    """
    try:
        setup = set_up(protein, **options)
    except VariantError as error:
        raise UsageError(f"--protein: {error}") from error
    implied = setup.resolver.protein is not None
    source = open_variants(Path(path), reading or Reading(), implied=implied)
    return predict_source(
        setup, source, explain=explain, sort=sort, coding_only=coding_only, tally=tally
    )


def predict_source(
    setup: Setup,
    source: Source,
    *,
    explain: bool,
    sort: bool = False,
    coding_only: bool = False,
    lines: bool = False,
    tally: Tally | None = None,
) -> Iterator[pa.Table]:
    """With `lines`, a first column `line` says where in its file each row came from."""
    run = Run(setup, source, explain, coding_only, tally or Tally())

    def finished(rows: Rows) -> tuple[pa.Table, NDArray[np.float64]]:
        own, names = rows.cells, source.columns
        if lines:
            own, names = [number_array(rows.lines), *own], ["line", *_apart(names, {"line"})]
        table = rows.results
        names = [*renamed(names, table), *table.column_names]
        return pa.table([*own, *table.columns], names=names), rows.urgency

    coming = map(finished, run.batches())
    batches = chain([next(coming)], coming)  # A file that is unusable is refused at once.
    return sorted_tables(batches) if sort else (table for table, _ in batches)


class Rows(NamedTuple):
    """Rows of output: their lines in the input, the user's own columns, and ours."""

    lines: NDArray[np.int64]
    cells: list[pa.Array]
    results: pa.Table
    urgency: NDArray[np.float64]

    def merged(self, other: "Rows") -> "Rows":
        """Both, in the order of the input."""
        lines = np.concatenate([self.lines, other.lines])
        order = np.argsort(lines, kind="stable")
        taken = number_array(order)
        return Rows(
            lines[order],
            [
                pa.concat_arrays(two).take(taken)
                for two in zip(self.cells, other.cells, strict=True)
            ],
            pa.concat_tables([self.results, other.results]).take(taken),
            np.concatenate([self.urgency, other.urgency])[order],
        )


class Run:
    """The work on one input, which starts by settling its assembly."""

    def __init__(
        self, setup: Setup, source: Source, explain: bool, coding_only: bool, tally: Tally
    ) -> None:
        self._setup, self._source, self._explain = setup, source, explain
        self._coding_only, self._tally = coding_only, tally
        tally.account = source.account
        self._first: list[Record] = []
        if isinstance(source.records, Vcf):
            sample, total = first_coding_records(source.records, _TELLING_RECORDS)
        else:
            self._first = _next_batch(source.records)
            sample, total = self._first, 0
        if source.from_assay:
            check_numbering(setup.resolver, sample)
        self.assembly, tally.assembly_note = assembly_of(setup.resolver, source, sample, total)

    def batches(self) -> Iterator[Rows]:
        """At least one, even for no rows."""
        records = self._source.records
        if isinstance(records, Vcf) and not self._coding_only:
            rows = None
            for close, non_coding in _gathered(self.blocks(records)):
                rows = self.rows(close)
                yield rows.merged(self._copies(non_coding)) if non_coding else rows
            if rows:
                return
        elif isinstance(records, Vcf):
            records = self._near_coding(records)
        batch, self._first = self._first or _next_batch(records), []
        while True:
            following = list(islice(records, 1))
            while following and len(batch) < 2 * BATCH_ROWS and _adjoin(batch[-1], following[0]):
                batch += following
                following = list(islice(records, 1))
            yield self.rows(batch)
            if not following:
                return
            batch = _next_batch(chain(following, records))

    def blocks(self, vcf: Vcf) -> Iterator[Block]:
        return blocks_of(vcf, self.assembly, coding_only=self._coding_only, jobs=self._setup.jobs)

    def _near_coding(self, vcf: Vcf) -> Iterator[Record]:
        for block in self.blocks(vcf):
            self._tally.left_out += block.left_out()
            yield from block.records(block.close)

    def rows(self, records: Sequence[Record]) -> Rows:
        records, chosen = self.resolved(records)
        results = Results(self._setup, records, [outcome for _, outcome in chosen], self._explain)
        self._tally.add(results.resolved)
        cells = (
            [*record.cells, *mention.cells] if mention.cells else record.cells
            for record, (mention, _) in zip(records, chosen, strict=True)
        )
        width = len(self._source.columns)
        columns = (list(zip(*cells, strict=True)) or [()] * width) if width else []
        table = results.table()
        if any(record.earlier for record in records):
            notes = map(_kept_note, records, table["note"].to_pylist())
            table = _with_column(table, "note", text_array(list(notes)))
        lines = np.array([record.line for record in records], np.int64)
        return Rows(lines, list(map(text_array, columns)), table, results.urgency())

    def resolved(
        self, records: Sequence[Record]
    ) -> tuple[Sequence[Record], list[tuple[Mention, Outcome]]]:
        """The records that are wanted, and for each the mention that speaks for it."""

        def calls(row: int) -> Iterable[Call]:
            return found() if (found := records[row].calls) else ()

        has_calls = any(record.calls for record in records)
        chosen = self._resolve(records, calls if has_calls else None)
        self._look_in_other_genes(records, chosen)
        for row, record in enumerate(records):
            if record.earlier:
                chosen[row] = chosen[row][0], _as_before(chosen[row][1], record.earlier)
        if not self._coding_only:
            return records, chosen
        kept = [
            row
            for row, (_, outcome) in enumerate(chosen)
            if outcome.coding or records[row].splicing
        ]
        self._tally.left_out += len(records) - len(kept)
        return [records[row] for row in kept], [chosen[row] for row in kept]

    def _look_in_other_genes(
        self, records: Sequence[Record], chosen: list[tuple[Mention, Outcome]]
    ) -> None:
        """An annotation may be for one gene alone, as with `vep --pick`, and miss a coding one."""
        doubted = [
            row
            for row, (mention, outcome) in enumerate(chosen)
            if mention.terms and mention.dna and not outcome.coding
        ]
        if not doubted or self.assembly not in ASSEMBLIES:
            return
        settled = {mention.dna for mention, outcome in chosen if outcome.coding}
        rows = {(records[row].line or -row, chosen[row][0].dna): row for row in reversed(doubted)}
        rows = {(line, dna): row for (line, dna), row in rows.items() if dna not in settled}
        found = self._setup.resolve([[Mention("", "", dna=dna)] for _, dna in rows], self.assembly)
        for row, (_, outcome) in zip(rows.values(), found, strict=True):
            if outcome.protein and outcome.canonical and outcome.coding:
                note = joined(outcome.note, _BY_COORDINATE)
                chosen[row] = chosen[row][0], outcome._replace(note=note)

    def _resolve(
        self, records: Sequence[Record], calls: Calls | None = None
    ) -> list[tuple[Mention, Outcome]]:
        if self.assembly != OTHER_GENOME:
            return self._setup.resolve([r.mentions for r in records], self.assembly, calls)
        mentions = [list(map(unplaced, record.mentions)) for record in records]
        return self._setup.resolve(mentions, self._source.assembly, calls)

    def kinds(self, rows: NonCoding) -> Results:
        """The results of the few records that stand for all the rows."""
        chosen = self._resolve(rows.records)
        outcomes = [outcome for _, outcome in chosen]
        results = Results(self._setup, rows.records, outcomes, self._explain)
        self._tally.add(results.resolved, np.bincount(rows.kinds, minlength=len(chosen)).tolist())
        return results

    def _copies(self, rows: NonCoding) -> Rows:
        results = self.kinds(rows)
        table = _with_column(results.table().take(number_array(rows.kinds)), "input", rows.texts)
        return Rows(rows.lines, rows.cells, table, results.urgency()[rows.kinds])


def _gathered(blocks: Iterator[Block]) -> Iterator[tuple[list[Record], NonCoding | None]]:
    """Several blocks at a time, since scoring a few variants takes as long as a few thousand."""

    def size(part: tuple[list[Record], NonCoding | None]) -> int:
        close, rest = part
        cells = [rest.texts, *rest.cells] if rest else []
        shared = sum(column.nbytes for column in cells) + 400 * len(rest.lines if rest else ())
        return max(sum(map(_size, close)), len(close) * _BATCH_BYTES // BATCH_ROWS) + shared

    parts = (
        (list(block.records(block.close)), None if block.close.all() else block.non_coding())
        for block in blocks
    )
    while taken := at_most(parts, _BATCH_BYTES, size):
        shared = [rest for _, rest in taken if rest]
        yield [r for close, _ in taken for r in close], NonCoding.joined(shared) if shared else None


def _size(record: Record) -> int:
    """About the bytes that it takes to hold."""
    cells = record.cells or record.mentions[0].cells
    return len(record.text) + len("".join(cells)) + 60 * len(cells) + 500 * len(record.mentions)


def _next_batch(records: Iterator[Record]) -> list[Record]:
    return at_most(islice(records, BATCH_ROWS), _BATCH_BYTES, _size)


def _adjoin(one: Record, other: Record) -> bool:
    """Whether they may share a codon in some sample, and so have to be judged in one batch."""
    first, second = one.mentions[0].dna, other.mentions[0].dna
    return bool(one.calls and first and second and abs(first.position - second.position) < 3)


def _as_before(outcome: Outcome, earlier: Earlier) -> Outcome:
    return outcome._replace(
        transcript=earlier.transcript,
        coding_change=earlier.coding_change,
        note="",
        shares_codon="change in this codon" in earlier.note,
        may_mean_pathogenic=Withheld.OTHER_NUMBERING.note in earlier.note,
    )


def _kept_note(record: Record, note: str | None) -> str:
    """The earlier run's note, but for what depends on the model; then whatever is new."""
    kept = record.earlier.note if record.earlier else ""
    for reason in filter(None, Withheld):
        kept = kept.replace(reason.note, "").strip()
    return joined(kept, *(new for new in re.split(r"(?<=\.) ", note or "") if new not in kept))


def _with_column(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, column)


def renamed(names: Sequence[str], ours: pa.Table) -> list[str]:
    """The user's column names, with `input_` before each that clashes with ours."""
    return _apart(names, {*ours.column_names, *flat(ours).column_names})


def _apart(names: Sequence[str], clashing: set[str]) -> list[str]:
    taken, result = {*clashing, *names}, []
    for name in names:
        if name in clashing:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        result.append(name)
    return result


def as_frame(tables: Iterable[pa.Table]) -> "pd.DataFrame":
    import pandas as pd

    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype()}
    return flat(pa.concat_tables(tables)).to_pandas(types_mapper=nullable.get)


def frame_source(setup: Setup, frame: "pd.DataFrame", reading: Reading) -> Source:
    """An index with a name, such as `gene`, is read as a column."""
    named = [level for level, name in enumerate(frame.index.names) if name is not None]
    frame = frame.reset_index(named, allow_duplicates=True) if named else frame
    header = [str(name) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [[cell_text(value) for value in row] for row in cells]
    layout = Layout(
        header,
        rows[:: len(rows) // SAMPLE_ROWS + 1],
        reading,
        implied=setup.resolver.protein is not None,
    )
    return Source([], map(layout.record, rows), layout.assembly, layout.from_assay)


def predict_frame(
    setup: Setup, frame: "pd.DataFrame", reading: Reading, explain: bool
) -> "pd.DataFrame":
    """The user's frame, with its own index and types, and the results beside it."""
    import pandas as pd

    header = [str(name) for name in frame.columns]
    source = Source([], iter(())) if len(frame) == 0 else frame_source(setup, frame, reading)
    ours = pa.concat_tables(predict_source(setup, source, explain=explain))
    names = [
        own if new == name else new
        for own, name, new in zip(frame.columns, header, renamed(header, ours), strict=True)
    ]
    results = as_frame([ours]).set_axis(frame.index)
    return pd.concat([frame.set_axis(names, axis="columns"), results], axis="columns")
