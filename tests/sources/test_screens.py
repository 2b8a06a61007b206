import pytest

from deogen.errors import UnusableFileError
from deogen.sources.screens import left_out_lines, read_training_scans
from tests.examples import RAS

ROWS = "assay\tmutant\tscore\tci95\nras\tG2V\t-1\t0.1\nras\tG3D\t0.5\t0.2\nras\tG3A\t4\t9.9\n"
INDEX = f"assay\taccession\tsequence\nras\tP01112\t{RAS[10:70]}\ndesign\t\tMKKLLEE\n"


@pytest.fixture
def screen(tmp_path):
    (tmp_path / "scans_index.tsv").write_text(INDEX)
    (tmp_path / "screen.tsv").write_text(ROWS + "design\tK2A\t1\t0.1\nstray\tK2A\t1\t0.1\n")
    return tmp_path / "screen.tsv"


def test_sure_rows_are_placed_on_their_protein(screen):
    assays = read_training_scans([screen])
    (ras,) = (assay for assay in assays if len(assay))
    assert ras.variants.names()["variant"] == ["G12V", "G13D"]
    assert (ras.measured.tolist(), ras.screen) == ([-1, 0.5], "screen.tsv")
    design, stray = left_out_lines(assays)
    assert "design" in design and "not on a human protein" in design
    assert "stray" in stray and "no sequence" in stray


def test_mistakes_are_named(screen):
    index = screen.with_name("scans_index.tsv")
    for paths, cause in [([screen, screen], "repeats the assay"), ([index], "column mutant")]:
        with pytest.raises(UnusableFileError, match=cause):
            read_training_scans(paths)
    index.unlink()
    with pytest.raises(UnusableFileError, match="needs its sequences"):
        read_training_scans([screen])
