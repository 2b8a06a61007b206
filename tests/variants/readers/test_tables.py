import pandas as pd
import pytest

from deogen.io.tables import find_column
from deogen.variants.readers.tables import read_table

FRAME = pd.DataFrame({"who": ["a, b", "c"], "Score (raw)": ["1", "2.5"], "z": ["", "x"]}, dtype=str)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", ["", "A title\n\n", "# made by hand, in 2024\n"])
def test_any_columns_read_as_pandas_wrote_them(tmp_path, delimiter, above):
    (tmp_path / "t.txt").write_text(above + FRAME.to_csv(sep=delimiter, index=False))
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.txt"), FRAME)


@pytest.mark.parametrize(("name", "method"), [("t.parquet", "to_parquet"), ("t.xlsx", "to_excel")])
def test_typed_cells_become_the_same_text(tmp_path, name, method):
    getattr(FRAME.astype({"Score (raw)": float}), method)(tmp_path / name, index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / name), FRAME)


def test_unnamed_and_repeated_columns_and_cells_past_the_header_are_kept(tmp_path):
    (tmp_path / "t.csv").write_text(",a,a,b\n0,1,2,3\n4,5,6,7\n8,9,10,11,12\n")
    table = read_table(tmp_path / "t.csv")
    assert list(table) == ["column_1", "a", "a_3", "b"]
    assert table["b"].tolist() == ["3", "7", "11,12"]


def test_humsavar(tmp_path):
    row = "TP53   P04637  VAR_000001  p.Arg175His  LP/P  -   Some disease (SD)"
    (tmp_path / "h.txt").write_text(f"Variants, with a preamble\n____ ____\n{row}\n-----\nFooter\n")
    (found,) = read_table(tmp_path / "h.txt").to_numpy().tolist()
    assert (found[3], found[6]) == ("p.Arg175His", "Some disease (SD)")


def test_find_column_prefers_the_earlier_name():
    assert find_column(FRAME, ["absent", "score_raw", "who"]) == "Score (raw)"
    assert find_column(FRAME, ["absent"]) is None


def test_a_first_row_of_data_is_no_header_but_a_column_may_be_called_like_a_change(tmp_path):
    (tmp_path / "t.csv").write_text("TP53,R175H,1\nKRAS,G12D,0\n")
    assert read_table(tmp_path / "t.csv").column_2.tolist() == ["R175H", "G12D"]
    (tmp_path / "t.csv").write_text("who,what,T47D\nKRAS,G12D,0\n")
    assert read_table(tmp_path / "t.csv").T47D.tolist() == ["0"]
