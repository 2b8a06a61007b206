"""What the search box understands beyond a variant's notation: proteins' names, in any order."""

import re
from functools import cache
from typing import NamedTuple

from deogen.variants.identifiers import names_protein, products, protein_named, search_proteins
from deogen.variants.proteome import Protein, human_proteome

_SUGGESTIONS = 8
_LONGEST_NAME = 200
_CHANGE = re.compile(r"\(?(?:[cp]\.\S+|[a-z]{1,3}\d{1,6}[a-z*=]{1,3})\)?", re.I)
_ASSEMBLY = re.compile(r"[\[(]?\b(GRCh3[78]|hg19|hg38)\b[\])]?:?", re.I)
_COORDINATE = re.compile(
    r"(?:chr)?(?:\d\d?|[XYM]|MT)[:\s_-](?:g\.)?[\d,]+\W?[ACGT]+\W[ACGT]+", re.I
)


class Suggestion(NamedTuple):
    text: str  # to search for
    detail: str


def understood(typed: str) -> tuple[str, str]:
    """The text as `predict` reads it, and the assembly that it names, if any."""
    assembly = _ASSEMBLY.search(typed)
    text = _ASSEMBLY.sub(" ", typed, 1).strip() if assembly else typed
    name, change = _split(text)
    if change and not name:
        protein_named("")  # Its refusal says that a protein is lacking.
    if names_protein(name):
        text = f"{name} {change}" if change and text.startswith(change) else text
    elif protein := _by_full_name(name):
        text = f"{_handle(protein)} {change}"
    return text.strip(), assembly[1] if assembly else ""


def suggestions(typed: str) -> list[Suggestion]:
    """Ways to complete the protein, which keep the change; or the assemblies of a coordinate."""
    typed = typed.strip()
    if _COORDINATE.fullmatch(typed):
        return [
            Suggestion(f"{typed} {new}", f"On the assembly {new} ({old})")
            for new, old in [("GRCh38", "hg38"), ("GRCh37", "hg19")]
        ]
    name, change = _split(typed)
    named = _by_words(name)
    exact = [protein for protein in named[:1] if protein.name.upper() == name.upper()]
    found = dict.fromkeys(
        [*products(name)[0], *exact, *search_proteins(name, _SUGGESTIONS), *named]
    )
    return [
        Suggestion(
            f"{_handle(one)} {change}".strip(),
            f"{one.accession} · {one.name} · {len(one):,} residues",
        )
        for one in list(found)[:_SUGGESTIONS]
    ]


def _split(text: str) -> tuple[str, str]:
    """The words of the protein, and those of the change. S100P and C1R are proteins."""
    words = text.split()
    changes = [word for word in words if _CHANGE.fullmatch(word) and not names_protein(word)]
    return " ".join(word for word in words if word not in changes), " ".join(changes)


def _handle(protein: Protein) -> str:
    """Its gene's symbol, unless that means another protein."""
    candidates, certain = products(protein.gene) if protein.gene else ((), False)
    return protein.gene if certain and candidates[0] == protein else protein.accession


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Z\d]+", name.upper()))


@cache
def _names() -> list[frozenset[str]]:
    return list(map(_words, human_proteome().names))


def _by_words(name: str) -> list[Protein]:
    """Those whose names have all these words, the shortest first."""
    words = _words(name)
    if not words or len(name) > _LONGEST_NAME:
        return []
    found = sorted((len(own), index) for index, own in enumerate(_names()) if words <= own)
    return [human_proteome()[index] for _, index in found[:_SUGGESTIONS]]


def _by_full_name(name: str) -> Protein | None:
    """The one protein that has this name, or several words of it, as in "hemoglobin beta"."""
    found = _by_words(name)
    exact = [protein for protein in found if protein.name.upper() == name.upper()]
    only = exact or (found if " " in name else [])
    return only[0] if len(only) == 1 else None
