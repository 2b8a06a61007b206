"""dbSNP's rs numbers, as far as UniProt's variants have them."""

import re

from deogen.variants.errors import HOW_TO_ANNOTATE, ContradictionError, UnsupportedError, titled
from deogen.variants.humsavar import humsavar
from deogen.variants.proteome import Protein, protein_at
from deogen.variants.substitution import Substitution

RS_NUMBER = re.compile(r"rs[1-9]\d{0,9}")  # RS1, in capitals, is a gene


def _listed(name: str) -> list[tuple[Protein, Substitution]]:
    columns = humsavar().variants[humsavar().rs_number == int(name[2:])].names()
    return [
        (protein_at(accession), Substitution(text[0], int(text[1:-1]), text[-1]))
        for accession, text in zip(columns["accession"], columns["variant"], strict=True)
    ]


def variant_of(name: str, protein: Protein | None) -> tuple[Protein, Substitution]:
    """The one change that UniProt lists for the number, in this protein if one is given."""
    if not (listed := _listed(name)):
        raise UnsupportedError(
            f"deogen knows only the rs numbers of UniProt's missense variants, and {name} is not "
            f"one; {HOW_TO_ANNOTATE}."
        )
    own = [variant for variant in listed if protein in (None, variant[0])]
    if protein and not own:
        raise ContradictionError(f"{name} is not a variant of {titled(protein)} in UniProt")
    if len(own) > 1:
        raise UnsupportedError(f"{name} stands for several changes; give {_names(own)}.")
    return own[0]


def check_rs_number(name: str, protein: Protein, change: Substitution) -> None:
    """Raise if UniProt lists the number only at other residues. It may have any allele."""
    listed = _listed(name)
    if listed and (protein, change.position) not in [(p, other.position) for p, other in listed]:
        raise ContradictionError(f"{name} is {_names(listed)}, so it is not {change}")


def _names(variants: list[tuple[Protein, Substitution]]) -> str:
    return " or ".join(f"{protein.short_name} {change}" for protein, change in variants)
