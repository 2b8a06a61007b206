import gzip

from deogen.variants.codons import codons_for
from deogen.variants.identifiers import find_protein


def test_a_raw_vcf_gets_its_codons_from_the_download(upstream, run, tmp_path):
    vcf = tmp_path / "raw.vcf"
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    vcf.write_text(f"{header}17\t7675088\t.\tC\tT\t.\t.\t.\n")
    _, out, said = run("predict", "--input", vcf, "--assembly", "GRCh38")
    assert ("\tneeds_sequence\t" in out, "--reference" in said) == (True, True)

    codons = [codons_for(residue)[-1] for residue in find_protein("TP53").sequence + "*"]
    spans = {"mRNA": (1, 1202), "exon": (1, 1202), "CDS": (11, 1192)}
    gff = "".join(
        f"chr17\tBestRefSeq\t{kind}\t{start}\t{end}\t.\t+\t.\t"
        + ("ID=rna-NM_000546.6\n" if kind == "mRNA" else "Parent=rna-NM_000546.6\n")
        for kind, (start, end) in spans.items()
    )
    rna = f">NM_000546.6 TP53\n{'C' * 10}{''.join(codons)}{'A' * 10}\n"
    upstream.files["/mane-gff"] = gzip.compress(f"##gff-version 3\n{gff}".encode())
    upstream.files["/mane-rna"] = gzip.compress(rna.encode())
    _, out, _ = run("predict", "--input", vcf, "--assembly", "GRCh38")
    assert "\tR175H\tok\t" in out
