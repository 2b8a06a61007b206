import gzip
import lzma

import numpy as np
import pyhmmer
import pytest

from deogen.alignment import phmmer
from deogen.alignment.phmmer import search
from deogen.errors import UnusableFileError
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import decode

QUERY = human_proteome()["P01112"].sequence
RELATIVES = [human_proteome()[accession].sequence for accession in ("P62826", "P01111", "P61224")]
OTHERS = [human_proteome()[accession].sequence for accession in ("P68871", "P04637", "P0DP23")]
WITH_INDELS = QUERY[:40] + "WWWW" + QUERY[40:120] + QUERY[123:]
WITH_INDELS_ROW = QUERY[:120] + "---" + QUERY[123:]


def fasta(sequences):
    return "".join(f">same name\n{sequence}\n" for sequence in sequences).encode()


@pytest.fixture
def database(tmp_path):
    def database(*sequences):
        (tmp_path / "database.fa").write_bytes(fasta(sequences))
        return [tmp_path / "database.fa"]

    return database


def sequences_of(alignment):
    return [decode(sequence) for sequence in alignment.sequences]


@pytest.mark.parametrize("jobs", [1, 2])
def test_batches_of_compressed_files_give_the_hits_of_one_phmmer_run(tmp_path, monkeypatch, jobs):
    monkeypatch.setattr(phmmer, "BATCH_RESIDUES", 300)
    (tmp_path / "a.fa.gz").write_bytes(gzip.compress(fasta(RELATIVES[:2])))
    (tmp_path / "b.fa.xz").write_bytes(lzma.compress(fasta(OTHERS + RELATIVES[2:])))
    alignment = search(QUERY, sorted(tmp_path.iterdir()), jobs)

    query, *targets = (
        pyhmmer.easel.TextSequence(name=text, sequence=text).digitize(
            pyhmmer.easel.Alphabet.amino()
        )
        for text in [QUERY, *RELATIVES, *OTHERS]
    )
    (expected,) = pyhmmer.phmmer([query], targets, cpus=1, E=0.1)
    assert sequences_of(alignment) == [hit.name for hit in expected.reported]
    assert sorted(sequences_of(alignment)) == sorted(RELATIVES)
    np.testing.assert_allclose(alignment.evalues, [hit.evalue for hit in expected.reported])


def test_rows_follow_the_query_through_indels(database):
    alignment = search(QUERY, database(WITH_INDELS))
    assert decode(alignment.rows[0]) == WITH_INDELS_ROW
    assert sequences_of(alignment) == [WITH_INDELS]


def test_pieces_lose_only_a_few_residues_at_their_ends(database, monkeypatch):
    monkeypatch.setattr(phmmer, "PIECE_LENGTH", 100)
    row = decode(search(QUERY, database(WITH_INDELS)).rows[0])
    assert (row[:90], row[100:]) == (WITH_INDELS_ROW[:90], WITH_INDELS_ROW[100:])
    assert all(cell in (true, "-") for cell, true in zip(row, WITH_INDELS_ROW, strict=True))


def test_domains_far_apart_in_a_hit_share_its_row(database):
    alignment = search(QUERY, database(QUERY[:95] + OTHERS[1] + QUERY[95:]))
    assert alignment.coverage[0] > 0.95
    assert alignment.identity[0] > 0.9


def test_the_query_and_repeats_are_left_out_however_written(database):
    relative = RELATIVES[1]
    found = search(QUERY, database(QUERY + "*", "", relative.lower(), f"--{relative}..", relative))
    assert sequences_of(found) == [relative]


def test_only_the_best_hits_are_kept(database, monkeypatch):
    monkeypatch.setattr(phmmer, "MAX_HITS", 1)
    assert sequences_of(search(QUERY, database(*RELATIVES))) == [RELATIVES[1]]


@pytest.mark.parametrize("query", [QUERY, "U"])
def test_no_hits_is_an_empty_alignment(database, query):
    assert search(query, database(*OTHERS)).rows.shape == (0, len(query))


@pytest.mark.parametrize("jobs", [1, 2])
def test_unusable_databases_are_named(database, tmp_path, monkeypatch, jobs):
    monkeypatch.setattr(phmmer, "BATCH_RESIDUES", 100)
    with pytest.raises(UnusableFileError, match="too long for a protein"):
        search(QUERY, database("ACGT" * 25_001), jobs)
    with pytest.raises(UnusableFileError, match=r"absent\.fa"):
        search(QUERY, [*database(*OTHERS * 4), tmp_path / "absent.fa"], jobs)


def test_a_residue_of_a_hit_fills_one_position_only(database, monkeypatch):
    monkeypatch.setattr(phmmer, "PIECE_LENGTH", len(QUERY))
    alignment = search(RELATIVES[1] + QUERY, database(QUERY))
    assert decode(alignment.rows[0]) == "-" * len(RELATIVES[1]) + QUERY


@pytest.mark.parametrize(("first", "beyond"), [("", "X"), ("M", "-")])
def test_what_lies_beyond_a_fragment_is_unknown(database, first, beyond):
    row = decode(search(QUERY, database(first + QUERY[80:160])).rows[0])
    assert (row[:75], row[80:160], row[160:]) == (beyond * 75, QUERY[80:160], beyond * 29)
