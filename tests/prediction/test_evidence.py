"""The shipped model's evidence, as users get it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deogen
from deogen.io.files import shipped
from deogen.variants.humsavar import humsavar
from deogen.variants.proteome import human_proteome

STORED = Path(__file__).parents[1] / "stored/format-1/on-shipped-atlas"


@pytest.fixture(scope="module", params=["MYH7", "HBB", "MEFV", "CYP2D6"])
def scan(request):
    return deogen.scan(request.param).query("status == 'ok'")


def test_no_level_opposes_its_verdict_or_uniprots_class(scan):
    pp3, bp4 = scan.evidence_points > 0, scan.evidence_points < 0
    known = scan.known.fillna("")
    assert pp3.any() and bp4.any()
    assert not (pp3 & ((scan.prediction == "benign") | known.str.startswith("LB/B"))).any()
    assert not (bp4 & ((scan.prediction == "deleterious") | known.str.startswith("LP/P"))).any()


def test_a_level_is_the_cards_band_unless_a_note_says_why_not(scan):
    card = json.loads((shipped("models") / "default/card.json").read_bytes())
    band = pd.Series("indeterminate", scan.index)
    for name, threshold in card["calibration"].items():
        if name.startswith("PP3"):
            band[scan.evidence_score >= threshold] = name.rstrip("+")
    for name, threshold in reversed(card["calibration"].items()):
        if name.startswith("BP4"):
            band[scan.evidence_score < threshold] = name.rstrip("+")
    withheld = scan.note.fillna("").str.contains("is withheld")
    assert (scan.evidence == band.mask(withheld, "indeterminate")).all()
    assert (band[withheld] != "indeterminate").all()


def test_one_variant_gets_what_its_row_of_a_scan_gets(scan):
    keys = ["score", "evidence", "evidence_score", "evidence_points", "known"]
    for _, row in scan.sort_values("known").iloc[[0, 5, 500]].iterrows():
        alone = deogen.predict(row.accession, row.variant).as_dict()
        assert [alone[key] for key in keys] == [None if pd.isna(x) else x for x in row[keys]]


def test_known_gives_uniprots_class_and_diseases():
    results = deogen.predict_many(["HBB E7V", "TP53 P72R", "TP53 P72W", "TP53 R213*"])
    assert results.known[0].startswith("LP/P: Sickle cell")
    assert results.known[1] == "LB/B"
    assert results.known[2:].isna().all()
    sickle = [one for one in humsavar().of_protein(human_proteome()["P68871"]) if one[3] == 334]
    assert [str(one.substitution) for one in sickle] == ["E7A", "E7V"]


def test_a_stored_model_of_format_1_gives_no_level_and_says_what_to_do():
    result = deogen.predict("TP53", "R175H", model=STORED)
    assert (result.evidence, result.evidence_points, result.evidence_score) == (None,) * 3
    assert "train it again" in result.note


@pytest.mark.shared
def test_every_shipped_class_is_humsavars(shared_data):
    rows = pd.read_csv(shared_data / "packaged/humsavar.tsv.xz", sep="\t").sample(
        3000, random_state=0
    )
    results = deogen.predict_many(zip(rows.accession, rows.change, strict=True))
    scored = (results.status == "ok").to_numpy()
    assert scored.mean() > 0.99
    np.testing.assert_array_equal(
        results.known[scored].str.split(":").str[0], rows.category[scored]
    )
