import base64
import gzip
import json
import re
import subprocess
import sys

import gemmi
import pytest
from PIL import Image

from deogen.prediction.api import predict, scan
from deogen.report import report, results
from tests.report.structures import helix


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def rows_in(page):
    columns = unpacked(re.search(r'<script type="application/octet-stream">([^<]*)', page)[1])
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def explanations_in(page):
    found = {}
    for packed in re.findall(r'data-rows="[^"]*">([^<]*)', page):
        block = unpacked(packed)
        for row, indexes in block["pages"].items():
            found[int(row)] = "<".join(block["tags"][index] for index in indexes)
    return found


def test_one_variant_gives_pythons_page_and_every_figure(run, tmp_path):
    page, folder = tmp_path / "report.html", tmp_path / "figures"
    assert run("report", "P36897", "N45S", "-o", page, "--figures", folder) == (0, "", "")
    made = report("P36897", "N45S")
    assert page.read_text("utf-8") == made.html
    for name, figure in made.figures.items():
        assert (folder / f"{name}.svg").read_text("utf-8") == figure.svg
        assert Image.open(folder / f"{name}.png").width > 2 * figure.width


def test_it_needs_none_of_the_servers_packages(tmp_path):
    script = (
        "import sys; sys.modules.update(fastapi=None, starlette=None, uvicorn=None);"
        "from deogen.cli import main; main()"
    )
    subprocess.run(
        [sys.executable, "-c", script, "report", "SLN", "-o", tmp_path / "r"], check=True
    )
    served = subprocess.run([sys.executable, "-c", script, "serve"], capture_output=True, text=True)
    assert "<title>SLN" in (tmp_path / "r").read_text("utf-8")
    assert served.returncode == 2 and "needs the 'serve' extra" in served.stderr


def test_a_bad_variant_gets_predicts_sentence_and_leaves_the_old_file(run, tmp_path):
    (page := tmp_path / "report.html").write_text("before")
    status, _, error = run("report", "P36897", "A45S", "-o", page)
    assert status == 1 and error.removeprefix("deogen: ") in run("predict", "P36897", "A45S")[2]
    assert page.read_text() == "before"


def test_a_file_gives_every_row_and_the_explanation_of_each_scored_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MAPPED_RESIDUES", 600)
    monkeypatch.setattr(results, "ILLUSTRATED_ROWS", 2)
    variants = ["TGFBR1 N45S", "TP53 R213*", "</script><b>x A1B", "TGFBR1 R487W", "TP53 P72R"]
    (listed := tmp_path / "<i>.txt").write_text("\n".join(variants))
    status, page, summary = run("report", "--input", listed)
    assert status == 0 and summary.startswith("5 rows: 3 ok")
    assert "<b>x" not in page and "<i>" not in page
    rows, explanations = rows_in(page), explanations_in(page)
    assert [row["input"] for row in rows] == variants
    assert sorted(explanations) == [1, 4, 5]
    for number, explanation in explanations.items():
        score = f"{predict(variants[number - 1]).score:.3f}"
        assert rows[number - 1]["score"] == score and f'"score">{score}<' in explanation
    mapped = [n for n, explanation in explanations.items() if "heat_map" in explanation]
    assert sorted(mapped) == [1, 4]
    assert sum("<figure" in explanation for explanation in explanations.values()) == 2
    assert all("<blockquote>" in explanation for explanation in explanations.values())
    monkeypatch.setattr(results, "MAPPED_RESIDUES", 500)
    assert "heat_map" not in explanations_in(run("report", "--input", listed)[1])[4]


def test_a_structure_gives_a_3d_view_and_changes_no_score(run, tmp_path):
    (model := tmp_path / "model.cif").write_text(helix("SLN", "cif"))
    status, page, _ = run("report", "SLN", "I14A", "--structure", model)
    assert status == 0 and f'"score">{predict("SLN", "I14A").score:.3f}<' in page
    scene = json.loads(
        re.search(r'<script type="application/json">(\{"atoms.*?)</script>', page)[1]
    )
    assert (scene["marked"], scene["neighbours"]) == (14, [*range(9, 14), *range(15, 20)])
    assert gemmi.read_pdb_string(scene["atoms"])[0].count_atom_sites() == 4 * 31
    assert "3Dmol" in page and len(report("SLN", "I14A").html) < len(page) - 500_000
    status, _, error = run("report", "HBB", "--structure", model)
    assert status == 2 and "is of another protein" in error


def test_by_score_the_table_has_the_order_of_predict_sort(run, tmp_path):
    variants = ["TP53 P36P", "TP53 P72R", "TP53 R213*", "TP53 R175H", "NONE1 A2C"]
    (listed := tmp_path / "list.txt").write_text("\n".join(variants))
    rows = rows_in(run("report", "--input", listed)[1])
    printed = json.loads(run("predict", "--input", listed, "--sort=score", "--format", "json")[1])
    rows.sort(key=lambda row: -row["urgency"])
    assert [row["input"] for row in rows] == [row["input"] for row in printed]
    assert rows[-1]["input"] == "TP53 P36P"


def test_evidence_that_the_file_withholds_is_withheld_in_the_explanation(run, tmp_path):
    benign = scan("TGFBR1").query("evidence.str.startswith('BP4', na=False)").variant.iloc[0]
    table = tmp_path / "table.csv"
    table.write_text(f"gene,change,SpliceAI\nTGFBR1,{benign},0.9\nTGFBR1,{benign},0.0\n")
    explanations = explanations_in(run("report", "--input", table)[1])
    assert ">Withheld<" in explanations[1] and "splicing" in explanations[1]
    assert ">BP4 " in explanations[2]


def test_several_named_variants_give_a_table_and_fail_if_one_has_no_score(run):
    status, page, _ = run("report", "SLN", "G2A", "A2G")
    assert status == 1
    assert [row["outcome"] == "reference_mismatch" for row in rows_in(page)] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ([], "Give either"),
        (["P36897", "N45S", "--input", "list.txt"], "Give either"),
        (["list.txt"], "give it with --input"),
        (["--input", "list.txt", "-o", "list.txt"], "is also an input"),
        (["--input", "list.txt", "--figures", "out"], "--figures is for one"),
        (["--input", "list.txt", "-o", "report.html"], "over the limit of 2 variants"),
        (["SLN", "-o", "absent/report.html"], "folder does not exist"),
    ],
)
def test_bad_usage_gets_one_sentence(run, tmp_path, monkeypatch, arguments, sentence):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(results, "MOST_VARIANTS", 2)
    (tmp_path / "list.txt").write_text("TP53 R175H\n" * 3)
    status, _, error = run("report", *arguments)
    assert status == 2 and sentence in error and error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["list.txt"]
