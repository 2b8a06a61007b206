import random

import pysam
import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

from deogen.variants.identifiers import find_protein
from deogen.variants.notation import parse_variant
from deogen.variants.resolution import Resolver

# TP53's coding exons on GRCh38, on the reverse strand of chromosome 17, as RefSeq has them.
TP53_EXONS = [
    *[(7676521, 7676594), (7676382, 7676403), (7675994, 7676272), (7675053, 7675236)],
    *[(7674859, 7674971), (7674181, 7674290), (7673701, 7673837), (7673535, 7673608)],
    *[(7670609, 7670715), (7669609, 7669690)],
]


@pytest.fixture(scope="session")
def told():
    """What becomes of a variant, in a line."""

    def told(variant, **settings):
        mention = parse_variant(variant) if isinstance(variant, str) else variant
        outcome = Resolver(**settings).resolve(mention)
        if outcome.error:
            return f"{outcome.error.status}: {outcome.error.reason} {outcome.note}"
        return f"ok: {outcome.protein.accession} {outcome.substitution} {outcome.note}"

    return told


@pytest.fixture(scope="session")
def tp53(tmp_path_factory):
    """A made-up coding sequence of TP53, the place of each base, and a genome that holds them."""
    codons = {}
    for codon, residue in standard_dna_table.forward_table.items():
        codons.setdefault(residue, []).append(codon)
    choose = random.Random(0).choice
    residues = find_protein("TP53").sequence
    real = {47: "CCG", 175: "CGC"}
    cds = "".join(real.get(n) or choose(codons[r]) for n, r in enumerate(residues, 1)) + "TGA"
    places = [place for start, end in TP53_EXONS for place in range(end, start - 1, -1)]
    chromosome = bytearray(b"N" * 7_680_000)
    for place, base in zip(places, cds, strict=True):
        chromosome[place - 1] = ord(reverse_complement(base).lower())
    path = tmp_path_factory.mktemp("genome") / "genome.fa"
    path.write_bytes(b">chr17\n" + chromosome + b"\n")
    pysam.faidx(str(path))
    return cds, places, path
