import shutil

import numpy as np
import pytest

from deogen.build.quantisation import byte_weights, encode_tracks, fit_codec, pack
from deogen.errors import UnusableFileError
from deogen.features.atlas import open_atlas, shipped_atlas
from deogen.features.registry import atlas_blocks
from deogen.features.sites import Sites
from deogen.features.tracks import Block, summarised
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

PROTEOME = human_proteome()
HRAS, SELENON, TITIN = (PROTEOME[name] for name in ("P01112", "Q9NZV5", "Q8WZ42"))


def shipped_tracks(protein):
    tracks = shipped_atlas().tracks_of(protein, list(shipped_atlas().columns))
    tracks["close_entropy"] = tracks["entropy"]
    return tracks, summarised(tracks, 7)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    pack(folder, [HRAS, SELENON], shipped_tracks, shipped_atlas().clusters, {}, atlas_blocks())
    return folder


@pytest.fixture
def folder(packed, tmp_path):
    return shutil.copytree(packed, tmp_path / "atlas")


def test_each_byte_removes_error_on_rows_that_the_codec_never_saw():
    random = np.random.default_rng(0)
    values = (random.normal(size=(6000, 4)) @ random.normal(size=(4, 8))).astype(np.float32)
    wild_type, columns, errors = np.zeros(3000, np.uint8), {"x": slice(0, 8)}, []
    for n_bytes in (1, 2):
        weights = byte_weights([Block(n_bytes, {"x": 1})], columns)
        codec = fit_codec(values[:3000], wild_type, columns, weights)
        decoded = codec.decode(
            list(encode_tracks(codec, values[3000:], wild_type, weights)), wild_type
        )
        errors.append((decoded - values[3000:]).std() / values.std())
    assert errors[1] < 0.6 * errors[0] < 0.2


def test_a_small_atlas_gives_back_its_tracks_and_states_their_error(packed):
    atlas = open_atlas(packed)
    for name, stated in atlas.manifest["errors"].items():
        errors = [
            atlas.tracks_of(protein, [name])[name] - shipped_tracks(protein)[0][name]
            for protein in (HRAS, SELENON)
        ]
        error = np.sqrt(np.square(np.concatenate(errors)).mean())
        assert error == pytest.approx(stated["rms_error"], abs=1e-4)
        assert error < 0.05 * stated["sd"]


def test_a_protein_that_the_atlas_lacks_is_refused(packed):
    with pytest.raises(UnusableFileError, match="lacks Q8WZ42"):
        open_atlas(packed).tracks_of(TITIN, ["provean"])


@pytest.mark.parametrize("name", ["atlas.npz", "codes-0.npy", "codes-3.npy"])
@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_is_an_error_and_never_a_value(folder, name, damage):
    data = bytearray((folder / name).read_bytes())
    data[200] ^= 1
    (folder / name).write_bytes(data[:150] if damage == "cut" else data)
    if damage == "remove":
        (folder / name).unlink()
    with pytest.raises(UnusableFileError):
        open_atlas(folder).tracks_of(HRAS, ["provean"])


def test_the_shipped_atlas_is_whole():
    atlas, everything = shipped_atlas(), np.arange(len(PROTEOME), dtype=np.int32)
    first, end = atlas.bounds(everything)  # Checks every protein's checksum.
    assert (len(first), (end - first).sum()) == (20_420, atlas.manifest["residues"])


def test_a_window_stops_at_the_end_of_its_protein():
    rate = shipped_atlas().tracks_of(HRAS, ["rate"])["rate"][:, 0]
    nearby = Sites(Variants.all_of(HRAS), shipped_atlas(), "ensembl").nearby("rate", 1, 2)[::19]
    expected = np.convolve(np.pad(rate, 2, "edge"), [1, 1, 0, 1, 1], "valid") / 4
    np.testing.assert_allclose(nearby, expected, atol=1e-5)


def test_a_track_that_no_provider_stores_is_refused(tmp_path):
    def with_another(protein):
        tracks, summaries = shipped_tracks(protein)
        return tracks | {"novel": tracks["rate"]}, summaries

    with pytest.raises(ValueError, match="novel"):
        pack(tmp_path, [HRAS], with_another, shipped_atlas().clusters, {}, atlas_blocks())


def test_the_providers_declare_the_blocks_of_the_shipped_atlas():
    assert [block._asdict() for block in atlas_blocks()] == shipped_atlas().manifest["blocks"]
