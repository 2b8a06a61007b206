"""Files that invite a score on the wrong variant, or the loss of a row, with the right results."""

import gzip
import io
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from Bio import bgzf

from deogen.prediction.batch import predict_file

CASES = Path(__file__).parent / "cases"
REFUSED = {"two_headers.vcf", "expands_to_gigabytes.xlsx", "annotation_failed.vcf"}


@pytest.fixture
def predicted(run):
    def predicted(name, *options):
        status, out, said = run("predict", "-i", CASES / name, *options)
        assert status == 0, said
        table = pd.read_csv(io.StringIO(out), sep="\t", dtype=str, keep_default_na=False)
        return table.assign(
            result=(table.gene + " " + table.variant).where(table.variant != "", table.status)
        )

    return predicted


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("stale_allele_numbers.vcf", "TP53 R248W, TP53 R248G"),
        ("comment_names_transcript.xlsx", "TP53 R175H, BRCA1 C61G, TP53 R248Q"),
        ("comment_like_humsavar.csv", "TP53 R175H, BRCA1 C61G, TGFBR1 N45S"),
        ("open_quote.csv", "TP53 R175H, BRCA1 C61G, BRCA2 D2723H, TGFBR1 N45S"),
        ("hash_first_row.csv", "TP53 R175H, BRCA1 C61G, TGFBR1 N45S"),
        ("formulas_without_values.xlsx", "TP53 R175H, unreadable, BRCA1 C61G"),
        ("vep_individual.txt", "TP53 R175H, TP53 R175H, TP53 R175H"),
        ("merged_cells.xlsx", "TP53 R175H, TP53 R248Q, BRCA1 C61G, MLH1 G67R"),
        ("mitochondrial.vcf", "MT-ATP6 L156R, MT-ND4 R340H"),
        ("no_header.tsv", "TP53 R175H, PTEN R130Q"),
        ("header_key_order.vcf", "TP53 R175H"),
        ("csq_other_tag.vcf", "TP53 R175H, not_missense"),
        ("csq_and_ann.vcf", "TP53 R175H"),
        ("two_csq_values.vcf", "TP53 R175H"),
    ],
)
def test_results(predicted, name, results):
    assert ", ".join(predicted(name).result) == results


@pytest.mark.parametrize(
    ("name", "column", "cells"),
    [
        ("vep_individual.txt", "IND", ["mother", "father", "child"]),
        ("merged_cells.xlsx", "Sample ID", ["LAB-001", "LAB-001", "LAB-001", "LAB-002"]),
        ("leading_zeros.xlsx", "Sample ID", ["00007", "00042"]),
        ("hash_first_row.csv", "column_1", ["#A12", "B7", "C3"]),
    ],
)
def test_own_cells(predicted, name, column, cells):
    assert predicted(name)[column].tolist() == cells


def test_a_formula_without_a_value_says_so(predicted):
    assert "recalculated" in predicted("formulas_without_values.xlsx").reason[1]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("two_headers.vcf", "line 13 starts a second header"),
        ("expands_to_gigabytes.xlsx", "unpacks to over"),
    ],
)
def test_refusals_leave_no_output(run, tmp_path, name, cause):
    status, _, said = run("predict", "-i", CASES / name, "-o", tmp_path / "out.tsv")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert cause in said


def test_no_annotation_is_not_no_consequence(run):
    status, out, _ = run("predict", "-i", CASES / "annotation_failed.vcf")
    assert status == 2
    assert "not_missense" not in out


def test_a_splice_mark_withholds_benign_evidence_under_any_column_name(predicted):
    table = predicted("splice_column.tsv")
    assert table.result.tolist() == ["TP53 Q331H", "TP53 S261N", "not_missense"]
    assert not table.evidence.str.startswith("BP4").any()
    assert table.note[:2].str.contains("The input suggests an effect on splicing").all()
    assert "splice region" in table.reason[2]


@pytest.mark.parametrize(
    ("second", "said"),
    [("0|1:7676229", "is in phase"), ("0/1:.", "may be in phase"), ("1|0:7676229", "")],
)
def test_changes_in_one_codon(predicted, tmp_path, second, said):
    text = (CASES / "same_codon.vcf").read_text().rstrip().removesuffix("0|1:7676229")
    (tmp_path / "in.vcf").write_text(f"{text}{second}\n")
    table = predicted(tmp_path / "in.vcf")
    assert table.result.tolist() == ["TP53 P47Q", "TP53 P47S"]
    assert table.note.str.contains(f"{said}.*a stop").tolist() == [bool(said)] * 2
    assert table.evidence.str.startswith("BP4").any() == (not said)


def test_two_codons_with_a_stop(predicted):
    assert "stop gain" in predicted("two_codons_with_stop.vcf").reason[0]


def test_escapes_are_decoded_in_tables_and_written_only_from_version_4_3(predicted, run, tmp_path):
    table = predicted("percent_encoding.vcf", "--info", "DIS")
    assert (table.DIS[0], table.Protein_change[0]) == ("a,b;c", "p.Arg175=")
    newer = (CASES / "percent_encoding.vcf").read_text()
    for text, is_escaped in [(newer, True), (newer.replace("VCFv4.3", "VCFv4.2"), False)]:
        (tmp_path / "in.vcf").write_text(text)
        out = run("predict", "-i", tmp_path / "in.vcf", "-f", "vcf")[1]
        reasons = out.partition("DEOGEN_REASON=")[2]
        assert ("%3B" in reasons, reasons.count(","), "=" in reasons) == (is_escaped, 1, False)


def test_a_bgzipped_file_cut_at_a_blocks_end_is_refused(run, tmp_path):
    with bgzf.BgzfWriter(tmp_path / "in.vcf.gz") as file:
        file.write((CASES / "same_codon.vcf").read_bytes())
    assert run("predict", "-i", tmp_path / "in.vcf.gz")[0] == 0
    (tmp_path / "cut.vcf.gz").write_bytes((tmp_path / "in.vcf.gz").read_bytes()[:-28])
    status, _, said = run("predict", "-i", tmp_path / "cut.vcf.gz", "-o", tmp_path / "out.vcf.gz")
    assert (status, "end-of-file block" in said) == (2, True)


@pytest.mark.tools
@pytest.mark.parametrize("kind", "vzub")
def test_what_bcftools_writes_is_read_from_a_pipe(predicted, kind):
    view = [shutil.which("bcftools"), "view", f"-O{kind}", CASES / "same_codon.vcf"]
    written = subprocess.run(view, capture_output=True, check=True).stdout
    command = [sys.executable, "-m", "deogen", "predict", "-i", "-"]
    done = subprocess.run(command, input=written, capture_output=True, check=True)
    table = pd.read_csv(io.BytesIO(done.stdout), sep="\t", dtype=str, keep_default_na=False)
    assert table.equals(predicted("same_codon.vcf").drop(columns="result"))
    assert subprocess.run(command, input=written[:-20], capture_output=True).returncode == 2


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3", "is a PDF"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel"),
        ("a.zip", b"PK\3\4\x14\0", "ZIP archive"),
        ("a.vcf.gz", gzip.compress(b"##fileformat=VCFv4.2\n" + b"##x\n" * 500_000), "`##` lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_said_to_be_what_they_are(run, tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start)
    status, _, said = run("predict", "-i", tmp_path / name)
    assert (status, cause in said) == (2, True)


def test_large_cells_come_in_small_batches(tmp_path):
    with gzip.open(tmp_path / "in.csv.gz", "wt", 1) as file:
        file.writelines(["gene,change,remark\n", *[f"TP53,R175H,{'x' * 100_000}\n"] * 800])
    sizes = [(len(table), table.nbytes) for table in predict_file(tmp_path / "in.csv.gz")]
    assert sum(rows for rows, _ in sizes) == 800
    assert max(size for _, size in sizes) < 40e6


def results_of(path):
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    return table.iloc[:, list(table).index("input") :]


@pytest.mark.parametrize("name", sorted({path.name for path in CASES.iterdir()} - REFUSED))
def test_scoring_our_own_table_again_changes_nothing(run, tmp_path, name):
    assert run("predict", "-i", CASES / name, "-o", tmp_path / "first.tsv")[0] == 0
    assert run("predict", "-i", tmp_path / "first.tsv", "-o", tmp_path / "second.tsv")[0] == 0
    pd.testing.assert_frame_equal(*map(results_of, sorted(tmp_path.iterdir())))
