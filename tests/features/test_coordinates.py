import gzip
import tarfile
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.errors import UnusableFileError
from deogen.features import coordinates
from deogen.features.coordinates import COIL, HELIX, STRAND, parse_structure, read_structure
from deogen.variants.proteome import human_proteome
from tests.examples import RAS
from tests.structures import ALPHA_HELIX, EXTENDED, backbone, chain, text, written

UBIQUITIN_LIKE = human_proteome()["P63165"].sequence


def parsed(*chains, sequence=RAS):
    return parse_structure(text(*chains).encode(), sequence, "model.pdb")


def test_every_way_of_saving_gives_one_structure(tmp_path):
    pdb, cif = text(chain(RAS)).encode(), text(chain(RAS), cif=True).encode()
    contents = {
        "a.pdb": pdb,
        "a.cif": cif,
        "unnamed": cif,
        "a.cif.gz": gzip.compress(cif),
        "windows.pdb": pdb.replace(b"\n", b"\r\n"),
        "marked.cif": b"\xef\xbb\xbf" + cif,
        "selenium.pdb": pdb.replace(b" MET ", b" MSE "),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        found = read_structure(tmp_path / name, RAS).backbone
        np.testing.assert_allclose(found, backbone([ALPHA_HELIX] * len(RAS)), atol=1e-3)


@given(st.integers(0, 40), st.integers(-50, 900), st.integers(20, 70), st.integers(0, 25))
def test_residues_are_placed_by_sequence(start, first, loop, loop_length):
    construct, unseen = RAS[start:166], range(loop, loop + loop_length)
    found = parsed(chain("WWWWWW" + construct, first=first, without={6 + at for at in unseen}))
    expected = [at for at in range(start, 166) if at - start not in unseen]
    assert np.flatnonzero(found.present).tolist() == expected
    assert [found.numbers[at] for at in expected] == [
        str(first + 6 + at - start) for at in expected
    ]


def test_the_protein_is_found_among_other_chains_despite_a_substitution():
    found = parsed(chain(UBIQUITIN_LIKE, "A"), chain(RAS[:11] + "V" + RAS[12:], "B"))
    assert (found.chain, found.present.all()) == ("B", True)


@pytest.mark.parametrize(
    ("sequence", "cause"),
    [
        (RAS[:60] + RAS[90:], "another isoform.*lacks 30 residues"),
        (RAS[:60] + "W" * 12 + RAS[60:], "another isoform.*has 12 more residues"),
        (UBIQUITIN_LIKE, "another protein"),
        (human_proteome()["P01116"].sequence, "another protein"),  # KRAS
        (RAS[20:28], "another protein"),
    ],
)
def test_another_sequence_is_refused(sequence, cause):
    with pytest.raises(UnusableFileError, match=cause):
        parsed(chain(sequence))


@pytest.mark.parametrize(
    "content", [b"", b">p\nMTEYK\n", b"data_x\nloop_\n_a.b\n'", bytes(range(256))]
)
def test_what_is_no_structure_is_refused(content):
    with pytest.raises(UnusableFileError, match="PDB or mmCIF"):
        parse_structure(content, RAS, "file")


def test_an_absent_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UnusableFileError, match="cannot be read"):
        read_structure(tmp_path / "absent.pdb", RAS)
    monkeypatch.setattr(coordinates, "MAX_BYTES", 1000)
    with pytest.raises(UnusableFileError, match="is over"):
        read_structure(written(tmp_path / "a.pdb", chain(RAS)), RAS)


def test_contacts_are_the_neighbours_of_each_position():
    found = parsed(chain(RAS, without=range(50, 60)))
    pairs = {tuple(pair) for pair in (found.contacts() + 1).tolist()}
    positions = range(1, len(RAS) + 1)
    assert pairs == {(i, j) for i in positions for j in found.neighbours(i).tolist() if i < j}
    assert found.neighbours(100, radius=7).tolist() == [96, 97, 98, 99, 101, 102, 103, 104]


def test_secondary_structure_of_ideal_shapes():
    def states(torsions):
        sequence = "A" * len(torsions)
        return parsed(chain(sequence, torsions=torsions), sequence=sequence).secondary().tolist()

    assert states([ALPHA_HELIX] * 20) == [COIL, *[HELIX] * 18, COIL]
    assert states([EXTENDED] * 20) == [COIL] * 20
    hairpin = states([EXTENDED] * 5 + [(60, -120), (-80, 0)] + [EXTENDED] * 5)
    assert hairpin[4:8] == [STRAND, COIL, COIL, STRAND]


@pytest.mark.shared
def test_alphafolds_own_files(shared_data, tmp_path):
    with tarfile.open(shared_data / "structure" / "alphafold_examples.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with zipfile.ZipFile(shared_data / "context/alphafold_9606.secondary_structure.tdt.zip") as z:
        dssp = dict(line.split("\t") for line in z.read(z.namelist()[0]).decode().splitlines())
    states = dict.fromkeys("HGI", HELIX) | dict.fromkeys("EB", STRAND)
    for path in tmp_path.glob("AF-*"):
        accession = path.name.split("-")[1]
        sequence = human_proteome()[accession].sequence
        if accession == "P36897":
            with pytest.raises(UnusableFileError, match=r"another isoform.*lacks 77 residues"):
                read_structure(path, sequence)
        else:  # DSSP read an earlier release of the models.
            expected = [states.get(letter, COIL) for letter in dssp[accession].split(",")]
            assert (read_structure(path, sequence).secondary() == expected).mean() > 0.97
