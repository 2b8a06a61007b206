import pytest


@pytest.mark.parametrize(
    ("text", "start", "words"),
    [
        ("rs1801133", "ok: P42898 A222V", "other alleles"),
        ("TP53 R175H rs28934578", "ok: P04637 R175H", ""),
        ("TP53 R175H rs12", "ok: P04637 R175H", ""),
        ("rs334", "unsupported", "several changes; give HBB E7A or HBB E7V"),
        ("rs12", "unsupported", "knows only"),
        ("rs0", "unsupported", ""),
        ("TP53 rs1801133", "unsupported", "not a variant of P04637"),
        ("TP53 R248Q rs28934578", "unsupported", "is TP53 R175H or TP53 R175L"),
    ],
)
def test_rs_numbers(told, text, start, words):
    result = told(text)
    assert (result.startswith(start), words in result) == (True, True), result
