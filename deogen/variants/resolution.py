"""From what an input says of a variant to a checked change of one protein, or the reason why not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.variants.consequences import Kind, kind_of, says_missense
from deogen.variants.errors import (
    HOW_TO_ANNOTATE,
    OK,
    AmbiguousProteinError,
    NotMissenseError,
    OutOfRangeError,
    ReferenceMismatchError,
    UnsupportedError,
    VariantError,
    titled,
)
from deogen.variants.identifiers import LONGEST_SEQUENCE, products, protein_named
from deogen.variants.notation import (
    Mention,
    is_nucleotide_level,
    parse_change,
    parse_variant,
    several_changes,
)
from deogen.variants.proteome import Protein
from deogen.variants.pairing import carry_over, identical_stretches, reverse
from deogen.variants.substitution import Substitution, Variants
from deogen.variants.transcripts import (
    Edition,
    differing_mane,
    editions,
    other_isoform,
    place,
    unknown_transcript,
)

# An annotator that names one of these knows more than the protein change shows.
_OVERRULING = (Kind.FRAMESHIFT, Kind.STOP_GAIN, Kind.START_LOSS, Kind.STOP_LOSS, Kind.IN_FRAME)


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
    protein : serves mentions that name none
    only : whether that is the one protein that can be scored
    offset : added to positions that count along no transcript
    assembly : the genome build of the annotation, where the file says
    sequences : the user's protein sequences, by transcript id
    """

    protein: Protein | None = None
    only: bool = False
    offset: int = 0
    assembly: str = ""
    sequences: Mapping[str, str] = field(default_factory=dict)

    def resolve(self, mention: Mention) -> Outcome:
        try:
            outcome = self._on_transcript(mention) if mention.transcript else self._direct(mention)
        except VariantError as error:
            return self._failed(mention, error)
        if self.only and self.protein and outcome.protein != self.protein:
            reason = f"The alignment is for {titled(self.protein)}; score other proteins apart."
            return Outcome(outcome.protein, None, UnsupportedError(reason), mention.transcript)
        return outcome

    def _named(self, name: str) -> Protein:
        if self.protein and name in ("", self.protein.accession):
            return self.protein
        return protein_named(name)

    def _direct(self, mention: Mention) -> Outcome:
        if mention.protein and not mention.terms:
            protein, change = self._named(mention.protein), _change_of(mention)
        else:
            change, protein = _change_of(mention), self._named(mention.protein)
        if self.offset:
            change = change._replace(position=change.position + self.offset)
        _check(protein, change)
        note = _naming_note(mention.protein) if mention.protein != protein.accession else ""
        if protein.accession in differing_mane():
            note = f"{note} {_mane_note(protein, change)}".lstrip()
        return Outcome(protein, change, None, "", note)

    def _on_transcript(self, mention: Mention) -> Outcome:
        given, transcript = _change_of(mention), mention.transcript
        possible = self._editions(mention)
        if not possible:
            raise unknown_transcript(transcript)
        protein, position = place(given, transcript, possible)
        named, certain = products(mention.protein) if mention.protein else ((), False)
        if certain and not mention.terms and named[0].gene != protein.gene:
            raise AmbiguousProteinError(f"{transcript}({mention.protein})", [protein, named[0]])
        change = given._replace(position=position)
        _check(protein, change)
        canonical = all(edition.is_canonical for edition in possible)
        note = f"{given} on {transcript} is {change} on {protein.accession}, by alignment."
        return Outcome(protein, change, None, transcript, "" if canonical else note, canonical)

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
        canonical = bool(possible) and all(edition.is_canonical for edition in possible)
        return Outcome(protein, None, error, mention.transcript, "", canonical)

    def choose(self, mentions: Sequence[Mention]) -> tuple[Mention, Outcome]:
        """The mention that speaks for a variant which is annotated on several transcripts."""
        if len(mentions) == 1:
            return mentions[0], self.resolve(mentions[0])
        outcomes = [self.resolve(mention) for mention in mentions]
        settled = {o.protein.index for o in outcomes if o.protein and o.canonical and o.transcript}
        ranks = [_rank(outcome, settled) for outcome in outcomes]
        chosen = ranks.index(min(ranks))
        mention, outcome = mentions[chosen], outcomes[chosen]
        if outcome.error is None and outcome.protein:
            if not outcome.canonical and outcome.protein.index in settled:
                # The canonical transcript is not changed, so the likeness is that of a twin exon.
                problem = f"outside the coding exons of the canonical {titled(outcome.protein)}"
                error = other_isoform(_change_of(mention), mention.transcript, problem)
                return mention, outcome._replace(substitution=None, error=error, note="")
            outcome = outcome._replace(note=f"{outcome.note} {_others(outcome, outcomes)}".strip())
        return mention, outcome


def _change_of(mention: Mention) -> Substitution:
    if not mention.terms:
        return parse_change(mention.change)
    kind, missense = kind_of(mention.terms), says_missense(mention.terms)
    if not mention.change or is_nucleotide_level(mention.change):
        if missense:
            raise UnsupportedError(
                f"This missense change is given without its residues; {HOW_TO_ANNOTATE}."
            )
        if kind:
            raise kind.error(mention.change)
    elif kind in _OVERRULING and not missense:
        raise kind.error(mention.change)
    try:
        return parse_change(mention.change)
    except NotMissenseError as error:
        if missense and error.kind == Kind.IN_FRAME:
            raise several_changes(mention.change) from None
        if error.harmless and kind in (Kind.SPLICE_SITE, Kind.SPLICE_REGION):
            raise NotMissenseError(mention.change, f"{error.kind} in a splice region") from None
        raise


def _check(protein: Protein, change: Substitution) -> None:
    if not 0 < change.position <= len(protein.sequence):
        raise OutOfRangeError(protein, change.position)
    if protein.sequence[change.position - 1] != change.wild_type:
        raise ReferenceMismatchError(protein, change, _mane_hint(protein, change))
    if change.position == 1 and change.wild_type == "M":
        raise Kind.START_LOSS.error(str(change))


@lru_cache(maxsize=1024)
def _aligned(sequence: str, protein: Protein) -> Edition:
    return Edition(protein, identical_stretches(sequence, protein.sequence), len(sequence))


def _rank(outcome: Outcome, settled: set[int]) -> tuple[int, bool]:
    """Lower is better: the canonical transcript speaks unless it would hide a graver change."""
    error, protein = outcome.error, outcome.protein
    if error and error.harmless:
        rank = 5 if outcome.canonical else 6
    elif outcome.canonical and outcome.transcript:
        rank = 0 if error is None else 4 if _is_splice_region(error) else 1
    elif error is None:
        rank = 3 if protein and protein.index in settled else 2
    else:
        rank = 4 if isinstance(error, NotMissenseError) else 3
    main = protein is not None and products(protein.gene)[0][:1] == (protein,)
    return rank, not main


def _is_splice_region(error: VariantError) -> bool:
    return isinstance(error, NotMissenseError) and error.kind == Kind.SPLICE_REGION


def _others(chosen: Outcome, outcomes: Sequence[Outcome]) -> str:
    """What the variant does elsewhere that the score does not cover."""
    notes = {}
    for other in outcomes:
        if other.substitution and other.protein and other.protein != chosen.protein:
            notes[other.protein.accession] = (
                f"It is also {other.substitution} in {titled(other.protein)}."
            )
        elif isinstance(other.error, NotMissenseError) and other.error.kind in _OVERRULING:
            notes[other.error.kind] = f"On {other.transcript} it is {other.error.kind}."
    return " ".join(notes.values())


@lru_cache(maxsize=1 << 16)
def _naming_note(name: str) -> str:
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


def _mane_note(protein: Protein, change: Substitution) -> str:
    transcript, stretches = differing_mane()[protein.accession]
    position = carry_over(change.position, reverse(stretches))
    if position == change.position:
        return ""
    there = f"this is {change._replace(position=position)}" if position else "numbering may differ"
    return f"Numbered on UniProt's sequence; on MANE Select {transcript}, another isoform, {there}."


def _mane_hint(protein: Protein, change: Substitution) -> str:
    transcript, stretches = differing_mane().get(protein.accession, ("", ()))
    position = carry_over(change.position, stretches)
    if position is None or protein.sequence[position - 1] != change.wild_type:
        return ""
    return (
        f"if it counts along MANE Select {transcript}, it is {change._replace(position=position)}"
    )


def variants_of(outcomes: Sequence[Outcome]) -> Variants:
    """The outcomes that can be scored, as arrays."""
    return Variants.of(
        (o.protein.index, o.substitution) for o in outcomes if o.protein and o.substitution
    )


@dataclass(frozen=True)
class Resolved:
    """The fate of each row, and the variants of those that are `ok`."""

    status: list[str]
    reason: list[str]
    ok: NDArray[np.bool_]
    variants: Variants


def resolve(proteins: Sequence[str], changes: Sequence[str]) -> Resolved:
    """Resolve many rows. A change may name its own protein, as in `NP_000537.3:p.Arg175His`."""
    resolver = Resolver()
    outcomes = [
        resolver.resolve(parse_variant(change, protein))
        for protein, change in zip(proteins, changes, strict=True)
    ]
    return Resolved(
        [o.error.status if o.error else OK for o in outcomes],
        [o.error.reason if o.error else "" for o in outcomes],
        np.array([o.error is None for o in outcomes], bool),
        variants_of(outcomes),
    )
