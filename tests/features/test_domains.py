import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyhmmer import easel, plan7

from deogen.errors import UnusableFileError
from deogen.features.domains import Domains, domain_arrays, search_domains
from deogen.features.sites import Domain
from deogen.sources.download import DownloadError
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

FIRST = human_proteome().index_of["P36897"]
RECEPTOR = human_proteome()["P36897"].sequence
FOREIGN = human_proteome()["P04637"].sequence[100:170]


@given(
    st.sets(
        st.tuples(st.integers(FIRST, FIRST + 2), st.integers(1, 30), st.integers(0, 20)),
        max_size=12,
    )
)
def test_a_position_has_the_family_that_starts_last(spans):
    regions = [
        (protein, Domain(f"PF{number:02}", f"name {number}", start, start + span))
        for number, (protein, start, span) in enumerate(sorted(spans))
    ]
    table = Domains(domain_arrays(regions))
    for protein in range(FIRST, FIRST + 4):
        own = sorted((d for p, d in regions if p == protein), key=lambda d: (d.start, -d.end))
        assert table.of(protein) == own
        positions = np.arange(1, 56, dtype=np.int32)
        found = table.family_at(Variants(np.full(55, protein), positions, np.zeros(55, np.uint8)))
        expected = [["", *(d.family for d in own if d.start <= p <= d.end)][-1] for p in positions]
        assert [[*table.families, ""][index] for index in found] == expected


def write_hmms(path, sequences, gathering=(25, 25)):
    """One model for each sequence, with the accessions PF90001.1, PF90002.1 and so on."""
    alphabet = easel.Alphabet.amino()
    with gzip.open(path, "wb") as file:
        for number, letters in enumerate(sequences, 90001):
            sequence = easel.TextSequence(name=f"m{number}", sequence=letters).digitize(alphabet)
            model, _, _ = plan7.Builder(alphabet, pextend=0.9).build(
                sequence, plan7.Background(alphabet)
            )
            model.accession = f"PF{number}.1"
            if gathering:
                model.cutoffs.gathering = gathering
            model.write(file)
    return path


def test_the_better_of_two_overlapping_families_stays(tmp_path):
    pieces = [RECEPTOR[220:270], RECEPTOR[210:300], RECEPTOR[33:109], FOREIGN]
    assert search_domains(RECEPTOR, write_hmms(tmp_path / "m.hmm.gz", pieces)) == [
        Domain("PF90003", "m90003", 34, 109),
        Domain("PF90002", "m90002", 211, 300),
    ]


def test_a_domain_inside_an_insertion_stays(tmp_path):
    outer, inner = RECEPTOR[210:400], FOREIGN[:30]
    hmms = write_hmms(tmp_path / "m.hmm.gz", [outer, inner])
    found = search_domains(outer[:95] + inner + outer[95:], hmms)
    assert found == [Domain("PF90001", "m90001", 1, 220), Domain("PF90002", "m90002", 96, 125)]


def test_gathering_thresholds_decide(tmp_path):
    assert not search_domains(RECEPTOR, write_hmms(tmp_path / "a.gz", [RECEPTOR[:60]], (900, 900)))
    with pytest.raises(UnusableFileError, match="gathering"):
        search_domains(RECEPTOR, write_hmms(tmp_path / "b.gz", [RECEPTOR[:60]], None))


@pytest.mark.parametrize("kept", [None, 0, 0.3, 0.8])
def test_an_unusable_file_of_hmms_is_named(tmp_path, kept):
    path = tmp_path / "m.hmm.gz"
    if kept is not None:
        whole = write_hmms(path, [RECEPTOR[:60], FOREIGN]).read_bytes()
        path.write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(UnusableFileError, match=r"m\.hmm\.gz"):
        search_domains(RECEPTOR, path)


def test_the_default_is_pfam_a():
    with pytest.raises(DownloadError, match="pfam-hmms"):
        search_domains(RECEPTOR, None)


@pytest.mark.shared
def test_pfams_kinase_families_are_resolved_as_pfam_does(shared_data, tmp_path):
    models = sorted((shared_data / "context/hmm").iterdir())
    (tmp_path / "m.hmm").write_bytes(b"".join(gzip.decompress(m.read_bytes()) for m in models))
    (kinase,) = search_domains(RECEPTOR, tmp_path / "m.hmm")
    assert kinase.family == "PF00069"
    assert (kinase.start, kinase.end) == pytest.approx((207, 489), abs=3)
    (kinase,) = search_domains(human_proteome()["P12931"].sequence, tmp_path / "m.hmm")
    assert kinase.family == "PF07714"
