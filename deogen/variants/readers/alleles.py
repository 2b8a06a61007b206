"""Which of a VCF line's annotations belong to which alternate allele."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from deogen.variants.consequences import DISRUPTIVE, kind_of, says_missense
from deogen.variants.readers.annotators import Fields


def by_allele(entries: list[Fields], position: str, ref: str, alt: str) -> list[list[Fields]]:
    """Each allele's entries. A line that was split or trimmed since has other alleles' too.

    Bases count for more than `ALLELE_NUM`, which no program renumbers as it drops alleles.
    """
    alts = alt.split(",")
    if not entries:
        return [[] for _ in alts]
    if "dna_change" in entries[0]:
        return _by_dna_change(entries, position, ref, alts)
    is_one_snv = len(ref) == len(alt) == 1 and alt in "ACGT"
    if "Allele" not in entries[0]:
        ways = [_by_number(entries, len(alts))]
    elif is_one_snv:
        ways = [[[entry for entry in entries if entry["Allele"].upper() == alt]]]
    elif alt.startswith("<") and len(alts) == 1:
        ways = [[entries]]  # each annotator has its own word for a symbolic allele
    else:
        ways = list(_by_bases(entries, ref, alts))
    possible = ([_possible(own, ref, a) for own, a in zip(way, alts, strict=True)] for way in ways)
    return [_agreeing(own) for own in max(possible, key=lambda way: sum(map(bool, way)))]


def _by_dna_change(
    entries: list[Fields], position: str, ref: str, alts: list[str]
) -> list[list[Fields]]:
    """bcftools csq names the allele only within codons; its other entries are for all alleles."""
    named = defaultdict(list)
    for number, entry in enumerate(entries):
        for change in set(entry["dna_change"].upper().split("+")):
            named[change].append(number)
    owned = (sorted(named[f"{position}{ref}>{alt}"] + named[""]) for alt in alts)
    return [[entries[number] for number in numbers] for numbers in owned]


def _by_bases(entries: list[Fields], ref: str, alts: list[str]) -> Iterator[list[list[Fields]]]:
    """The alleles' entries, under each spelling that tells the alleles apart."""
    named = _grouped(entries, "Allele")
    for names in _spellings(ref, alts):
        if len(set(names)) == len(set(alts)):
            yield [named[name] for name in names]
        else:  # CC>TC and CC>CT are both T at their shortest
            numbered = zip(_by_number(entries, len(alts)), names, strict=True)
            yield [[e for e in own if e["Allele"].upper() == name] for own, name in numbered]


def _by_number(entries: list[Fields], count: int) -> list[list[Fields]]:
    """Numbers hold only while the line has just the alleles that were numbered."""
    numbered = _grouped(entries, "ALLELE_NUM")
    if count == 1 and len(numbered) == 1:
        return [entries]
    numbers = [str(number + 1) for number in range(count)]
    are_current = numbered.keys() == {*numbers}
    return [numbered[number] if are_current else [] for number in numbers]


def _grouped(entries: list[Fields], field: str) -> defaultdict[str, list[Fields]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.get(field, "").upper()].append(entry)
    return groups


def _agreeing(entries: list[Fields]) -> list[Fields]:
    """One allele makes one change on a transcript; two show that another's is among them."""
    changes: dict[str, object] = {}
    for entry in entries:
        change = entry.get("Amino_acids") or entry.get("HGVSp") or entry.get("HGVS.p")
        transcript = entry.get("Feature") or entry.get("Feature_ID")
        if change and transcript and changes.setdefault(transcript, change) != change:
            return []
    return entries


def _possible(entries: list[Fields], ref: str, alt: str) -> list[Fields]:
    """An indel or a symbolic allele is no missense change, so such entries are another's."""
    if len(ref) == len(alt) and re.fullmatch("[ACGT]+", alt):
        return entries
    terms = (entry.get("Consequence") or entry.get("Annotation", "") for entry in entries)
    is_foreign = any(says_missense(words) and kind_of(words) not in DISRUPTIVE for words in terms)
    return [] if is_foreign else entries


def _spellings(ref: str, alts: list[str]) -> Iterator[list[str]]:
    """Alleles as VEP writes them, as the file and SnpEff do, and as `vep --minimal` does."""
    bases = [allele for allele in (ref, *alts) if allele != "*"]
    shortened = [alt if alt == "*" else alt[1:] or "-" for alt in alts]
    start_alike = len({allele[:1] for allele in bases}) == 1
    if start_alike and len(set(map(len, bases))) > 1:
        yield shortened
    yield alts
    if len(ref) > 1:
        yield [_minimal(ref, alt) for alt in alts]
        if start_alike:
            yield shortened  # the line may have had an indel before it was split


def _minimal(ref: str, alt: str) -> str:
    head = _shared_start(ref, alt)
    tail = _shared_start(ref[head:][::-1], alt[head:][::-1])
    return alt[head : len(alt) - tail] or "-"


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
