from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deogen import DeogenError
from deogen.imputation.scan_table import read_scan

CLEAN = "variant,fitness\nS2A,0.5\nD3E,-1.25\nQ4P,2\n"


@pytest.fixture
def read(tmp_path):
    def read(text, protein="SUMO1", **options):
        path = Path(tmp_path, "scan.csv")
        path.write_text(text, "utf-8")
        return read_scan(path, protein, **options)

    return read


def scores(scan):
    return dict(zip(scan.assay.changes, scan.rows.value.tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("hgvs_pro,score\np.Gln4Pro,2\np.Ser2Ala,.5\np.(Asp3Glu),-1.25\n", {}),
        ("My scan\n\nmutant;DMS_score\nS2A;0,5\nD3E;\N{MINUS SIGN}1,25\nQ4P;2\n", {}),
        ("wt\tposition\tmut\tscore\nS\t2\tA\t.5\nD\t3\tE\t-1.25\nQ\t4\tP\t2\n", {}),
        ("variant,log ratio\nS2A,0.5\nD3E,-1.25\nQ4P,2\n", {}),
        ("variant,a,b\nS2A,1,0.5\nD3E,1,-1.25\nQ4P,1,2\n", {"score_column": "B"}),
        ("variant,score\nS1A,0.5\nD2E,-1.25\nQ3P,2\n", {"offset": 1}),
        ("gene,variant,score\nSUMO1,S2A,.5\nSUMO1,D3E,-1.25\nSUMO1,Q4P,2\n", {"protein": None}),
    ],
)
def test_a_scan_is_read_as_laboratories_write_it(read, text, options):
    assert scores(read(text, **options)) == {"S2A": 0.5, "D3E": -1.25, "Q4P": 2}


def test_a_frame_reads_as_its_file(read, tmp_path):
    expected = scores(read(CLEAN))
    frame = pd.read_csv(tmp_path / "scan.csv")
    for form in (frame, frame[::-1], frame.set_index("variant")):
        assert scores(read_scan(form, "SUMO1")) == expected


def test_other_rows_are_counted_by_cause(read):
    rows = "S2A,1\nD3*,0\nD3=,1\nQ4P,NA\nTP53 R175H,0\nM1V,0.1\nWT,1\n"
    scan = read("variant,fitness\n" + rows)
    assert scores(scan) == {"M1V": 0.1, "S2A": 1}
    assert sum(scan.assay.left_out.values()) == 5
    assert scan.assay.left_out["another protein"] == scan.assay.left_out["no score"] == 1


def test_a_first_methionine_of_the_construct_moves_with_the_offset(read):
    assert scores(read("variant,score\nM1A,1\nK7A,2\n", offset=39)) == {"M40A": 1, "K46A": 2}


def test_codons_are_averaged_and_other_repeats_only_on_request(read):
    codons = read("hgvs_nt,hgvs_pro,score\nc.4T>G,p.Ser2Ala,1\nc.4_6delinsGCC,p.Ser2Ala,2\n")
    assert scores(codons) == {"S2A": 1.5}
    text = CLEAN + "p.Ser2Ala,1.5\n"
    with pytest.raises(DeogenError, match=r"repeated variants \('S2A'\).*--average-repeats"):
        read(text)
    assert scores(read(text, average_repeats=True))["S2A"] == 1


def test_a_scan_by_coordinate_averages_the_bases_that_give_one_substitution(read):
    """KRAS c.35G>T, c.183A>C and c.183A>T."""
    rows = "12,25245350,C,A,1\n12,25227341,T,G,2\n12,25227341,T,A,3\n"
    scan = read("chrom,pos,ref,alt,score\n" + rows, "KRAS", assembly="GRCh38")
    assert scores(scan) == {"G12V": 1, "Q61H": 2.5}


def test_errors_weight_a_mean_and_an_error_of_zero_is_not_believed(read):
    scan = read("variant,score,SE\nS2A,0,0.1\nS2A,1,1\nD3E,1,0\nQ4P,1,0.1\n", average_repeats=True)
    assert scan.error_column == "SE"
    assert scan.rows.value[0] == pytest.approx(0.011, abs=0.001)
    assert scan.rows.error[0] < 0.1 < scan.rows.error[1]


@pytest.mark.parametrize("stated", [{}, {"se": 0.01}])
def test_the_scatter_of_repeats_gives_the_errors(small, stated):
    twice = pd.concat([small, small[1:].assign(fitness=small.fitness + 2)]).assign(**stated)
    error = read_scan(twice, "SUMO1", average_repeats=True).rows.error
    assert error[:2] == pytest.approx([2**0.5, 1])


def test_copies_of_a_row_add_no_precision(small):
    twice = pd.concat([small, small]).assign(se=0.5)
    assert read_scan(twice, "SUMO1", average_repeats=True).rows.error == pytest.approx(0.5)


def test_an_error_column_is_taken_only_if_it_is_that_of_the_scores(read):
    text = "variant,day5,day9,day9_se,se\nS2A,1,1,1,1\n"
    assert read(text, score_column="day5").rows.error is None
    assert read(text, score_column="day9").error_column == "day9_se"
    assert read(text, score_column="day9", error_column="").rows.error is None


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("variant,fitness\n", {}, "has no rows"),
        ("variant\nS2A\n", {}, "a column of scores"),
        ("variant,a,b\nS2A,1,2\n", {}, "--score-column"),
        ("variant,score,fitness\nS2A,1,2\n", {}, "--score-column"),
        (CLEAN, {"score_column": "growth"}, "no column 'growth'"),
        (CLEAN + "E5A,dead\n", {}, "'dead'.*not a number"),
        ("variant,score,se\nS2A,1,-2\n", {}, "never negative"),
        (CLEAN, {"protein": None}, "names no protein"),
        (CLEAN, {"protein": "NOSUCHGENE"}, "--protein"),
        ("variant,score\nSUMO1 S2A,1\nTP53 R175H,1\n", {"protein": None}, "names .*TP53"),
        ("variant,score\nS2*,1\n", {}, "no missense change"),
        ("variant,score\nS2A,1\nwell 1,1\nwell 2,1\n", {}, "more rows that cannot be used"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, text, options, message):
    with pytest.raises(DeogenError, match=message):
        read(text, **options)


def test_another_numbering_is_refused_with_the_offset_that_fits(small):
    shifted = small.assign(variant=[f"{v[0]}{int(v[1:-1]) - 12}{v[-1]}" for v in small.variant])
    with pytest.raises(DeogenError, match=r"not numbered along P63165.*offset of 12"):
        read_scan(shifted, "SUMO1")
    assert np.array_equal(read_scan(shifted, "SUMO1", offset=12).rows.value, small.fitness)
