import pytest

import deogen
from deogen.build.identifiers import read_rows
from deogen.variants.identifiers import find_protein
from deogen.variants.notation import parse_change
from deogen.variants.numbering import MATURE, NO_METHIONINE, mane_name, older_numberings
from deogen.variants.proteome import human_proteome

# Well-known variants: the gene, the name in older papers, and the name today.
RENAMED = """
    TTR V30M V50M  TTR T60A T80A  GBA N370S N409S  F5 R506Q R534Q  F8 R593C R612C  F9 R338L R384L
    SERPINA1 E342K E366K  APOB R3500Q R3527Q  APOE C112R C130R  LDLR W66G W87G  HBB E6V E7V
    COL1A1 G415S G593S  COL1A2 G610C G700C  COL2A1 R519C R719C  COL3A1 G373R G540R
    CYP21A2 I172N I173N  CYP21A2 V281L V282L  MUTYH Y165C Y176C  MUTYH G396D G393D
    SMPD1 L302P L304P  GALC G270D G286D  ACADM K304E K329E  ALDH2 E487K E504K  SOD1 A4V A5V
    ALDOB A149P A150P  F13A1 V34L V35L  ITGB3 L33P L59P  BCHE D70G D98G  LPL G188E G215E
""".split()  # noqa: SIM905


@pytest.mark.parametrize(("gene", "old", "new"), list(zip(*[iter(RENAMED)] * 3, strict=True)))
def test_an_older_name_points_to_the_modern_one(told, gene, old, new):
    result = told(f"{gene} {old}")
    assert f"is {new}" in result
    assert result.startswith("reference_mismatch") or "fits two ways" in result
    assert told(f"{gene} {new}").startswith("ok")


def test_the_older_name_of_a_pathogenic_variant_gets_no_bp4():
    assert deogen.predict("P02766 T60A").evidence_points < 0
    assert deogen.predict("TTR T60A").evidence_points == 0
    assert list(deogen.predict_many(["TTR T60A"]).evidence_points) == [0]


def test_a_transcript_or_a_c_name_leaves_no_doubt(told):
    assert "two ways" not in told("NM_000371.4:p.Thr60Ala") + told("TTR c.178A>G p.Thr60Ala")


@pytest.mark.parametrize(
    ("gene", "change", "name"),
    [
        ("TP53", "R175H", "NM_000546.6:p.Arg175His"),
        ("EZH2", "Y641N", "NM_004456.5:p.Tyr646Asn"),
        ("MT-ND4", "R340H", ""),
    ],
)
def test_the_name_on_mane(gene, change, name):
    assert mane_name(find_protein(gene), parse_change(change)) == name


@pytest.mark.shared
def test_mature_proteins_start_where_uniprot_says(shared_data):
    rows = read_rows(shared_data / "structure/uniprot_processing.tsv.xz")
    cuts = {(row["accession"], int(float(row["end"]))) for row in rows if row["end"][:1].isdigit()}
    cuts |= {(r["accession"], int(float(r["start"])) - 1) for r in rows if r["start"][:1].isdigit()}
    listed = [
        (protein, offset)
        for protein in human_proteome()
        for how, offset in older_numberings(protein)
        if how == MATURE or (how == NO_METHIONINE and not protein.name.startswith(("His", "Hem")))
    ]
    assert len(listed) > 50
    assert [p.gene for p, offset in listed if (p.accession, offset) not in cuts] == []
