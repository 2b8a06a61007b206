import pytest

import deogen
from deogen.prediction import context


def test_known_variants_are_sorted_by_their_distance():
    found = deogen.predict("RET", "C634R").context
    assert (str(found.known.substitution), found.known.category) == ("C634R", "LP/P")
    assert {"C634Y", "C634W"} <= {str(one.substitution) for one in found.at_residue}
    assert found.known not in found.at_residue
    assert {0 < abs(one.substitution.position - 634) <= 5 for one in found.nearby} == {True}
    assert "Multiple neoplasia 2A" in dict(found.lines(rank=False))["UniProt"]


@pytest.mark.parametrize(
    ("variant", "text"),
    [
        ("TGFBR1 N45S", "Activin types I and II receptor domain (Pfam PF01064, residues 34-109)"),
        ("TP53 R175H", "P53 DNA-binding domain (Pfam PF00870"),
        ("BRAF V600E", "Protein tyrosine and serine/threonine kinase (Pfam PF07714"),
        ("IDH1 R132H", "Pfam PF00180, residues"),
    ],
)
def test_a_domain_is_named_where_a_name_ships(variant, text):
    assert deogen.predict(variant).context.domain_text.startswith(text)


def test_nothing_is_said_of_a_domain_outside_any():
    found = deogen.predict("TP53", "P72R").context
    assert (found.domain, "Domain" in dict(found.lines(rank=False))) == (None, False)


def test_the_rank_is_that_in_a_scan_and_a_sample_of_positions_comes_close(monkeypatch):
    result, scan = deogen.predict("HRAS", "A18T"), deogen.scan("HRAS")
    expected = (scan.score[scan.status == "ok"] < result.score).mean()
    assert result.context.rank == pytest.approx(expected, abs=1e-3)
    monkeypatch.setattr(context, "RANKED_POSITIONS", 100)
    sampled = deogen.predict("HRAS", "A18T").context
    assert sampled.rank == pytest.approx(expected, abs=0.06)
    assert "about" in sampled.rank_text


def test_links_go_by_rs_number_or_else_by_gene():
    sickle, novel = (deogen.predict("HBB", change).context.links for change in ("E7V", "E7W"))
    assert list(sickle) == list(novel) == ["UniProt", "ClinVar", "gnomAD", "AlphaFold DB"]
    assert sickle["gnomAD"].endswith("/variant/rs334")
    assert novel["ClinVar"].endswith("?term=HBB%5Bgene%5D%20AND%20Glu7Trp")
