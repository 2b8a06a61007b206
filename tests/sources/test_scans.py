import numpy as np
import pandas as pd
import pytest
from Bio.Data.CodonTable import standard_dna_table

from deogen.errors import DeogenError, UnusableFileError
from deogen.sources.scans import NotNumbersError, numbers, read_scans, read_score_set
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import decode

TP53 = human_proteome()["P04637"]
TARGET = "GW" + TP53.sequence[100:140]  # K101 is residue 3


@pytest.fixture
def scans(tmp_path):
    def read(rows, entry="P53_HUMAN", taxon="Human", **options):
        folder = tmp_path / "DMS_ProteinGym_substitutions"
        folder.mkdir(exist_ok=True)
        (folder / "first.csv").write_text("mutant,DMS_score\n" + rows)
        (folder / "second.csv").write_text("mutant,DMS_score\nK3A,1\n")
        (tmp_path / "index.csv").write_text(
            "DMS_id,UniProt_ID,taxon,target_seq,includes_multiple_mutants\n"
            + "".join(f"{name},{entry},{taxon},{TARGET},FALSE\n" for name in ("first", "second"))
            + f"absent,{entry},{taxon},{TARGET},FALSE\n"
        )
        return read_scans(tmp_path / "index.csv", **options)

    return read


@pytest.mark.parametrize("entry", ["P53_HUMAN", "RETIRED_HUMAN"])
def test_rows_are_mapped_onto_the_canonical_protein(scans, entry):
    assay = scans("T4P,-1\nG1A,0.5\nK3A,2\n", entry)[0]
    assert (assay.protein_name, assay.group, assay.whole) == ("TP53", "human", True)
    assert assay.changes == ["G1A", "K3A", "T4P"]
    assert assay.measured.tolist() == [0.5, 2, -1]
    assert assay.mapped.tolist() == [False, True, True]
    assert assay.variants.position.tolist() == [101, 102]
    assert decode(assay.variants.wild_type) + decode(assay.variants.mutant) == "KTAP"


@pytest.mark.parametrize(("entry", "taxon"), [("RASH_HUMAN", "Human"), ("P53_MOUSE", "Eukaryote")])
def test_another_protein_is_never_mapped(scans, entry, taxon):
    assay = scans("K3A,2\n", entry, taxon)[0]
    assert (len(assay), assay.protein, len(assay.variants)) == (1, None, 0)


@pytest.mark.parametrize(
    ("column", "cell", "start", "group"),
    [
        ("uniprot_accession", "P04637", "GW", "human"),
        ("organism", "Homo sapiens", "GW", "human"),
        ("note", "", "MC", "other"),
        ("note", "", TP53.sequence[98:100], "human"),
        ("taxon", "Eukaryote", TP53.sequence[98:100], "other"),
    ],
)
def test_an_index_of_ones_own_need_not_name_a_taxon(tmp_path, column, cell, start, group):
    (tmp_path / "mine.csv").write_text("mutant,DMS_score\nK3A,1\n")
    (tmp_path / "i.csv").write_text(f"DMS_id,{column},target_seq\nmine,{cell},{start}{TARGET[2:]}*")
    (assay,) = read_scans(tmp_path / "i.csv")
    assert (assay.group, assay.protein == TP53) == (group, group == "human")


def test_every_row_is_accounted_for(scans):
    assay = scans("K3A,1\nK3A,2\nK3A:T4P,0\nK3K,0\nT4P,NA\nT4A,inf\n")[0]
    assert (assay.changes, assay.measured.tolist(), assay.whole) == (["K3A"], [1.5], False)
    assert assay.left_out == {
        "not a single missense change": 2,
        "no score": 2,
        "averaged with a repeat": 1,
    }


def test_shifted_numbering_is_named_with_the_offset_that_fits(scans):
    rows = "".join(f"{TP53.sequence[at - 1]}{at}W,{at}\n" for at in range(101, 120))
    shifted, sound, absent = scans(rows)
    assert len(shifted) == 0
    assert "shifted numbering" in shifted.problem
    assert "offset of -98" in shifted.problem
    assert (len(sound), sound.problem) == (1, "")
    assert absent.problem == "there is no file absent.csv"


@pytest.mark.parametrize(
    ("names", "cause"), [(["absent"], "no file absent.csv"), (["x"], "no assay called x")]
)
def test_an_index_that_gives_nothing_is_refused(scans, names, cause):
    with pytest.raises(UnusableFileError, match=cause):
        scans("K3A,1\n", names=names)


@pytest.mark.shared
def test_real_assays_map_as_their_own_uniprot_column_says(shared_data):
    assays = read_scans(shared_data / "dms" / "assays.tsv")
    assert len(assays) == 86
    for assay in assays:
        table = pd.read_csv(shared_data / "dms" / "assays" / f"{assay.name}.csv.gz")
        variants = assay.variants
        rows = zip(
            decode(variants.wild_type), variants.position, decode(variants.mutant), strict=True
        )
        assert {f"{w}{p}{m}" for w, p, m in rows} == set(table.mutant_uniprot.dropna()), assay.name
        assert dict(zip(assay.changes, assay.measured, strict=True)) == pytest.approx(
            dict(zip(table.mutant, table.DMS_score, strict=True))
        )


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


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e-3", "\N{MINUS SIGN}2", "", "NA", ".", "inf"], [0.001, -2, *[np.nan] * 4]),
        (["0,5", "1,250", "3"], [0.5, 1.25, 3]),
    ],
)
def test_numbers_as_spreadsheets_write_them(cells, expected):
    np.testing.assert_array_equal(numbers(pd.Series(cells)), expected)


@pytest.mark.parametrize("cells", [["1,250", "3"], ["0,5", "0.5"], ["0.1;0.2"], ["02-Jan"], ["5%"]])
def test_what_could_be_misread_is_refused_by_its_value(cells):
    with pytest.raises(NotNumbersError, match=cells[0]):
        numbers(pd.Series(cells, name="score"))
