import pickle
from collections import defaultdict
from dataclasses import asdict, replace

import numpy as np
import pytest

import deogen
from deogen.features.registry import FEATURES
from deogen.prediction.explanation import NOTABLE, explain, values_for_findings
from deogen.prediction.predictor import load_predictor
from deogen.prediction.result import predictions_of
from deogen.sources.labels import read_labels
from deogen.variants.humsavar import humsavar
from deogen.variants.proteome import NOT_IN_PROTEOME, human_proteome
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution


def explained(variants):
    proteins = [human_proteome()[index] for index in variants.protein.tolist()]
    rows = zip(proteins, variants.position.tolist(), variants.mutant, strict=True)
    changes = [(p, Substitution(p.sequence[at - 1], at, AMINO_ACIDS[new])) for p, at, new in rows]
    return predictions_of(load_predictor(), changes)


def finding_of(result, code):
    return FEATURES[code].finding(
        values_for_findings(load_predictor().model, result.inputs, result.alignment_depth)
    )


@pytest.fixture(scope="module")
def results():
    return explained(humsavar().variants[::400])


def test_bars_are_the_contributions_with_the_change_first(results):
    for result in results:
        bars = {driver.code: driver.contribution for driver in result.drivers}
        assert bars == pytest.approx(result.contributions, abs=1e-9)
        order = [(driver.about == "gene", -abs(driver.contribution)) for driver in result.drivers]
        assert order == sorted(order)


def test_a_bar_stands_beside_the_input_that_pushed_hardest_its_way(results):
    scorer = load_predictor().model.scorer
    inputs = np.array([list(result.inputs.values()) for result in results], np.float32)
    _, shares = scorer.forest.explain(scorer.inputs.filled(inputs), np.arange(inputs.shape[1]))
    for result, row in zip(results, shares, strict=True):
        share_of = dict(zip(result.inputs, row, strict=True))
        for driver in result.drivers:
            sign = np.sign(driver.contribution)
            rivals = [
                sign * x for code, x in share_of.items() if FEATURES[code].group == driver.code
            ]
            assert sign * share_of[driver.input] == max(rivals)
            assert driver.value == result.inputs[driver.input]


def test_a_reason_agrees_with_its_bar_and_an_opposed_finding_is_none(results):
    for result in results:
        for reason in result.reasons:
            assert reason.text in result.summary
            assert finding_of(result, reason.input).direction == reason.direction
            assert reason.direction * result.contributions[reason.code] >= NOTABLE
        opposed = {driver.code for driver in result.drivers if driver.opposed}
        assert not opposed & {reason.code for reason in result.reasons}
    assert any(driver.opposed for result in results for driver in result.drivers)
    assert np.mean([bool(result.reasons) for result in results]) > 0.95


@pytest.mark.shared
def test_on_clinvar_under_one_reason_in_a_hundred_points_against_its_finding(shared_data):
    """Against it in the forest, or in the labels: its variants are oftener of the other class."""
    labels = read_labels([shared_data / "labels/clinvar_2026_test.parquet"])
    found = explained(labels.variants)
    holds = defaultdict(list)
    for result, pathogenic in zip(found, labels.pathogenic, strict=True):
        values = values_for_findings(load_predictor().model, result.inputs, result.alignment_depth)
        for code in result.inputs:
            holds[code, FEATURES[code].finding(values)].append(pathogenic)
    leaning = {key: np.mean(rows) - labels.pathogenic.mean() for key, rows in holds.items()}
    in_forest, in_labels = [], []
    for result in found:
        for reason in result.reasons:
            finding = finding_of(result, reason.input)
            in_forest.append(finding.direction * result.contributions[reason.code] <= 0)
            in_labels.append(finding.direction * leaning[reason.input, finding] <= 0)
    bars = [d.opposed for one in found for d in one.drivers if abs(d.contribution) >= NOTABLE]
    print(
        f"{len(found):,} variants, {len(in_forest):,} reasons; against the forest "
        f"{np.mean(in_forest):.2%}, the labels {np.mean(in_labels):.2%}; "
        f"opposed bars {np.mean(bars):.1%}"
    )
    assert len(in_forest) > 2 * len(found)
    assert np.mean(np.logical_or(in_forest, in_labels)) < 0.01


def test_absence_from_close_homologs_reads_as_absence():
    result = deogen.predict("TP53", "R273P")
    assert "not seen here in any close homolog" in finding_of(result, "carrier").text
    assert "presence" not in result.summary.lower()


def test_a_missing_value_is_said_and_is_never_a_reason():
    result = deogen.predict("IDH1", "R132H")
    (essential,) = (driver for driver in result.drivers if driver.code == "ES")
    assert (essential.shown, essential.finding) == ("missing", FEATURES["ES"].missing)
    assert "ES" not in [reason.code for reason in result.reasons]


def test_borrowed_gene_values_are_no_findings_about_a_sequence_of_ones_own():
    result, model = deogen.predict("MYH7", "R403Q"), load_predictor().model
    own = replace(result.protein, index=NOT_IN_PROTEOME)
    reasons = explain(model, result.inputs, own, result.substitution, "", 500).reasons
    assert "gene" in {reason.about for reason in result.reasons}
    assert {reason.about for reason in reasons} == {"change"}


def test_the_paragraph_names_the_transcript_the_level_and_the_version():
    result = deogen.predict("TP53", "R175H")
    text = replace(result, evidence="PP3_moderate", evidence_points=2).report_text
    for part in (
        "NM_000546.6:p.Arg175His",
        "PP3_moderate (+2 points)",
        result.model,
        result.summary,
    ):
        assert part in text


def test_every_bp4_has_the_splicing_caveat_and_nothing_else_has(results):
    caveat = "BP4 applies only once an effect on splicing has been ruled out."
    is_bp4 = [(result.evidence or "").startswith("BP4") for result in results]
    assert any(is_bp4)
    assert [caveat in result.report_text for result in results] == is_bp4


def test_a_withheld_level_is_explained_and_not_claimed(results):
    withheld = [result for result in results if result.withheld]
    assert withheld
    for result in withheld:
        assert result.withheld.note in result.report_text
        assert "which meets" not in result.report_text


def test_a_prediction_is_pickled_and_converted_without_its_model():
    result = deogen.predict("HRAS", "G12V")
    stored = pickle.dumps(result)
    copy = pickle.loads(stored)
    assert len(stored) < 20_000
    assert (copy, copy.report_text) == (result, result.report_text)
    assert copy.context.lines() == result.context.lines(rank=False)
    assert "_predictor" not in asdict(result)


def test_the_paragraph_says_when_uniprot_disagrees():
    result = deogen.predict("TP53", "R175H")
    assert "UniProt classes" not in result.report_text
    assert "UniProt classes it as pathogenic" in replace(result, prediction="benign").report_text


def test_a_large_push_without_a_finding_is_still_mentioned(results):
    pushed = [result for result in results if abs(result.contributions["FA"]) > 0.1]
    assert pushed
    assert all("Of the total, " in result.summary for result in pushed)


def test_nothing_is_called_unseen_among_three_homologs():
    result, model = deogen.predict("CFTR", "G551D"), load_predictor().model
    for homologs, said in ((500, True), (3, False)):
        drivers = explain(
            model, result.inputs, result.protein, result.substitution, "", homologs
        ).drivers
        assert bool(next(one.finding for one in drivers if one.code == "CH")) == said


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ("HRAS:c.35G>T", "NM_005343.4:c.35G>T (p.Gly12Val)"),
        ("MUTYH Y176C", "NM_001048174.2:p.Tyr151Cys, which is Y176C in UniProt's Q9UIF7"),
    ],
)
def test_the_paragraph_counts_along_mane(given, named):
    assert named in deogen.predict(given).report_text


def test_traits_of_the_whole_protein_count_with_the_gene():
    about = {driver.code: driver.about for driver in deogen.predict("TGFBR1", "N45S").drivers}
    assert [about[code] for code in ("FA", "RV", "PF", "PR")] == [
        "gene",
        "gene",
        "change",
        "change",
    ]


def test_a_described_haemoglobin_variant_gets_no_bp4():
    assert deogen.predict("HBB", "E7K").evidence_points >= 0  # HbC
    scan = deogen.scan("HBB")
    described = scan.known.fillna("").str.startswith("LB/B")
    assert (scan.evidence_points[described] >= 0).all()
    assert (scan.evidence_points[~described] < 0).any()
    noted = scan.note.str.contains("described haemoglobin variant", na=False)
    assert noted.any() and described[noted].all()
    assert deogen.predict("TP53", "P72R").evidence_points < 0
