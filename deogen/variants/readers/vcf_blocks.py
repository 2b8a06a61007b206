"""A VCF by blocks of lines. Nearly all of a genome is non-coding, and is read by columns.

Any line that is not plainly so goes to `Vcf.records_on`, which would read the others alike.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deogen.io.arrays import number_array, repeated, text_array, text_scalar
from deogen.io.lines import LONGEST_LINE, Fate, Item
from deogen.io.spans import Indexes, Mask, Spans, as_mask, codes_of, mask_of
from deogen.variants.consequences import Kind, kind_of, says_missense
from deogen.variants.dna import NON_CODING, UNTRANSLATED
from deogen.variants.genome import ASSEMBLIES, GenomeMap, chromosome_number, genome_map
from deogen.variants.notation import Mention
from deogen.variants.readers.annotators import Annotator, decoded, vep_mention
from deogen.variants.readers.records import OTHER_GENOME, Record
from deogen.variants.readers.splice_marks import HIGH_SCORE
from deogen.variants.readers.vcf import FIRST_SAMPLE, INFO, Vcf

_MOST_CLOSE_LINES = 10_000  # in one block
_MOST_CELLS = 2_000_000
_LINES_IN_A_CODON = 30
_BYTES_AHEAD = 64 << 20
_IS_BASE = np.isin(np.arange(256), list(b"ACGTN"))
_NO_ROWS = np.empty(0, np.int64)


class NonCoding(NamedTuple):
    """Rows that differ only in their own cells, so that a few records stand for them all."""

    lines: Indexes
    kinds: Indexes  # for each row, which of the records
    records: list[Record]
    texts: pa.Array
    cells: list[pa.Array]

    @classmethod
    def joined(cls, parts: Sequence["NonCoding"]) -> "NonCoding":
        lines, kinds, records, texts, cells = zip(*parts, strict=True)
        before = accumulate(map(len, records), initial=0)
        return cls(
            np.concatenate(lines),
            np.concatenate([own + count for own, count in zip(kinds, before, strict=False)]),
            [record for own in records for record in own],
            pa.concat_arrays(texts),
            [pa.concat_arrays(column) for column in zip(*cells, strict=True)],
        )


class Block:
    """Some lines of a VCF, sorted into the plainly non-coding and those to be read closely."""

    def __init__(self, vcf: Vcf, first: int, data: bytes) -> None:
        self._vcf, self.first, self.data = vcf, first, data
        self._lines = lines = Spans.lines_of(data)
        self._chromosome, self._position, self._ref, self._alt = lines.fields("\t", [0, 1, 3, 4])
        self._start = self._position.numbers()
        self._sound = (lines.count("\t") + 1 == vcf.width) & (self._start > 0)
        self._sound &= (lines.byte(0) != ord("#")) & _are_bases(self._ref)
        if 0 <= vcf.text.unended_line - first < len(lines):
            self._sound[vcf.text.unended_line - first] = False

    def __len__(self) -> int:
        return len(self._lines)

    def near_coding(self, assembly: str = "") -> Mask:
        """On either assembly, unless one is given."""
        return self._sound & self._on_any(assembly, GenomeMap.near_coding)

    def _on_any(self, assembly: str, test: Callable[..., Mask]) -> Mask:
        names, codes = codes_of(self._chromosome.texts())
        numbers = np.array([chromosome_number(self._vcf.contig(name)) for name in names])
        spans = numbers[codes], self._start, self._start + self._ref.lengths - 1
        maps = map(genome_map, [assembly] if assembly else ASSEMBLIES)
        return np.any([test(genome, *spans) for genome in maps], axis=0)

    def substitutions(self) -> Mask:
        """The lines whose first allele is one base for another; a gVCF has many with none."""
        first = self._alt.fields(",", [0])[0]
        return (self._ref.lengths == 1) & (first.lengths == 1) & _IS_BASE[first.byte(0)]

    def sift(self, assembly: str, *, coding_only: bool) -> None:
        """Find `close`: which lines need a record of their own."""
        self._assembly, is_placed = assembly, assembly != OTHER_GENOME
        far = self._sound & ~self.near_coding(assembly) if is_placed else self._sound
        if self._vcf.has_splice_scores:  # Deep in an intron, they are all that marks a variant.
            far = far & ~_match(self._lines.fields("\t", [INFO])[0], HIGH_SCORE)
        plain, raw = far & _are_bases(self._alt), far & is_placed
        self._entries: list[tuple[Annotator, Spans, Indexes]] = []
        unannotated = np.full(len(self), not self._vcf.has_annovar)
        if self._vcf.annotators:
            pairs, parents = self._lines.fields("\t", [INFO])[0].split(";")
        for annotator in self._vcf.annotators:
            found = pairs.start_with(f"{annotator.key}=")
            entries, pair = pairs[found].after(len(annotator.key) + 1).split(",")
            lines = parents[found][pair]
            plain[lines[~self._are_non_coding(annotator, entries, lines)]] = False
            self._entries.append(
                (annotator, entries[unannotated[lines]], lines[unannotated[lines]])
            )
            unannotated[lines] = False
        annotated = mask_of(np.concatenate([_NO_ROWS, *(e[2] for e in self._entries)]), len(self))
        self._raw = raw & unannotated & plain
        self._plain = self._raw | (annotated & plain)
        self.close = ~self._plain
        self._several = _NO_ROWS
        if coding_only:  # Since they are left out, lines with several alleles need no rows.
            others = np.flatnonzero(raw & unannotated & ~plain)
            pattern = r"^(?:[ACGTN]+|\*)(?:,(?:[ACGTN]+|\*)){0,999}$"
            self._several = others[_match(self._alt[others], pattern)]
            self.close[self._several] = False

    def _are_non_coding(self, annotator: Annotator, entries: Spans, lines: Indexes) -> Mask:
        """Whether each entry is for its line's allele, and puts it outside all codons."""
        (terms,) = _fields(annotator, entries, annotator.terms)
        words, codes = codes_of(terms.texts())
        is_outside = [kind_of(t) is Kind.NON_CODING and not says_missense(t) for t in words]
        found = np.array(is_outside, bool)[codes]
        for change in _fields(annotator, entries, *annotator.changes):
            found &= change.lengths == 0
        for errors in _fields(annotator, entries, "ERRORS"):
            found &= ~_match(errors, "REF_DOES_NOT_MATCH")
        if annotator.mention is vep_mention:
            found &= entries.count("|") + 1 == len(annotator.fields)
            if "Allele" not in annotator.fields:
                found &= "ALLELE_NUM" not in annotator.fields
        for allele in _fields(annotator, entries, "Allele"):
            found &= as_mask(pc.equal(allele.texts(), _take(self._spelled(annotator), lines)))
        return found

    def _spelled(self, annotator: Annotator) -> pa.Array:
        """VEP leaves out the base before an indel."""
        ref, alt = self._ref, self._alt
        if annotator.mention is not vep_mention:
            return alt.texts()
        is_indel = (ref.lengths != alt.lengths) & (ref.byte(0) == alt.byte(0))
        return pc.fill_null(alt.after(is_indel.astype(np.int64)).cells(), text_scalar("-"))

    def records(self, lines: Mask) -> Iterator[Record]:
        chosen = self._lines[lines]
        numbers = (np.flatnonzero(lines) + self.first).tolist()
        for number, start, end in zip(
            numbers, chosen.starts.tolist(), chosen.ends.tolist(), strict=True
        ):
            yield from self._vcf.records_on((number, self.data[start:end].decode()))

    def lines(self) -> list[str]:
        return self.data[:-1].decode().split("\n")

    def left_out(self) -> int:
        """Pass over the lines that are not `close`; give the number of rows that they would be."""
        self._enter(~self.close)
        genes = sum(len(lines) for _, _, lines in self._genes())
        alleles = sum(alt.count(",") + 1 for alt in self._alt[self._several].texts().to_pylist())
        return int(self._raw.sum() + genes + alleles)

    def non_coding(self) -> NonCoding:
        """The rows of the lines that are not `close`, in no particular order."""
        self._enter(self._plain)
        lines = [np.flatnonzero(self._raw)]
        kinds = [np.zeros(len(lines[0]), np.int64)]
        if self._raw.any():
            kinds[0] += self._on_any(self._assembly, GenomeMap.untranslated)[self._raw]
        records = [Record("", [Mention("", "", error=o.error)]) for o in (NON_CODING, UNTRANSLATED)]
        own = [[_nulls(len(lines[0]))] * (3 + len(self._vcf.entry_info))]
        for annotator, entries, parents in self._genes():
            names = annotator.terms, annotator.symbol, annotator.gene_id, annotator.transcript
            key = _joined([field.texts() for field in _fields(annotator, entries, *names)], "|")
            _, first, kind = np.unique(codes_of(key)[1], return_index=True, return_inverse=True)
            texts = _take(entries.texts(), first).to_pylist()
            mentions = [self._vcf.mention_in(annotator, text) for text in texts]
            lines.append(parents)
            kinds.append(kind + len(records))
            records += [Record("", [mention]) for mention in mentions if mention]
            shown = (text_array([m.cells[i] for m in mentions if m]) for i in range(3))
            asked = (_shown(annotator, entries, name) for name in self._vcf.entry_info)
            own.append([*(_take(column, kind) for column in shown), *asked])
        rows = np.concatenate(lines)
        site = [_take(column, rows) for column in self._site_cells()]
        texts = _joined([site[0], site[1], site[3], site[4]], ":")
        cells = site + [pa.concat_arrays(column) for column in zip(*own, strict=True)]
        return NonCoding(rows + self.first, np.concatenate(kinds), records, texts, cells)

    def _enter(self, lines: Mask) -> None:
        fates, span = self._vcf.text.account.fates, slice(self.first, self.first + len(self))
        fates[span] = np.where(
            lines, np.uint8(Fate.ROW), np.frombuffer(fates[span], np.uint8)
        ).tobytes()

    def _genes(self) -> Iterator[tuple[Annotator, Spans, Indexes]]:
        """On each plain line, each gene's first entry; one of no gene only if there is no other."""
        for annotator, entries, lines in self._entries:
            entries, lines = entries[self._plain[lines]], lines[self._plain[lines]]
            if not len(lines):
                continue
            names = annotator.symbol, annotator.gene_id
            symbols = [field.cells() for field in _fields(annotator, entries, *names)]
            symbol = pc.coalesce(*symbols, repeated("|", len(lines)))
            words, gene = codes_of(symbol)
            first = np.sort(np.unique(lines * len(words) + gene, return_index=True)[1])
            is_gene = np.array([word != "|" for word in words])[gene[first]]
            first = first[is_gene | ~mask_of(lines[first[is_gene]], len(self))[lines[first]]]
            yield annotator, entries[first], lines[first]

    def _site_cells(self) -> list[pa.Array]:
        """For every line, the columns that do not depend on the gene."""
        vcf = self._vcf
        *fixed, info, layout = self._lines.fields("\t", range(FIRST_SAMPLE))
        columns = [*(field.cells() for field in fixed), repeated("1", len(self))]
        if vcf.site_info:
            pairs, parents = info.split(";")
        for key in vcf.site_info:
            values = [""] * len(self)
            found = pairs.start_with(f"{key}=") | (
                pairs.start_with(key) & (pairs.lengths == len(key))
            )
            for line, text in zip(parents[found], pairs[found].texts().to_pylist(), strict=True):
                values[line] = vcf.value(key, text.partition("=")[2], 0)
            columns.append(text_array(values))
        if vcf.samples:
            keys = layout.fields(":", [0])[0]
            lacking = ~(keys.start_with("GT") & (keys.lengths == 2))
            for call in self._lines.fields("\t", range(FIRST_SAMPLE, vcf.width)):
                columns.append(call.fields(":", [0])[0].after(lacking * call.lengths).cells())
        return columns


def blocks_of(
    vcf: Vcf, assembly: str, *, coding_only: bool = False, jobs: int = 1
) -> Iterator[Block]:
    """With several `jobs`, threads unpack and sift the next blocks while one is in use."""
    # A thread that waits on a pipe would keep the process from ending.
    ahead: Callable = _one_ahead if jobs > 1 and vcf.text.path.is_file() else iter

    def sifted() -> Iterator[Block]:
        first = vcf.header_end + 1
        for data in ahead(_whole_codons(vcf)):
            for block in _sifted(vcf, first, data, assembly, coding_only):
                first += len(block)
                yield block

    return ahead(sifted())


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def _whole_codons(vcf: Vcf) -> Iterator[bytes]:
    """No block ends among lines that may share a codon."""
    held = b""
    for _, data in _body(vcf):
        if end := _cut_before(data, len(data) - 1):
            yield b"".join([held, memoryview(data)[:end]])
        held = data[end:] if end else held + data
        if len(held) > LONGEST_LINE:
            yield held
            held = b""
    if held:
        yield held


def first_coding_records(vcf: Vcf, most: int) -> tuple[list[Record], int]:
    """Some records near coding sequence on either assembly, and how many lines were seen."""
    records: list[Record] = []
    seen = size = 0
    for first, data in _body(vcf, ahead=True):
        block = Block(vcf, first, data)
        near = block.near_coding() & block.substitutions()
        # Spread out, since a few genes can lie alike on both assemblies.
        chosen = np.flatnonzero(near)[:: near.sum() // most + 1]
        records += block.records(mask_of(chosen, len(block)))
        seen += round(len(block) * (len(chosen) / near.sum() if near.any() else 1))
        if len(records) >= most / 2 or (size := size + len(data)) >= _BYTES_AHEAD:
            break
    return records, seen


def _body(vcf: Vcf, *, ahead: bool = False) -> Iterator[tuple[int, bytes]]:
    for first, data in vcf.text.blocks(ahead=ahead):
        above = max(0, vcf.header_end + 1 - first)
        if data := data.split(b"\n", above)[-1] if above else data:
            yield first + above, data


def _sifted(vcf: Vcf, first: int, data: bytes, assembly: str, coding_only: bool) -> Iterator[Block]:
    block = Block(vcf, first, data)
    block.sift(assembly, coding_only=coding_only)
    is_large = block.close.sum() > _MOST_CLOSE_LINES or len(block) * vcf.width > _MOST_CELLS
    if not (is_large and (middle := _cut_before(data, len(data) // 2))):
        yield block
        return
    del block
    for start, end in pairwise([0, middle, len(data)]):
        above = data.count(b"\n", 0, start)
        yield from _sifted(vcf, first + above, data[start:end], assembly, coding_only)


def _cut_before(data: bytes, place: int) -> int:
    """The start of the line at `place` or, if those above may share its codon, of the first."""

    def position(start: int) -> int:
        digits = [*data[start : start + 300].split(b"\t", 2), b""][1]
        return int(digits) if digits.isdigit() else -start

    cut = data.rfind(b"\n", 0, place) + 1
    for _ in range(_LINES_IN_A_CODON):
        above = data.rfind(b"\n", 0, max(0, cut - 1)) + 1
        if not cut or position(cut) < 0 or abs(position(cut) - position(above)) > 2:
            break
        cut = above
    return cut


def _fields(annotator: Annotator, entries: Spans, *names: str) -> list[Spans]:
    """Those of the fields that the annotator writes."""
    return entries.fields("|", [annotator.fields.index(n) for n in names if n in annotator.fields])


def _shown(annotator: Annotator, entries: Spans, name: str) -> pa.Array:
    for field in _fields(annotator, entries, name):
        words, codes = codes_of(field.texts())
        return _take(text_array(list(map(decoded, words))), codes)
    return _nulls(len(entries))


def _are_bases(alleles: Spans) -> Mask:
    found = _IS_BASE[alleles.byte(0)] & (alleles.lengths > 0)
    longer = np.flatnonzero(alleles.lengths > 1)
    found[longer] = _match(alleles[longer], "^[ACGTN]+$")
    return found


def _match(spans: Spans, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(spans.texts(), pattern))


def _take(column: pa.Array, rows: Indexes) -> pa.Array:
    return column.take(number_array(rows))


def _joined(columns: list[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*columns, text_scalar(separator))


def _nulls(count: int) -> pa.Array:
    return pa.nulls(count, pa.string())
