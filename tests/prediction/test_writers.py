import csv
import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.io.arrays import text_array
from deogen.prediction.api import predict, predict_tables
from deogen.prediction.table import flat
from deogen.prediction.writers import write

texts = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=6)


def written(tables, format):
    file = io.BytesIO()
    write(tables, file, format)
    return file.getvalue()


def cells(table, format):
    text = io.StringIO(written([table], format).decode(), newline="")
    return list(csv.reader(text, delimiter="," if format == "csv" else "\t"))


@given(texts, st.sampled_from(["csv", "tsv"]))
def test_the_csv_module_reads_back_any_text(values, format):
    values = [f"a{value}" for value in values]
    table = pa.table({"x": text_array(values), 'y,\t"': text_array(values)})
    assert cells(table, format) == [["x", 'y,\t"'], *([value, value] for value in values)]


@given(texts)
def test_the_json_module_reads_back_any_text(values):
    table = pa.table({'x"': text_array(values)})
    found = json.loads(written([table[:0], table[:2], table[2:]], "json"))
    assert found == [{'x"': value or None} for value in values]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_formulas_stay_text_and_numbers_stay_numbers(format):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-2+3", "\t=1", '=a,"b"']
    plain = ["-", "-1", "+2.5", "-1e-3", "-0,5", "a=b", "HLA-A"]
    table = pa.table({"=name": text_array(formulas + plain), "n": [-1.5] * 14})
    found = cells(table, format)
    assert [row[0] for row in found] == [*(f"'{text}" for text in ["=name", *formulas]), *plain]
    assert found[1][1] == "-1.5"


def test_numbers_other_than_the_score_are_cut_to_twelve_decimals():
    table = pa.table({"score": [1 / 3, 0.5], "other": [0.999341, -1 / 3]})
    assert cells(table, "csv")[1:] == [[repr(1 / 3), "0.999341"], ["0.5", "-0.333333333333"]]


@pytest.fixture(scope="module")
def tables():
    return list(predict_tables(["EZH2 Y641N", "TP53 R213*"], explain=True))


def test_json_is_what_the_python_api_gives(tables):
    scored, stop = json.loads(written(tables, "json"))
    assert scored == predict("EZH2 Y641N").as_dict(explain=True)
    assert list(stop) == list(scored)
    assert [stop[key] for key in ("score", "prediction", "evidence", "features")] == [None] * 4


def test_tables_hold_the_same_and_add_up(tables):
    expected = flat(tables[0]).to_pandas()
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(written(tables, "parquet"))), expected)
    frame = pd.read_csv(io.BytesIO(written(tables, "tsv")), sep="\t")
    assert list(frame) == list(expected)
    total = frame.baseline + frame.filter(like="contribution_").sum(axis="columns")
    assert total[0] == pytest.approx(frame.score[0], abs=1e-9)
    assert frame.filter(regex="score|evidence|contribution_|feature_").iloc[1].isna().all()


def test_a_failure_leaves_the_old_file(tmp_path, tables):
    def failing():
        yield from tables
        raise KeyboardInterrupt

    (tmp_path / "out.tsv").write_text("before")
    with pytest.raises(KeyboardInterrupt):
        write(failing(), tmp_path / "out.tsv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_gzip_by_name_and_through_a_link(tmp_path, tables):
    (tmp_path / "link.tsv.gz").symlink_to(tmp_path / "real")
    write(tables, tmp_path / "link.tsv.gz")
    assert gzip.decompress((tmp_path / "real").read_bytes()) == written(tables, "tsv")


def test_a_workbook_is_chosen_by_its_name_and_holds_the_table(tmp_path, tables):
    write(tables, tmp_path / "results.xlsx")
    found, expected = pd.read_excel(tmp_path / "results.xlsx"), flat(tables[0]).to_pandas()
    assert list(found) == list(expected)
    assert found.status.tolist() == ["ok", "not_missense"]
    numbers = expected.select_dtypes("number")
    pd.testing.assert_frame_equal(found[list(numbers)], numbers, check_dtype=False)
