import gzip
import random
import subprocess

import pandas as pd
import pysam
import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import complement, translate

import deogen
from deogen.prediction import genomic_scan
from deogen.variants.genome import CHROMOSOMES, POSITION_BITS, coding_sites, genome_map
from deogen.variants.identifiers import protein_named
from deogen.variants.transcripts import mane_transcripts

GENES = ["HRAS", "HBA1", "DEFB125"]  # on the reverse strand; two copies; on another chromosome
KEY = ["CHROM", "POS", "REF", "ALT"]


def codons_of(protein, chance):
    table = standard_dna_table.forward_table
    return [chance([c for c in table if table[c] == residue]) for residue in protein.sequence]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A random genome that encodes the genes on GRCh38, and its SNVs by Biopython's translation."""
    chance, expected = random.Random(0), {}
    genome = {f"chr{n}": bytearray(chance.choices(b"ACGT", k=550_000)) for n in (11, 16, 20)}
    for protein in map(protein_named, GENES):
        for locus in genome_map("GRCh38").loci_of(protein.index):
            codons = zip(
                codons_of(protein, chance.choice),
                coding_sites("GRCh38", locus).tolist(),
                strict=False,
            )
            for number, (codon, sites) in enumerate(codons, 1):
                for place, site in enumerate(sites):
                    chromosome, position = divmod(abs(site), 1 << POSITION_BITS)
                    name, strand = f"chr{CHROMOSOMES[chromosome]}", complement if site < 0 else str
                    genome[name][position - 1] = ord(ref := strand(codon[place]))
                    for base in "ACGT":
                        mutant = translate(codon[:place] + base + codon[place + 1 :])
                        if number > 1 and mutant not in ("*", translate(codon)):
                            change = f"{translate(codon)}{number}{mutant}"
                            coding = f"c.{3 * number - 2 + place}{codon[place]}>{base}"
                            expected[name, position, ref, strand(base)] = change, coding
    path = tmp_path_factory.mktemp("genome") / "genome.fa"
    path.write_text("".join(f">{name}\n{bases.decode()}\n" for name, bases in genome.items()))
    return path, expected


@pytest.fixture(scope="module")
def frame(made):
    return deogen.scan_genomic(GENES, assembly="hg38", reference=made[0])


@pytest.fixture
def scan(run, made):
    def scan(*words, genes=GENES, assembly="GRCh38"):
        return run(
            "scan", *genes, "--genomic", "--assembly", assembly, "--reference", made[0], *words
        )

    return scan


def test_the_rows_are_every_missense_snv_once_and_in_order(made, frame):
    rows = frame[[*KEY, "variant", "coding_change"]].itertuples(index=False)
    assert [(row[:4], row[4:]) for row in rows] == sorted(made[1].items())
    assert frame.attrs["incomplete"] == []


def assert_predict_agrees(frame, **options):
    names = frame[KEY].astype(str).agg(":".join, axis="columns")
    predicted = deogen.predict_many(names, assembly="GRCh38", **options)
    shared = [name for name in frame if name in predicted]
    assert {"score", "evidence", "accession", "transcript", "coding_change"} < set(shared)
    pd.testing.assert_frame_equal(frame[shared], predicted[shared])


def test_each_row_is_what_predict_says_of_its_coordinate(made, frame):
    assert_predict_agrees(frame, reference=made[0])
    beside_junction = frame[frame.note.fillna("").str.contains("junction")]
    assert len(beside_junction) and not beside_junction.evidence.str.startswith("BP4").any()


def test_of_genes_that_share_an_exon_the_higher_score_speaks(tmp_path, monkeypatch):
    """Also the way without a genome: codons come from MANE."""
    genes = [f"UGT1A{number}" for number in (1, *range(3, 11))]
    proteins = list(map(protein_named, genes))
    coding = {mane_transcripts(p)[0].name: "".join(codons_of(p, min)) + "TAA" for p in proteins}
    row = "chr2\t.\t{}\t1\t{}\t.\t+\t.\tParent=rna-{}\n"
    gff = [row.format(kind, len(coding[name]), name) for name in coding for kind in ("exon", "CDS")]
    fasta = [f">{name}\n{bases}\n" for name, bases in coding.items()]
    for name, lines in (("genomic.gff", gff), ("rna.fna", fasta)):
        path = tmp_path / f"MANE.GRCh38.v1.5.refseq_{name}.gz"
        path.write_bytes(gzip.compress("".join(lines).encode()))
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    both, *alone = (
        deogen.scan_genomic(named, assembly="GRCh38").set_index(KEY) for named in (genes, *genes)
    )
    scores = pd.concat([one.score for one in alone], axis="columns").sort_index()
    assert both.score.equals(scores.max(axis="columns"))
    is_shared = scores.count(axis="columns") > 1
    assert is_shared.sum() > 1000
    assert_predict_agrees(both[is_shared][::20].reset_index().drop(columns="note"))
    assert both.note.fillna("").str.contains("also .*UGT1A").tolist() == is_shared.tolist()


def test_the_table_is_indexed_and_holds_the_frame(scan, frame, tmp_path):
    path = tmp_path / "scores.tsv.gz"
    (tmp_path / "scores.tsv.gz.csi").write_text("of an earlier file")
    assert scan("-o", path) == (0, "", f"{len(frame):,} missense SNVs.\n")
    assert {one.name for one in tmp_path.iterdir()} == {path.name, f"{path.name}.tbi"}
    table = pd.read_csv(path, sep="\t", na_values=".", keep_default_na=False)
    assert list(table) == ["#CHROM", *frame.columns[1:]]
    assert table.score.tolist() == pytest.approx(frame.score.tolist(), abs=5.1e-7)
    with pysam.TabixFile(str(path)) as indexed:
        found = [line.split("\t") for line in indexed.fetch(region="chr11:534288-534288")]
    assert [(row[1], row[2], row[3]) for row in found] == [("534288", "C", alt) for alt in "AGT"]
    assert scan()[1].encode() == gzip.decompress(path.read_bytes())


def test_htslib_reads_the_vcf_back(scan, frame, tmp_path):
    assert scan("-o", tmp_path / "scores.vcf.gz", "--no-chr-prefix")[0] == 0
    with pysam.VariantFile(tmp_path / "scores.vcf.gz") as vcf:
        records = [record for name in ("11", "16", "20") for record in vcf.fetch(name)]
    assert [record.pos for record in records] == frame.POS.tolist()
    found = pd.DataFrame({key: value for key, (value,) in r.info.items()} for r in records)
    assert found.DEOGEN_SCORE.tolist() == pytest.approx(frame.score.tolist(), abs=1e-6)
    assert found.DEOGEN_CODING_CHANGE.tolist() == frame.coding_change.tolist()
    assert found.DEOGEN_KNOWN.notna().tolist() == frame.known.notna().tolist()


def test_workers_write_the_same_lines(scan, tmp_path, monkeypatch):
    alone = scan()[1].encode()
    monkeypatch.setattr(genomic_scan, "_REGIONS_WORTH_WORKERS", 2)
    assert scan("-o", tmp_path / "scores.tsv.gz", "--jobs", 2)[0] == 0
    assert gzip.decompress((tmp_path / "scores.tsv.gz").read_bytes()) == alone


def test_another_genome_is_refused_and_the_earlier_file_stays(scan, tmp_path):
    (path := tmp_path / "scores.tsv.gz").write_text("earlier")
    status, _, error = scan("-o", path, genes=["DEFB125"], assembly="GRCh37")
    assert status == 2 and "check --assembly" in error
    assert [one.read_text() for one in tmp_path.iterdir()] == ["earlier"]


def test_no_codon_is_guessed(run, scan):
    status, out, error = run("scan", "HRAS", "--genomic", "--assembly", "GRCh38")
    assert (status, out) == (2, "") and "mane-rna" in error and "--reference" in error
    status, out, error = scan(genes=["TP53"])  # on a chromosome that the genome lacks
    assert status == 0 and "unknown" in error and "TP53" in error
    # Methionine has one codon, while each base of serine's can vary.
    assert out.count("\tM237I\t") == 3 and "\tS241" not in out


@pytest.mark.parametrize(
    "words",
    [
        "HRAS --genomic",
        "--genomic --assembly GRCh38",
        "HRAS --all --genomic --assembly GRCh38",
        "HRAS --genomic --assembly mm10",
        "HRAS --genomic --assembly GRCh38 --explain",
        "HRAS --assembly GRCh38",
    ],
)
def test_bad_usage_gets_one_sentence(run, words):
    status, out, error = run("scan", *words.split())
    assert (status, out, error.count("\n")) == (2, "", 1) and "mane" not in error


@pytest.mark.tools
@pytest.mark.parametrize(
    ("name", "columns"),
    [("scores.vcf.gz", "INFO/DEOGEN_SCORE"), ("scores.tsv.gz", "CHROM,POS,REF,ALT,DEOGEN_SCORE")],
)
def test_bcftools_annotates_each_allele(scan, frame, tmp_path, name, columns):
    scan("-o", tmp_path / name)
    (tmp_path / "header").write_text(
        '##INFO=<ID=DEOGEN_SCORE,Number=A,Type=Float,Description="">\n'
    )
    (tmp_path / "calls.vcf").write_text(
        "##fileformat=VCFv4.2\n##contig=<ID=chr11>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        "chr11\t534288\t.\tC\tT,A\t.\t.\t.\nchr11\t540000\t.\tC\tT\t.\t.\t.\n"
    )
    script = f"""
    bcftools norm -m- calls.vcf -Oz -o split.vcf.gz && tabix split.vcf.gz &&
    bcftools annotate -a {name} -h header -c {columns} split.vcf.gz |
    bcftools query -f '%DEOGEN_SCORE '"""
    *found, outside = subprocess.check_output(script, shell=True, cwd=tmp_path).split()
    expected = frame[frame.POS == 534288].set_index("ALT").score[["T", "A"]].tolist()
    assert list(map(float, found)) == pytest.approx(expected, abs=1e-6) and outside == b"."
