"""A variant given both by name and as a change of DNA: each is checked against the other."""

import re

from deogen.errors import UsageError
from deogen.variants.assembly import settle_assembly
from deogen.variants.codons import Bases, CodonChange, codons_for, is_mitochondrial
from deogen.variants.consequences import Kind, says_missense
from deogen.variants.dna import NON_CODING, Residues, effect_of, locate, outside_exons
from deogen.variants.errors import (
    BaseMismatchError,
    ContradictionError,
    NeedsSequenceError,
    OtherIsoformError,
    OutOfRangeError,
    ReferenceMismatchError,
    UnknownProteinError,
    UnsupportedError,
    VariantError,
    joined,
    quoted,
    titled,
)
from deogen.variants.genome import ASSEMBLIES, chromosome_number, coding_sites, genome_map
from deogen.variants.hgvs import Edit, GenomicChange, parse_edit
from deogen.variants.notation import Mention, is_nucleotide_level, parse_change
from deogen.variants.numbering import differing_mane, mane_note
from deogen.variants.outcome import Outcome, elsewhere
from deogen.variants.proteome import Protein
from deogen.variants.substitution import Substitution


def check_coding_change(coding: str, change: Substitution, protein: Protein) -> None:
    """Raise unless the c. name can make the protein change, which is numbered like it."""
    edit = _edit(coding)
    if edit is None:
        return
    if not edit.is_substitution:
        raise ContradictionError(f"{quoted(coding)} is no missense change, so it is not {change}")
    first = 3 * change.position - 2
    if not edit.first - 2 <= first <= edit.last:
        codon = (edit.first + 2) // 3
        raise ContradictionError(f"{quoted(coding)} lies in codon {codon}, so it is not {change}")
    known, new = (f"NN{bases}NN"[first - edit.first + 2 :][:3] for bases in (edit.ref, edit.alt))
    codons = codons_for(change.wild_type, known, is_mitochondrial(protein))
    if change.mutant not in CodonChange(protein, change.position, codons, new).mutants:
        raise ContradictionError(f"{quoted(coding)} cannot make {change}")


def check_silent_change(coding: str, change: str) -> None:
    """Raise if a synonymous change stands beside a c. name for something else."""
    edit, position = _edit(coding), re.search(r"\d{1,9}", change)
    if (
        edit
        and edit.is_substitution
        and position
        and not edit.first <= 3 * int(position[0]) <= edit.last + 2
    ):
        raise ContradictionError(f"{quoted(coding)} does not lie in the codon of {quoted(change)}")


def beside_silent_change(mention: Mention, named: Outcome, alone: Outcome) -> Outcome:
    """A synonymous change stands unless its c. name, which `alone` is from, does more."""
    if codon := alone.codon:
        if codon.wild_type in codon.mutants:
            return named._replace(error=effect_of(codon.giving(codon.wild_type)).error)
        problem = f"{quoted(mention.coding)} changes the residue"
        return named.refused(
            ContradictionError(f"{problem}, so it is not {quoted(mention.change)}")
        )
    is_graver = alone.kind and alone.error and not alone.error.harmless
    return named._replace(error=alone.error) if is_graver else named


def _edit(coding: str) -> Edit | None:
    try:
        return parse_edit(coding) if coding[:2].lower() == "c." else None
    except VariantError:
        return None


def by_coordinate(
    dna: GenomicChange, assembly: str, bases: Bases, stated: Residues = ("", "")
) -> Outcome:
    """The outcome of a change that is given by its place alone."""
    note, given = "", assembly
    if not assembly:
        try:
            assembly, note = settle_assembly([dna])
        except UsageError as error:
            return Outcome(None, None, UnsupportedError(str(error)))
    found = locate(dna, assembly, bases, stated)
    return _gravest(found, note) if found else outside_exons(dna, given)


def _gravest(found: list[Outcome], note: str = "") -> Outcome:
    if len(found) == 1 and not note:
        return found[0]
    if found[0].error is None:
        found = [o._replace(note=elsewhere(o, found)) for o in found if o.error is None]
    else:
        found = [found[0]._replace(note=elsewhere(found[0], found))]
    first, *others = (o._replace(note=joined(o.note, note)) if note else o for o in found)
    return first._replace(others=tuple(others)) if others else first


def reconciled(mention: Mention, named: Outcome, assembly: str, bases: Bases) -> Outcome:
    """The outcome by name, if the coordinate agrees. If it is of no use, the coordinate's."""
    dna = mention.dna
    assert dna
    assembly = dna.assembly or assembly
    has_change = bool(mention.change) and not is_nucleotide_level(mention.change)
    if named.protein is None and not _is_unusable(mention, named, has_change):
        return named
    stated = _residues(mention, named)
    if named.protein is None:
        outcome = by_coordinate(dna, assembly, bases, stated)
        return _instead(mention, named, outcome) if mention.terms or has_change else outcome
    assemblies = [assembly] if assembly else ASSEMBLIES
    found = [o for name in assemblies for o in locate(dna, name, bases, stated)]
    own = [o for o in found if o.protein and _same_gene(o.protein, named.protein)]
    if named.substitution:
        return _confirmed(mention, named, own, found, assembly)
    if not assembly and len(own) > 1:
        own = [o for o in own if not isinstance(o.error, BaseMismatchError)]
        if len({(o.substitution, o.kind) for o in own}) > 1:
            return named
    if named.kind and (has_change or mention.coding) and named.canonical:
        return _beside_other_change(mention, named, own)
    if own and (named.kind or _is_unusable(mention, named, has_change)):
        return _instead(mention, named, _gravest(own))
    if mention.terms or has_change or mention.coding:
        return named
    if found and found[0].protein and found[0].codon:
        place = f"{_text(dna)} lies in {titled(found[0].protein)}"
        return named.refused(ContradictionError(f"{place}, not in {titled(named.protein)}"))
    return by_coordinate(dna, assembly, bases)


def _same_gene(one: Protein, other: Protein) -> bool:
    return one.index == other.index or one.gene == other.gene != ""


def _is_unusable(mention: Mention, named: Outcome, has_change: bool) -> bool:
    """Whether the name failed for want of knowledge, and not for what it says."""
    error = named.error
    if isinstance(error, ReferenceMismatchError | OutOfRangeError) and named.protein:
        return not named.canonical or bool(not mention.transcript and differing_mane(named.protein))
    if named.kind:
        return named.kind == Kind.UNKNOWN
    is_unknown = isinstance(error, OtherIsoformError | UnknownProteinError | NeedsSequenceError)
    return is_unknown or bool(mention.error) or not (has_change or mention.coding)


def _residues(mention: Mention, named: Outcome) -> Residues:
    try:
        change = named.substitution or parse_change(mention.change)
    except VariantError:
        return "", ""
    return change.wild_type, change.mutant


def _confirmed(
    mention: Mention, named: Outcome, own: list[Outcome], found: list[Outcome], assembly: str
) -> Outcome:
    protein, change = named.protein, named.substitution
    assert mention.dna and protein and change
    for outcome in own:
        if (outcome.protein, outcome.substitution) == (protein, change):
            named = named._replace(codon=outcome.codon)
            stem = named.transcript.partition(".")[0]
            if named.coding_change or stem not in ("", outcome.transcript.partition(".")[0]):
                return named
            transcript = named.transcript or outcome.transcript
            return named._replace(transcript=transcript, coding_change=outcome.coding_change)
    if wrong := [
        o.error for o in found if isinstance(o.error, BaseMismatchError) and not o.protein
    ]:
        return named.refused(wrong[0])
    # A note marks the joint effect of several variants. A gene may have copies that are not mapped.
    is_unchecked = mention.note or any(not o.protein and o.error and not o.kind for o in found)
    if is_unchecked or not chromosome_number(mention.dna.chromosome):
        return named
    if assembly:
        is_elsewhere = _is_mapped(protein, change.position, assembly)
    else:
        is_elsewhere = any(o.codon or isinstance(o.error, BaseMismatchError) for o in own)
    if not is_elsewhere or any(
        isinstance(o.error, UnsupportedError) and not o.canonical for o in own
    ):
        return named
    return named.refused(_contradiction(mention.dna, own or found, assembly, named))


def _is_mapped(protein: Protein, position: int, assembly: str) -> bool:
    loci = genome_map(assembly).loci_of(protein.index)
    codons = [coding_sites(assembly, locus)[position - 1 : position] for locus in loci]
    return bool(codons) and all(codon.size and codon.all() for codon in codons)


def _contradiction(
    dna: GenomicChange, found: list[Outcome], assembly: str, named: Outcome
) -> ContradictionError:
    outcome = found[0] if found else NON_CODING
    codon, change = outcome.codon, named.substitution
    if codon and change and (codon.protein, codon.position) != (named.protein, change.position):
        effect = f"lies in codon {codon.position} of {titled(codon.protein)}"
    elif codon:
        effect = "is " + " or ".join(f"{codon.wild_type}{codon.position}{m}" for m in codon.mutants)
    else:
        effect = f"is {outcome.kind}" if outcome.kind else "does not fit that codon"
    on = f" on {assembly}" * bool(assembly)
    given = named.substitution or named.kind
    return ContradictionError(f"The variant is given as {given}, but {_text(dna)}{on} {effect}")


def _text(dna: GenomicChange) -> str:
    return quoted(":".join(map(str, dna[:4])))


def _beside_other_change(mention: Mention, named: Outcome, own: list[Outcome]) -> Outcome:
    """The canonical transcript's stop or synonymous change stands, unless it hides something."""
    assert mention.dna and named.error
    same = [o for o in own if o.protein == named.protein]
    if not same or not named.error.harmless:
        return named._replace(codon=same[0].codon) if same else named
    outcome = same[0]
    if outcome.substitution and not mention.note:
        return named.refused(_contradiction(mention.dna, same, "", named))
    if outcome.codon and outcome.codon.wild_type in outcome.codon.mutants:
        silent = effect_of(outcome.codon.giving(outcome.codon.wild_type))
        near_junction = silent.error and not silent.error.harmless
        return named._replace(
            codon=silent.codon, error=silent.error if near_junction else named.error
        )
    return named._replace(error=outcome.error) if outcome.disrupts else named


def _instead(mention: Mention, named: Outcome, outcome: Outcome) -> Outcome:
    """The coordinate's outcome, unless it says less than the name did."""
    assert named.error
    error = outcome.error
    if named.codon and outcome.codon and named.codon.position != outcome.codon.position:
        assert mention.dna
        place = f"{_text(mention.dna)} lies in codon {outcome.codon.position}"
        return named.refused(ContradictionError(f"{place}, so it is not {quoted(mention.coding)}"))
    if isinstance(named.error, ReferenceMismatchError | OutOfRangeError):
        change = outcome.substitution
        if not change or (change.wild_type, change.mutant) != _residues(mention, named):
            return named
    if error is None or isinstance(error, NeedsSequenceError):
        numbering = ""
        if outcome.protein and outcome.substitution and mention.change:
            numbering = mane_note(outcome.protein, outcome.substitution)
        notes = joined(outcome.note, numbering, elsewhere(outcome, [named]))
        return outcome._replace(note=notes)
    says_change = mention.change or mention.coding or says_missense(mention.terms)
    if named.kind and named.kind != Kind.UNKNOWN:
        return outcome if named.error.harmless and outcome.kind and not error.harmless else named
    if says_change and (error.harmless or not outcome.protein):
        return named._replace(codon=outcome.codon)
    return outcome
