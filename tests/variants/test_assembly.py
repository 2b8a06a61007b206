import pytest
from Bio.Seq import reverse_complement

import deogen
from deogen.errors import UsageError
from deogen.variants.assembly import settle_assembly
from deogen.variants.codons import Bases
from deogen.variants.hgvs import GenomicChange

TO_GRCH37 = -96682  # at TP53


@pytest.fixture
def changes(tp53):
    cds, places, _ = tp53
    pairs = list(zip(places, map(reverse_complement, cds), strict=True))[100::25]
    return [GenomicChange("17", place, ref, "AC"[ref == "A"]) for place, ref in pairs]


def moved(changes, by):
    return [change._replace(position=change.position + by) for change in changes]


def test_the_assembly_is_the_one_whose_codons_fit(changes):
    assert settle_assembly(changes)[0] == "GRCh38"
    assembly, note = settle_assembly(moved(changes, TO_GRCH37))
    assert (assembly, "inferred to be GRCh37" in note) == ("GRCh37", True)
    assert settle_assembly(changes, "GRCh38") == ("GRCh38", "")


@pytest.mark.parametrize(
    ("by", "stated"), [(0, "GRCh37"), (TO_GRCH37, "GRCh38"), (1, "GRCh38"), (1, "")]
)
def test_another_assembly_or_a_count_from_zero_is_refused(changes, by, stated):
    with pytest.raises(UsageError, match="assembly"):
        settle_assembly(moved(changes, by), stated)


def test_one_coding_variant_among_many_shows_nothing(changes):
    assert settle_assembly(changes[:1])[0] == "GRCh38"
    with pytest.raises(UsageError, match="--assembly"):
        settle_assembly(changes[:1], total=100)


def test_a_genome_that_is_not_the_files_is_refused(changes, tp53):
    with pytest.raises(UsageError, match="another base"):
        settle_assembly(moved(changes, 1), "GRCh38", Bases(tp53[2]))


def test_a_list_is_on_one_assembly_and_says_which():
    frame = deogen.predict_many(["12:25398284:C:A", "1:11856378:G:A"])
    assert frame.variant.tolist() == ["G12V", "A222V"]
    assert frame.note.str.contains("inferred to be GRCh37").all()
    mixed = deogen.predict_many(["12:25398284:C:A", "12:25245350:C:A"])
    assert set(mixed.status) == {"unsupported"}
