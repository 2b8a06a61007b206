import pickle

import pytest

from deogen.errors import DeogenError
from deogen.variants.errors import AmbiguousProteinError, OtherIsoformError, UnknownProteinError
from deogen.variants.identifiers import find_protein, own_protein, search_proteins
from deogen.variants.proteome import NOT_IN_PROTEOME, human_proteome

TGFBR1 = human_proteome()["P36897"]


@pytest.mark.parametrize(
    "name",
    [
        *("P36897", " p36897 ", "TGFR1_HUMAN", "sp|P36897|TGFR1_HUMAN", "tgfbr1", "ALK5", "MSSE"),
        *("HGNC:11772", "ENSG00000106799.14", "NM_004612.4", "NP_004603", "ENST00000374994"),
        pytest.param(TGFBR1.sequence, id="sequence"),
    ],
)
def test_every_kind_of_name_finds_the_protein(name):
    assert find_protein(name) == TGFBR1


def test_a_shared_alias_is_ambiguous_and_the_error_survives_pickling():
    with pytest.raises(AmbiguousProteinError) as raised:
        find_protein("MLL2")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (sorted(copy.candidates), copy.reason) == (["O14686", "Q9UMN6"], raised.value.reason)


@pytest.mark.parametrize(
    "name", ["2-Sep", "Sep-02", "1-Mar-23", "2023-03-01", "01/03/2023", "44986"]
)
def test_a_symbol_turned_into_a_date_is_named_as_such(name):
    with pytest.raises(UnknownProteinError, match="spreadsheet turned into a date"):
        find_protein(name)


def test_a_gene_with_two_proteins_means_that_of_mane_select():
    assert find_protein("NRXN1").accession == "Q9ULB1"


def test_a_slip_gets_a_suggestion():
    with pytest.raises(UnknownProteinError, match="BRCA1"):
        find_protein("BRAC1")


def test_a_transcript_of_another_isoform_is_no_name_for_the_canonical_protein():
    with pytest.raises(OtherIsoformError, match="Q15910"):
        find_protein("NM_004456.5")


@pytest.mark.parametrize(
    "text", ["tgfbr1", "TGFBR", "P3689", "ALK5", "NM_004612", "TGF-beta receptor type-1"]
)
def test_completion(text):
    assert TGFBR1 in search_proteins(text, 10)


def test_completion_by_a_piece_of_sequence_stays_within_one_protein():
    assert search_proteins(TGFBR1.sequence[30:50], 5) == [TGFBR1]
    following = human_proteome()[TGFBR1.index + 1]
    assert search_proteins(TGFBR1.sequence[-10:] + following.sequence[:10], 5) == []


def test_own_sequence_from_letters_or_a_file(tmp_path):
    (tmp_path / "mine.fa").write_text(">mine a construct\nmkv\nLAW*\n")
    mine = own_protein(tmp_path / "mine.fa")
    assert (mine.accession, mine.sequence, mine.index) == ("mine", "MKVLAW", NOT_IN_PROTEOME)
    assert own_protein(TGFBR1.sequence.lower()) == TGFBR1


@pytest.mark.parametrize(
    ("letters", "word"), [("MK" * 20_001, "40,000"), ("ACGT" * 20, "protein")], ids=str.__len__
)
def test_own_sequence_is_refused(letters, word):
    with pytest.raises(DeogenError, match=word):
        own_protein(letters)


def test_a_uniprot_isoform_is_refused_with_the_accession_to_use():
    with pytest.raises(UnknownProteinError, match="give P04637 "):
        find_protein("P04637-1")
