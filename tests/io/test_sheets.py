import pytest
from openpyxl import Workbook

from deogen.io.sheets import workbook_sheets


def shown(book, tmp_path):
    book.save(tmp_path / "book.xlsx")
    return list(workbook_sheets(tmp_path / "book.xlsx")["Sheet"])


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("00000", "00042"),
        ('"LAB-"000', "LAB-042"),
        ("00\\-00", "00-42"),
        ("0.00", "42"),
        ("0", "42"),
    ],
)
def test_a_number_that_is_a_name_keeps_its_format(tmp_path, style, text):
    book = Workbook()
    book.active["A1"] = 42
    book.active["A1"].number_format = style
    assert shown(book, tmp_path) == [[text]]


def test_a_merged_cell_serves_its_rows_but_a_merged_title_stays_one_cell(tmp_path):
    book = Workbook()
    for row in (["Title"], ["S1", "a"], [None, "b"], [None, "c"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A2:A3")
    rows = shown(book, tmp_path)
    assert [list(filter(None, row)) for row in rows] == [["Title"], ["S1", "a"], ["S1", "b"], ["c"]]
