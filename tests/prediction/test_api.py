import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import deogen
from deogen.errors import DeogenError
from deogen.prediction.api import predict, predict_many, scan
from deogen.prediction.predictor import load_predictor
from deogen.prediction.result import KEYS, predictions_of
from deogen.variants.errors import ReferenceMismatchError
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Substitution, Variants

TGFBR1 = human_proteome()["P36897"]


def test_a_prediction_is_the_models_score_and_its_contributions_add_up():
    result = predict("TGFBR1", "p.(Asn45Ser)")
    direct = load_predictor().score(Variants.of([(TGFBR1.index, Substitution("N", 45, "S"))]))
    assert (result.accession, result.gene, result.variant) == ("P36897", "TGFBR1", "N45S")
    assert result.score == pytest.approx(direct.score[0], abs=1e-12)
    assert result.baseline + sum(result.contributions.values()) == pytest.approx(result.score)
    assert result.features.keys() == result.contributions.keys() >= {"PR", "CI", "PF"}
    assert json.loads(json.dumps(result.as_dict(True), allow_nan=False))["score"] == result.score


def test_every_way_of_naming_a_variant_gives_one_score():
    ways = [("P31749", "D46E"), ("AKT1:Asp46Glu",), (human_proteome()["P31749"].sequence, "d46e")]
    assert len({predict(*way).score for way in ways}) == 1


def test_errors_carry_their_facts():
    with pytest.raises(ReferenceMismatchError) as raised:
        predict("P36897", "A45S")
    assert (raised.value.position, raised.value.given, raised.value.found) == (45, "A", "N")
    assert isinstance(raised.value, DeogenError)


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="modle"):
        predict("P36897", "N45S", modle="deogen2")


def test_many_keeps_the_order_and_every_row():
    frame = predict_many(["TP53 R175H", ("TP53", "R213*"), None, ("P04637", 248, "R", "Q")])
    assert list(frame) == list(KEYS)
    assert frame.status.tolist() == ["ok", "not_missense", "unreadable", "ok"]
    assert (
        frame.score.notna().tolist() == frame.reason.isna().tolist() == [True, False, False, True]
    )
    assert list(predict_many([])) == list(KEYS)


def test_a_frame_keeps_its_index_columns_and_types():
    mine = pd.DataFrame(
        {"gene": ["TP53", None], "ref": "R", "position": [175, 248], "alt": "H", 7: [1.5, np.nan]},
        index=["b", "b"],
    )
    frame = predict_many(mine)
    pd.testing.assert_frame_equal(frame.iloc[:, :5], mine.rename(columns={"gene": "input_gene"}))
    assert frame.status.tolist() == ["ok", "unknown_protein"]
    assert predict_many(mine, protein="TP53").variant.tolist() == ["R175H", "R248H"]


@pytest.mark.parametrize(
    "mine",
    [
        pd.DataFrame([("TP53", "R175H")]),
        pd.DataFrame(["TP53 R175H"]),
        pd.DataFrame({"gene": ["TP53"], "change": ["R175H"]}).set_index("gene"),
    ],
)
def test_a_frame_needs_no_usual_names_and_may_have_its_genes_in_the_index(mine):
    frame = predict_many(mine)
    assert (frame.variant.tolist(), frame.index.equals(mine.index)) == (["R175H"], True)


def test_missing_parts_empty_frames_and_other_containers():
    assert predict_many([(pd.NA, "R175H")], protein="TP53").variant.tolist() == ["R175H"]
    assert list(predict_many(pd.DataFrame())) == list(KEYS)
    for variants in ({"TP53": "R175H"}, [{"gene": "TP53", "change": "R175H"}]):
        with pytest.raises(DeogenError, match="DataFrame"):
            predict_many(variants)


def test_a_scan_agrees_with_single_predictions_and_scores_no_start_loss():
    frame = scan("TGFBR1", explain=True).set_index("variant")
    assert len(frame) == 19 * len(TGFBR1)
    assert (frame.score.isna() == (frame.position == 1)).all()
    assert set(frame.status[frame.position == 1]) == {"not_missense"}
    single = predict("P36897", "N45S")
    assert frame.score["N45S"] == pytest.approx(single.score, abs=1e-12)
    assert frame.contribution_PR["N45S"] == pytest.approx(single.contributions["PR"], abs=1e-12)


def test_a_scan_passes_over_selenocysteine():
    assert 462 not in set(scan("Q9NZV5").position)


def test_the_summary_tells_the_change_from_the_gene():
    predictor = load_predictor()
    changes = [(TGFBR1, Substitution(TGFBR1.sequence[p - 1], p, "W")) for p in (5, 45, 232)]
    for result in predictions_of(predictor, changes):
        gene = sum(result.contributions[code] for code in ("FA", "RV", "ES", "PA"))
        change = result.score - result.baseline - gene
        for about, total in (("change", change), ("gene", gene)):
            moves = "raises" if total > 0 else "lowers"
            assert f"The {about} {moves} the score by {abs(total):.2f}" in result.summary


def test_one_prediction_imports_nothing_heavy():
    heavy = "{'pandas', 'pyarrow', 'numba', 'sklearn', 'scipy', 'Bio'}"
    code = (
        "import sys, deogen; deogen.predict('TGFBR1', 'N45S'); "
        f"assert not {heavy} & sys.modules.keys(), {heavy} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_variants_in_an_index_or_an_arrow_table_are_read_by_row():
    columns = {"gene": ["TP53", "KRAS"], "variant": ["R175H", "G12D"]}
    for table in (pd.DataFrame(columns).set_index(["gene", "variant"]), pa.table(columns)):
        assert deogen.predict_many(table).accession.tolist() == ["P04637", "P01116"]


def test_arguments_of_the_wrong_kind_are_named(tmp_path):
    with pytest.raises(deogen.DeogenError, match="predict_file"):
        deogen.predict_many(tmp_path / "panel.csv")
    with pytest.raises(deogen.DeogenError, match="one protein"):
        deogen.scan(["HBB", "INS"])


def test_a_scan_says_which_product_of_a_gene_it_is_of():
    assert "another product: Q8N726" in deogen.scan("CDKN2A").note[0]
    assert not deogen.scan("HRAS").note.str.contains("product").any()
