"""An exome as VEP annotates it, drawn at random."""

from pathlib import Path

import numpy as np

from benchmarks.inputs import variants_in
from deogen.variants.notation import parse_change
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import THREE_LETTER
from deogen.variants.transcripts import shipped_lines

CSQ = "Allele|Consequence|IMPACT|SYMBOL|Gene|Feature_type|Feature|BIOTYPE|EXON|INTRON|HGVSc|HGVSp"
CSQ += "|cDNA_position|CDS_position|Protein_position|Amino_acids|Codons"
OTHER_FIELDS = 55  # as with `vep --everything`


def write_exome(path: Path, random: np.random.Generator, records: int) -> int:
    """VEP's output: 24% missense over 6,000 genes, six transcripts a record. Gives the missense."""
    proteome, canonical = human_proteome(), {}
    for line in shipped_lines("transcripts.tsv.xz"):
        ids, accession, scope, _, stretches = line.split("\t")
        if (scope, stretches) == ("current", "=") and proteome.genes[proteome.index_of[accession]]:
            canonical[proteome.index_of[accession]] = next(i for i in ids.split() if "ENST" in i)
    genes = random.choice(list(canonical), 6_000, replace=False)
    variants = variants_in(random, np.resize(genes, records))
    missense = len(variants) * 24 // 100
    header = "|".join([CSQ, *(f"field_{number}" for number in range(OTHER_FIELDS))])
    lines = [
        "##fileformat=VCFv4.2",
        f'##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {header}">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tmother\tfather\tchild",
    ]

    def entry(terms: str, gene: int, transcript: str, change: tuple = ()) -> str:
        protein = "|||||"
        if change:
            wild_type, position, mutant = change
            text = f"{THREE_LETTER[wild_type]}{position}{THREE_LETTER.get(mutant, '%3D')}"
            protein = f"ENSP00000000001.1:p.{text}|1|1|{position}|{wild_type}/{mutant}|cGc/cAc"
        start = f"T|{terms}|LOW|{proteome.genes[gene]}||Transcript|{transcript}|protein_coding|||"
        return f"{start}{transcript}:c.1G>A|{protein}" + "|0.01|" * (OTHER_FIELDS // 2) + "|"

    changes = map(parse_change, variants.names()["variant"])
    for number, (wild_type, position, mutant) in enumerate(changes):
        gene = int(variants.protein[number])
        terms, change = "intron_variant", ()
        if number < missense:
            terms, change = "missense_variant", (wild_type, position, mutant)
        elif number < 2 * missense:
            terms, change = "synonymous_variant", (wild_type, position, "=")
        neighbour = genes[(number + 1) % len(genes)]
        entries = [entry(terms, gene, f"ENST009{gene:07}{n}.1", change) for n in range(2)]
        entries += [entry(terms, gene, canonical[gene], change)]
        entries += [entry("intron_variant", gene, f"ENST009{gene:07}{n}.1") for n in (3, 4)]
        entries += [entry("upstream_gene_variant", neighbour, canonical[neighbour])]
        calls = "\t".join(["0/1:12,9:21"] * 3)
        lines.append(
            f"1\t{number + 1}\t.\tC\tT\t50\tPASS\tCSQ={','.join(entries)}\tGT:AD:DP\t{calls}"
        )
    path.write_text("\n".join([*lines, ""]))
    return missense
