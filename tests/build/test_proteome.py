import pytest

from deogen.build.proteome import write_proteome
from deogen.io.files import shipped


@pytest.mark.shared
def test_the_shipped_proteome_is_what_the_command_writes(shared_data, tmp_path):
    write_proteome(shared_data / "proteome/human.fasta.gz", tmp_path)
    for path in (shipped("features") / "proteome").iterdir():
        assert path.read_bytes() == (tmp_path / path.name).read_bytes(), path.name
