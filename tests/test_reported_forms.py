"""Rows as laboratories write them, each of which once got a result that was wrong or unsafe."""

import pandas as pd
import pytest

import deogen
from deogen.prediction.batch import as_frame


@pytest.mark.parametrize(
    "text", ["SCN5A c.1673A>G", "SCN5A:c.1673A>G", "SCN5A NM_000335.5:c.1673A>G", "SCN5A rs1805124"]
)
def test_a_gene_that_is_shaped_like_a_change_is_read_as_a_gene(text):
    assert deogen.predict(text).variant == "H558R"


@pytest.mark.parametrize("gene", ["KIF1A", "TOR1A", "B2M", "C1R", "F13B", "KDM6A"])
def test_so_are_its_like(gene):
    assert deogen.predict_many([f"{gene} c.100del"]).gene[0] == gene


def test_a_c_name_that_is_graver_on_another_clinical_transcript_is_never_benign():
    missense, stop = deogen.predict_many(["MUTYH c.1214C>T", "MUTYH c.312C>A"]).itertuples()
    assert "P402L" in missense.note and not missense.evidence.startswith("BP4")
    assert stop.status == "other_isoform" and ("stop" in stop.reason or "*" in stop.reason)


@pytest.mark.parametrize(
    ("gene", "coding", "change", "words"),
    [
        ("BRCA2", "c.9117G>A", "p.Pro3039=", "splice region"),
        ("TP53", "c.375G>A", "p.(Thr125=)", "splice region"),
        ("MLH1", "c.306+1G>A", "p.(=)", "splice-site"),
        ("BRCA1", "c.5266dupC", "p.(=)", "frameshift"),
        ("BRCA1", "c.181T>G", "p.(=)", "changes the residue"),
        ("TP53", "c.108G>A", "p.Pro36=", "synonymous change;"),
        ("BRCA2", "c.1114A>C; c.5946delT", "p.Asn372His", "change"),
        ("BRCA2", "5946delT", "p.Asn372His", "no missense change"),
    ],
)
def test_a_protein_cell_does_not_hide_the_cdna_cell(gene, coding, change, words):
    rows = [[gene, coding, change], *[["KRAS", "c.35G>T", "p.Gly12Val"]] * 3]
    results = deogen.predict_many(pd.DataFrame(rows, columns=["Gene", "cDNA", "Protein"]))
    assert results.status[0] != "ok" and words in results.reason[0]


@pytest.mark.parametrize(
    ("column", "marked", "unmarked"),
    [
        ("SpliceAI", "0.85 (donor gain)", "0.05 (donor gain at 12)"),
        ("SpliceAI", "DG 0,85", "DG 0,01"),
        ("SpliceAI", "DS_DG: 0.85", "1e-3"),
        ("Comment", "SpliceAI 0.91", "SpliceAI 0.02"),
        ("Comment", "RNA study shows exon skipping", "no exon skipping"),
        ("Comment", "creates cryptic donor", "bone marrow donor"),
    ],
)
def test_a_sign_of_splicing_in_words_withholds_bp4(column, marked, unmarked):
    rows = pd.DataFrame({"variant": "TP53 P72R", column: [marked, unmarked]})
    assert [level[:3] for level in deogen.predict_many(rows).evidence] == ["ind", "BP4"]


def test_non_coding_rows_that_may_matter_are_kept_and_sorted_up(tmp_path):
    rows = [
        "chr17 7676154 . G C . . .",
        "chr17 43100001 . A G . . SpliceAI=G|BRCA1|0.00|0.00|0.95|0.00|1|2|3|4",
        "chr17 43100005 . A G . . SpliceAI=G|BRCA1|0.00|0.00|0.05|0.00|1|2|3|4",
        "chrM 3243 . A G . . .",
    ]
    header = [
        "##fileformat=VCFv4.2",
        "##reference=GRCh38",
        '##INFO=<ID=SpliceAI,Number=.,Type=String,Description="Scores">',
    ]
    lines = ["\t".join(row.split()) for row in ["#CHROM POS ID REF ALT QUAL FILTER INFO", *rows]]
    (tmp_path / "raw.vcf").write_text("\n".join([*header, *lines, ""]))
    results = as_frame(deogen.predict_file(tmp_path / "raw.vcf", coding_only=True, sort=True))
    assert results.POS.astype(int).tolist() == [43100001, 3243, 7676154]
    assert "splicing" in results.note[0]


def test_letters_that_may_be_bases_suggest_their_own_name():
    reasons = deogen.predict_many(["HFE G845A", "MT-ND4 G11778A"]).reason
    assert "c.845G>A" in reasons[0] and "m.11778G>A" in reasons[1]
