"""Numberings other than UniProt's: MANE Select's, and older ones."""

from deogen.variants.pairwise import carry_over, reverse
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution
from deogen.variants.transcripts import differing_mane

_NUMBERED_WITHOUT_METHIONINE = ("Histone H", "Hemoglobin subunit", "Superoxide dismutase [Cu-Zn]")


def numbering_note(protein: Protein) -> str:
    if protein.accession not in differing_mane():
        return ""
    transcript, _ = differing_mane()[protein.accession]
    return f"Positions count on UniProt's sequence; MANE Select {transcript} is another isoform."


def mane_note(protein: Protein, change: Substitution) -> str:
    if protein.accession not in differing_mane():
        return ""
    transcript, stretches = differing_mane()[protein.accession]
    position = carry_over(change.position, reverse(stretches))
    if position is None:
        return numbering_note(protein)
    there = change._replace(position=position)
    return f"On MANE Select {transcript}, another isoform, this is {there}." * (there != change)


def numbering_hint(protein: Protein, change: Substitution) -> str:
    """What a change that does not fit would be, in a numbering where it does."""
    position: int | None = change.position + 1  # as HBB E6V and SOD1 A4V need
    numbering = "leaves out the first methionine"
    # Where MANE is another isoform, that is the likelier cause, and a neighbour fits by chance.
    if protein.accession in differing_mane():
        transcript, stretches = differing_mane()[protein.accession]
        position = carry_over(change.position, stretches)
        numbering = f"counts along MANE Select {transcript}"
    if position and protein.sequence[position - 1 : position] == change.wild_type:
        return f"if it {numbering}, it is {change._replace(position=position)}"
    return ""


def methionine_note(protein: Protein, change: Substitution) -> str:
    """Where the residue fits both in UniProt's numbering and in the one that papers use."""
    if not protein.name.startswith(_NUMBERED_WITHOUT_METHIONINE):
        return ""
    if protein.sequence[change.position : change.position + 1] != change.wild_type:
        return ""
    shifted = change._replace(position=change.position + 1)
    return (
        f"If this is the older numbering, which leaves out the first methionine, it is {shifted}."
    )
