from collections import defaultdict

import numpy as np
import pytest

from deogen.build import context
from deogen.build.context import carry_domains, without_rivals
from deogen.features.domains import domains
from deogen.features.sites import Domain
from deogen.io.files import shipped
from deogen.variants.proteome import human_proteome


def test_domains_follow_their_residues_and_stay_out_of_other_exons():
    canonical = human_proteome()["P36897"].sequence
    isoform = canonical[:150] + human_proteome()["P04637"].sequence[:40] + canonical[150:]
    before, inside, after = (
        Domain("PF1", "", *ends) for ends in [(34, 109), (145, 195), (250, 300)]
    )
    carried = carry_domains([before, inside, after], isoform, canonical)
    assert carried == [before, Domain("PF1", "", 210, 260)]


def test_of_rival_families_the_shortest_stays():
    short, long, beside = (Domain("PF1", "", *ends) for ends in [(10, 60), (5, 90), (55, 120)])
    assert without_rivals([long, beside, short]) == [short, beside]


@pytest.mark.shared
def test_the_build_gives_the_shipped_arrays_and_they_agree_with_pfam(
    shared_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    placed, pfam, place = {}, domains("pfam"), context.place_domains

    def place_domains(*arguments):
        placed.update(place(*arguments))
        return placed

    monkeypatch.setattr(context, "place_domains", place_domains)
    context.build_context(shared_data, tmp_path)
    for path in (shipped("features") / "context").iterdir():
        with np.load(path) as stored, np.load(tmp_path / path.name) as built:
            np.testing.assert_equal(dict(built), dict(stored))

    agrees = defaultdict(list)
    for protein, (evidence, found) in placed.items():
        theirs = pfam.of(protein)
        for family, _, start, end in found:
            shared = [min(end, d.end) - max(start, d.start) for d in theirs if d.family == family]
            agrees[evidence].append(max(shared, default=0) > (end - start) / 2)
    for evidence, regions in agrees.items():
        print(f"{evidence}: {len(regions):,} regions, {np.mean(regions):.1%} agree")
        assert np.mean(regions) > (0.5 if "CDD" in evidence else 0.9)
