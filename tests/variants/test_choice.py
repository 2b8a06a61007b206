from itertools import permutations

import pytest

from deogen.variants.choice import choose
from deogen.variants.notation import Mention
from deogen.variants.resolution import Resolver

CANONICAL, UNKNOWN = "ENST00000269305", "ENST00000999999"


def outcome_in_any_order(*mentions):
    outcomes = [choose(Resolver(), order)[1] for order in permutations(mentions)]
    assert len({(o.transcript, o.substitution, o.note, str(o.error)) for o in outcomes}) == 1
    return outcomes[0]


def tp53(transcript, change, terms="missense_variant"):
    return Mention("TP53", change, transcript, terms)


def test_the_canonical_transcript_is_picked_even_if_another_matches_by_chance():
    outcome = outcome_in_any_order(tp53(UNKNOWN, "R248H"), tp53(CANONICAL, "R175H"))
    assert str(outcome.substitution) == "R175H"


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (tp53(UNKNOWN, "R248H"), "other_isoform"),
        (tp53(UNKNOWN, "R9*", "stop_gained"), "not_missense"),
    ],
)
def test_a_silent_canonical_transcript_hides_nothing(other, status):
    error = outcome_in_any_order(other, tp53(CANONICAL, "", "intron_variant")).error
    assert (error.status, error.harmless) == (status, False)


def test_a_stop_on_another_transcript_is_noted_beside_the_score():
    outcome = outcome_in_any_order(tp53(UNKNOWN, "R9*", "stop_gained"), tp53(CANONICAL, "R175H"))
    assert outcome.note == f"On {UNKNOWN} it is a stop gain (nonsense)."


def test_a_mapped_change_is_refused_when_the_canonical_transcript_lacks_it():
    twin = tp53(UNKNOWN, "R175H")._replace(
        sequence=Resolver().resolve(tp53("", "R175H")).protein.sequence[:300]
    )
    assert str(outcome_in_any_order(twin).substitution) == "R175H"
    outcome = outcome_in_any_order(twin, tp53(CANONICAL, "", "intron_variant"))
    assert outcome.error.status == "other_isoform"


def test_of_two_products_the_main_one_is_scored_and_the_other_named():
    outcome = outcome_in_any_order(
        Mention("CDKN2A", "R115L", "NM_058195.4", "missense_variant"),
        Mention("CDKN2A", "G101W", "NM_000077.5", "missense_variant"),
    )
    assert (outcome.protein.accession, outcome.note) == (
        "P42771",
        "It is also R115L in Q8N726 (CDKN2A).",
    )


def test_a_variant_speaks_for_itself_before_its_haplotype_does():
    joint = tp53(CANONICAL, "R175Y")._replace(note="This is a joint effect.")
    outcome = outcome_in_any_order(joint, tp53(CANONICAL, "R175H"))
    assert (str(outcome.substitution), "R175Y" in outcome.note) == ("R175H", True)
