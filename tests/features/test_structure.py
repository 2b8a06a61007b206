import tarfile

import numpy as np
import pytest

from deogen.features import structure
from deogen.features.atlas import shipped_atlas
from deogen.features.coordinates import read_structure
from deogen.features.registry import FEATURES
from deogen.features.sites import Sites
from deogen.features.structure import (
    AVERAGED_IN_SPACE,
    Contacts,
    burial,
    shipped_structure,
    stored_tracks,
    structure_tracks,
)
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.substitution import Variants

PROTEOME = human_proteome()


def values(code, protein):
    """At each position."""
    positions = np.arange(1, len(protein) + 1, dtype=np.int32)
    index, mutant = np.full_like(positions, protein.index), np.zeros(len(protein), np.uint8)
    return FEATURES[code].compute(
        Sites(Variants(index, positions, mutant), shipped_atlas(), "ensembl")
    )


def test_the_known_fold_of_p53():
    p53 = PROTEOME["P04637"]
    contacts, helix, strand = (values(code, p53) for code in ("ST", "helix", "strand"))
    assert (contacts[np.array([195, 270]) - 1] >= structure.BURIED).all()  # its core
    assert (contacts[59:90] < structure.EXPOSED).all()  # the proline-rich stretch
    assert helix[278:286].all() and helix[336:353].all()  # H2, and that of tetramerisation
    assert strand[251:257].all() and not helix[251:257].any()  # S9


def test_a_residue_without_a_structure_has_no_value():
    absent = PROTEOME[int(np.flatnonzero(~shipped_structure().held)[0])]
    partial = PROTEOME["P51587"]  # BRCA2, of which one fragment is known
    unplaced = np.isnan(burial(partial))
    assert 0.3 < unplaced.mean() < 0.9
    for feature in structure.FEATURES:
        assert np.isnan(values(feature.code, absent)).all()
        assert np.isnan(values(feature.code, partial)[unplaced]).all()
    assert np.isnan(burial(Protein("own", "MTEYKLVVVG"))).all()


def test_unplaced_residues_do_not_make_their_neighbours_look_exposed():
    partial = PROTEOME["P51587"]
    contacts, nearby = values("ST", partial), values("contacts_nearby", partial)
    last = np.flatnonzero(~np.isnan(contacts))[-1]
    assert nearby[last] == pytest.approx(contacts[last - 8 : last].mean(), abs=0.5)


def test_neighbours_are_averaged_by_hand():
    rate = np.zeros(30)
    rate[[20, 25]] = 3, 5
    pairs, number = np.array([[5, 20], [5, 25]]), np.r_[np.full(29, 6.0), np.nan]
    along = dict.fromkeys(AVERAGED_IN_SPACE, rate)
    tracks = structure_tracks("I" * 30, Contacts(pairs, 1, number, np.zeros(30)), along)
    assert (tracks["long_range"][5], tracks["space_rate"][5]) == (2, (3 + 5) / (2 + 2))
    assert tracks["space_hydropathy"][5] == 4.5
    assert not any(track[29] for track in tracks.values())


@pytest.mark.shared
def test_alphafolds_own_files_agree_with_the_layer(shared_data, tmp_path):
    with tarfile.open(shared_data / "structure" / "alphafold_examples.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for accession in ("P04637", "P60484", "P38398"):
        protein = PROTEOME[accession]
        folded = read_structure(next(tmp_path.glob(f"AF-{accession}-*.pdb")), protein.sequence)
        along = shipped_atlas().tracks_of(protein, AVERAGED_IN_SPACE)
        own = structure_tracks(protein.sequence, Contacts.of(folded), along)
        stored = stored_tracks(protein, shipped_structure())
        assert stored["contacts"].mean() == pytest.approx(own["contacts"].mean(), rel=0.015)
        for name in own.keys() - {"placed", "assigned"}:
            spread = shipped_structure().manifest["errors"][name]["sd"]
            # Storage alone costs the means over neighbours a quarter of their spread.
            assert np.sqrt(np.mean((own[name] - stored[name]) ** 2)) < 0.6 * spread, name
        assert np.corrcoef(own["contacts"], stored["contacts"])[0, 1] > 0.98
