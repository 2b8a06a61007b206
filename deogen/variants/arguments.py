"""Variants as they are typed on a command line."""

import re
from collections.abc import Sequence
from os.path import isfile

from deogen.errors import UsageError
from deogen.variants.errors import quoted
from deogen.variants.genome import chromosome_number
from deogen.variants.identifiers import names_protein
from deogen.variants.notation import (
    holds_protein_change,
    is_nucleotide_level,
    is_readable,
    is_remark,
    parse_variant,
    split_names,
)
from deogen.variants.resolution import Resolver


def variants_in(words: Sequence[str], *, implied: bool = False) -> list[str | tuple[str, str]]:
    """Pair each change with the protein before it; a whole variant may stand anywhere.

    >>> variants_in(["TP53", "R175H", "R248Q", "BRCA1:C61G"])
    [('TP53', 'R175H'), ('TP53', 'R248Q'), 'BRCA1:C61G']
    """
    # Path.is_file would raise for a word as long as a sequence.
    if len(words) == 1 and isfile(words[0]) and not holds_protein_change(words[0]):  # noqa: PTH113
        raise UsageError(f"{quoted(words[0])} is a file; give it with --input.")
    words = _phrases(words)
    variants: list[str | tuple[str, str]] = []
    protein, unused = "", False
    for number, word in enumerate(words, 1):
        mention = parse_variant(word, implied=implied or bool(protein))
        if mention.protein or mention.transcript:
            variants.append(word)
            protein = mention.transcript or mention.protein
        elif not unused and (mention.dna or re.fullmatch(r"rs\d+", word)):
            variants.append(word)
        elif unused or number == len(words):
            if names_protein(word) and not is_readable(word):
                protein, unused = protein if unused else word, True
                break
            variants.append((protein, word) if protein else word)
            unused = False
        elif _starts_another_protein(word, protein, implied):
            protein, unused = word, True
        else:
            variants.append((protein, word) if protein else word)
    if unused:
        raise UsageError(f"Give a change after {quoted(protein)}, as in `P36897 N45S`.")
    return variants


def _starts_another_protein(word: str, protein: str, implied: bool) -> bool:
    """A misspelt gene does too, or its changes would be scored on the protein before it."""
    if not is_readable(word):
        return True
    # C1R and A2M are genes, unless they are changes that fit.
    is_gene = names_protein(word) and not (implied and holds_protein_change(word))
    return is_gene and Resolver().resolve(parse_variant(word, protein)).error is not None


def _phrases(words: Sequence[str]) -> list[str]:
    """Join again what the shell cut: `TP53 NM_000546.6`, `c.524G>A p.R175H` and `175 R H`."""
    phrases: list[str] = []
    for word in (word.rstrip(",;") for word in words):
        last = phrases[-1] if phrases else ""
        if split_names(word)[1] == word.upper() != "" and names_protein(last):
            phrases[-1] = f"{last}({word})"
        elif _completes(last, word):
            phrases[-1] = f"{last} {word}"
        else:
            phrases.append(word)
    return phrases


def _completes(last: str, word: str) -> bool:
    contig, *rest = re.split("[ :]", last)
    if chromosome_number(contig) and not parse_variant(last).dna:  # as in `chr7 140753336 A T`
        return bool(re.fullmatch("[ACGT>]+" if rest else r"\d{3,}", word))
    if last and is_remark(word) and not is_readable(word):
        return is_readable(parse_variant(f"{last} {word}").change)
    if is_nucleotide_level(parse_variant(last).change):
        return word.lstrip("(").startswith("p.") or (word[:1] == "(" and holds_protein_change(word))
    if word.lstrip("(").startswith("c.") and holds_protein_change(last):
        return word.startswith("(")
    position, *residues = last.split() or [""]
    return position.isdecimal() and len(residues) < 2 and word.isalpha() and len(word) <= 3
