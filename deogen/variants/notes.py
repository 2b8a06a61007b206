"""What a reader should know of how a name or a position was understood."""

from functools import lru_cache

from deogen.variants.errors import titled
from deogen.variants.identifiers import products
from deogen.variants.pairing import carry_over, reverse
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution
from deogen.variants.transcripts import differing_mane

_NUMBERED_WITHOUT_METHIONINE = ("Histone H", "Hemoglobin subunit", "Superoxide dismutase [Cu-Zn]")


def joined(*notes: str) -> str:
    return " ".join(filter(None, notes))


@lru_cache(maxsize=1 << 16)
def naming_note(name: str) -> str:
    candidates, certain = products(name)
    if not certain:
        return ""
    protein, *others = candidates
    if others:
        return (
            f"{name} is read as {protein.accession}, by MANE Select; the gene has another product: "
            f"{', '.join(other.accession for other in others)}."
        )
    upper = name.upper()
    known = (protein.gene.upper(), protein.accession, protein.entry_name, protein.sequence)
    if upper.startswith(("ENSG", "HGNC:")) or any(word and word in upper for word in known):
        return ""
    return f"{name} is read as {titled(protein)}."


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
