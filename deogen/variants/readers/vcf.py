"""VCF files annotated by VEP, SnpEff or bcftools csq.

Lines are split here, since htslib would rewrite numbers and stop at the first bad record.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from deogen.errors import UnusableFileError
from deogen.variants.consequences import says_splicing
from deogen.variants.errors import (
    HOW_TO_ANNOTATE,
    NotMissenseError,
    UnreadableError,
    UnsupportedError,
)
from deogen.variants.notation import Mention
from deogen.variants.readers.annotations import (
    BCFTOOLS_FIELDS,
    SNPEFF_FIELDS,
    VEP_FIELDS,
    Fields,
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
from deogen.variants.readers.tables import distinct

FIXED = ["CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER"]
INFO = len(FIXED)
_FIRST_SAMPLE = INFO + 2
_OF_TRANSCRIPT = ["SYMBOL", "Consequence", "Protein_change"]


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
        entries = self._entries(info)
        genotypes = self._genotypes(cells)
        alleles = []
        for number, own in enumerate(_by_allele(entries, position, ref.upper(), alt.upper())):
            shown = [chromosome, position, cells[2], ref, alts[number], *cells[5:INFO]]
            shown += [str(number + 1), *(self._value(info, k, number) for k in self._site_info)]
            text = f"{chromosome}:{position}:{ref}:{alts[number]}"
            splicing = self._spliceai_is_high(info, alts, number)
            alleles.append(
                [
                    Record(text, mentions, shown + genotypes, splicing or marked)
                    for mentions, marked in self._by_gene(own)
                ]
            )
        return alleles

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

    def _by_gene(self, entries: list[Fields]) -> Iterable[tuple[list[Mention], bool]]:
        genes: dict[str, list[Mention]] = defaultdict(list)
        splicing = set()
        for fields in entries:
            if self._annotator and (mention := self._annotator.mention(fields)):
                symbol = fields.get(self._annotator.symbol) or mention.protein
                cells = [symbol, mention.terms, mention.change]
                cells += [fields[name] for name in self._entry_info]
                genes[mention.protein].append(mention._replace(cells=cells))
                if says_splicing(mention.terms) or any(
                    spliceai_is_high(fields[name]) for name in self._entry_spliceai
                ):
                    splicing.add(mention.protein)
        if len(genes) > 1 and not any(m.change or m.error for m in genes.get("", ())):
            genes.pop("", None)  # regulatory features, which belong to no gene
        found = [(mentions, gene in splicing) for gene, mentions in genes.items()]
        return found or [([self._unannotated()], False)]

    def _unannotated(self) -> Mention:
        if self._annotator and self._annotator.mention is bcftools_mention:
            kind = "an allele in which bcftools csq finds no consequence"
            return self._bare(Mention("", "", error=NotMissenseError("", kind, harmless=True)))
        lacking = "This allele" if self._annotator else "This VCF"
        error = UnsupportedError(f"{lacking} has no protein annotation; {HOW_TO_ANNOTATE}.")
        return self._bare(Mention("", "", error=error))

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


def _by_allele(entries: list[Fields], position: str, ref: str, alt: str) -> list[list[Fields]]:
    """Each allele's entries. A line that was split after annotation has other alleles' too."""
    alts = alt.split(",")
    if entries and "dna_change" in entries[0]:
        changes = [set(e["dna_change"].upper().split("+")) for e in entries]
        return [
            [e for e, c in zip(entries, changes, strict=True) if c & {f"{position}{ref}>{a}", ""}]
            for a in alts
        ]
    if len(alts) > 1 and all(entry.get("ALLELE_NUM") for entry in entries):
        return [[e for e in entries if e["ALLELE_NUM"] == str(n + 1)] for n in range(len(alts))]
    if len(alts) == 1 and not (alt.isalpha() and all("Allele" in entry for entry in entries)):
        return [entries]
    given = [entry.get("Allele", "").upper() for entry in entries]
    names = max(_spellings(ref, alts), key=lambda names: len(set(names) & set(given)))
    return [[e for e, g in zip(entries, given, strict=True) if g == name] for name in names]


def _spellings(ref: str, alts: list[str]) -> Iterator[list[str]]:
    """Alleles as VEP writes them, as the file and SnpEff do, and as `vep --minimal` does."""
    bases = [allele for allele in (ref, *alts) if allele != "*"]
    if len(set(map(len, bases))) > 1 and len({allele[:1] for allele in bases}) == 1:
        yield [alt if alt == "*" else alt[1:] or "-" for alt in alts]
    yield alts
    if len(ref) > 1:
        yield [_minimal(ref, alt) for alt in alts]


def _minimal(ref: str, alt: str) -> str:
    head = _shared_start(ref, alt)
    tail = _shared_start(ref[head:][::-1], alt[head:][::-1])
    return alt[head : len(alt) - tail] or "-"


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
