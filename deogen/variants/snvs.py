"""Every missense change of one base in a protein's coding sequence."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.variants.codons import (
    BASES,
    Bases,
    codons_for,
    genetic_code,
    is_mitochondrial,
    older_alleles,
    older_residues,
    other_alleles,
    overlaid,
)
from deogen.variants.genome import CHROMOSOMES, GRCH37, POSITION_BITS, coding_sites, genome_map
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Variants
from deogen.variants.transcripts import mane_transcripts

_COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)


class Snvs(NamedTuple):
    """Equally long arrays, in no order. Alleles are ASCII codes, on the forward strand."""

    chromosome: NDArray[np.int64]  # an index into `CHROMOSOMES`
    position: NDArray[np.int64]
    ref: NDArray[np.uint8]
    alt: NDArray[np.uint8]
    variants: Variants
    transcript: NDArray[np.bytes_]
    coding_position: NDArray[np.int64]  # as in c.1799
    reverse: NDArray[np.bool_]  # whether the c. name has the complements of the alleles
    undecided: int  # codons whose bases are not at hand; only their certain changes are listed
    misfits: int  # codons whose bases encode another residue; none of their changes is listed


@cache
def _changes(residue: str, known: str, mitochondrial: bool) -> tuple[NDArray[np.uint8], int]:
    """Nine rows of place, ref, alt and mutant, with ref 0 if unused; and the number of codons."""
    codons, code = codons_for(residue, known, mitochondrial), genetic_code(mitochondrial)
    rows = []
    for place in range(3) if residue in AMINO_ACIDS else ():
        refs = {codon[place] for codon in codons}
        for alt in sorted(set(BASES) - refs) if len(refs) == 1 else ():
            mutant, *others = {code[overlaid(c, ("N" * place + alt).ljust(3, "N"))] for c in codons}
            if not others and mutant != residue and mutant in AMINO_ACIDS:
                rows.append([place, ord(min(refs)), ord(alt), AMINO_ACIDS.index(mutant)])
    return np.array(rows + [[0] * 4] * (9 - len(rows)), np.uint8), len(codons)


def missense_snvs(protein: Protein, assembly: str, bases: Bases) -> Snvs:
    """At each copy of the protein's gene, but on X alone for those that Y shares with it."""
    genome = genome_map(assembly)
    loci = {n: blocks for n in genome.loci_of(protein.index) if (blocks := genome.blocks_of(n))}
    on = {n: CHROMOSOMES[blocks[0].start >> POSITION_BITS] for n, blocks in loci.items()}
    found, names, counts = [np.zeros((6, 0), np.int64)], [np.zeros(0, "S1")], [np.zeros(0, int)]
    for locus, blocks in loci.items():
        if on[locus] == "Y" and "X" in on.values():
            continue
        sites = coding_sites(assembly, locus)[: len(protein)]
        transcripts = np.array([genome.transcript_of(block) for block in blocks], "S")
        block_of, along = np.zeros((2, 3 * len(protein) + 3), np.int64)
        for number, block in enumerate(blocks):
            steps = np.arange(block.end - block.start + 1)
            block_of[block.protein_offset + steps] = number
            along[block.protein_offset + steps] = block.transcript_offset + steps + 1
        if bases.reference:
            known = bases.at_sites(sites.ravel())
        else:
            own = (m.name for m in mane_transcripts(protein) if m.name.encode() in transcripts)
            known = bases.in_mane(protein, next(own, ""), 1, len(sites))
        options, codons = zip(
            *(
                _changes(residue, known[3 * i : 3 * i + 3], is_mitochondrial(protein))
                for i, residue in enumerate(protein.sequence[: len(sites)])
            ),
            strict=True,
        )
        usable = np.count_nonzero(sites, axis=1) == 3
        usable[0] &= protein.sequence[0] != "M"
        usable[[p - 1 for p in other_alleles().get(protein.index, ()) if p <= len(sites)]] = False
        for at in older_alleles().get(protein.index, ()) if assembly == GRCH37 else ():
            read = known[3 * at - 3 : 3 * at] if bases.reference else "NNN"
            if at <= len(sites) and older_residues(protein, at, read):
                usable[at - 1] = False
        table = np.array(options)
        index, slot = np.nonzero((table[:, :, 1] > 0) & usable[:, None])
        place, ref, alt, mutant = table[index, slot].T
        offset = 3 * index + place
        found.append(np.stack([sites.ravel()[offset], ref, alt, index + 1, mutant, along[offset]]))
        names.append(transcripts[block_of[offset]])
        counts.append(np.array(codons)[usable])
    site, ref, alt, position, mutant, coding_position = np.concatenate(found, axis=1)
    ref, alt = (np.where(site < 0, _COMPLEMENT[a], a).astype(np.uint8) for a in (ref, alt))
    proteins = np.full(len(site), protein.index, np.int32)
    variants = Variants(proteins, position.astype(np.int32), mutant.astype(np.uint8))
    chromosome, at = np.divmod(abs(site), 1 << POSITION_BITS)
    named, possible = np.concatenate(names), np.concatenate(counts)
    unsure = int((possible > 1).sum()), int((possible == 0).sum())
    return Snvs(chromosome, at, ref, alt, variants, named, coding_position, site < 0, *unsure)
