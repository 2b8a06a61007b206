"""What a reader should know of how a name or a position was understood."""

from functools import lru_cache

from deogen.variants.errors import titled
from deogen.variants.identifiers import products
from deogen.variants.pairing import carry_over, reverse
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution
from deogen.variants.transcripts import differing_mane


def joined(first: str, second: str) -> str:
    return f"{first} {second}" if first and second else first or second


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
    transcript, stretches = differing_mane().get(protein.accession, ("", ()))
    for position, numbering in [
        (carry_over(change.position, stretches), f"counts along MANE Select {transcript}"),
        (change.position + 1, "leaves out the first methionine"),  # as HBB E6V and SOD1 A4V do
    ]:
        if position and protein.sequence[position - 1 : position] == change.wild_type:
            return f"if it {numbering}, it is {change._replace(position=position)}"
    return ""
