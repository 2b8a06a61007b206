"""Which transcript speaks for a variant that is annotated on several."""

from collections.abc import Sequence

from deogen.variants.consequences import DISRUPTIVE, Kind, gravity
from deogen.variants.errors import NotMissenseError, titled
from deogen.variants.identifiers import products
from deogen.variants.notation import Mention
from deogen.variants.notes import joined
from deogen.variants.resolution import Outcome, Resolver
from deogen.variants.transcripts import other_isoform

_GRAVE = (*DISRUPTIVE, Kind.SPLICE_SITE, Kind.STRUCTURAL)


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
