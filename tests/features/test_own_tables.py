import numpy as np
import pytest

from deogen.errors import UnusableFileError
from deogen.features.own_tables import read_feature_tables
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Substitution, Variants

TP53, HRAS = (human_proteome().index_of[name] for name in ("P04637", "P01112"))
ASKED = Variants.of(
    [(TP53, Substitution("R", 175, mutant)) for mutant in "HC"]
    + [(TP53, Substitution("P", 72, "R")), (HRAS, Substitution("G", 12, "V"))]
)
NAN = np.nan


def read(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text)
    return read_feature_tables([tmp_path / "mine.csv"])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("gene,change,x\nTP53,R175H,2\nHRAS,p.Gly12Val,3\nTP53,A175H,9\n", [2, NAN, NAN, 3]),
        ("protein,position,ref,alt,x\nP04637,175,R,C,2\nHRAS,12,G,V,NA\n", [NAN, 2, NAN, NAN]),
        ("gene,position,x\nTP53,175,2\nTP53,175,2\ntp53,72,3\n", [2, 2, 3, NAN]),
        ("Gene;Position;WT;x\nTP53;175;Arg;2,5\nHRAS;12;G;0,5\n", [2.5, 2.5, NAN, 0.5]),
        ("symbol,x\nTP53,2\nNOSUCHGENE,7\nHRAS,3\n", [2, 2, 2, 3]),
    ],
)
def test_values_reach_their_variant_position_or_gene(tmp_path, text, values):
    (feature,) = read(tmp_path, text).features
    np.testing.assert_array_equal(feature.of(ASKED), values)


def test_every_row_and_column_is_accounted_for(tmp_path):
    tables = read(tmp_path, "gene,my score!,remark\nTP53,2,odd\nNOSUCHGENE,7,\n")
    assert [feature.code for feature in tables.features] == ["my_score"]
    assert "2 rows by gene: 1 ok, 1 unknown_protein" in tables.report[0]
    assert "'remark' is unused" in tables.report[1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gene,x\nTP53,2\nP04637,3\n", "several values"),
        ("gene,x\nTP53,2\nHRAS,high\n", "'high' in the column 'x'"),
        ("gene,position,x\nTP53,1750,2\n", "no position '1750'"),
        ("gene,position,wt,x\nTP53,174,H,2\n", "has R at 174"),
        ("gene,remark\nTP53,odd\n", "no column of numbers"),
        ("locus,x\nTP53,2\n", "needs a column"),
        ("gene,x\nNOSUCHGENE,2\n", "no row that fits"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, text, words):
    with pytest.raises(UnusableFileError, match=words):
        read(tmp_path, text)
