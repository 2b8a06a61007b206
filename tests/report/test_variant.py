import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from deogen.prediction.api import predict, scan
from deogen.report import report
from deogen.variants.errors import VariantError
from deogen.variants.residues import AMINO_ACIDS


def test_the_page_shows_pythons_numbers(example):
    prediction, page = predict("P36897", "N45S"), example.html
    assert f'<span class="score">{prediction.score:.3f}</span>' in page
    assert prediction.summary in html.unescape(page)
    for code, contribution in prediction.contributions.items():
        shown = re.search(rf'scope="row">{code} [^<]+</th><td class="number">([^<]+)', page)[1]
        assert float(shown.replace("\N{MINUS SIGN}", "-")) == round(contribution, 3)


def test_the_landscape_is_the_scan(example):
    table, landscape = scan("TGFBR1"), example.landscape
    cells = table.position - 1, table.mutant.map(AMINO_ACIDS.index)
    np.testing.assert_array_equal(landscape.scores[cells], table.score.astype(float))
    assert landscape.count == (table.status == "ok").sum()
    assert landscape.deleterious.sum() == (table.prediction == "deleterious").sum()


def test_the_page_refers_to_nothing_outside_itself(example):
    addresses = re.findall(r'(?: src="| href="|url\(")([^"]*)', example.html)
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
    assert page.count("computed afresh") == 1 and "with other alignments" in page
    assert "held-out" not in page and "Evidence:" not in page
