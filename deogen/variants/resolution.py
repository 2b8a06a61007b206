"""From what an input says of a variant to a checked change of one protein, or to an error."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.variants.assembly import settle_assembly
from deogen.variants.codons import Bases, is_mitochondrial
from deogen.variants.concordance import (
    beside_silent_change,
    by_coordinate,
    check_coding_change,
    check_silent_change,
    reconciled,
)
from deogen.variants.consequences import DISRUPTIVE, Kind, gravity, kind_of, says_missense
from deogen.variants.dna import NON_CODING, Origin, on_transcript
from deogen.variants.errors import (
    HOW_TO_ANNOTATE,
    OK,
    AmbiguousProteinError,
    BaseMismatchError,
    ContradictionError,
    NeedsSequenceError,
    NotMissenseError,
    OtherIsoformError,
    OutOfRangeError,
    ReferenceMismatchError,
    UnsupportedError,
    VariantError,
    joined,
    listed,
    quoted,
    several_changes,
    titled,
)
from deogen.variants.hgvs import standard_name
from deogen.variants.identifiers import LONGEST_SEQUENCE, naming_note, products, protein_named
from deogen.variants.notation import (
    Mention,
    is_nucleotide_level,
    parse_change,
)
from deogen.variants.numbering import (
    ambiguity_note,
    any_pathogenic,
    differing_mane,
    mane_note,
    may_mean_pathogenic,
    numbering_hint,
)
from deogen.variants.outcome import Outcome, elsewhere
from deogen.variants.pairwise import Stretch, identical_stretches
from deogen.variants.proteome import Protein
from deogen.variants.rs_numbers import RS_NUMBER, check_rs_number, variant_of
from deogen.variants.substitution import Substitution, Variants
from deogen.variants.transcripts import (
    Edition,
    Mane,
    editions,
    is_canonical,
    mane_transcripts,
    other_isoform,
    place,
    unknown_transcript,
)

_OUTSIDE_CODONS = gravity("intron_variant")


@dataclass(frozen=True)
class Resolver:
    """The rules of resolution, with what is known of a whole input.

    Attributes
    ----------
    protein, transcript : serve mentions that name neither
    covered : if only that protein can be scored, whether each of its residues can
    offset : added to the position of every protein change
    held : which proteins the model's atlas holds, if not all
    assembly : the genome build, if the user or the file gives it
    sequences : the user's protein sequences, by transcript id
    bases : where a codon is read if the change depends on it
    """

    protein: Protein | None = None
    transcript: str = ""
    covered: NDArray[np.bool_] | None = None
    offset: int = 0
    held: NDArray[np.bool_] | None = None
    assembly: str = ""
    sequences: Mapping[str, str] = field(default_factory=dict)
    bases: Bases = field(default_factory=Bases)

    def resolve(self, mention: Mention) -> Outcome:
        return self.with_coordinate(mention, self.by_name(mention))

    def by_name(self, mention: Mention) -> Outcome:
        """From its protein change, c. name or rs number, whatever its coordinate says."""
        if mention.dna and _is_bare(mention):
            return NON_CODING
        if self.transcript and not (mention.protein or mention.transcript):
            mention = mention._replace(transcript=self.transcript)
        if mention.error:
            return self._failed(mention, mention.error)
        possible = self._editions(mention) if mention.transcript else ()
        try:
            if RS_NUMBER.fullmatch(mention.change):
                outcome = self._by_rs_number(mention)
            elif mention.transcript:
                outcome = self._on_editions(mention, possible)
            else:
                outcome = self._on_mane(mention) if mention.coding else self._direct(mention)
            if mention.rs_number and outcome.protein and outcome.substitution:
                check_rs_number(mention.rs_number, outcome.protein, outcome.substitution)
            return outcome
        except VariantError as error:
            return self._failed(mention, error, possible)

    def with_coordinate(self, mention: Mention, outcome: Outcome) -> Outcome:
        """Check an outcome by name against the mention's coordinate, and the features at hand."""
        if mention.dna and _is_bare(mention):
            outcome = by_coordinate(mention.dna, mention.dna.assembly or self.assembly, self.bases)
        elif mention.dna:
            outcome = reconciled(mention, outcome, self.assembly, self.bases)
        elif mention.coding and mention.change and outcome.kind == Kind.SYNONYMOUS:
            # `p.(=)` says nothing of splicing, and is also written for want of anything better.
            alone = self.by_name(mention._replace(change="", terms=""))
            outcome = beside_silent_change(mention, outcome, alone)
        if outcome.error or (self.covered is None and self.held is None):
            return outcome
        usable = [o for o in (outcome, *outcome.others) if not self._lack(o)]
        if not usable:
            return outcome.refused(UnsupportedError(self._lack(outcome)))
        return usable[0]._replace(others=tuple(usable[1:]))

    def _lack(self, outcome: Outcome) -> str:
        """Why there are no features for a change that is in order, if so."""
        protein, change = outcome.protein, outcome.substitution
        assert protein and change
        if self.covered is not None and self.protein is not None:
            if protein != self.protein:
                return f"Your files are for {titled(self.protein)}; score other proteins apart."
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
            protein, change = self._named(mention.protein), _change_of(mention, self.offset)
        else:
            change, protein = _change_of(mention, self.offset), self._named(mention.protein)
        self._check_coding(mention.coding, change, protein)
        change = self._shifted(change)
        _check(protein, change)
        for name in mention.also_named:
            _check_rival(name, protein, change, mention.protein)
        note = naming_note(mention.protein) if mention.protein != protein.accession else ""
        doubt = "" if mention.coding or mention.dna else ambiguity_note(protein, change)
        note = joined(note, mane_note(protein, change), doubt)
        by_gene = bool(doubt) and mention.protein.upper() not in ("", protein.accession)
        is_risky = by_gene and may_mean_pathogenic(protein, change)
        return Outcome(protein, change, None, "", note, may_mean_pathogenic=is_risky)

    def _check_coding(self, coding: str, change: Substitution, protein: Protein) -> None:
        """Beside a protein change in an older numbering, a c. name may count either way."""
        try:
            check_coding_change(coding, change, protein)
        except ContradictionError:
            if not self.offset:
                raise
            check_coding_change(coding, self._shifted(change), protein)

    def _shifted(self, change: Substitution) -> Substitution:
        return change._replace(position=change.position + self.offset) if self.offset else change

    def _by_rs_number(self, mention: Mention) -> Outcome:
        name = mention.change
        protein, change = variant_of(name, self._likely_protein(mention.protein))
        _check(protein, change)
        note = f"UniProt lists this change for {name}, which can have other alleles in dbSNP."
        return Outcome(protein, change, note=joined(note, mane_note(protein, change)))

    def _on_mane(self, mention: Mention) -> Outcome:
        """A c. name counts along its gene's MANE Select, unless its residues say otherwise."""
        protein, is_alone = self._likely_protein(mention.protein), _by_coding_change(mention)
        if not is_alone and not (protein and differing_mane(protein)):
            return self._direct(mention)._replace(coding_change=standard_name(mention.coding))
        protein = self._named(mention.protein)
        whole = Edition(protein, (Stretch(1, 1, len(protein)),), len(protein))
        readings = {mane.name: mane.edition for mane in _mane_of_gene(protein, mention.protein)}
        if not (readings or is_mitochondrial(protein)):
            raise UnsupportedError(
                f"{titled(protein)} has no MANE transcript; name the one that the c. name is on."
            )
        if not readings or differing_mane(protein):
            readings[""] = whole
        outcomes = []
        for name, edition in readings.items():
            named = mention._replace(transcript=name)
            try:
                outcomes.append(self._on_editions(named, (edition,)))
            except VariantError as error:
                outcomes.append(self._failed(named, error))
        fitting = [outcome for outcome in outcomes if _missense_options(outcome)]
        if not (is_alone or fitting):
            return self._direct(mention)
        chosen = outcomes[0] if is_alone else fitting[0]
        possible = [o for o in outcomes if _missense_options(o) or (is_alone and o.disrupts)]
        rivals = [other for other in possible if _effect(other) != _effect(chosen)]
        note = " ".join(
            f"If it counts along {other.transcript or 'the canonical isoform'} instead, the "
            f"variant is {_effect(other)}, and this is not its result."
            for other in rivals
        )
        if note and chosen.error and chosen.error.harmless:
            return chosen.refused(
                OtherIsoformError(chosen.transcript, joined(chosen.error.reason, note))
            )
        if note and isinstance(chosen.error, BaseMismatchError):
            return chosen.refused(BaseMismatchError(joined(chosen.error.reason, note)))
        return chosen._replace(
            note=joined(naming_note(mention.protein), chosen.note, note),
            may_mean_pathogenic=any(map(_may_cause_disease, rivals)),
        )

    def _on_editions(self, mention: Mention, possible: tuple[Edition, ...]) -> Outcome:
        transcript = mention.transcript
        given = None if _by_coding_change(mention) else _change_of(mention, self.offset)
        if not possible and mention.terms and not mention.protein:
            problem = "which is not known to encode a canonical sequence"
            raise other_isoform(str(given or mention.coding), transcript, problem)
        if not possible:
            raise unknown_transcript(transcript)
        protein = possible[0].protein
        named, certain = products(mention.protein) if mention.protein else ((), False)
        if certain and not mention.terms and named[0].gene != protein.gene:
            raise AmbiguousProteinError(f"{transcript}({mention.protein})", [protein, named[0]])
        if given:
            self._check_coding(mention.coding, given, protein)
            given = self._shifted(given)
            fits = given.wild_type.__eq__
            protein, position = place(str(given), given.position, transcript, possible, fits)
            change = given._replace(position=position)
            hint = f"it was given as {given} on {transcript}, so check that version"
            _check(protein, change, hint)
            outcome = Outcome(protein, change)
        elif self.offset:
            raise UnsupportedError(
                f"--offset moves residues, and {quoted(mention.coding)} counts bases; give the "
                "protein change, or leave out --offset."
            )
        else:
            origin = Origin(self.bases, transcript, self.assembly)
            outcome, position = on_transcript(mention.coding, possible, origin)
            given = outcome.substitution and outcome.substitution._replace(position=position)
        note = mention.note
        if outcome.protein and given != outcome.substitution:
            accession = outcome.protein.accession
            note = joined(
                f"{given} on {transcript} is {outcome.substitution} on {accession}.", note
            )
        canonical, coding = is_canonical(possible), standard_name(mention.coding)
        return Outcome(*outcome[:3], transcript, note, canonical, coding, outcome.codon)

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

    def _failed(
        self, mention: Mention, error: VariantError, possible: tuple[Edition, ...] = ()
    ) -> Outcome:
        error = error.with_traceback(None)
        if not mention.transcript:
            return Outcome(self._likely_protein(mention.protein), None, error)
        possible = possible or self._editions(mention)
        protein = possible[0].protein if possible else None
        canonical = is_canonical(possible)
        return Outcome(
            protein, None, error, mention.transcript, "", canonical, standard_name(mention.coding)
        )


def _is_bare(mention: Mention) -> bool:
    """Whether it gives nothing but a coordinate."""
    if mention.protein or mention.transcript or mention.terms or mention.coding:
        return False
    return not mention.change or is_nucleotide_level(mention.change)


def _by_coding_change(mention: Mention) -> bool:
    """Whether a c. name is the best that the mention gives of its effect."""
    if not mention.coding or (mention.change and not is_nucleotide_level(mention.change)):
        return False
    terms = mention.terms
    return says_missense(terms) or kind_of(terms) in (None, Kind.UNKNOWN, Kind.STRUCTURAL)


def _missense_options(outcome: Outcome) -> str:
    if isinstance(outcome.error, NeedsSequenceError):
        return " or ".join(outcome.error.candidates)
    return str(outcome.substitution or "")


def _effect(outcome: Outcome) -> str:
    return _missense_options(outcome) or outcome.kind


def _may_cause_disease(outcome: Outcome) -> bool:
    """Whether it breaks the protein, or is or may be a change that UniProt calls pathogenic."""
    names = re.findall(r"[A-Z]\d+[A-Z*]", _missense_options(outcome))
    if outcome.disrupts or any(name.endswith("*") for name in names):
        return True
    changes = [Substitution(name[0], int(name[1:-1]), name[-1]) for name in names]
    return outcome.protein is not None and any_pathogenic(outcome.protein, changes)


def _mane_of_gene(protein: Protein, name: str) -> list[Mane]:
    """CALM1, CALM2 and CALM3 encode one protein, each with its own codons."""
    manes = mane_transcripts(protein)
    genes = sorted({mane.gene for mane in manes})
    if len(genes) > 1 and name.upper() not in genes:
        raise UnsupportedError(
            f"The genes {listed(genes)} all encode {titled(protein)}; give one, or a transcript."
        )
    return [mane for mane in manes if len(genes) == 1 or mane.gene == name.upper()]


def _change_of(mention: Mention, offset: int) -> Substitution:
    kind, missense = kind_of(mention.terms), says_missense(mention.terms)
    if mention.terms and (not mention.change or is_nucleotide_level(mention.change)):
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
        return parse_change(mention.change, from_start=not offset)
    except NotMissenseError as error:
        if missense and error.kind == Kind.IN_FRAME:
            raise several_changes(mention.change) from None
        if error.harmless:
            check_silent_change(mention.coding, mention.change)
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


def choose_all(
    resolver: Resolver, variants: Sequence[Sequence[Mention]]
) -> list[tuple[Mention, Outcome]]:
    """As `choose`. Coordinates of unknown assembly are all taken to be on the same one."""
    bare = (
        {}
        if resolver.assembly
        else {
            row: first.dna
            for row, (first, *_) in enumerate(variants)
            if first.dna and not first.dna.assembly and _is_bare(first)
        }
    )
    inferred, note, unclear = resolver, "", None
    try:
        if bare:
            assembly, note = settle_assembly(list(bare.values()), "", resolver.bases)
            inferred = replace(resolver, assembly=assembly if note else "")
    except UsageError as error:
        unclear = Outcome(None, None, UnsupportedError(str(error)))

    def on_inferred(mention: Mention) -> tuple[Mention, Outcome]:
        outcome = unclear or inferred.resolve(mention)
        first, *others = (o._replace(note=joined(o.note, note)) for o in (outcome, *outcome.others))
        return mention, first._replace(others=tuple(others))

    return [
        on_inferred(mentions[0]) if row in bare else choose(resolver, mentions)
        for row, mentions in enumerate(variants)
    ]


def choose(resolver: Resolver, mentions: Sequence[Mention]) -> tuple[Mention, Outcome]:
    """The canonical transcript, unless it would hide a graver change of another."""
    if len(mentions) == 1:
        return mentions[0], resolver.resolve(mentions[0])
    if not any(mention.change for mention in mentions):
        gravest = min(mentions, key=lambda mention: gravity(mention.terms))
        return gravest, resolver.resolve(gravest)
    mentions, outcomes = _contenders(resolver, mentions)
    settled = {o.protein.index for o in outcomes if o.protein and o.canonical and o.transcript}
    # A note marks an effect that bcftools found on one haplotype, not that of the variant alone.
    ranks = [(*_rank(o, settled), bool(m.note)) for m, o in zip(mentions, outcomes, strict=True)]
    chosen = ranks.index(min(ranks))
    mention, outcome = mentions[chosen], outcomes[chosen]
    protein = outcome.protein
    if protein and outcome.substitution and not outcome.canonical and protein.index in settled:
        # The canonical transcript has no such change, so the likeness is that of a twin exon.
        problem = f"while the canonical transcript of {titled(protein)} has no such change"
        outcome = outcome.refused(other_isoform(mention.change, outcome.transcript, problem))
    outcome = resolver.with_coordinate(mention, outcome)
    del outcomes[chosen]
    if outcome.substitution and (note := elsewhere(outcome, outcomes)):
        outcome = outcome._replace(note=joined(outcome.note, note))
    return mention, outcome


def _contenders(
    resolver: Resolver, mentions: Sequence[Mention]
) -> tuple[Sequence[Mention], list[Outcome]]:
    """With their outcomes. Where the canonical protein changes, others' introns have no say."""
    inside = {n: resolver.by_name(m) for n, m in enumerate(mentions) if not _is_outside(m)}
    if any(o.canonical and o.transcript and (not o.error or o.disrupts) for o in inside.values()):
        return [mentions[n] for n in inside], list(inside.values())
    return mentions, [inside.get(n) or resolver.by_name(m) for n, m in enumerate(mentions)]


def _is_outside(mention: Mention) -> bool:
    """Whether all that it says is that the variant misses the transcript's codons."""
    says_more = mention.change or mention.coding or mention.error
    return not says_more and gravity(mention.terms) == _OUTSIDE_CODONS


def _rank(outcome: Outcome, settled: set[int]) -> tuple[int, bool]:
    error, protein = outcome.error, outcome.protein
    not_missense = isinstance(error, NotMissenseError)
    if error and error.harmless:
        rank = 6 if outcome.canonical else 7
    elif outcome.canonical and outcome.transcript:
        rank = 0 if error is None else 4 if not_missense and not outcome.disrupts else 1
    elif error is None:
        rank = 3 if protein and protein.index in settled else 2
    else:
        rank = 5 if not_missense and not outcome.disrupts else 3
    is_main_product = protein is not None and products(protein.gene)[0][:1] == (protein,)
    return rank, not is_main_product
