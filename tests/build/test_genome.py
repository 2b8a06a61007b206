import numpy as np
import pytest

from deogen.build.genome.__main__ import write_genome_layer
from deogen.build.genome.annotation import Lift, Locus, Transcript
from deogen.build.genome.placement import Placer, Track
from deogen.io.files import shipped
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


@pytest.mark.shared
def test_the_shipped_layer_is_what_the_command_writes(shared_data, tmp_path):
    write_genome_layer(shared_data, tmp_path)
    for path in (shipped("features") / "genome").iterdir():
        with np.load(path) as ours, np.load(tmp_path / path.name) as built:
            assert [key for key in ours if not np.array_equal(ours[key], built[key])] == []
