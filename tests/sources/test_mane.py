import gzip
import random
from itertools import groupby

import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

from deogen.errors import UnusableFileError
from deogen.io.files import cache_folder
from deogen.sources.download import DownloadError
from deogen.sources.mane import coding_sequences
from deogen.variants.identifiers import protein_named

GENOME = "".join(random.Random(1).choices("ACGT", k=3000))


def bases(spans, strand):
    letters = "".join(GENOME[start - 1 : end] for start, end in sorted(spans))
    return letters if strand == "+" else reverse_complement(letters)


def rows(name, strand, exons, coding, chromosome="chr1"):
    """In the layout of NCBI's GFF3, where rows run along the transcript."""
    features = [("mRNA", exons[0][0], exons[-1][1], f"ID=rna-{name};Parent=gene-G;Name={name}")]
    for kind, spans in (("exon", exons), ("CDS", coding)):
        attributes = f"ID={kind.lower()}-1;Parent=rna-{name};gene=G;tag=MANE Select"
        features += [(kind, *span, attributes) for span in sorted(spans, reverse=strand == "-")]
    return "".join(
        f"{chromosome}\tBestRefSeq\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"
        for kind, start, end, attributes in features
    )


def serve(upstream, gff, rnas):
    fasta = "".join(f">{name} Homo sapiens gene (G), mRNA\n{rna}\n" for name, rna in rnas.items())
    upstream.files["/mane-gff"] = gzip.compress(
        f"##gff-version 3\n#!processor\n{gff}###\n".encode()
    )
    upstream.files["/mane-rna"] = gzip.compress(fasta.encode())


def test_coding_sequences_are_those_of_the_genome_on_both_strands(upstream):
    chance, gff, rnas, expected = random.Random(2), "", {}, {}
    for number in range(200):
        ends = sorted(chance.sample(range(2, 3000, 2), 2 * chance.randint(1, 6)))
        exons = list(zip(ends[::2], ends[1::2], strict=True))
        places = [place for start, end in exons for place in range(start, end + 1)]
        first, last = sorted(chance.choices(range(len(places)), k=2))
        runs = groupby(enumerate(places[first : last + 1]), lambda pair: pair[1] - pair[0])
        coding = [(run[0][1], run[-1][1]) for run in (list(run) for _, run in runs)]
        name, strand = f"NM_{number:06}.1", chance.choice("+-")
        gff += rows(name, strand, exons, coding)
        rnas[name], expected[name] = bases(exons, strand), bases(coding, strand)
    serve(upstream, gff, rnas)
    assert coding_sequences() == expected


def test_unusual_transcripts_are_right_or_left_out(upstream):
    exons, coding, slipping = [(1, 30), (61, 90)], [(10, 30), (61, 69)], [(10, 21), (23, 28)]
    gff = "".join(rows(f"NM_{n}.1", "+", exons, coding) for n in (1, 2, 3))
    gff += rows("NM_1.1-2", "+", [(101, 160)], [(110, 139)], "chrY")
    gff += rows("NM_4.1", "+", exons, slipping) + rows("NR_5.1", "+", exons, [])
    rna = bases(exons, "+")
    rnas = {"NM_1.1": rna, "NM_2.1": rna + "AAAA", "NM_3.1": rna[1:], "NM_4.1": rna, "NR_5.1": rna}
    serve(upstream, gff, rnas)
    whole = bases(coding, "+")
    assert coding_sequences() == {"NM_1.1": whole, "NM_2.1": whole, "NM_4.1": bases(slipping, "+")}


def test_it_is_downloaded_once_and_survives_a_damaged_cache(upstream):
    serve(upstream, rows("NM_1.1", "+", [(1, 9)], [(1, 9)]), {"NM_1.1": GENOME[:9]})
    assert coding_sequences() == coding_sequences() == {"NM_1.1": GENOME[:9]}
    (kept,) = cache_folder().glob("parsed/mane-*")
    kept.write_bytes(kept.read_bytes()[:-6])
    assert coding_sequences() == {"NM_1.1": GENOME[:9]}
    assert upstream.asked == ["/mane-rna", "/mane-gff"]


def test_files_that_are_absent_or_do_not_fit_say_so(upstream):
    with pytest.raises(DownloadError, match="deogen data fetch mane-rna"):
        coding_sequences()
    serve(upstream, rows("NM_1.1", "+", [(1, 9)], [(1, 9)]), {"NM_1.2": GENOME[:9]})
    with pytest.raises(UnusableFileError, match="does not fit"):
        coding_sequences()


def test_a_change_that_needs_its_codon_downloads_it(upstream, run):
    """Arginine 175 becomes histidine if its codon is CGC, and glutamine if it is CGA."""
    codon_of = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}
    protein, command = protein_named("TP53"), ("predict", "TP53:c.524G>A", "--format", "tsv")
    assert "needs_sequence" in run(*command)[1]
    coding = "".join((codon_of | {"R": "CGC"})[residue] for residue in protein.sequence) + "TGA"
    gff = rows("NM_000546.6", "-", [(1, len(coding) + 9)], [(5, len(coding) + 4)], "chr17")
    serve(upstream, gff, {"NM_000546.6": f"GGGGG{coding}CCCC"})
    assert "\tR175H\tok\t" in run(*command)[1]
