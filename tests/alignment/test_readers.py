import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.alignment.provean import provean
from deogen.alignment.readers import read_alignment
from deogen.errors import UnusableFileError
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN, decode

QUERY = "MKWCHFYDEIPNQRWACHLTGVSMKEYFDN"
CLOSE = "MKWCHFYDEIPNQRWSCHLTGVSMREYFDN"
FAR = "XXWAHYYEELPD-KWACHLTGVSMREFFXX"  # It lacks a first methionine, so its ends are unknown.
FAR_WHOLE = "WAHYYEEGGLPDKWACHLTGVSMREFF"

FASTA = """\
>far
--WAHYYEEGGLPD-KWACHLTGVSMREFF--
>query
MKWCHFYDE--IPNQRWACH
LTGVSMKEYFDN
>close
MKWCHFYDE--IPNQRWSCHLTGVSMREYFDN
"""
A3M = f">query\n{QUERY}\n>far\n--WAHYYEEggLPD-KWACHLTGVSMREFF--\n>close\n{CLOSE}\n"
STOCKHOLM = """\
# STOCKHOLM 1.0
#=GS far DE a distant relative

query MKWCHFYDE..IPNQRWACH
far   --WAHYYEEggLPD-KWACH
#=GR far PP ..**********.*******
close MKWCHFYDE..IPNQRWSCH

query LTGVSMKEYFDN
far   LTGVSMREFF--
#=GR far PP **********..
close LTGVSMREYFDN
//
"""
SAME_ALIGNMENT = {
    "fasta": FASTA,
    "lower case": FASTA.lower(),
    "windows": "\ufeff" + FASTA.replace("\n", "\r\n"),
    "a2m": FASTA.replace("E--I", "E..I").replace("GG", "gg"),
    "poorly covered columns": FASTA.replace("MKW", "mkw").replace("--W", "..w"),
    "a3m": A3M,
    "colabfold": f"#30\t1\n{A3M}\0",
    "hh-suite": f">ss_pred\n{'C' * 30}\n>ss_conf\n{'9' * 30}\n{A3M}",
    "empty row": f"{A3M}>nothing\n{'-' * 30}\n",
    "stockholm": STOCKHOLM,
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("alignments") / "alignment.txt"

    def read(text, query=QUERY):
        path.write_bytes(text.encode())
        return read_alignment(path, query)

    return read


def rows(alignment):
    return [decode(row) for row in alignment.rows]


@pytest.mark.parametrize("form", SAME_ALIGNMENT)
def test_every_form_gives_the_same_homologs_best_first(read, form):
    alignment = read(SAME_ALIGNMENT[form])
    assert decode(alignment.query) == QUERY
    assert rows(alignment) == [CLOSE, FAR]
    assert [decode(sequence) for sequence in alignment.sequences] == [CLOSE, FAR_WHOLE]


def test_gzip_whole_and_cut_short(tmp_path):
    path = tmp_path / "alignment.sto.gz"
    path.write_bytes(gzip.compress(STOCKHOLM.encode()))
    assert rows(read_alignment(path, QUERY)) == [CLOSE, FAR]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UnusableFileError, match="cannot be read"):
        read_alignment(path, QUERY)


@pytest.mark.parametrize("name", ["query", "query/4-33", "query/1-30"])
def test_a_part_is_placed_by_its_letters_and_the_rest_is_unknown(read, name):
    alignment = read(A3M.replace("query", name), f"GGG{QUERY}PP")
    assert rows(alignment)[0] == f"XXX{CLOSE}XX"


def test_a_repeat_is_placed_only_by_its_range(read):
    assert rows(read(A3M.replace("query", "query/31-60"), QUERY * 2))[0] == "X" * 30 + CLOSE
    with pytest.raises(UnusableFileError, match="just one place"):
        read(A3M, QUERY * 2)


def test_a_tag_on_the_files_query_is_dropped(read):
    assert rows(read(f">query\nHHHHHH{QUERY}\n>close\n------{CLOSE}\n")) == [CLOSE]


def test_a_substituted_query_keeps_its_column(read):
    query = human_proteome()["P01112"].sequence
    homolog = query[:90] + "W" + query[91:]
    variant = query[:90] + "P" + query[91:]
    assert rows(read(f">query\n{variant}\n>homolog\n{homolog}\n", query)) == [homolog]


def test_an_exon_that_the_file_lacks_is_unknown(read):
    query = human_proteome()["P01112"].sequence
    isoform = query[:60] + query[90:]
    (row,) = rows(read(f">isoform\n{isoform}\n>homolog\n{isoform}\n", query))
    assert row[60:90] == "X" * 30
    assert (row[:50], row[100:]) == (query[:50], query[100:])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not an A2M"),
        (f"CLUSTAL W\n\nquery {QUERY}\n", "is not an A2M"),
        (f">query\n{QUERY}\n", "no homolog"),
        (f">query\n{QUERY}\n>far\n{FAR_WHOLE}\n", "'far' has 27 columns.*--homologs"),
        (f">query\n{QUERY}\n>far\n{FAR_WHOLE}\n".lower(), "'far' has 27 columns"),
        (A3M[:-9], "'close' has 22 columns"),
        (A3M.replace("gg", "12"), "'far' holds '1'"),
        (f">a\n{QUERY[::-1]}\n>b\n{FAR}\n", "no row is the protein"),
        (f">a\n{FAR}\n>scrap\n{QUERY[:5]}{'-' * 25}\n", "no row is the protein"),
        (">a\n>b\n", "no row is the protein"),
        (STOCKHOLM[:-9], "cannot be read"),
        (STOCKHOLM * 2, "cannot be read"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(read, text, cause):
    with pytest.raises(UnusableFileError, match=cause):
        read(text)


@given(
    st.lists(
        st.tuples(st.sampled_from(AMINO_ACIDS + "-"), st.text("acdw", max_size=2)),
        min_size=len(QUERY) - 1,
        max_size=len(QUERY) - 1,
    )
)
def test_insertions_leave_the_row_and_stay_in_the_sequence(read, cells):
    written = "M" + "".join(cell + insertion for cell, insertion in cells)
    alignment = read(f">query\n{QUERY}\n>homolog\n{written}\n")
    assert rows(alignment) == ["M" + "".join(cell for cell, _ in cells)]
    assert decode(alignment.sequences[0]) == written.replace("-", "").upper()


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "accession", "records", "first", "last"),
    [("P53_HUMAN_b0.1", "P04637", 3668, 1, 393), ("SCN5A_HUMAN_b1.0", "Q14524", 11848, 1517, 1793)],
)
def test_marks_laboratory_files(shared_data, name, accession, records, first, last):
    query = human_proteome()[accession].sequence
    alignment = read_alignment(shared_data / "dms" / "msa" / f"{name}.a2m.gz", query)
    assert len(alignment) == records - 1
    covered = np.flatnonzero((alignment.rows != UNKNOWN).any(axis=0)) + 1
    assert covered.tolist() == list(range(first, last + 1))
    assert alignment.identity[0] > 0.95
    alone = provean(alignment[:0])
    assert (provean(alignment) != alone)[first - 1 : last].mean() > 0.5
