"""What became of a variant, and what else a reader should know of it."""

from collections.abc import Sequence
from typing import NamedTuple

from deogen.variants.codons import CodonChange
from deogen.variants.consequences import GRAVE, Kind
from deogen.variants.errors import NeedsSequenceError, NotMissenseError, VariantError, titled
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution

_MOST_NOTED = 3  # the last exons of a protocadherin cluster serve 22 proteins


class Outcome(NamedTuple):
    """A change that can be scored, or an error. The protein is given whenever it is known."""

    protein: Protein | None
    substitution: Substitution | None
    error: VariantError | None = None
    transcript: str = ""
    note: str = ""
    canonical: bool = True  # whether the input's numbering is the canonical one
    coding_change: str = ""  # its c. name on the transcript
    codon: CodonChange | None = None  # where the bases are known
    others: tuple["Outcome", ...] = ()  # in genes that overlap
    shares_codon: bool = False  # with another variant of a sample, which changes its effect
    may_mean_pathogenic: bool = False  # in an older numbering, its name is a known disease variant

    @property
    def kind(self) -> str:
        """What it is instead of missense, if that is known."""
        return self.error.kind if isinstance(self.error, NotMissenseError) else ""

    @property
    def coding(self) -> bool:
        """False only for a change known to lie outside coding exons and their splice regions."""
        return self.kind not in (Kind.NON_CODING, Kind.UNTRANSLATED)

    @property
    def disrupts(self) -> bool:
        """Whether it breaks the protein or its splicing."""
        return self.kind in GRAVE

    def refused(self, error: VariantError) -> "Outcome":
        return self._replace(substitution=None, error=error, note="", codon=None, others=())


def elsewhere(chosen: Outcome, outcomes: Sequence[Outcome]) -> str:
    """What else the variant does, which the chosen outcome does not cover."""
    notes = {}
    for other in outcomes:
        differs = other.substitution not in (None, chosen.substitution)
        if other.protein and other.protein != chosen.protein and other.substitution:
            notes[other.protein.accession] = (
                f"It is also {other.substitution} in {titled(other.protein)}."
            )
        elif other.protein and isinstance(other.error, NeedsSequenceError):
            if other.protein != chosen.protein:
                notes[other.protein.accession] = f"It may also change {titled(other.protein)}."
        elif other.transcript == chosen.transcript and differs:
            notes["phased"] = f"With a variant in phase it is {other.substitution}."
        elif other.disrupts and other.kind != chosen.kind:
            notes[other.kind] = f"On {other.transcript or 'another transcript'} it is {other.kind}."
    return " ".join(list(notes.values())[:_MOST_NOTED])
