"""VCF files annotated by VEP, SnpEff, bcftools csq or ANNOVAR.

Lines are split here, since htslib would rewrite numbers and stop at the first bad record.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from deogen.errors import UnusableFileError
from deogen.io.tables import distinct
from deogen.variants.consequences import says_splicing
from deogen.variants.errors import (
    HOW_TO_ANNOTATE,
    NotMissenseError,
    UnreadableError,
    UnsupportedError,
)
from deogen.variants.notation import Mention
from deogen.variants.readers.alleles import by_allele
from deogen.variants.readers.annotators import (
    BCFTOOLS_FIELDS,
    SNPEFF_FIELDS,
    VEP_FIELDS,
    Fields,
    annovar_alleles,
    bcftools_mention,
    snpeff_mention,
    vep_mention,
)
from deogen.variants.readers.records import (
    Record,
    Source,
    assembly_named_in,
    is_spliceai_field,
    spliceai_is_high,
)

FIXED = ["CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER"]
INFO = len(FIXED)
_FIRST_SAMPLE = INFO + 2
_OF_TRANSCRIPT = ["SYMBOL", "Consequence", "Protein_change"]

Annotation = tuple[Mention, bool]  # and whether it suggests an effect on splicing


class Annotator(NamedTuple):
    key: str
    fields: Sequence[str]
    mention: Callable[[Fields], Mention | None]
    symbol: str  # the field that holds the gene's symbol


class Site(NamedTuple):
    """A line, and for each alternate allele a record for each gene."""

    line: str
    alleles: list[list[Record]]


def is_vcf(top: Sequence[str]) -> bool:
    return top[0].startswith("##fileformat=VCF") or any(map(_is_column_line, top))


def _is_column_line(line: str) -> bool:
    return line.upper().startswith("\t".join(["#CHROM", *FIXED[1:], "INFO"]))


class Vcf:
    def __init__(self, path: Path, top: list[str], lines: Iterator[str], info: Sequence[str]):
        end = next((i for i, line in enumerate(top) if _is_column_line(line)), None)
        if end is None:
            raise UnusableFileError(path, "is a VCF without its tab-separated #CHROM line.")
        self.meta, self.column_line = top[:end], top[end]
        self._lines = chain(top[end + 1 :], lines)
        self._samples = self.column_line.rstrip().split("\t")[_FIRST_SAMPLE:]
        declared = {
            m[1]: m[0] for line in self.meta if (m := re.match(r"##INFO=<ID=([^,]+).*", line))
        }
        self._numbers = {
            key: re.findall(r"Number=(\w+)", line)[:1] for key, line in declared.items()
        }
        self._annotator = annotator = _annotator(declared, top[end + 1 :])
        fields = annotator.fields if annotator else ()
        if unknown := [name for name in info if name not in declared and name not in fields]:
            raise UnusableFileError(
                path, f"has no INFO field {unknown[0]}; it has {list(declared)}."
            )
        self._site_info = [name for name in info if name in declared]
        self._entry_info = [name for name in info if name not in declared]
        self._site_spliceai = [key for key in declared if is_spliceai_field(key)] or ["SpliceAI"]
        self._entry_spliceai = [name for name in fields if is_spliceai_field(name)]
        used = {*VEP_FIELDS, *SNPEFF_FIELDS, *BCFTOOLS_FIELDS, *info, *self._entry_spliceai}
        self._used = [(name, index) for index, name in enumerate(fields) if name in used]
        contigs = [line for line in self.meta if re.match(r"##contig=<ID=(chr)?1,", line)]
        self.assembly = assembly_named_in("".join(contigs), "\n".join(self.meta), path.name)

    def source(self) -> Source:
        columns = [*FIXED, "ALLELE_NUM", *self._site_info, *self._samples]
        columns += _OF_TRANSCRIPT + self._entry_info
        records = (record for site in self.sites() for allele in site.alleles for record in allele)
        return Source(distinct(columns), records, self.assembly)

    def sites(self) -> Iterator[Site]:
        for line in self._lines:
            if line.strip() and not line.startswith("#"):
                yield Site(line, self._alleles(line))

    def _alleles(self, line: str) -> list[list[Record]]:
        cells = line.split("\t")
        if len(cells) <= INFO or not cells[1].strip().isdecimal():
            error = UnreadableError(
                "This is not a VCF record, which has a position and at least eight tab-separated "
                "columns; repair the line."
            )
            blank = [""] * (len(FIXED) + 1 + len(self._site_info) + len(self._samples))
            return [[Record(line, [self._bare(Mention("", "", error=error))], blank)]]
        info = dict(pair.partition("=")[::2] for pair in cells[INFO].strip().split(";"))
        chromosome, position, _, ref, alt = (cell.strip() for cell in cells[:5])
        alts = alt.split(",")
        genotypes = self._genotypes(cells)
        alleles = []
        for number, found in enumerate(self._annotations(cells, info)):
            shown = [chromosome, position, cells[2], ref, alts[number], *cells[5:INFO]]
            shown += [str(number + 1), *(self._value(info, k, number) for k in self._site_info)]
            text = f"{chromosome}:{position}:{ref}:{alts[number]}"
            splicing = self._spliceai_is_high(info, alts, number)
            alleles.append(
                [
                    Record(text, mentions, shown + genotypes, splicing or marked)
                    for mentions, marked in _by_gene(found)
                ]
            )
        return alleles

    def _annotations(self, cells: list[str], info: dict[str, str]) -> list[list[Annotation]]:
        """At least one for each allele."""
        position, ref, alt = (cells[column].strip().upper() for column in (1, 3, 4))
        if (
            not self._annotator
            and len(blocks := annovar_alleles(cells[INFO])) == alt.count(",") + 1
        ):
            return [[self._annotation(m, m.protein, {}) for m in block] for block in blocks]
        entries = self._entries(info)
        return [
            list(self._read(own)) or [(self._unannotated(bool(entries)), False)]
            for own in by_allele(entries, position, ref, alt)
        ]

    def _entries(self, info: dict[str, str]) -> list[Fields]:
        if not self._annotator or not info.get(self._annotator.key, ".").strip("."):
            return []
        count = len(self._annotator.fields)
        entries: list[Fields] = []
        for entry in info[self._annotator.key].split(","):
            values = entry.split("|")
            values += [""] * (count - len(values))
            entries.append({name: values[index] for name, index in self._used})
        return entries

    def _read(self, entries: list[Fields]) -> Iterator[Annotation]:
        for fields in entries:
            if self._annotator and (mention := self._annotator.mention(fields)):
                symbol = fields.get(self._annotator.symbol) or mention.protein
                yield self._annotation(mention, symbol, fields)

    def _annotation(self, mention: Mention, symbol: str, fields: Fields) -> Annotation:
        cells = [symbol, mention.terms, mention.change]
        cells += [fields[name] for name in self._entry_info]
        splicing = says_splicing(mention.terms) or any(
            spliceai_is_high(fields[name]) for name in self._entry_spliceai
        )
        return mention._replace(cells=cells), splicing

    def _unannotated(self, has_others: bool) -> Mention:
        """If the line has other entries, this allele's may have been lost as it was rewritten."""
        if self._annotator and self._annotator.mention is bcftools_mention and not has_others:
            kind = "an allele in which bcftools csq finds no consequence"
            return self._bare(Mention("", "", error=NotMissenseError("", kind, harmless=True)))
        lacking = "This allele has no protein annotation"
        if not self._annotator:
            lacking = "This VCF declares no protein annotation that deogen reads"
        return self._bare(Mention("", "", error=UnsupportedError(f"{lacking}; {HOW_TO_ANNOTATE}.")))

    def _bare(self, mention: Mention) -> Mention:
        return mention._replace(cells=[""] * (len(_OF_TRANSCRIPT) + len(self._entry_info)))

    def _genotypes(self, cells: list[str]) -> list[str]:
        has_genotypes = len(cells) > _FIRST_SAMPLE and cells[INFO + 1].split(":")[0] == "GT"
        calls = cells[_FIRST_SAMPLE:][: len(self._samples)] if has_genotypes else []
        return [call.partition(":")[0] for call in calls] + [""] * (len(self._samples) - len(calls))

    def _value(self, info: dict[str, str], key: str, allele: int) -> str:
        if key not in info:
            return ""
        if self._numbers[key] == ["A"]:
            return "".join(info[key].split(",")[allele : allele + 1])
        if self._numbers[key] == ["R"]:
            values = info[key].split(",")
            return ",".join(values[:1] + values[allele + 1 : allele + 2])
        return info[key] or "true"

    def _spliceai_is_high(self, info: dict[str, str], alts: list[str], allele: int) -> bool:
        others = set(alts) - {alts[allele]}
        values = (value for key in self._site_spliceai for value in info.get(key, "").split(","))
        return any(v and v.partition("|")[0] not in others and spliceai_is_high(v) for v in values)


def _annotator(declared: dict[str, str], records: list[str]) -> Annotator | None:
    for key, line in declared.items():
        layout = re.search(r"Format: *'?([^\"']+)", line)
        fields = [name.strip() for name in layout[1].split("|")] if layout else []
        if "Consequence" in fields and {"Feature", "HGVSp", "Amino_acids"} & set(fields):
            return Annotator(key, fields, vep_mention, "SYMBOL")
    for annotator in (
        Annotator("ANN", SNPEFF_FIELDS, snpeff_mention, "Gene_Name"),
        Annotator("BCSQ", BCFTOOLS_FIELDS, bcftools_mention, "gene"),
    ):
        in_use = re.compile(rf"[\t;]{annotator.key}=")
        if annotator.key in declared or any(map(in_use.search, records)):
            return annotator
    return None


def _by_gene(annotations: list[Annotation]) -> Iterable[tuple[list[Mention], bool]]:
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
