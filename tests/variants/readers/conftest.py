import pytest

from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading
from deogen.variants.resolution import Resolver, choose


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save a file and read it: for each record, its cells and what it resolved to."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="variants.txt", **reading):
        path = folder / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        source = open_variants(path, Reading(**reading))
        rows = []
        for record in source.records:
            mention, outcome = choose(Resolver(assembly=source.assembly), record.mentions)
            protein, change, error = outcome[:3]
            result = error.status if error else f"{protein.gene} {change}"
            cells = dict(zip(source.columns, [*record.cells, *mention.cells], strict=True))
            rows.append(cells | {"result": result, "why": str(error), "splicing": record.splicing})
        return rows

    read.folder = folder
    return read
