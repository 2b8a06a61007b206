"""A genome that encodes the canonical proteins at their real exons, and VCFs called on it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deogen.variants.codons import codons_for, genetic_code
from deogen.variants.genome import CHROMOSOMES, GRCH38, POSITION_BITS, coding_sites, genome_map
from deogen.variants.hgvs import reverse_complement
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER

CSQ = "Allele|Consequence|IMPACT|SYMBOL|Gene|Feature_type|Feature|BIOTYPE|EXON|INTRON|HGVSc|HGVSp"
CSQ += "|cDNA_position|CDS_position|Protein_position|Amino_acids|Codons"
OTHER_FIELDS = 55  # as with `vep --everything`
# The share of records in codons.
GENOME, EXOME = 0.005, 0.35
_FIRST_LENGTH = 248_956_422
_POSITION = (1 << POSITION_BITS) - 1
_CALLS = "GT:AD:DP:GQ:PL\t0/1:12,9:21:99:255,0,301"
_INFO = "AC=1;AF=0.5;AN=2;DP=21;FS=0.0;MQ=60.0;QD=14.2;SOR=0.7"


class Gene(NamedTuple):
    symbol: str
    transcript: str
    sites: np.ndarray  # of its coding bases, negative on the reverse strand
    bases: str


class Genome:
    """Random codons for each protein that one transcript encodes whole; all else is A."""

    def __init__(self, random: np.random.Generator, most_genes: int) -> None:
        self._random, self.genes, end = random, [], 0
        for gene in sorted(_genes(random, most_genes), key=lambda gene: abs(gene.sites).min()):
            if abs(gene.sites).min() > end:  # Genes that overlap would need codons for both.
                self.genes.append(gene)
                end = abs(gene.sites).max()
        self._starts = np.array([abs(gene.sites).min() for gene in self.genes])
        self.lengths = {1: _FIRST_LENGTH}
        for gene in self.genes:
            number, last = divmod(int(abs(gene.sites).max()), _POSITION + 1)
            self.lengths[number] = max(self.lengths.get(number, 0), last + 100_000)

    def write_fasta(self, path: Path) -> None:
        index = []
        with path.open("wb") as file:
            for number, length in self.lengths.items():
                bases = np.full(length, ord("A"), np.uint8)
                for gene in self.genes:
                    if abs(gene.sites[0]) >> POSITION_BITS == number:
                        forward = (
                            reverse_complement(gene.bases)[::-1]
                            if gene.sites[0] < 0
                            else gene.bases
                        )
                        bases[(abs(gene.sites) & _POSITION) - 1] = list(forward.encode())
                file.write(f">{CHROMOSOMES[number]}\n".encode())
                index.append(
                    f"{CHROMOSOMES[number]}\t{length}\t{file.tell()}\t{length}\t{length + 1}\n"
                )
                file.writelines([bases.data, b"\n"])
        path.with_name(f"{path.name}.fai").write_text("".join(index))

    def write_gff(self, path: Path) -> None:
        """One transcript a gene, in the layout that `bcftools csq` reads."""
        lines = ["##gff-version 3"]
        for number, gene in enumerate(self.genes):
            name, kind = f"{number:011}", "biotype=protein_coding"
            features = [
                ("gene", gene.sites, ".", f"ID=gene:ENSG{name};Name={gene.symbol};{kind}"),
                (
                    "mRNA",
                    gene.sites,
                    ".",
                    f"ID=transcript:ENST{name};Parent=gene:ENSG{name};{kind}",
                ),
            ]
            starts = np.flatnonzero(np.diff(gene.sites) != 1) + 1
            for start, exon in zip([0, *starts], np.split(gene.sites, starts), strict=True):
                parent = f"Parent=transcript:ENST{name}"
                features += [("exon", exon, ".", parent), ("CDS", exon, str(-start % 3), parent)]
            for feature, sites, phase, attributes in features:
                first, last = abs(sites).min(), abs(sites).max()
                place = (
                    f"{first & _POSITION}\t{last & _POSITION}\t.\t{'-' if sites[0] < 0 else '+'}"
                )
                contig = CHROMOSOMES[first >> POSITION_BITS]
                lines.append(f"{contig}\t.\t{feature}\t{place}\t{phase}\t{attributes}")
        path.write_text("\n".join([*lines, ""]))

    def write_vcf(self, path: Path, records: int, coding_share: float, *, annotated: bool) -> int:
        """One sample, with an indel in every seventh non-coding record. Gives the missense."""
        coding = self._coding_changes(round(records * coding_share))
        numbers, lengths = np.array(list(self.lengths.items())).T
        chosen = self._random.choice(
            len(numbers), records + 1000 + records // 20, p=lengths / lengths.sum()
        )
        sites = (numbers[chosen] << POSITION_BITS) + self._random.integers(1, lengths[chosen] - 5)
        near = genome_map(GRCH38).near_coding(
            numbers[chosen], sites & _POSITION, (sites & _POSITION) + 2
        )
        sites = np.sort([*sites[~near][: records - len(coding)], *coding])
        neighbours = (self._starts.searchsorted(sites, "right") - 1).clip(0)
        with path.open("w") as file:
            file.write(self._header(annotated))
            for row, (site, gene) in enumerate(
                zip(sites.tolist(), neighbours.tolist(), strict=True)
            ):
                ref, alt, change = coding.get(site) or ("A", "ACT" if row % 7 == 0 else "G", ())
                info = (
                    f"{_INFO};CSQ={self._entries(row, gene, alt, change)}" if annotated else _INFO
                )
                place = f"{CHROMOSOMES[site >> POSITION_BITS]}\t{site & _POSITION}"
                file.write(f"{place}\t.\t{ref}\t{alt}\t{row % 997}.6\tPASS\t{info}\t{_CALLS}\n")
        return sum("*" != change[3] != change[1] for _, _, change in coding.values())

    def _header(self, annotated: bool) -> str:
        layout = "|".join([CSQ, *(f"field_{number}" for number in range(OTHER_FIELDS))])
        keys = [("INFO", pair.partition("=")[0], "1", "Float") for pair in _INFO.split(";")]
        keys += [("FORMAT", "GT", "1", "String")]
        keys += [("FORMAT", key, ".", "Integer") for key in ("AD", "DP", "GQ", "PL")]
        lines = ["##fileformat=VCFv4.2"]
        lines += [
            f"##contig=<ID={CHROMOSOMES[n]},length={size}>" for n, size in self.lengths.items()
        ]
        lines += ['##{}=<ID={},Number={},Type={},Description="">'.format(*key) for key in keys]
        lines += [
            f'##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {layout}">'
        ] * annotated
        return "\n".join([*lines, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tchild\n"])

    def _coding_changes(self, count: int) -> dict[int, tuple[str, str, tuple]]:
        """By site: the alleles, then the c. name, residue, its number and what it becomes."""
        changes, code = {}, genetic_code(False)
        for number in self._random.integers(len(self.genes), size=count):
            gene = self.genes[number]
            offset = int(self._random.integers(3, len(gene.bases)))
            ref, codon = gene.bases[offset], gene.bases[offset - offset % 3 :][:3]
            alt = "ACGT".replace(ref, "")[self._random.integers(3)]
            new = codon[: offset % 3] + alt + codon[offset % 3 + 1 :]
            change = f"c.{offset + 1}{ref}>{alt}", code[codon], offset // 3 + 1, code[new]
            stranded = reverse_complement if gene.sites[0] < 0 else str
            changes[abs(int(gene.sites[offset]))] = stranded(ref), stranded(alt), change
        return changes

    def _entries(self, row: int, number: int, alt: str, change: tuple) -> str:
        """Six transcripts of two genes; for two non-coding records in five, none."""

        def entry(terms: str, symbol: str = "", transcript: str = "", names: str = "||||||") -> str:
            start = f"{alt[1:] or alt}|{terms}|LOW|{symbol}||Transcript|{transcript}|protein_coding"
            return f"{start}|||{names}" + "|0.01|" * (OTHER_FIELDS // 2) + "|"

        if not change and row % 5 < 2:
            return entry("intergenic_variant")
        gene, neighbour = self.genes[number], self.genes[number - 1]
        terms, names = "intron_variant", f"c.{row % 999 + 1}+{row % 499 + 20}A>G||||||"
        if change:
            coding, wild_type, position, mutant = change
            terms = {wild_type: "synonymous_variant", "*": "stop_gained"}.get(
                mutant, "missense_variant"
            )
            new = "%3D" if mutant == wild_type else THREE_LETTER.get(mutant, "Ter")
            residues = wild_type if mutant == wild_type else f"{wild_type}/{mutant}"
            protein = f"ENSP00000000001.1:p.{THREE_LETTER[wild_type]}{position}{new}"
            names = f"{coding}|{protein}|1|1|{position}|{residues}|cGc/cAc"
        others = [f"ENST009{number:07}{n}.1" for n in range(4)]
        entries = [
            entry(terms, gene.symbol, t, f"{t}:{names}") for t in [*others[:2], gene.transcript]
        ]
        entries += [entry("intron_variant", gene.symbol, transcript) for transcript in others[2:]]
        return ",".join(
            [*entries, entry("upstream_gene_variant", neighbour.symbol, neighbour.transcript)]
        )


def _genes(random: np.random.Generator, most: int) -> Iterator[Gene]:
    genome, proteome = genome_map(GRCH38), human_proteome()
    for locus in random.permutation(len(genome.protein_of_locus))[:most].tolist():
        if genome.protein_of_locus[locus] < 0:
            continue
        blocks, protein = genome.blocks_of(locus), proteome[int(genome.protein_of_locus[locus])]
        sites = coding_sites(GRCH38, locus)[: len(protein)].ravel()
        is_whole = (
            len(sites) == 3 * len(protein) > 3 and sites.all() and protein.gene[:3] not in "MT-"
        )
        if not (is_whole and set(protein.sequence) <= set(AMINO_ACIDS)):
            continue
        if {(b.transcript, b.protein_offset - b.transcript_offset) for b in blocks} == {
            (blocks[0].transcript, 0)
        }:
            draws = random.integers(12, size=len(protein)).tolist()
            codons = map(codons_for, protein.sequence)
            bases = "".join([own[n % len(own)] for own, n in zip(codons, draws, strict=True)])
            yield Gene(protein.gene, genome.transcript_of(blocks[0]), sites, bases)
