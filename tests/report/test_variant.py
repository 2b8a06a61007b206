import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from deogen.prediction.api import predict, scan
from deogen.report import report
from deogen.report.variant import find_subject, variant_html
from deogen.variants.errors import VariantError
from deogen.variants.residues import AMINO_ACIDS


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-"))


def test_the_page_shows_pythons_numbers(example):
    prediction, page = predict("P36897", "N45S"), example.html
    assert f'<span class="score">{prediction.score:.3f}</span>' in page
    assert prediction.summary in html.unescape(page)
    assert prediction.report_text in html.unescape(page)
    shown = [number(one) for one in re.findall(r'<b class="number">([^<]+)', page)]
    assert shown == [round(driver.contribution, 3) for driver in prediction.drivers]
    assert sorted(shown) == sorted(round(one, 3) for one in prediction.contributions.values())
    parts = re.findall(r"<dt>(?:Baseline|The change|The gene)</dt><dd>([^<]+)", page)
    assert sum(map(number, parts)) == pytest.approx(prediction.score, abs=0.002)


def test_the_evidence_is_given_with_its_points_or_with_why_it_is_withheld(example):
    table = scan("TGFBR1").dropna(subset="score")
    withheld = table[table.note.fillna("").str.contains("withheld")].variant.iloc[0]
    given = table.loc[table.evidence_points.idxmax()]
    page = variant_html(example.model, predict("TGFBR1", given.variant))
    assert (
        f">{given.evidence.replace('_', ' ')}<" in page
        and f"+{given.evidence_points} points" in page
    )
    assert f"Evidence score <b>{given.evidence_score:.3f}<" in page
    prediction = predict("TGFBR1", withheld)
    page = html.unescape(variant_html(example.model, prediction))
    assert ">Withheld<" in page and f"<b>{prediction.withheld.note}</b>" in page


@pytest.mark.parametrize(
    ("gene", "words"), [("CDKN2A", "another product"), ("MUTYH", "another isoform")]
)
def test_a_protein_has_the_notes_of_its_variants(gene, words):
    assert words in find_subject(gene, None, {}).note


def test_the_landscape_is_the_scan(example):
    table, landscape = scan("TGFBR1"), example.landscape
    cells = table.position - 1, table.mutant.map(AMINO_ACIDS.index)
    for name, measure in landscape.measures.items():
        np.testing.assert_allclose(measure.values[cells], table[name].astype(float), atol=1e-7)
        assert measure.count == (table.status == "ok").sum()
    assert list(landscape.measures) == ["score", "evidence_score", "effect"]
    assert landscape.measure("score").harmful == (table.prediction == "deleterious").sum()
    points = landscape.measure("evidence_score").calls[cells]
    assert points.tolist() == table.evidence_points.fillna(0).tolist()


def test_the_page_loads_nothing_from_outside_itself(example):
    addresses = re.findall(r'(?: src="|<(?!a )[^<>]* href="|url\(")([^"]*)', example.html)
    assert addresses and all(address.startswith("data:") for address in addresses)


def test_every_figure_is_a_well_formed_svg_for_notebooks(example):
    assert list(example.figures) == [
        *("structures", "difference", "score", "contributions", "decision_path", "values"),
        *("local_view", "distribution", "profile", "heat_map"),
    ]
    for figure in example.figures.values():
        assert ElementTree.fromstring(figure._repr_svg_())[0].text == figure.title
        assert not re.search(r'[" ]-?(nan|inf)', re.sub(r'data-tip="[^"]*"', "", figure.svg))
    assert html.unescape(re.search('srcdoc="([^"]*)"', example._repr_html_())[1]) == example.html


@pytest.mark.parametrize("text", ["TGFBR1:p.Asn45Ser", "tgfbr1 n45s", "NP_004603.1:p.(Asn45Ser)"])
def test_a_whole_variant_may_stand_in_one_argument(example, text):
    assert report(text).prediction.score == example.prediction.score


@pytest.mark.parametrize("gene", ["C1R", "SELENOP", "SLN"])
def test_a_protein_alone_gets_its_map(gene):
    made = report(gene)
    assert (made.prediction, made.title) == (None, gene)
    assert list(made.figures) == ["distribution", "profile", "heat_map"]
    assert 'data-figure="heat_map"' in made.html and 'class="verdict"' not in made.html


@pytest.mark.parametrize("asked", [("P36897", "A45S"), ("TP53 R213*",), ("NOSUCHGENE",), ("N45S",)])
def test_a_bad_variant_raises_its_reason(asked):
    with pytest.raises(VariantError):
        report(*asked)


def test_fresh_features_are_declared_and_claim_no_accuracy(tmp_path):
    sequence = report("SLN").landscape.protein.sequence
    (alignment := tmp_path / "sln.afa").write_text(
        f">query\n{sequence}\n>other\n{sequence.replace('L', 'I')}\n"
    )
    assert "computed afresh" in report("SLN", alignment=alignment).html
    page = report("SLN", "G2A", alignment=alignment).html
    assert "computed afresh" in page and "with other alignments" in page
    assert "held-out" not in page and ">No level<" in page
