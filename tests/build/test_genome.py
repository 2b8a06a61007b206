import numpy as np
import pytest

from deogen.build.genome.__main__ import write_genome_layer
from deogen.build.genome.annotation import Lift, Locus, Transcript
from deogen.build.genome.blocks import Blocks
from deogen.build.genome.gaps import Neighbours
from deogen.build.genome.older_alleles import older_alleles
from deogen.build.genome.placement import Placer, Track
from deogen.io.files import shipped
from deogen.variants.identifiers import find_protein
from deogen.variants.proteome import Protein

FIRST, SECOND = "MKTAYIAKQRQISFVKSHFSRQLEERLGLI", "EVQAPILSRVGDGTQDNLSGAEKAVQVKVK"
TWIN, LAST = "EVQAWILSRHGDGTCDNLSGYEKAVQMKVK", "ALPDAQFEVVHSLAKWKRQTLGQHDFSAGE"
PROTEIN = Protein("X", FIRST + SECOND + LAST)


def track(name, *starts, mane=""):
    """Exons of 30 codons, and the stop."""
    exons = [(start, 90 + 3 * (start == starts[-1])) for start in starts]
    return Track(name, Transcript(name, tuple(exons)).sites(), mane)


def exon_starts(tracks, sequences=()):
    return Placer(PROTEIN, tracks, dict(sequences)).place(by_length=True)[0][::30, 0].tolist()


def test_exons_that_can_be_swapped_are_placed_only_by_a_known_sequence():
    tracks = [
        track("NM_1.1", 1000, 2000, 4000, mane="MANE Select"),
        track("NM_2", 1000, 3000, 4000),
    ]
    assert exon_starts(tracks[:1]) == [1000, 2000, 4000]
    assert exon_starts(tracks) == [1000, 0, 4000]
    tracks.append(track("ENST1.1", 1000, 2000, 4000))
    assert exon_starts(tracks, {"ENST1": FIRST + SECOND + LAST}) == [1000, 2000, 4000]
    assert exon_starts(tracks, {"ENST1": FIRST + TWIN + LAST}) == [1000, 3000, 4000]


def test_a_protein_that_no_transcript_encodes_is_pieced_together():
    tracks = [track("ENST1", 1000, 4000), track("ENST2", 500, 1000, 2000, 4000)]
    assert exon_starts(tracks) == [0, 0, 0]
    assert exon_starts(tracks, {"ENST1": FIRST + LAST}) == [1000, 2000, 4000]


def test_only_exons_that_kept_their_length_are_lifted():
    new = Transcript("NM_1", ((100, 10), (200, 20), (300, 33)))
    old = Transcript("NM_1", ((1100, 10), (1205, 20), (1305, 30)))
    lift = Lift(Locus((), [new]), Locus((), [old]))
    assert lift(np.array([105, 150, 205, 305])).tolist() == [1105, 0, 1210, 0]


def test_a_transcript_that_is_scattered_over_paralogues_lifts_nothing():
    new = Transcript("NM_1", ((100, 10), (200, 20), (300, 33)))
    old = Transcript("NM_1", ((1100, 10), (9200, 20), (9300, 30)))
    assert not Lift(Locus((), [new]), Locus((), [old]))(new.sites()).any()


def test_of_two_transcripts_of_one_length_the_junctions_decide():
    def shifted(name, shift, mane=""):
        lengths = [30 + shift, *[30] * 10, 33 - shift]
        exons = tuple((1000 * (number + 1), length) for number, length in enumerate(lengths))
        return Track(name, Transcript(name, exons).sites(), mane)

    # Lysine and valine can be AAG|GTN, as at most junctions; phenylalanine has no A or G.
    protein = Protein("X", "VFFFFFFFFK" * 12)
    wrong, right = shifted("NM_1.1", 6, "MANE Select"), shifted("NM_2", 0)
    assert (Placer(protein, [wrong, right], {}).place(by_length=True)[0] == right.codons).all()
    assert Placer(protein, [wrong], {}).place(by_length=True)[0].all()


def test_two_transcripts_are_joined_only_if_the_junctions_suit_the_residues():
    def exons(name, *numbers):
        spans = tuple((1000 * number, 30 + 3 * (number == numbers[-1])) for number in numbers)
        return Track(name, Transcript(name, spans).sites())

    whole = exons("NM_0", *range(1, 15))
    tracks = [exons("NM_1", 1, *range(3, 15)), exons("NM_2", *range(1, 13), 14)]
    for residues, expected in [("VFFFFFFFFK", whole.codons), ("FFFFFFFFFF", 0)]:
        placed, _ = Placer(Protein("X", residues * 14), tracks, {}).place(by_length=True)
        assert (placed == expected).all()


def test_a_span_is_carried_by_the_exons_on_either_side():
    def blocks(*firsts):
        found = Blocks()
        for protein, first in enumerate(firsts):
            own = track("NM_1", first)
            found.add({protein: own.sites}, [own], own.sites, [])
        return found

    to = Neighbours(blocks(1000, 3000, 5000), blocks(1100, 3100, 5150))
    assert to((2000, 2010)) == {(2100, 2110)}
    assert to((4000, 4010)) == {(4100, 4110), (4150, 4160)}
    inverted = Neighbours(blocks(1000), blocks(-5000))
    assert inverted((900, 990)) == {(5010, 5100)}


def test_grch37s_alleles_are_the_older_sequences_or_else_the_benign_ones():
    protein = find_protein("TP53")
    now, older = protein.sequence, protein.sequence[:46] + "S" + protein.sequence[47:]

    def found(sequences):
        return [allele[1:] for allele in older_alleles([protein], sequences)]

    assert found({"P04637": older}) == [(47, "S")]
    assert found({"P04637": now}) == found({"OTHER": now}) == []
    assert (72, "R") in found({}) and (175, "H") not in found({})
    assert found({"P04637": "MA" + now}) == []
    assert (72, "R") in found({"P04637": now[100:]})


@pytest.mark.shared
def test_the_shipped_layer_is_what_the_command_writes(shared_data, tmp_path):
    write_genome_layer(shared_data, tmp_path)
    paths = list(tmp_path.iterdir())
    assert len(paths) == 4
    for path in paths:
        with np.load(shipped("features") / "genome" / path.name) as ours, np.load(path) as built:
            assert [key for key in ours if not np.array_equal(ours[key], built[key])] == []
