import io

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from deogen.errors import UsageError
from deogen.io import formats
from deogen.io.formats import write_workbook

RISKY = [
    *("=1+1", "{=A1}", "+A1", "@A1", "00007", "1e5", "SEPT2", "1/2", "TRUE", "#N/A", "'a", " a "),
    *("https://example.org", "<r><t>b</t></r>", "<r>&</r>", "_x0041_", "a\rb", "\x01", "\uffff"),
]


def sheet_of(*tables):
    file = io.BytesIO()
    write_workbook(tables, file)
    return openpyxl.load_workbook(file).active


@settings(max_examples=20)
@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=6))
@example(RISKY)
def test_text_in_a_workbook_stays_that_text(texts):
    cells = sheet_of(pa.table({texts[0]: texts}))["A"]
    assert [unescape(cell.value) for cell in cells] == [texts[0], *texts]
    kinds = {(cell.data_type, cell.number_format, cell.hyperlink) for cell in cells}
    assert kinds == {("s", "@", None)}


def test_numbers_truths_and_gaps_keep_their_kind_across_tables():
    table = pa.table({"score": [0.125, None], "depth": [None, 7], "seen": [True, False]})
    sheet = sheet_of(table[:0], table[:1], table[1:])
    assert list(sheet.values) == [("score", "depth", "seen"), (0.125, None, True), (None, 7, False)]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:C3")


def test_what_excel_would_cut_is_refused_and_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(formats, "_SHEET_ROWS", 3)
    row = pa.table({"note": ["n" * 32_767]})
    assert sheet_of(row, row).max_row == 3
    with pytest.raises(UsageError, match="3 rows"):
        sheet_of(row, row, row)
    with pytest.raises(UsageError, match="see row 2"):
        sheet_of(pa.table({"note": ["n" * 32_768]}))
    assert list(tmp_path.iterdir()) == []
