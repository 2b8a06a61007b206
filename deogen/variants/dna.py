"""What a change of DNA does to canonical proteins, from a coordinate or from a c. name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, takewhile
from operator import eq
from typing import NamedTuple

from deogen.variants.codons import (
    STOP,
    Bases,
    CodonChange,
    agree,
    codons_for,
    is_mitochondrial,
    older_residues,
    other_alleles,
    overlaid,
)
from deogen.variants.consequences import Kind
from deogen.variants.errors import (
    BaseMismatchError,
    NeedsSequenceError,
    NotMissenseError,
    OtherIsoformError,
    UnknownProteinError,
    UnreadableError,
    UnsupportedError,
    VariantError,
    quoted,
    several_changes,
    titled,
)
from deogen.variants.genome import (
    ASSEMBLIES,
    GRCH37,
    INTRON_AFTER,
    INTRON_BEFORE,
    LENGTHS,
    MAIN,
    MITOCHONDRION,
    NONE,
    POSITION_BITS,
    REVERSE,
    SPLICE_REGION,
    SPLICE_SITE,
    UNMAPPED,
    Block,
    GenomeMap,
    chromosome_number,
    coding_sites,
    genome_map,
)
from deogen.variants.hgvs import Edit, GenomicChange, parse_edit, reverse_complement
from deogen.variants.outcome import Outcome
from deogen.variants.proteome import Protein, human_proteome, protein_at
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER
from deogen.variants.splicing import bases_near_junction
from deogen.variants.substitution import Substitution
from deogen.variants.transcripts import Edition, mane_transcripts, place

_AS_MAPPED = " that deogen maps, which lacks some little-studied proteins and isoforms"
NON_CODING = Outcome(
    None, None, NotMissenseError("", Kind.NON_CODING.value, harmless=True, caveat=_AS_MAPPED)
)
UNTRANSLATED = Outcome(None, None, Kind.UNTRANSLATED.error(""))
_PLACEHOLDERS = ("*", ".", "<*>", "<NON_REF>")
_LONGEST_SUBSTITUTION = 300
_FLANK = 3  # codons on each side that tell which assembly a genome is

Residues = tuple[str, str]  # the wild type and the mutant that an annotation gives


class Base(NamedTuple):
    """A base of a canonical protein's coding sequence, on its strand, and what replaces it."""

    offset: int
    ref: str
    alt: str


class Origin(NamedTuple):
    """Where a change came from, and so where the rest of its codons can be read."""

    bases: Bases
    transcript: str
    assembly: str = ""
    locus: int = NONE
    stated: Residues = ("", "")
    codon_site: int = 0  # of its first base, if the codon is known to lie within one exon


def substituted(protein: Protein, changed: Sequence[Base], origin: Origin) -> Outcome:
    """The effect of new bases, which may span codons."""
    outcomes = []
    for index, bases in groupby(changed, lambda base: base.offset // 3):
        known, new = ["N"] * 3, ["N"] * 3
        for offset, ref, alt in bases:
            known[offset % 3], new[offset % 3] = ref, alt if alt != ref else "N"
        if new != ["N"] * 3:
            outcomes.append(_in_codon(protein, index + 1, "".join(known), "".join(new), origin))
    if len(outcomes) == 1:
        return outcomes[0]
    outcomes.sort(key=lambda o: (not isinstance(o.error, BaseMismatchError), not o.disrupts))
    altered = [o for o in outcomes if not o.kind.startswith(Kind.SYNONYMOUS)]
    if len(altered) < 2 or isinstance(altered[0].error, BaseMismatchError) or altered[0].disrupts:
        silent = Outcome(protein, None, Kind.SYNONYMOUS.error(""))
        return (altered or sorted(outcomes, key=rank) or [silent])[0]
    errors = [outcome.error for outcome in altered if outcome.error]
    names = ";".join(str(outcome.substitution) for outcome in altered)
    return Outcome(protein, None, errors[0] if errors else several_changes(names))


def _in_codon(protein: Protein, position: int, known: str, new: str, origin: Origin) -> Outcome:
    residue = protein.sequence[position - 1 : position] or STOP
    if position == 1 and residue == "M":
        return Outcome(protein, None, Kind.START_LOSS.error(""))
    if residue not in AMINO_ACIDS + STOP:
        problem = f"Residue {position} of {titled(protein)} is no standard amino acid"
        return Outcome(protein, None, UnsupportedError(f"{problem}; assess it by other means."))
    codons = codons_for(residue, known, is_mitochondrial(protein))
    change = CodonChange(protein, position, codons, new)
    if not codons or position in other_alleles().get(protein.index, ()):
        problem = f"no codon for it is {known}" if not codons else "the genome has another residue"
        return Outcome(protein, None, _mismatch(change, problem))
    if origin.bases.reference:
        found = _in_reference(change, origin)
        change = change.having(found)
        if not change.codons:
            problem = f"the input's codon is {known}, while that of --reference is {found}"
            return Outcome(protein, None, _mismatch(change, problem))
        known = overlaid(known, found)
    wild_type, mutant = origin.stated
    if wild_type == residue and mutant in change.mutants:
        change = change.giving(mutant)
    elif origin.assembly == GRCH37 and (older := older_residues(protein, position, known)):
        caveat = f"unless GRCh37 has {' or '.join(map(THREE_LETTER.__getitem__, older))} there"
        names = [f"{residue}{position}{mutant}" for mutant in change.mutants]
        doubt = NeedsSequenceError(names, in_mane=False, caveat=caveat)
        return Outcome(protein, None, doubt, codon=change)
    elif len(change.mutants) > 1:
        found = origin.bases.in_mane(protein, origin.transcript, position, position)
        if (decided := change.having(found)).codons:
            change = decided
        elif origin.assembly != GRCH37:  # which has other alleles here and there
            problem = f"the input's codon is {known}, while MANE's is {found}"
            return Outcome(protein, None, _mismatch(change, problem))
    return effect_of(change)


def effect_of(change: CodonChange) -> Outcome:
    protein, position, wild_type = change.protein, change.position, change.wild_type
    mutants = change.mutants
    name = f"{wild_type}{position}{mutants}"
    error: VariantError
    if wild_type == STOP and mutants != STOP:
        error = (Kind.UNKNOWN if STOP in mutants else Kind.STOP_LOSS).error("")
    elif len(mutants) > 1:
        candidates = [f"{wild_type}{position}{mutant}" for mutant in mutants]
        error = NeedsSequenceError(candidates, in_mane=not is_mitochondrial(protein))
    elif mutants == wild_type and bases_near_junction(protein, position, change.new):
        error = NotMissenseError(name, f"{Kind.SYNONYMOUS} in a splice region")
    elif mutants in (wild_type, STOP):
        error = (Kind.SYNONYMOUS if mutants == wild_type else Kind.STOP_GAIN).error(name)
    else:
        return Outcome(protein, Substitution(wild_type, position, mutants), codon=change)
    return Outcome(protein, None, error, codon=change)


def _mismatch(change: CodonChange, problem: str) -> BaseMismatchError:
    residue = THREE_LETTER.get(change.wild_type, "the stop")
    return BaseMismatchError(
        f"Codon {change.position} of {titled(change.protein)} is {residue} in UniProt, but "
        f"{problem}; check the assembly or transcript. UniProt may also hold the other allele of "
        "a common variant."
    )


def _in_reference(change: CodonChange, origin: Origin) -> str:
    """For a c. name, the codon in each place where the user's genome encodes this stretch."""
    protein, index = change.protein, change.position - 1
    if origin.codon_site:
        return origin.bases.in_genome(origin.codon_site, 3)
    if origin.locus != NONE:
        return origin.bases.at_sites(
            coding_sites(origin.assembly, origin.locus)[index : index + 1].ravel()
        ).ljust(3, "N")
    found, start, end = set(), max(index - _FLANK, 1), min(index + _FLANK + 1, len(protein))
    for assembly in [origin.assembly] if origin.assembly else ASSEMBLIES:
        for locus in loci_for(genome_map(assembly), protein, origin.transcript):
            bases = origin.bases.at_sites(coding_sites(assembly, locus)[start:end].ravel())
            codons = [bases[first : first + 3] for first in range(0, len(bases), 3)]
            pairs = zip(protein.sequence[start:end], codons, strict=False)
            misfits = sum(not codons_for(*pair, is_mitochondrial(protein)) for pair in pairs)
            if misfits < 2:
                found.update(codons[index - start : index - start + 1])
    found.discard("NNN")
    return found.pop() if len(found) == 1 else "NNN"


def loci_for(genome: GenomeMap, protein: Protein, transcript: str) -> list[int]:
    """Of the copies of a protein's gene, the transcript's own if it is known."""
    loci = genome.loci_of(protein.index)
    if len(loci) < 2:
        return loci
    return [n for n in loci if transcript in map(genome.transcript_of, genome.blocks_of(n))] or loci


def on_transcript(name: str, possible: tuple[Edition, ...], origin: Origin) -> tuple[Outcome, int]:
    """The effect of a c. name, and the number on the transcript of the codon that it alters."""
    edit, lengths = parse_edit(name), {edition.length for edition in possible}
    end = 3 * max(lengths) + 3 if all(edition.stretches for edition in possible) else 0
    coding = [at for at, utr in zip(edit[:2], edit.untranslated, strict=True) if not utr]
    if end and max(coding, default=0) > end:
        raise BaseMismatchError(
            f"{quoted(name)} lies past the {end:,} coding bases of "
            f"{origin.transcript or 'its gene'}; check the transcript."
        )
    if not edit.is_substitution:
        raise _kind_of_edit(edit, end if len(lengths) == 1 else 0).error(name)
    if edit.ref == edit.alt:
        raise Kind.SYNONYMOUS.error(name)
    if edit.first <= 3:
        raise Kind.START_LOSS.error(name)
    first, last = (edit.first + 2) // 3, (edit.last + 2) // 3
    known = ("N" * ((edit.first - 1) % 3) + edit.ref + "NN")[:3]
    mitochondrial = is_mitochondrial(possible[0].protein)

    def fits(residue: str) -> bool:
        return bool(codons_for(residue, known, mitochondrial))

    protein, position = place(name, first, origin.transcript, possible, fits)
    shift = position - first
    for other in range(first + 1, last + 1):
        if place(name, other, origin.transcript, possible, bool)[1] != other + shift:
            raise Kind.UNKNOWN.error(name)
    offsets = range(edit.first - 1 + 3 * shift, edit.last + 3 * shift)
    outcome = substituted(protein, list(map(Base, offsets, edit.ref, edit.alt)), origin)
    return outcome, outcome.codon.position - shift if outcome.codon else first


def _kind_of_edit(edit: Edit, end: int) -> Kind:
    """What a c. name does that is no substitution of the `end` coding bases, if they are known."""
    (before, after), spans_exon = edit.into_intron, edit.first != edit.last
    if (
        before
        and after
        and (not spans_exon or (edit.last - edit.first == 1 and before > 0 > after))
    ):
        distance = min(abs(before), abs(after))
        if distance <= SPLICE_SITE or before < 0 < after:
            return Kind.SPLICE_SITE
        return Kind.SPLICE_REGION if distance <= SPLICE_REGION else Kind.NON_CODING
    if before or after:
        return Kind.STRUCTURAL if before and after else Kind.SPLICE_SITE
    if all(edit.untranslated):
        return Kind.STRUCTURAL if edit.first < 0 < edit.last else Kind.NON_CODING
    removed = edit.last - edit.first + 1 if edit.ref else 0
    at_stop = edit.untranslated[1] or 0 < end < edit.last + 3
    return _kind_of_indel(len(edit.alt) - removed, bool(removed), edit.first <= 3, at_stop)


def _kind_of_indel(
    growth: int, removes: bool = False, at_start: bool = False, at_stop: bool = False
) -> Kind:
    """Bases that are added at the start or stop codon may leave it whole."""
    if at_start or at_stop:
        return (Kind.START_LOSS if at_start else Kind.STOP_LOSS) if removes else Kind.UNKNOWN
    return Kind.FRAMESHIFT if growth % 3 else Kind.IN_FRAME


def rank(outcome: Outcome) -> int:
    """Lower for the outcome that should speak for a variant."""
    if outcome.error is None or outcome.error.harmless:
        return 0 if outcome.error is None else 5 if outcome.coding else 6
    if outcome.disrupts or isinstance(outcome.error, NeedsSequenceError):
        return 1 if outcome.disrupts and outcome.canonical else 2
    return 3 if outcome.canonical and not outcome.kind else 4


def locate(
    change: GenomicChange, assembly: str, bases: Bases, stated: Residues = ("", "")
) -> list[Outcome]:
    """What the change does to each protein there, the gravest first; none if it is non-coding."""
    try:
        site, ref, alt = _checked(change, assembly, bases)
    except VariantError as error:
        return [Outcome(None, None, error)]
    genome = genome_map(assembly)
    near = genome.blocks_near(site - (not ref), site + len(ref) - bool(ref))
    if len(near) == len(ref) == len(alt) == 1 and ref != alt:
        (block,) = near
        if block.start <= site <= block.end and block.protein_offset != NONE:
            return [_one_base(genome, block, site, ref, alt, bases, assembly, stated)]
    loci = defaultdict(list)
    for block in near:
        loci[block.locus].append(block)
    origin = Origin(bases, "", assembly, NONE, stated)
    each = (_in_locus(genome, blocks, site, ref, alt, origin) for blocks in loci.values())
    found = [outcome for outcome in each if outcome]
    if not found and 0 < site - (MITOCHONDRION << POSITION_BITS) <= LENGTHS[assembly][-1]:
        kind = "a mitochondrial change outside the proteins' genes, perhaps in a tRNA"
        return [Outcome(None, None, NotMissenseError("", kind))]
    if any(outcome.codon for outcome in found):
        # Minor transcripts of other genes that have a canonical codon mostly read through it.
        found = [
            o for o in found if o.canonical or (o.protein and _is_mane(o.protein, o.transcript))
        ]
    return sorted(found, key=lambda o: (rank(o), o.protein.gene if o.protein else ""))


def outside_exons(change: GenomicChange, assembly: str) -> Outcome:
    """The outcome of a change of which `locate` finds none, on any assembly if none is given."""
    number, first = chromosome_number(change.chromosome), change.position
    names = [assembly] if assembly else ASSEMBLIES
    if all(first > LENGTHS[name][number] for name in names):
        problem = f"Chromosome {quoted(change.chromosome)} ends before position {first:,}"
        return Outcome(None, None, BaseMismatchError(f"{problem}; check it, and the assembly."))
    span = number, first, first + max(len(change.ref) - 1, 0)
    return UNTRANSLATED if any(genome_map(n).untranslated(*span) for n in names) else NON_CODING


def _is_mane(protein: Protein, transcript: str) -> bool:
    return any(mane.name == transcript for mane in mane_transcripts(protein))


def _one_base(
    genome: GenomeMap,
    block: Block,
    site: int,
    ref: str,
    alt: str,
    bases: Bases,
    assembly: str,
    stated: Residues,
) -> Outcome:
    """The commonest case of `_in_locus`, in half the time."""
    protein = protein_at(human_proteome().accessions[genome.protein_of_locus[block.locus]])
    name, offset = genome.transcript_of(block), block.offset_of(site)
    coding_change = f"c.{block.transcript_offset + offset + 1}{_snv(ref, alt, block)}"
    if block.flags & REVERSE:
        ref, alt = reverse_complement(ref), reverse_complement(alt)
    index, at = divmod(block.protein_offset + offset, 3)
    known, new = f"NN{ref}NN"[2 - at : 5 - at], f"NN{alt}NN"[2 - at : 5 - at]
    is_whole = at <= offset and offset - at + 2 <= block.end - block.start
    codon_site = ((-site if block.flags & REVERSE else site) - at) * is_whole
    origin = Origin(bases, name, assembly, block.locus, stated, codon_site)
    found = _in_codon(protein, index + 1, known, new, origin)
    return Outcome(
        protein, found.substitution, found.error, name, "", True, coding_change, found.codon
    )


def _checked(change: GenomicChange, assembly: str, bases: Bases) -> tuple[int, str, str]:
    """The first site and the alleles, without the bases that an indel leaves as they are."""
    number, ref, alt = chromosome_number(change.chromosome), change.ref.upper(), change.alt.upper()
    if not number:
        raise UnsupportedError(
            f"deogen maps chromosomes 1 to 22, X, Y and MT, and {quoted(change.chromosome)} is "
            "none of them."
        )
    if number == MITOCHONDRION and assembly == GRCH37 and change.chromosome.upper() == "CHRM":
        raise UnsupportedError(
            "hg19's chrM is not the revised Cambridge sequence that deogen maps; if yours is, "
            "name it MT."
        )
    if alt in _PLACEHOLDERS:
        raise NotMissenseError("", "a placeholder and no new allele", harmless=True)
    if len(alt) > 1 and set(alt) & set("<[]."):
        raise Kind.STRUCTURAL.error(change.alt)
    ref, alt = ref.strip("-"), alt.strip("-")
    if (ref + alt).strip("ACGTN") or not ref + alt:
        raise UnreadableError(f"{quoted(f'{change.ref}>{change.alt}')} is no change of bases.")
    if not 0 < change.position < (1 << POSITION_BITS) - len(ref):
        raise UnreadableError(f"No chromosome has a position {change.position}.")
    site = (number << POSITION_BITS) + change.position + (not ref)
    if bases.reference and ref and not agree(ref, found := bases.in_genome(site, len(ref))):
        raise BaseMismatchError(
            f"The reference allele is {quoted(ref)}, but --reference has {quoted(found)} there; "
            "give the genome that the variants were called on."
        )
    if alt == 2 * ref and not ref.strip("N"):  # a duplication of unknown bases
        return site, ref, alt
    if len(ref) != len(alt):
        head = sum(takewhile(bool, map(eq, ref, alt)))
        tail = sum(takewhile(bool, map(eq, ref[head:][::-1], alt[head:][::-1])))
        return site + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail]
    if "N" in alt or len(ref) > _LONGEST_SUBSTITUTION:
        raise Kind.UNKNOWN.error(f"{change.ref}>{change.alt}")
    return site, ref, alt


def _in_locus(
    genome: GenomeMap, blocks: list[Block], site: int, ref: str, alt: str, origin: Origin
) -> Outcome | None:
    index = genome.protein_of_locus[blocks[0].locus]
    protein = None if index == NONE else protein_at(human_proteome().accessions[index])
    # An insertion touches the bases on both sides of it.
    first, last = (site, site + len(ref) - 1) if ref else (site - 1, site)
    if len(ref) == len(alt) > 1:
        changed = [site + i for i in range(len(ref)) if ref[i] != alt[i]] or [site]
        first, last = changed[0], changed[-1]
    touched = [block for block in blocks if block.start <= last and first <= block.end]
    coding = [block for block in touched if block.protein_offset != NONE]
    covered = sum(min(last, block.end) - max(first, block.start) + 1 for block in coding)
    beside = None
    if covered <= last - first:
        beside = _beside_exon(genome, protein, blocks, (first, last), ref, alt)
    if beside and beside.kind == Kind.SPLICE_SITE and beside.canonical:
        return beside
    if protein and coding:
        name = genome.transcript_of(coding[0])
        if len(ref) != len(alt):
            offsets = [b.protein_offset + b.offset_of(end) for b in coding for end in (first, last)]
            at_start = min(offsets) < 3 and protein.sequence[0] == "M"
            removes, at_stop = bool(ref) and alt != 2 * ref, max(offsets) >= 3 * len(protein)
            kind = _kind_of_indel(len(alt) - len(ref), removes, at_start, at_stop)
            return Outcome(protein, None, kind.error(""), name)
        origin = origin._replace(transcript=name, locus=coding[0].locus)
        outcome = substituted(protein, _coding_bases(coding, site, ref, alt), origin)
        if covered <= last - first and outcome.error is None:
            outcome = outcome.refused(Kind.UNKNOWN.error(""))  # the rest is not mapped
        coding_change = _coding_change(coding[0], site, ref, alt, first, last)
        return outcome._replace(transcript=name, coding_change=coding_change)
    if touched:
        block = min(touched, key=lambda block: (block.flags & UNMAPPED, not block.flags & MAIN))
        name = genome.transcript_of(block)
        error = _outside_protein(block, name, protein, len(alt) - len(ref))
        coding_change = _coding_change(block, site, ref, alt, first, last) if name else ""
        return Outcome(protein, None, error, name, canonical=False, coding_change=coding_change)
    return beside


def _coding_bases(blocks: Iterable[Block], site: int, ref: str, alt: str) -> list[Base]:
    bases = []
    for block in blocks:
        stranded: Callable[[str], str] = reverse_complement if block.flags & REVERSE else str
        for at in range(max(site, block.start), min(site + len(ref) - 1, block.end) + 1):
            offset = block.protein_offset + block.offset_of(at)
            bases.append(Base(offset, stranded(ref[at - site]), stranded(alt[at - site])))
    return sorted(bases)


def _snv(ref: str, alt: str, block: Block) -> str:
    if block.flags & REVERSE:
        ref, alt = reverse_complement(ref), reverse_complement(alt)
    return f"{ref}>{alt}" if len(ref) == 1 and ref != "N" else f"delins{alt}"


def _coding_change(block: Block, site: int, ref: str, alt: str, first: int, last: int) -> str:
    """The c. name of a substitution. That of an indel depends on the bases that follow it."""
    if len(ref) != len(alt) or ref == alt or first < block.start or last > block.end:
        return ""
    ends = sorted({block.transcript_offset + block.offset_of(end) + 1 for end in (first, last)})
    changed = slice(first - site, last - site + 1)
    return f"c.{'_'.join(map(str, ends))}{_snv(ref[changed], alt[changed], block)}"


def _beside_exon(
    genome: GenomeMap,
    protein: Protein | None,
    blocks: list[Block],
    span: tuple[int, int],
    ref: str,
    alt: str,
) -> Outcome | None:
    """The nearest splice site or region that the span touches, with its place as `c.375+1`."""
    options = []
    for block in blocks:
        low, high = sorted(map(block.offset_of, span))
        length, is_main = block.end - block.start + 1, bool(block.flags & MAIN)
        sides = []
        if block.flags & INTRON_BEFORE and low < 0:
            sides.append((max(-high, 1), f"{block.transcript_offset + 1}-"))
        if block.flags & INTRON_AFTER and high >= length:
            sides.append((max(low - length + 1, 1), f"{block.transcript_offset + length}+"))
        for distance, edge in sides:
            if distance <= (SPLICE_REGION if is_main else SPLICE_SITE):
                is_site = distance <= SPLICE_SITE
                options.append((not is_site, not is_main, distance, edge, block))
    if not options:
        return None
    is_region, is_minor, distance, edge, block = min(options)
    error = (Kind.SPLICE_REGION if is_region else Kind.SPLICE_SITE).error("")
    coding_change = f"c.{edge}{distance}{_snv(ref, alt, block)}" * (len(ref) == len(alt) == 1)
    return Outcome(
        protein, None, error, genome.transcript_of(block), "", not is_minor, coding_change
    )


def _outside_protein(block: Block, name: str, protein: Protein | None, growth: int) -> VariantError:
    gene = titled(protein) if protein else "a gene"
    if block.flags & UNMAPPED:
        return UnsupportedError(
            f"This may lie in an exon or splice site of {gene} that deogen has not mapped; give "
            "its c. name or its protein change."
        )
    if growth:
        return _kind_of_indel(growth).error("")
    if protein is None:
        return UnknownProteinError(
            name, f"This lies in a coding exon of {name}, which has no reviewed human protein."
        )
    return OtherIsoformError(
        name,
        f"This lies in a coding exon of {name}, at bases that are not known to encode the "
        f"canonical sequence of {gene}; assess it by other means.",
    )
