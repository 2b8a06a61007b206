import re
import subprocess

import pytest

from deogen.prediction.annotated_vcf import annotate_vcf
from deogen.prediction.api import predict

ENTRY = "{}|{}|TP53|ENST00000269305|175|R/{}"
VCF = f"""##fileformat=VCFv4.2
##contig=<ID=17>
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|SYMBOL|Feature|\
Protein_position|Amino_acids">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tchild
17\t7675088\t.\tC\tA,T\t1.50\tPASS\tAF=0.100,2e-1;CSQ=T|intron_variant|WRAP53|||,\
{ENTRY.format("T", "missense_variant", "H")},{ENTRY.format("A", "stop_gained", "*")}\tGT\t1|2
17\t7677000\t.\tC\tG\t.\t.\t.\tGT\t0/1
17\t7677009\t.\tC\t.\t.\t.\t.\tGT\t0/0
"""


def without_ours(text):
    text = re.sub(r"(?m)^##(INFO=<ID=DEOGEN_|deogen).*\n", "", text)
    return re.sub(r"\tDEOGEN_[^\t\n]*", "\t.", re.sub(r";DEOGEN_[^\t\n]*", "", text))


@pytest.fixture
def annotated(tmp_path):
    (tmp_path / "in.vcf").write_text(VCF)
    annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.vcf", explain=True)
    return tmp_path / "out.vcf"


def test_each_allele_gets_our_fields_and_nothing_else_changes(annotated):
    text = annotated.read_text()
    assert without_ours(text) == VCF
    assert "DEOGEN_STATUS=not_missense,ok;" in text
    assert f"DEOGEN_SCORE=.,{predict('TP53 R175H').score:.6g};" in text


def test_a_second_run_replaces_the_first(annotated):
    annotate_vcf(annotated, annotated.with_name("again.vcf"), explain=True)
    assert annotated.with_name("again.vcf").read_text() == annotated.read_text()


def bcftools(*arguments):
    done = subprocess.run(["bcftools", *arguments], capture_output=True, text=True, check=True)
    return done.stdout, done.stderr


@pytest.mark.tools
def test_bcftools_indexes_splits_and_filters_it(annotated, tmp_path):
    annotate_vcf(annotated, tmp_path / "out.vcf.gz", explain=True)
    assert bcftools("index", tmp_path / "out.vcf.gz") == ("", "")
    bcftools("norm", "-m-", "-o", tmp_path / "split.vcf", tmp_path / "out.vcf.gz")
    query = "query", "-i", "DEOGEN_SCORE>0", "-f", "%ALT %DEOGEN_VARIANT\n", tmp_path / "split.vcf"
    assert bcftools(*query) == ("T R175H\n", "")


@pytest.mark.tools
@pytest.mark.shared
def test_real_files_come_back_whole(shared_data, tmp_path):
    for path in shared_data.glob("user-files/*.vcf"):
        annotate_vcf(path, tmp_path / "out.vcf")
        text = (tmp_path / "out.vcf").read_text()
        assert without_ours(text).removesuffix(path.read_text()) in ("", "##fileformat=VCFv4.2\n")
        scored, warnings = bcftools("view", "-H", "-i", "DEOGEN_SCORE>=0", tmp_path / "out.vcf")
        assert scored.count("\n") == text.count(";DEOGEN_SCORE=")
        assert "DEOGEN" not in warnings
