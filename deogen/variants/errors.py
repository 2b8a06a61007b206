"""Why a variant gets no score: one error for each status of a result."""

from collections.abc import Iterable, Sequence

from deogen.errors import DeogenError
from deogen.variants.proteome import Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution

OK = "ok"
HOW_TO_ANNOTATE = "give its chromosome, position and alleles, or its c. name"
HOW_TO_GET_SEQUENCE = (
    "give the genome with --reference FASTA, or let deogen download MANE's transcripts "
    "(`deogen data fetch mane-rna mane-gff`)"
)
_LONGEST_QUOTE = 60


def quoted(text: str) -> str:
    """A user's text, short enough to stand in a sentence."""
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def listed(names: Iterable[str]) -> str:
    """A few of a user's names or labels, to stand in a sentence."""
    names = list(names)
    shown = ", ".join(repr(name[:40]) for name in names[:6])
    return shown + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def printable(text: str) -> str:
    """A user's text with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def joined(*notes: str) -> str:
    return " ".join(filter(None, notes))


def titled(protein: Protein) -> str:
    return f"{protein.accession} ({protein.gene})" if protein.gene else protein.accession


def _maybe_dna(protein: Protein, change: Substitution) -> str:
    """MTHFR C677T and F2 G20210A look like changes of a protein."""
    of_bases = {change.wild_type, change.mutant} <= set("ACGT")
    name = f"{'m' if protein.gene.startswith('MT-') else 'c'}.{change.position}"
    return (
        f" If the letters are bases, it may be {name}{change.wild_type}>{change.mutant}." * of_bases
    )


class VariantError(DeogenError):
    """A variant that cannot be scored. In a file it becomes a row's `status` and `reason`."""

    exit_status = 1
    status: str
    harmless = False  # true only if the variant is known to leave the protein as it is

    @property
    def reason(self) -> str:
        return str(self)


class UnreadableError(VariantError):
    status = "unreadable"


class UnsupportedError(VariantError):
    status = "unsupported"


def several_changes(text: str) -> UnsupportedError:
    return UnsupportedError(
        f"{quoted(text)} is a multiple change, and deogen scores single substitutions; each can be "
        "given alone, but their scores do not add up to the joint effect."
    )


class ContradictionError(UnsupportedError):
    """Two things that an input says of one variant cannot both be true."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}; check the names, their transcript and the assembly.")


class NeedsSequenceError(VariantError):
    status = "needs_sequence"

    def __init__(
        self,
        candidates: Sequence[str],
        *,
        in_mane: bool = True,
        caveat: str = "as the codon's other bases decide",
    ) -> None:
        advice = HOW_TO_GET_SEQUENCE if in_mane else "give the genome with --reference FASTA"
        names = " or ".join(candidates)
        super().__init__(f"This is {names}, {caveat}; {advice}.")
        self.candidates = list(candidates)


class BaseMismatchError(VariantError):
    status = "reference_mismatch"


class UnknownProteinError(VariantError):
    status = "unknown_protein"

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(reason)
        self.name = name


class AmbiguousProteinError(VariantError):
    status = "ambiguous_protein"

    def __init__(self, name: str, candidates: Sequence[Protein]) -> None:
        choices = " or ".join(map(titled, candidates))
        super().__init__(f"{quoted(name)} can mean {choices}; give the accession that you mean.")
        self.name, self.candidates = name, [protein.accession for protein in candidates]


class NotMissenseError(VariantError):
    status = "not_missense"

    def __init__(self, change: str, kind: str, *, harmless: bool = False, caveat: str = "") -> None:
        subject = quoted(change) if change else "This"
        advice = "" if harmless else ", so assess it by other means"
        super().__init__(
            f"{subject} is {kind}{caveat}; deogen scores only missense changes{advice}."
        )
        self.change, self.kind, self.harmless = change, kind, harmless


class OutOfRangeError(VariantError):
    status = "out_of_range"

    def __init__(self, protein: Protein, change: Substitution) -> None:
        position = change.position
        super().__init__(
            f"Position {position} lies outside {titled(protein)}, whose residues are numbered 1 to "
            f"{len(protein)}; if it counts along another isoform, name that transcript."
            + _maybe_dna(protein, change)
        )
        self.accession, self.position, self.length = protein.accession, position, len(protein)


class ReferenceMismatchError(VariantError):
    """The protein has the residue `found` at `position`, and not the one `given`."""

    status = "reference_mismatch"

    def __init__(self, protein: Protein, change: Substitution, hint: str = "") -> None:
        self.accession, self.position = protein.accession, change.position
        self.given, self.found = change.wild_type, protein.sequence[change.position - 1]
        names = {**THREE_LETTER, "U": "Sec"}
        advice = "name the transcript or use the canonical UniProt position"
        cause = f"it may be numbered on another isoform or the mature protein: {hint or advice}"
        if self.found == change.mutant:
            cause = f"UniProt may hold the other allele of a common variant, or {cause}"
        super().__init__(
            f"Residue {self.position} of {titled(protein)} is {self.found} "
            f"({names.get(self.found, 'unknown')}), not {self.given} ({names[self.given]}); "
            f"{cause}.{'' if hint else _maybe_dna(protein, change)}"
        )


class OtherIsoformError(VariantError):
    status = "other_isoform"

    def __init__(self, transcript: str, reason: str) -> None:
        super().__init__(reason)
        self.transcript = transcript
