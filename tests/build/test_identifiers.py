import lzma

import pytest

from deogen.build.identifiers import write_gene_names
from deogen.io.files import shipped


@pytest.mark.shared
def test_the_shipped_tables_are_what_the_command_writes(shared_data, tmp_path):
    write_gene_names(shared_data, tmp_path)
    for path in (shipped("features") / "identifiers").iterdir():
        read = lzma.decompress if path.suffix == ".xz" else bytes
        assert read(path.read_bytes()) == read((tmp_path / path.name).read_bytes()), path.name
