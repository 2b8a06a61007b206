import numpy as np
import pandas as pd
import pytest

from deogen.benchmark import Column, TableScores
from deogen.benchmark.score_table import TrainingSet, parse_column
from deogen.errors import DeogenError
from deogen.variants.proteome import human_proteome

MINE = [Column("mine", "higher")]


def test_repeats_are_averaged_over_files_and_gaps_stay_gaps(scan_of, tmp_path):
    (tmp_path / "a.csv").write_text(
        "gene,variant,mine\nTP53,E11A,1\nTP53,p.Glu11Cys,NA\nNONE1,E11D,3\n"
    )
    (tmp_path / "b.csv").write_text("Protein;Change;Mine\nP04637;E11A;2,5\n")
    scorer = TableScores([tmp_path / "a.csv", tmp_path / "b.csv"], MINE)
    np.testing.assert_array_equal(scorer.on_assay(scan_of("P04637"))[:3, 0], [1.75, np.nan, np.nan])
    assert "1 in an unknown protein" in scorer.notes()[0]


def test_a_file_may_be_named_after_its_assay(scan_of, tmp_path):
    (tmp_path / "first.v2.csv").write_text("mutant,mine\nE1C,7\nE1A:P2A,1\n")
    scores = TableScores([tmp_path / "first.v2.csv"], MINE).on_assay(scan_of("P04637", "first.v2"))
    assert (scores[1, 0], np.isfinite(scores).sum()) == (7, 1)


def test_shifted_numbering_gives_no_score_even_where_a_residue_fits(scan_of, table_of):
    assay, sound = scan_of("P04637"), scan_of("P60484")
    shifted = [f"{change[0]}{int(change[1:-1]) + 1}{change[-1]}" for change in assay.changes]
    by_assay = TableScores([pd.DataFrame({"assay": "TP53", "mutant": shifted, "mine": 1})], MINE)
    frame = pd.DataFrame({"protein": "TP53", "change": assay.changes, "mine": 1})
    by_protein = TableScores([pd.concat([frame, table_of(sound.variants, mine=1)])], MINE)
    for scorer, words in ((by_assay, "offset of -1"), (by_protein, "numbering in 'TP53'")):
        assert np.isnan(scorer.on_assay(assay)).all()
        assert words in scorer.notes()[-1]


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("gene,variant,mine\nTP53,E11A,1\n", [], "Declare each column"),
        ("gene,variant,other\nTP53,E11A,1\n", MINE, "none of the declared columns"),
        ("gene,variant,mine\nTP53,E11A,1\n", [*MINE, Column("x", "lower")], "has a column 'x'"),
        ("gene,variant,mine\nTP53,E11A,high\n", MINE, "'high' in the column 'mine'"),
        ("gene,variant,mine\nTP53,W11A,1\n", MINE, "no usable row"),
        ("gene,mine\nTP53,1\n", MINE, "no column of protein changes"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(tmp_path, text, columns, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(DeogenError, match=cause):
        TableScores([tmp_path / "a.csv"], columns)


def test_a_direction_must_be_declared():
    assert parse_column("a:b:LOWER:meta") == Column("a:b", "lower", "meta")
    for text in ("REVEL", "REVEL:up", "REVEL:higher:magic"):
        with pytest.raises(DeogenError, match="REVEL"):
            parse_column(text)


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nPTEN\n",
        "# comment\nP04637\n\nPTEN_HUMAN\n",
        "TP53 R175H\nNP_000305.3:p.Arg130Gln\n",
        "gene\nTP53\nPTEN\n",
        "Gene(s),label\nWRAP53|TP53,1\nPTEN;KLLN,0\n",
        "variant,gene\n17:7675088:C:T,TP53\nrs1,PTEN\n",
        "TP53\nPTEN\nBLAT_ECOLX\nmy_assay\nurn:mavedb:00000001-b-2\n",
        "gene,variant,label,disease\nTP53,W1000A,1,HRAS\nPTEN,R130Q,0,HRAS\n",
        "P53_HUMAN_Kotler_2018\nPTEN_HUMAN_Mighell_2018\n",
    ],
)
def test_training_data_is_read_as_lists_and_tables(tmp_path, text):
    (tmp_path / "seen.txt").write_text(text)
    proteins = np.array([human_proteome().index_of[a] for a in ("P04637", "P60484", "P01112")])
    assert TrainingSet(tmp_path / "seen.txt").has_cluster(proteins).tolist() == [True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n17\t7675088\t.\tC\tT\n",
        "chr,pos,ref,alt\nchr17,7675088,C,T\n",
        "rs28934578\n",
        "id,my_gene\n1,TP53\n",
        "NP_999999999.1\n",
        ">mine\nMEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDD\n",
    ],
)
def test_training_data_that_could_keep_nothing_apart_is_refused(tmp_path, text):
    (tmp_path / "seen.txt").write_text(text)
    with pytest.raises(DeogenError, match="could not be kept apart"):
        TrainingSet(tmp_path / "seen.txt")


def test_an_assays_score_with_the_wrong_residue_is_counted(scan_of):
    assay = scan_of("P04637")
    frame = pd.DataFrame({"assay": "TP53", "mutant": ["W1A", *assay.changes[1:]], "mine": 1})
    scorer = TableScores([frame], MINE)
    assert np.isnan(scorer.on_assay(assay)[:2, 0]).tolist() == [True, False]
    assert "1 have the wrong reference residue" in scorer.notes()[0]
