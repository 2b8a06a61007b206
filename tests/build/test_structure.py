import gzip
import io
import lzma
import shutil
import zipfile

import numpy as np
import pytest

from deogen.build.structure import build_structure_layer
from deogen.errors import UnusableFileError
from deogen.features.atlas import open_atlas, shipped_atlas
from deogen.features.structure import stored_tracks
from deogen.variants.proteome import human_proteome
from tests.structures import EXTENDED, chain, text, written

HRAS, SUMO, MSH2, P53 = (human_proteome()[one] for one in ("P01112", "P63165", "P43246", "P04637"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    written(folder / "P01112.cif", chain(HRAS.sequence[:-1]))
    written(folder / "AF-P63165-F1-model_v4.pdb", chain(HRAS.sequence))
    fragments = chain(MSH2.sequence[:400]), chain(MSH2.sequence[200:600], torsions=[EXTENDED] * 400)
    for number, fragment in enumerate(fragments, 1):
        content = gzip.compress(text(fragment).encode())
        (folder / f"AF-P43246-F{number}-model_v6.pdb.gz").write_bytes(content)
    written(folder / "my-model.pdb", chain(HRAS.sequence))
    (folder / "README").write_text("not a structure")
    return folder


@pytest.mark.parametrize("archive", [None, "gztar", "zip"])
def test_a_layer_from_alphafolds_files(files, archive, tmp_path, run):
    source = shutil.make_archive(tmp_path / "all", archive, files) if archive else files
    status, _, said = run("build", "--structures", source, "-o", tmp_path / "atlas")
    assert status == 0
    assert "AF-P63165-F1-model_v4.pdb: is of another protein" in said
    assert "not named for a protein to build: 1." in said

    atlas = open_atlas(tmp_path / "atlas")
    assert atlas.fingerprint == shipped_atlas().fingerprint and not shipped_atlas().structure
    assert np.flatnonzero(atlas.structure.held).tolist() == sorted([HRAS.index, MSH2.index])
    assert stored_tracks(HRAS, atlas.structure)["placed"].tolist() == [1] * 188 + [0]
    joined = stored_tracks(MSH2, atlas.structure)
    assert joined["contacts"][10:299].min() > 7 and joined["contacts"][301:].max() < 5
    assert joined["placed"].tolist() == [1] * 600 + [0] * 334


def test_a_layer_from_a_table_of_contacts(tmp_path):
    later = np.zeros(393, np.uint8)
    later[[9, 19]] = 2, 1  # 10 touches 17 and 317, and 20 touches 26
    table = io.BytesIO()
    np.savez(
        table,
        accession=np.array([b"P04637"]),
        start=[1],
        length=[393],
        contact_number=np.full(393, 5, np.uint8),
        n_forward=later,
        gap=np.array([7, 255, 6], np.uint8),
        gap_large=[300],
    )
    (tmp_path / "contacts.npz.xz").write_bytes(lzma.compress(table.getvalue()))
    with zipfile.ZipFile(tmp_path / "dssp.zip", "w") as zipped:
        zipped.writestr("states", "P04637\t" + ",".join("HE" + "-" * 391) + "\n")
    build_structure_layer(tmp_path, tmp_path / "contacts.npz.xz", secondary=tmp_path / "dssp.zip")
    tracks = stored_tracks(P53, open_atlas(tmp_path).structure)
    assert (np.flatnonzero(tracks["long_range"] > 0.5) + 1).tolist() == [10, 17, 20, 26, 317]
    assert (tracks["helix"][:3].tolist(), tracks["strand"][:3].tolist()) == ([1, 0, 0], [0, 1, 0])


def test_a_layer_is_not_replaced_unasked(files, tmp_path, run):
    command = "build", "--structures", files, "--protein", "HRAS", "-o", tmp_path
    assert run(*command)[0] == 0
    assert "--overwrite" in run(*command)[2]
    with pytest.raises(UnusableFileError, match="the folder above"):
        open_atlas(tmp_path / "structure")


@pytest.mark.parametrize("name", ["notes.tar", "notes.zip", "notes.npz.xz", ""])
def test_what_holds_no_structures_is_refused(name, tmp_path):
    (tmp_path / (name or "notes.txt")).write_text("none")
    with pytest.raises(UnusableFileError, match="holds no structure"):
        build_structure_layer(tmp_path / "atlas", tmp_path / name)
