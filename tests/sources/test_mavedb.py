import pytest
from Bio.Data.CodonTable import standard_dna_table

from deogen.errors import DeogenError
from deogen.sources.mavedb import read_score_set
from deogen.sources.scans import read_scans
from deogen.variants.proteome import human_proteome

DOMAIN = human_proteome()["P04637"].sequence[100:140]  # KTYQ...
CODONS = "".join(map(standard_dna_table.back_table.get, DOMAIN)) + "TAA"


@pytest.fixture
def score_set(tmp_path):
    path = tmp_path / "urn-mavedb-1.csv"
    path.write_text(
        "accession,hgvs_nt,hgvs_pro,score,loss\n"
        "a#1,c.1A>G,p.Lys1Glu,1,5\na#2,c.1_3delinsGAG,p.Lys1Glu,2,7\na#3,NA,p53:p.Thr2Pro,0,NA\n"
        "a#4,NA,p.Thr2Ter,0,1\na#5,NA,p.Thr2=,1,1\na#6,NA,p.[Lys1Glu;Thr2Pro],0,1\na#7,NA,_wt,1,1\n"
    )
    return path


@pytest.mark.parametrize(
    ("target", "offset"),
    [("TP53", 100), ("NM_000546.6", 100), (DOMAIN, 0), (f"{DOMAIN}\n*", 0), (CODONS, 0)],
)
def test_codons_are_averaged_and_placed_on_the_canonical_protein(score_set, target, offset):
    (assay,) = read_score_set(score_set, target, offset=offset)
    assert (assay.name, assay.group, assay.protein_name) == ("urn-mavedb-1", "human", "TP53")
    assert (assay.variants.position.tolist(), assay.measured.tolist()) == ([101, 102], [1.5, 0])
    assert assay.left_out == {"not a single missense change": 4, "averaged with a repeat": 1}


def test_each_column_is_an_assay_in_its_declared_direction(score_set):
    score, loss = read_score_set(score_set, DOMAIN, columns={"score": -1, "loss": 1})
    assert (score.name, loss.name) == ("urn-mavedb-1:score", "urn-mavedb-1:loss")
    assert loss.measured.tolist() == [-6]


def test_a_sequence_that_differs_is_human_only_if_the_user_says_so(score_set):
    orthologue = DOMAIN[:30] + "W" + DOMAIN[31:]
    assert read_score_set(score_set, orthologue)[0].protein is None
    assert read_score_set(score_set, orthologue, group="human")[0].protein_name == "TP53"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": {"x": 1}}, "no column 'x'"),
        ({"group": "yeast"}, "as a sequence"),
        ({"offset": 10**20}, "longer than any protein"),
        ({"target": "absent.fasta"}, "no file and no sequence"),
        ({"target": DOMAIN * 9 + "1"}, "no file and no sequence"),
    ],
)
def test_bad_options_are_named(score_set, options, cause):
    with pytest.raises(DeogenError, match=cause) as raised:
        read_score_set(score_set, **{"target": "TP53", **options})
    assert raised.value.exit_status == 2


@pytest.mark.shared
@pytest.mark.parametrize(
    ("urn", "same_target", "offset"),
    [
        ("00000001-b-2", "SUMO1_HUMAN_Weile_2017", 0),
        ("00000011-a-1", "HSP82_YEAST_Mishra_2016", 581),
        ("00000012-a-1", "GAL4_YEAST_Kitzman_2015", 1),
        ("00000037-a-1", "RL40A_YEAST_Roscoe_2013", 1),
    ],
)
def test_real_score_sets_fit_at_their_offset_and_name_it(shared_data, urn, same_target, offset):
    (other,) = read_scans(shared_data / "dms" / "assays.tsv", names=[same_target])
    path = shared_data / "dms" / "mavedb" / f"urn-mavedb-{urn}.csv.gz"
    (assay,) = read_score_set(path, other.target, offset=offset, group=other.group)
    assert len(assay) > 150
    assert "wrong reference residue" not in assay.left_out
    (shifted,) = read_score_set(path, other.target, offset=offset + 2, group=other.group)
    assert f"an offset of {offset} would fit" in shifted.problem
