import pandas as pd
import pytest

from deogen.errors import UnusableFileError
from deogen.sources.scans import read_scans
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
