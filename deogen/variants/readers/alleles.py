"""Which of a VCF line's annotations belong to which alternate allele."""

import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from deogen.variants.consequences import DISRUPTIVE, kind_of, says_missense
from deogen.variants.readers.annotators import Fields


def by_allele(entries: list[Fields], position: str, ref: str, alt: str) -> list[list[Fields]]:
    """Each allele's entries. A line that was split after annotation has other alleles' too."""
    alts = alt.split(",")
    if entries and "dna_change" in entries[0]:
        changes = [set(e["dna_change"].upper().split("+")) for e in entries]
        return [
            [e for e, c in zip(entries, changes, strict=True) if c & {f"{position}{ref}>{a}", ""}]
            for a in alts
        ]
    if len(alts) > 1 and all(entry.get("ALLELE_NUM") for entry in entries):
        ways = [[[e for e in entries if e["ALLELE_NUM"] == str(n + 1)] for n in range(len(alts))]]
    elif len(alts) == 1 and not (alt.isalpha() and all("Allele" in entry for entry in entries)):
        ways = [[entries]]
    else:
        ways = [
            [[e for e in entries if e.get("Allele", "").upper() == name] for name in names]
            for names in _spellings(ref, alts)
            if len(set(names)) == len(set(alts))  # CC>TC and CC>CT are both T at their shortest
        ]
    possible = ([_possible(own, ref, a) for own, a in zip(way, alts, strict=True)] for way in ways)
    return max(possible, key=lambda way: sum(map(bool, way)))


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
