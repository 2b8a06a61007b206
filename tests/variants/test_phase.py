import pytest

from deogen.prediction.setup import set_up
from deogen.prediction.table import Results
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention
from deogen.variants.phase import Call
from deogen.variants.readers.records import Record

# CCG becomes CAG and TCG, and with both TAG.
PAIR = [
    Mention("TP53", "P47Q", dna=GenomicChange("17", 7676229, "G", "T")),
    Mention("TP53", "P47S", dna=GenomicChange("17", 7676230, "G", "A")),
]
FIRST, SECOND, BOTH = (True, False), (False, True), (True, True)


def results(mentions, calls):
    setup = set_up(assembly="GRCh38")
    chosen = setup.resolve([[mention] for mention in mentions], "", lambda row: [calls[row]])
    records = [Record("", [mention]) for mention in mentions]
    return Results(setup, records, [outcome for _, outcome in chosen], False).table().to_pylist()


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([Call("A", FIRST, "1"), Call("A", FIRST, "1")], "they make a stop, P47*."),
        ([Call("A", BOTH), Call("A", SECOND)], "they make a stop, P47*."),
        ([Call("A", FIRST), Call("A", FIRST)], "they would make a stop, P47*."),
        ([Call("A", FIRST, "1"), Call("A", SECOND, "2")], "they would make a stop, P47*."),
        ([Call("A", FIRST, "1"), Call("A", SECOND, "1")], ""),
        ([Call("A", BOTH), Call("B", BOTH)], ""),
        ([Call("A", BOTH), Call("A", (False, False))], ""),
    ],
)
def test_changes_that_can_share_a_chromosome_get_a_note_and_no_bp4(calls, words):
    rows = results(PAIR, calls)
    assert [words in (row["note"] or "") for row in rows] == [True, True]
    assert any(row["evidence"].startswith("BP4") for row in rows) == (not words)


def test_a_synonymous_change_is_not_harmless_if_it_alters_its_neighbour():
    # Alone, CCG to CCT is synonymous and CCG to CAG gives Q. Together they give CAT, H.
    silent = Mention("", "", dna=GenomicChange("17", 7676228, "C", "A"))
    rows = results([PAIR[0], silent], [Call("A", BOTH)] * 2)
    assert ["P47H" in row["note"] for row in rows] == [True, True]
    assert "only if it is alone" in rows[1]["reason"]
