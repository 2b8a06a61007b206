import gzip
import io
import lzma
import tempfile
import zipfile

import pytest
from openpyxl import Workbook

from deogen.server import api

TABLE = b"sample,gene,change\n=1+1,TGFBR1,N45S\nb,TP53,R213*\n"


def upload(client, name, content, query="", **fields):
    return client.post(f"/api/file?{query}", files={"file": (name, content)}, data=fields)


def workbook():
    book, saved = Workbook(), io.BytesIO()
    for line in TABLE.decode().splitlines():
        book.active.append(line.split(","))
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("format", ["tsv", "csv", "json"])
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx"])
def test_an_upload_gives_the_command_lines_output(client, run, tmp_path, name, format):
    content = {"t.csv": TABLE, "t.csv.gz": gzip.compress(TABLE), "t.xlsx": workbook()}[name]
    (tmp_path / name).write_bytes(content)
    printed = run("predict", "--input", tmp_path / name, "--format", format, "--explain")[1]
    assert "N45S" in printed
    assert upload(client, name, content, f"format={format}&explain=true").text == printed


def test_a_vcf_comes_back_as_the_command_lines_vcf(client, run, splice_vcf):
    answer = upload(client, "sample.vcf", splice_vcf.read_bytes(), "format=vcf")
    assert answer.text == run("predict", "--input", splice_vcf, "--format", "vcf")[1]


@pytest.mark.parametrize(("rows", "genes"), [("2 1", ["TP53", "TGFBR1"]), ("none", [])])
def test_some_rows_can_be_asked_for_in_any_order(client, rows, genes):
    assert [row["gene"] for row in upload(client, "t.csv", TABLE, rows=rows).json()] == genes


@pytest.mark.parametrize("rows", ["0", "3", "1 1 1", "x", "9" * 5000])
def test_rows_that_the_file_lacks_are_refused(client, rows):
    assert upload(client, "t.csv", TABLE, rows=rows).status_code == 400


def test_the_protein_and_the_columns_can_be_named(client):
    table = b"first,second\nR175H,N45S\n"
    (row,) = upload(client, "t.csv", table, protein="TGFBR1", change_column="second").json()
    assert (row["gene"], row["variant"], row["status"]) == ("TGFBR1", "N45S", "ok")


def test_a_score_set_is_scored_with_the_offset_that_its_refusal_names(client):
    table = b"hgvs_pro\np.Lys1Glu\np.Thr2Pro\np.Tyr3Cys\np.Gln4Arg\np.Gly5Asp\n"
    refusal = upload(client, "t.csv", table, protein="TP53", offset="").json()
    assert "offset 100" in refusal["reason"]
    assert (
        upload(client, "t.csv", table, protein="TP53", offset=100).json()[0]["variant"] == "K101E"
    )


@pytest.mark.parametrize("name", ["../up.csv", "é<b>;x=1.csv", "x" * 300 + ".csv", ".."])
def test_a_files_name_is_only_text_and_nothing_stays_on_disk(client, tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    response = upload(client, name, TABLE, "format=tsv")
    assert response.headers["Content-Disposition"] == 'attachment; filename="deogen-results.tsv"'
    assert "é<b>" not in client.post("/view/results", files={"file": (name, TABLE)}).text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.txt", b""),
        ("cut.csv.gz", gzip.compress(TABLE)[:-12]),
        ("text.xlsx", TABLE),
        ("picture.png", b"\x89PNG\0\0"),
        ("table.parquet", b"PAR1"),
    ],
)
def test_an_unusable_file_is_refused_under_the_users_name_for_it(client, name, content):
    response = upload(client, name, content)
    assert response.status_code == 422 and response.json()["reason"].startswith(f"{name}: ")


def swollen(suffix):
    text = b"gene,change,comment\n" + (b"TP53,R175H," + b"x" * 9_988 + b"\n") * 5_001
    if suffix != "xlsx":
        return gzip.compress(text, 1) if suffix == "gz" else lzma.compress(text, preset=0)
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("sheet.xml", text)
    return saved.getvalue()


@pytest.mark.parametrize("suffix", ["gz", "xz", "xlsx"])
def test_the_size_that_counts_is_that_after_decompression(client, suffix):
    response = upload(client, f"big.{suffix}", swollen(suffix))
    assert response.status_code == 413 and "50 MB after decompression" in response.json()["reason"]


def test_too_many_rows_are_refused_before_any_is_scored(client, monkeypatch):
    monkeypatch.delattr(api, "predict_source")
    response = upload(client, "long.txt", b"TP53 R175H\n" * 100_001)
    assert response.status_code == 413 and "100,000 variants" in response.json()["reason"]
