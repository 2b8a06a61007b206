"""A VCF's header and records, raw or annotated by VEP, SnpEff, bcftools csq or ANNOVAR.

Lines are split here, since htslib would rewrite numbers and stop at the first bad record.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from deogen.errors import UnusableFileError
from deogen.io.lines import Fate, TextFile
from deogen.io.tables import Line, Page, cut_short, distinct
from deogen.variants.errors import UnreadableError
from deogen.variants.genome import LENGTHS, MITOCHONDRION, chromosome_number
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention
from deogen.variants.phase import Call
from deogen.variants.readers.alleles import by_allele
from deogen.variants.readers.annotators import (
    BCFTOOLS_FIELDS,
    SNPEFF_FIELDS,
    VEP_FIELDS,
    Annotator,
    Fields,
    annotator_of,
    annovar_alleles,
    decoded,
    vep_mention,
)
from deogen.variants.readers.records import (
    OTHER_GENOME,
    Record,
    Source,
    assembly_named_in,
    names_other_genome,
    placed,
)
from deogen.variants.readers.splice_marks import marks_splicing, may_hold_marks, splice_test

FIXED = ["CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER"]
INFO = len(FIXED)
FIRST_SAMPLE = INFO + 2
OUR_PREFIX = "DEOGEN_"
MOST_ALLELES = 1000
_OF_TRANSCRIPT = ["SYMBOL", "Consequence", "Protein_change"]
_MOST_CELLS = 20_000_000  # in the rows of one record
_MOST_PAIRINGS = 2_000_000  # of an allele with a value in INFO
_WHOLE_ENTRY = "|"  # a name that no field can have

Annotation = tuple[Mention, bool]  # and whether it suggests an effect on splicing


def is_vcf(page: Page) -> bool:
    top = page.top if page.text else []
    return bool(top) and (top[0].startswith("##fileformat=VCF") or any(map(_is_column_line, top)))


def _is_column_line(line: str) -> bool:
    return line[:50].upper().startswith("\t".join(["#CHROM", *FIXED[1:], "INFO"]))


class Vcf:
    """Yields a record for each allele and gene. `vcf_blocks` reads the same, by columns."""

    def __init__(self, page: Page, info: Sequence[str] = ()) -> None:
        assert page.text
        self.text: TextFile = page.text
        top, self._check_size = page.top, page.check_size
        end = next((i for i, line in enumerate(top) if _is_column_line(line)), None)
        if end is None or not all(line.startswith("#") for line in top[:end] if "\t" in line):
            raise UnusableFileError(
                page.path, "is a VCF without a tab-separated #CHROM line above its records."
            )
        self.meta, self.column_line, self.header_end = top[:end], top[end], page.numbers[end]
        for number, line in zip(page.numbers[: end + 1], top, strict=False):
            if line.startswith("##") or number == self.header_end:
                self.text.account.fates[number] = Fate.HEADER
        version = re.match(r"##fileformat=VCFv(\d\.\d)", top[0])
        self.has_escapes = bool(version and version[1] >= "4.3")
        self.width = self.column_line.rstrip().count("\t") + 1
        self.samples = self.column_line.rstrip().split("\t")[FIRST_SAMPLE:]

        declared = _declared(self.meta, "INFO")
        self._numbers = {key: _attribute(line, "Number") for key, line in declared.items()}
        self.annotators = _annotators(declared, top[end + 1 :])
        self.has_splice_scores = any(re.search("(?i)spliceai|pangolin", line) for line in top)
        self.has_annovar = any("ALLELE_END" in line for line in top)
        fields = {name for annotator in self.annotators for name in annotator.fields}
        if unknown := [name for name in info if name not in declared and name not in fields]:
            problem = f"has no INFO field {unknown[0]}; it has {list(declared)[:100]}."
            raise UnusableFileError(page.path, problem)
        self.site_info = [name for name in info if name in declared]
        self.entry_info = [name for name in info if name not in declared]
        self._splice_tests = {name: test for name in fields if (test := splice_test(name))}
        used = {*VEP_FIELDS, *SNPEFF_FIELDS, *BCFTOOLS_FIELDS, *info, *self._splice_tests}
        self._used = {
            annotator.key: [(name, i) for i, name in enumerate(annotator.fields) if name in used]
            for annotator in self.annotators
        }

        contigs = _declared(self.meta, "contig")
        # Of a path, the folders may be anyone's.
        genomes = (line for line in self.meta if line.startswith(("##reference=", "##assembly=")))
        is_other = names_other_genome(" ".join(line.rpartition("/")[2] for line in genomes))
        self._contigs = _assembly_of(contigs) or OTHER_GENOME * is_other
        named = assembly_named_in("\n".join(self.meta), page.path.name)
        self.assembly = "" if self._contigs == OTHER_GENOME else self._contigs or named
        # hg19's chrM is another sequence than everyone else's, and two bases longer.
        is_usual = _attribute(contigs.get("chrM", ""), "length") == "16569"
        self._contig_names = {"chrM": "MT"} if is_usual else {}
        self._unannotated = [(self._bare(Mention("", "")), False)]
        lines = (line for line in self.text.lines() if line[0] > self.header_end)
        self._records = (record for line in lines for record in self.records_on(line))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._records)

    def source(self) -> Source:
        before = [*FIXED, "ALLELE_NUM", *self.site_info]
        columns = distinct([*before, *self.samples, *_OF_TRANSCRIPT, *self.entry_info])
        samples = columns[len(before) : len(before) + len(self.samples)]
        return Source(
            columns, self, self.assembly, False, samples, self.text.account, self._contigs
        )

    def contig(self, name: str) -> str:
        return self._contig_names.get(name, name)

    def records_on(self, numbered: Line) -> list[Record]:
        """None for a blank line or a comment; any other line is entered as a row."""
        number, line = numbered
        if line.startswith(("##fileformat", "##INFO=")) or _is_column_line(line):
            raise UnusableFileError(
                self.text.path,
                f"line {number} starts a second header, so this is two files joined; score them "
                "apart, or join them with `bcftools concat` or `bcftools merge`.",
            )
        if not line.strip():
            self.text.account.fates[number] = Fate.BLANK
        if not line.strip() or line.startswith("#"):
            return []
        cells = line.split("\t")
        if number == self.text.unended_line and self._is_cut(cells):
            raise cut_short(self.text.path, number)
        self.text.account.fates[number] = Fate.ROW
        if len(cells) < self.width:
            self._check_size(self.width)
        if problem := self._fault(cells):
            mention = self._bare(Mention("", "", error=UnreadableError(f"Line {number} {problem}")))
            blank = [""] * (len(FIXED) + 1 + len(self.site_info) + len(self.samples))
            return [Record(line, [mention], blank, line=number)]
        return self._alleles(number, cells)

    def _is_cut(self, cells: list[str]) -> bool:
        if len(cells) != self.width or len(cells) > INFO + 1:
            return len(cells) < self.width
        key, _, entries = cells[INFO].rpartition(";")[2].partition("=")
        last = entries.rpartition(",")[2]
        return any(a.key == key and not _fits(last, a) for a in self.annotators)

    def _fault(self, cells: list[str]) -> str:
        if len(cells) <= INFO or not re.fullmatch(r" *[0-9]{1,10} *", cells[1]):
            return (
                "is not a VCF record, which has a position and at least eight tab-separated "
                "columns; repair the line."
            )
        if FIRST_SAMPLE < len(cells) < self.width or any(cells[max(self.width, FIRST_SAMPLE) :]):
            return (
                f"has {len(cells)} columns and the header {self.width}, so its genotypes may be "
                "other samples'; repair the line."
            )
        alleles, values = cells[4].count(",") + 1, cells[INFO].count(",") + len(cells[INFO]) // 100
        if alleles > MOST_ALLELES or (alleles > 1 and alleles * values > _MOST_PAIRINGS):
            return "has too many alleles; split it with `bcftools norm -m-`."
        return ""

    def _alleles(self, number: int, cells: list[str]) -> list[Record]:
        info: dict[str, str] = {}
        has_marks = may_hold_marks(cells[INFO])
        is_wanted = has_marks or self.annotators or self.has_annovar or self.site_info
        for pair in cells[INFO].strip().split(";") if is_wanted else ():
            key, _, value = pair.partition("=")
            # `vep --keep_csq` writes its key twice.
            info[key] = f"{info[key]},{value}" if key in self._used and key in info else value
        chromosome, position, _, ref, alt = (cell.strip() for cell in cells[:5])
        contig, alts = self.contig(chromosome), alt.split(",")
        genotypes, records = self._genotypes(cells), []
        found = self._annotations(cells[INFO], info, position, ref.upper(), alt.upper())
        for allele, annotations in enumerate(found):
            shown = [chromosome, position, cells[2], ref, alts[allele], *cells[5:INFO]]
            shown += [
                str(allele + 1),
                *(self.value(k, info.get(k), allele) for k in self.site_info),
            ]
            shown += genotypes
            text = f"{chromosome}:{position}:{ref}:{alts[allele]}"
            dna = GenomicChange(contig, int(position), ref.upper(), alts[allele].upper())
            splicing = has_marks and self._site_marks_splicing(info, alts, allele)
            calls = partial(self._calls, cells, allele + 1) if self.samples else None
            has_change = any(mention.change for mention, _ in annotations)
            for mentions, marked in _by_gene(annotations or self._unannotated):
                if not (has_change and all(_is_neighbours(mention.terms) for mention in mentions)):
                    mentions = placed(mentions, dna)
                records.append(Record(text, mentions, shown, splicing or marked, number, calls))
            if len(records) * len(shown) > _MOST_CELLS:
                problem = f"line {number} would make over {_MOST_CELLS:,} cells, the limit."
                raise UnusableFileError(self.text.path, problem)
        return records

    def _annotations(
        self, whole: str, info: dict[str, str], position: str, ref: str, alt: str
    ) -> list[list[Annotation]]:
        """For each allele, all of the first annotator that has any, and others' that may matter."""
        found: list[list[Annotation]] = [[] for _ in range(alt.count(",") + 1)]
        for annotator in self.annotators:
            entries = self._entries(annotator, info.get(annotator.key, ""))
            for known, own in zip(found, by_allele(entries, position, ref, alt), strict=True):
                read = filter(None, (self._read(annotator, fields) for fields in own))
                is_first = not known
                known += [pair for pair in read if is_first or pair[0].change or pair[1]]
        if self.has_annovar and len(blocks := annovar_alleles(whole)) == len(found):
            for known, block in zip(found, blocks, strict=True):
                known += [] if known else [self._annotation(m, m.protein, {}) for m in block]
        return found

    def _entries(self, annotator: Annotator, value: str) -> list[Fields]:
        """An entry in another layout than the header's cannot be read, and may be the gravest."""
        texts = value.split(",") if value.strip(".") else []
        fitting = [text for text in texts if _fits(text, annotator)]
        entries = [self._fields(annotator, text) for text in fitting]
        if len(fitting) < len(texts) and not any(
            e.get(c) for e in entries for c in annotator.changes
        ):
            return []
        return entries

    def _fields(self, annotator: Annotator, entry: str) -> Fields:
        used = self._used[annotator.key]
        values = entry.split("|", used[-1][1] + 1)
        values += [""] * (used[-1][1] + 1 - len(values))
        fields = {name: values[index] for name, index in used}
        fields[_WHOLE_ENTRY] = entry
        return fields

    def mention_in(self, annotator: Annotator, entry: str) -> Mention | None:
        annotation = self._read(annotator, self._fields(annotator, entry))
        return annotation[0] if annotation else None

    def _read(self, annotator: Annotator, fields: Fields) -> Annotation | None:
        mention = annotator.mention(fields)
        if mention is None:
            return None
        return self._annotation(mention, fields.get(annotator.symbol) or mention.protein, fields)

    def _annotation(self, mention: Mention, symbol: str, fields: Fields) -> Annotation:
        cells = [symbol, mention.terms, mention.change]
        if self.entry_info:
            cells += [decoded(fields.get(name, "")) for name in self.entry_info]
        splicing = marks_splicing(fields.get(_WHOLE_ENTRY, mention.terms))
        for name, test in self._splice_tests.items():
            splicing = splicing or test(fields.get(name, ""))
        return mention._replace(cells=cells), splicing

    def _bare(self, mention: Mention) -> Mention:
        return mention._replace(cells=[""] * (len(_OF_TRANSCRIPT) + len(self.entry_info)))

    def value(self, key: str, text: str | None, allele: int) -> str:
        """An allele's share of an INFO field, which is None if the line lacks it."""
        if not text:
            return "" if text is None else "true"
        if (number := self._numbers.get(key)) == "A":
            text = "".join(text.split(",", allele + 1)[allele : allele + 1])
        elif number == "R":
            values = text.split(",", allele + 2)
            text = ",".join(values[:1] + values[allele + 1 : allele + 2])
        return decoded(text) if self.has_escapes else text

    def _site_marks_splicing(self, info: dict[str, str], alts: list[str], allele: int) -> bool:
        for key, text in info.items():
            test = splice_test(key)
            if test is None and (key in self._used or "plic" not in text.lower()):
                continue
            # ANNOVAR repeats its keys for each allele, and our own notes would mark themselves.
            if key.startswith(OUR_PREFIX) or (test is None and "ALLELE_END" in info):
                continue
            for value in self.value(key, text, allele).split(","):
                # SpliceAI names the allele first, and keeps the others' scores on a split line.
                first = value.partition("|")[0]
                is_anothers = "|" in value and first != alts[allele] and first in (*"ACGT", *alts)
                if not is_anothers and (marks_splicing(value) or (test and test(value))):
                    return True
        return False

    def _genotypes(self, cells: list[str]) -> list[str]:
        has_genotypes = len(cells) > FIRST_SAMPLE and cells[INFO + 1].partition(":")[0] == "GT"
        calls = cells[FIRST_SAMPLE : self.width] if has_genotypes else []
        return [call.partition(":")[0] for call in calls] + [""] * (len(self.samples) - len(calls))

    def _calls(self, cells: list[str], allele: int) -> Iterator[Call]:
        """The samples that carry an allele. GATK keeps the phase apart from GT, in PGT and PID."""
        keys = "".join(cells[INFO + 1 : FIRST_SAMPLE]).split(":")
        for sample, cell in zip(self.samples, cells[FIRST_SAMPLE:], strict=False):
            call = dict(zip(keys, cell.strip().split(":"), strict=False))
            genotype, phase_set = call.get("GT", "").lstrip("|/"), call.get("PS", "")
            is_phased_apart = genotype in ("0/1", "1/0") and call.get("PGT") in ("0|1", "1|0")
            if is_phased_apart:
                genotype, phase_set = call["PGT"], call.get("PID", "")
            copies = tuple(number == str(allele) for number in re.split("[|/]", genotype))
            if any(copies):
                yield Call(sample, copies, None if "/" in genotype else phase_set.strip("."))


def _declared(meta: list[str], kind: str) -> dict[str, str]:
    """The header's lines of one kind, by their ID; the first counts."""
    lines = [line for line in meta if line.startswith(f"##{kind}=<")]
    declared: dict[str, str] = {}
    for line in lines:
        declared.setdefault(_attribute(line, "ID"), line)
    return declared


def _attribute(line: str, name: str) -> str:
    found = re.search(rf"[<,] ?{name}=([^,>]*)", re.sub(r'"(?:[^"\\]|\\.)*+"?', "", line))
    return found[1] if found else ""


def _assembly_of(contigs: dict[str, str]) -> str:
    """By the chromosomes' lengths, if the header gives them."""
    stated = {
        (chromosome_number(name), _attribute(line, "length")) for name, line in contigs.items()
    }
    stated = {pair for pair in stated if 0 < pair[0] < MITOCHONDRION and pair[1].strip("0")}
    for assembly, lengths in LENGTHS.items():
        if 2 * len(stated.intersection(enumerate(map(str, lengths)))) > len(stated):
            return assembly
    return OTHER_GENOME if stated else ""


def _annotators(declared: dict[str, str], records: list[str]) -> list[Annotator]:
    """VEP's first. SnpEff and bcftools have fixed layouts, which need no header."""
    in_use = [key for key in ("ANN", "BCSQ") if any(re.search(f"[\t;]{key}=", r) for r in records)]
    found = (annotator_of(key, declared.get(key, "")) for key in {*declared, *in_use})
    order = {key: place for place, key in enumerate([*declared, *in_use])}
    ranked = sorted(filter(None, found), key=lambda a: (a.mention is not vep_mention, order[a.key]))
    return ranked[:4]


def _fits(entry: str, annotator: Annotator) -> bool:
    """Only VEP's layout can vary, and only VEP always writes every field."""
    return annotator.mention is not vep_mention or entry.count("|") + 1 == len(annotator.fields)


def _is_neighbours(terms: str) -> bool:
    return terms in ("upstream_gene_variant", "downstream_gene_variant")


def _by_gene(annotations: list[Annotation]) -> list[tuple[list[Mention], bool]]:
    genes: dict[str, list[Mention]] = defaultdict(list)
    splicing = set()
    for mention, affects_splicing in annotations:
        gene = mention.cells[0]  # its symbol, since VEP's merged cache gives a gene two ids
        genes[gene].append(mention)
        if affects_splicing:
            splicing.add(gene)
    if len(genes) > 1 and not any(m.change or m.error for m in genes.get("", ())):
        genes.pop("", None)  # regulatory features, which belong to no gene
    return [(mentions, gene in splicing) for gene, mentions in genes.items()]
