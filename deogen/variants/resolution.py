"""From what an input says of a variant to a checked change of one protein, or to an error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deogen.variants.consequences import DISRUPTIVE, Kind, gravity, kind_of, says_missense
from deogen.variants.errors import (
    HOW_TO_ANNOTATE,
    OK,
    AmbiguousProteinError,
    NotMissenseError,
    OutOfRangeError,
    ReferenceMismatchError,
    UnsupportedError,
    VariantError,
    joined,
    titled,
)
from deogen.variants.identifiers import LONGEST_SEQUENCE, naming_note, products, protein_named
from deogen.variants.notation import (
    Mention,
    is_nucleotide_level,
    parse_change,
    several_changes,
)
from deogen.variants.numbering import mane_note, methionine_note, numbering_hint
from deogen.variants.pairwise import identical_stretches
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution, Variants
from deogen.variants.transcripts import (
    Edition,
    editions,
    is_canonical,
    other_isoform,
    place,
    unknown_transcript,
)

_GRAVE = (*DISRUPTIVE, Kind.SPLICE_SITE, Kind.STRUCTURAL)


class Outcome(NamedTuple):
    """A change that can be scored, or an error. The protein is given whenever it is known."""

    protein: Protein | None
    substitution: Substitution | None
    error: VariantError | None = None
    transcript: str = ""
    note: str = ""
    canonical: bool = True  # whether the input's numbering is the canonical one


@dataclass(frozen=True)
class Resolver:
    """The rules of resolution, with what is known of a whole input.

    Attributes
    ----------
    protein, transcript : serve mentions that name neither
    covered : if only that protein can be scored, whether each of its residues can
    offset : added to every position
    held : which proteins the model's atlas holds, if not all
    assembly : the genome build of the annotation, where the file says
    sequences : the user's protein sequences, by transcript id
    """

    protein: Protein | None = None
    transcript: str = ""
    covered: NDArray[np.bool_] | None = None
    offset: int = 0
    held: NDArray[np.bool_] | None = None
    assembly: str = ""
    sequences: Mapping[str, str] = field(default_factory=dict)

    def resolve(self, mention: Mention) -> Outcome:
        if self.transcript and not (mention.protein or mention.transcript):
            mention = mention._replace(transcript=self.transcript)
        if mention.error:
            return self._failed(mention, mention.error)
        try:
            outcome = self._on_transcript(mention) if mention.transcript else self._direct(mention)
        except VariantError as error:
            return self._failed(mention, error)
        is_limited = self.covered is not None or self.held is not None
        if is_limited and (reason := self._lack(outcome)):
            return outcome._replace(substitution=None, error=UnsupportedError(reason), note="")
        return outcome

    def _lack(self, outcome: Outcome) -> str:
        """Why there are no features for a change that is in order, if so."""
        protein, change = outcome.protein, outcome.substitution
        assert protein and change
        if self.covered is not None and self.protein is not None:
            if protein != self.protein:
                return f"The alignment is for {titled(self.protein)}; score other proteins apart."
            if not self.covered[change.position - 1]:
                return (
                    f"No homolog is aligned at residue {change.position}; give a fuller alignment."
                )
        elif self.held is not None and not self.held[protein.index]:
            return f"The model's atlas lacks {titled(protein)}; build one that has it."
        return ""

    def _named(self, name: str) -> Protein:
        if self.protein and name in ("", self.protein.accession, self.protein.sequence):
            return self.protein
        return protein_named(name)

    def _direct(self, mention: Mention) -> Outcome:
        # An annotator's verdict on a gene that has no protein is better than "unknown protein".
        if mention.protein and not mention.terms:
            protein, change = self._named(mention.protein), _change_of(mention)
        else:
            change, protein = _change_of(mention), self._named(mention.protein)
        change = self._shifted(change)
        _check(protein, change)
        for name in mention.also_named:
            _check_rival(name, protein, change, mention.protein)
        note = naming_note(mention.protein) if mention.protein != protein.accession else ""
        note = joined(note, mane_note(protein, change), methionine_note(protein, change))
        return Outcome(protein, change, None, "", note)

    def _shifted(self, change: Substitution) -> Substitution:
        return change._replace(position=change.position + self.offset) if self.offset else change

    def _on_transcript(self, mention: Mention) -> Outcome:
        given, transcript = self._shifted(_change_of(mention)), mention.transcript
        possible = self._editions(mention)
        if not possible and mention.terms and not mention.protein:
            problem = "which is not known to encode a canonical sequence"
            raise other_isoform(str(given), transcript, problem)
        if not possible:
            raise unknown_transcript(transcript)
        protein, position = place(given, transcript, possible)
        named, certain = products(mention.protein) if mention.protein else ((), False)
        if certain and not mention.terms and named[0].gene != protein.gene:
            raise AmbiguousProteinError(f"{transcript}({mention.protein})", [protein, named[0]])
        change = given._replace(position=position)
        _check(protein, change, f"it was given as {given} on {transcript}, so check that version")
        canonical = is_canonical(possible)
        mapped = f"{given} on {transcript} is {change} on {protein.accession}, by alignment."
        note = joined("" if canonical else mapped, mention.note)
        return Outcome(protein, change, None, transcript, note, canonical)

    def _editions(self, mention: Mention) -> tuple[Edition, ...]:
        known = editions(mention.transcript, self.assembly, mention.length)
        protein = known[0].protein if known else self._likely_protein(mention.protein)
        if protein is None:
            return ()
        sequence = mention.sequence or self.sequences.get(mention.transcript, "")
        if 0 < len(sequence) <= LONGEST_SEQUENCE and mention.length in (0, len(sequence)):
            return (_aligned(sequence, protein),)
        return known or (Edition(protein, (), 0),)

    def _likely_protein(self, name: str) -> Protein | None:
        if not name:
            return self.protein
        candidates, certain = products(name[: LONGEST_SEQUENCE + 1])
        return candidates[0] if certain else None

    def _failed(self, mention: Mention, error: VariantError) -> Outcome:
        error = error.with_traceback(None)
        if not mention.transcript:
            return Outcome(self._likely_protein(mention.protein), None, error)
        possible = self._editions(mention)
        protein = possible[0].protein if possible else None
        return Outcome(protein, None, error, mention.transcript, "", is_canonical(possible))


def _change_of(mention: Mention) -> Substitution:
    if not mention.terms:
        return parse_change(mention.change)
    kind, missense = kind_of(mention.terms), says_missense(mention.terms)
    if not mention.change or is_nucleotide_level(mention.change):
        if missense:
            raise UnsupportedError(
                f"This missense change is given without its residues; {HOW_TO_ANNOTATE}."
            )
        if kind or not mention.change:
            raise (kind or Kind.UNKNOWN).error(mention.change)
    elif kind in DISRUPTIVE and not missense:
        # VEP writes a frameshift that stops at once as a stop gain, for one.
        raise kind.error(mention.change)
    try:
        return parse_change(mention.change)
    except NotMissenseError as error:
        if missense and error.kind == Kind.IN_FRAME:
            raise several_changes(mention.change) from None
        if error.harmless and kind in (Kind.SPLICE_SITE, Kind.SPLICE_REGION):
            raise NotMissenseError(mention.change, f"{error.kind} in a splice region") from None
        raise


def _check(protein: Protein, change: Substitution, hint: str = "") -> None:
    if not 0 < change.position <= len(protein.sequence):
        raise OutOfRangeError(protein, change)
    if protein.sequence[change.position - 1] != change.wild_type:
        raise ReferenceMismatchError(protein, change, hint or numbering_hint(protein, change))
    if change.position == 1 and change.wild_type == "M":
        raise Kind.START_LOSS.error(str(change))


def _check_rival(name: str, protein: Protein, change: Substitution, given: str) -> None:
    """A row that names two proteins is ambiguous if the change fits both."""
    named = products(name)[0]
    for rival in named[:1]:
        is_official = name.upper() in (rival.gene.upper(), rival.accession)
        is_other = rival.gene != protein.gene and rival.sequence != protein.sequence
        fits = rival.sequence[change.position - 1 : change.position] == change.wild_type
        if is_official and is_other and fits and protein not in named:
            raise AmbiguousProteinError(f"{given} with {name}", [protein, rival])


@lru_cache(maxsize=1024)
def _aligned(sequence: str, protein: Protein) -> Edition:
    return Edition(protein, identical_stretches(sequence, protein.sequence), len(sequence))


@dataclass(frozen=True)
class Resolved:
    """The fate of each row, and the variants of those that are `ok`."""

    status: list[str]
    reason: list[str]
    ok: NDArray[np.bool_]
    variants: Variants

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        return cls(
            [o.error.status if o.error else OK for o in outcomes],
            [o.error.reason if o.error else "" for o in outcomes],
            np.array([o.error is None for o in outcomes], bool),
            Variants.of(
                (o.protein.index, o.substitution)
                for o in outcomes
                if o.protein is not None and o.substitution
            ),
        )


def choose(resolver: Resolver, mentions: Sequence[Mention]) -> tuple[Mention, Outcome]:
    """The canonical transcript, unless it would hide a graver change of another."""
    if len(mentions) == 1:
        return mentions[0], resolver.resolve(mentions[0])
    if not any(mention.change for mention in mentions):
        gravest = min(mentions, key=lambda mention: gravity(mention.terms))
        return gravest, resolver.resolve(gravest)
    outcomes = [resolver.resolve(mention) for mention in mentions]
    settled = {o.protein.index for o in outcomes if o.protein and o.canonical and o.transcript}
    # A note marks an effect that bcftools found on one haplotype, not that of the variant alone.
    ranks = [(*_rank(o, settled), bool(m.note)) for m, o in zip(mentions, outcomes, strict=True)]
    chosen = ranks.index(min(ranks))
    mention, outcome = mentions[chosen], outcomes[chosen]
    if outcome.protein is None or outcome.substitution is None:
        return mention, outcome
    if not outcome.canonical and outcome.protein.index in settled:
        # The canonical transcript has no such change, so the likeness is that of a twin exon.
        problem = f"while the canonical transcript of {titled(outcome.protein)} has no such change"
        error = other_isoform(mention.change, outcome.transcript, problem)
        return mention, outcome._replace(substitution=None, error=error, note="")
    return mention, outcome._replace(note=joined(outcome.note, _elsewhere(outcome, outcomes)))


def _rank(outcome: Outcome, settled: set[int]) -> tuple[int, bool]:
    error, protein = outcome.error, outcome.protein
    not_missense = isinstance(error, NotMissenseError)
    if error and error.harmless:
        rank = 6 if outcome.canonical else 7
    elif outcome.canonical and outcome.transcript:
        rank = 0 if error is None else 4 if not_missense and not _disrupts(outcome) else 1
    elif error is None:
        rank = 3 if protein and protein.index in settled else 2
    else:
        rank = 5 if not_missense and not _disrupts(outcome) else 3
    is_main_product = protein is not None and products(protein.gene)[0][:1] == (protein,)
    return rank, not is_main_product


def _disrupts(outcome: Outcome) -> str:
    """The kind of change, if it is one that breaks the protein or its splicing."""
    error = outcome.error
    return error.kind if isinstance(error, NotMissenseError) and error.kind in _GRAVE else ""


def _elsewhere(chosen: Outcome, outcomes: Sequence[Outcome]) -> str:
    """What else the variant does, which the score does not cover."""
    notes = {}
    for other in outcomes:
        differs = other.substitution not in (None, chosen.substitution)
        if other.substitution and other.protein and other.protein != chosen.protein:
            notes[other.protein.accession] = (
                f"It is also {other.substitution} in {titled(other.protein)}."
            )
        elif other.transcript == chosen.transcript and differs:
            notes["phased"] = f"With a variant in phase it is {other.substitution}."
        elif kind := _disrupts(other):
            notes[kind] = f"On {other.transcript} it is {kind}."
    return " ".join(notes.values())
