from deogen.features.context.domains import Domain
from deogen.features.context.placement import carry_domains, without_rivals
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
