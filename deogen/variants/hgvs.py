"""Changes of DNA as they are written: coordinates, and HGVS `g.`, `m.` and `c.` names."""

import re
from functools import lru_cache
from typing import NamedTuple

from deogen.variants.consequences import Kind
from deogen.variants.errors import UnreadableError, UnsupportedError, quoted, several_changes
from deogen.variants.genome import GRCH37, GRCH38, MITOCHONDRION, assembly_named, chromosome_number

LONGEST_ALLELE = 1000
# The version of each chromosome's RefSeq accession in GRCh37. GRCh38 has the next.
_VERSIONS = (
    0,
    10,
    11,
    11,
    11,
    9,
    11,
    13,
    10,
    11,
    10,
    9,
    11,
    10,
    8,
    9,
    9,
    10,
    9,
    9,
    10,
    8,
    10,
    10,
    9,
)

_ASSEMBLY = re.compile(r"[\s(\[:;,-]*(?<![A-Z\d])(GRCH3[78](?:\.P\d+)?|HG19|HG38)\b[)\]]?")
_CONTIG = r"(?P<contig>NC_\d{6}(?:\.\d+)?|CHR\w+?|\d\d?|[XY]|MT?)"
_COORDINATE = re.compile(
    rf"{_CONTIG}[\s:_,;-]+(?:[GM]\.)?(?P<position>\d{{1,9}})(?:[\s:_,;-]+(?P=position))?[\s:_,;-]*"
    r"(?P<ref>[ACGTN]*|-)(?:[\s:_,;/]+|\s*-?>\s*|-)(?P<alt>[ACGTN]*|[-*.]|<[\w:*]+>)"
)
_NO_REFERENCE = re.compile(r"::|\d[\s:_,;]*-[\s:_,;/>]")  # of an insertion
_GENOMIC = re.compile(rf"(?:{_CONTIG}(?:\([\w-]+\))?[\s:]+(?:[GM]\.)?|M\.)(?P<edit>.+)")
_PLACE = r"([-*]?\d{1,9})([-+]\d{1,9})?"
_EDIT = re.compile(
    rf"{_PLACE}(?:_{_PLACE})?(?:([ACGT]+)[>/]([ACGT]+)|DEL([ACGT]*|\d+)INS([ACGT]+)"
    r"|(DEL|DUP|INS|INV|[ACGT]*=)([ACGT]*|\d+))"
)
_BASES_AROUND = re.compile(r"([ACGT])(\d{1,9})([ACGT])")  # G524A, as ANNOVAR writes it
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


class GenomicChange(NamedTuple):
    """An allele as a VCF gives it. With no `ref` (or `-`), it is inserted after `position`."""

    chromosome: str
    position: int
    ref: str  # N stands for a base that is not given
    alt: str
    assembly: str = ""  # if the change itself names one


class Edit(NamedTuple):
    """What follows the `c.` or `g.` of a name: `ref` becomes `alt`, from `first` to `last`."""

    first: int
    last: int
    ref: str
    alt: str
    into_intron: tuple[int, int] = (0, 0)  # of `first` and of `last`
    untranslated: tuple[bool, bool] = (False, False)
    is_duplication: bool = False

    @property
    def is_substitution(self) -> bool:
        """Whether it replaces coding bases with as many others."""
        is_coding = not any(self.into_intron + self.untranslated)
        return is_coding and len(self.ref) == len(self.alt) == self.last - self.first + 1


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


@lru_cache(maxsize=1024)  # A record repeats a name on many transcripts.
def parse_edit(text: str) -> Edit:
    """Read a name such as `c.524G>A`, `c.1798_1799delinsAA` or `c.375+1del`."""
    bare = re.sub(r"^[CGM]\.|\s", "", text.upper())
    if alleles := re.fullmatch(r"\[([^];]+)\](?:;\[(?:\1|\d*=)\])?", bare):
        bare = alleles[1]
    if around := _BASES_AROUND.fullmatch(bare):
        bare = around.expand(r"\2\1>\3")
    match = _EDIT.fullmatch(bare)
    if not match:
        if len(re.findall(r"\d(?:[ACGT]+>|DEL|DUP|INS)", bare)) > 1:
            raise several_changes(text)
        if re.search(r"[\d)?](?:DEL|DUP|INS|INV|CON|[ACGT]*\[\d+\]$)", bare):
            raise Kind.STRUCTURAL.error(text)  # with uncertain ends, or of something named
        raise _unreadable(text)
    start, start_offset, end, end_offset, ref, alt, deleted, inserted, word, bases = match.groups(
        ""
    )
    if not end:
        end, end_offset = start, start_offset
    first, last = (int(place.replace("*", "1" + "0" * 9)) for place in (start, end))
    offsets = int(start_offset or 0), int(end_offset or 0)
    ref = ref or (deleted if inserted else bases if word in ("DEL", "INV") else "")
    if ref.isalpha() and first == last and not any(offsets):
        last += len(ref) - 1
    if first == 0 or (last, offsets[1]) < (first, offsets[0]):
        raise _unreadable(text)
    unknown = "N" * min(last - first + 1, LONGEST_ALLELE + 1)
    ref, alt = ref if ref.isalpha() else unknown, alt or inserted
    if word == "INV" and len(ref) > 3:
        raise Kind.STRUCTURAL.error(text)
    if word == "INV" and "N" in ref:
        raise UnsupportedError(f"{quoted(text)} is an inversion; write it as a delins.")
    if word in ("DUP", "INS"):
        count = min(int(bases[:9]), LONGEST_ALLELE) if bases.isdecimal() else len(bases)
        ref, alt = "", "N" * count or unknown
    elif word and word != "DEL":
        alt = reverse_complement(ref) if word == "INV" else ref
    if ref and len(ref) != len(unknown) and not any(offsets):
        raise _unreadable(text)
    untranslated = not start.isdecimal(), not end.isdecimal()
    return Edit(first, last, ref, alt, offsets, untranslated, word == "DUP")


def standard_name(coding: str) -> str:
    """ANNOVAR's `c.G524A` is `c.524G>A`; other names stay as they are."""
    around = _BASES_AROUND.fullmatch(coding, 2)
    return around.expand(r"c.\2\1>\3") if around else coding


def _unreadable(text: str) -> UnreadableError:
    if re.search(r"\d[ACGT]$", text):
        return UnreadableError(
            f"{quoted(text)} lacks its new base; in a shell, put a name with > in quotes."
        )
    return UnreadableError(
        f"{quoted(text)} cannot be read as a change of DNA; write it as c.524G>A or "
        "chr17:7675088:C:T."
    )


def without_assembly(text: str) -> tuple[str, str]:
    """`chr7:140453136:A:T (hg19)` gives the coordinate, and GRCh37."""
    found = _ASSEMBLY.search(text.upper()) if text.isascii() else None
    if not found:
        return text, ""
    return (text[: found.start()] + text[found.end() :]).lstrip(" :-"), assembly_named(found[1])


def parse_genomic(text: str, assembly: str = "") -> GenomicChange:
    """Read a coordinate with its alleles, or a `g.` or `m.` name.

    >>> parse_genomic("NC_000007.14:g.140753336A>T")[1:]
    (140753336, 'A', 'T', 'GRCh38')
    """
    bare = re.sub(r"\d{1,3}(?:,\d{3})+(?!\d)", lambda m: m[0].replace(",", ""), text.upper())
    match = _COORDINATE.fullmatch(bare)
    if match and (match["ref"] or (match["alt"] and _NO_REFERENCE.search(bare))):
        position, ref, alt = int(match["position"]), match["ref"], match["alt"]
        if bare.startswith("NC_") and bare.count(":") == 3 and ref:
            position += 1  # SPDI, as ClinVar and dbSNP give it, counts from 0
    elif match := _GENOMIC.fullmatch(bare):
        if match["edit"].isdecimal():
            raise UnsupportedError(f"{quoted(text)} has no alleles; write it as chr17:7675088:C:T.")
        edit = parse_edit(text[-len(match["edit"]) :] if "," not in text else match["edit"])
        if any(edit.into_intron + edit.untranslated):
            raise _unreadable(text)
        position, ref, alt = edit.first, edit.ref, edit.alt
        if edit.is_duplication:  # with its whole span, which may hold an exon
            ref = "N" * min(edit.last - edit.first + 1, LONGEST_ALLELE + 1)
            alt = 2 * ref
        if len(ref) > LONGEST_ALLELE:
            ref, alt = "N", "<DUP>" if edit.is_duplication else "<DEL>"
    else:
        raise _unreadable(text)
    contig = match["contig"] or "MT"
    named = _assembly_of(contig)
    if named and assembly and named != assembly:
        raise UnsupportedError(f"{contig} is a chromosome of {named}, not of {assembly}.")
    return GenomicChange(contig.replace("CHR", "chr"), position, ref, alt, named or assembly)


def _assembly_of(contig: str) -> str:
    number, version = chromosome_number(contig), contig.partition(".")[2]
    if not (version and 0 < number < MITOCHONDRION):
        return ""
    assembly = {_VERSIONS[number]: GRCH37, _VERSIONS[number] + 1: GRCH38}.get(int(version[:9]))
    if not assembly:
        raise UnsupportedError(f"{contig} is in neither GRCh38 nor GRCh37; lift the variant over.")
    return assembly
