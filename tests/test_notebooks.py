import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_the_notebooks_name_their_data_and_hold_no_outputs():
    assert len(NOTEBOOKS) == 5
    for path in NOTEBOOKS:
        cells = json.loads(path.read_text("utf-8"))["cells"]
        assert "**Data:**" in "".join(cells[0]["source"])
        assert not any(cell.get("outputs") for cell in cells)


@pytest.mark.shared
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs(path, shared_data, tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    notebook, mirror = nbformat.read(path, 4), tmp_path / "mirror"
    mirror.mkdir()
    if "**Data:** none" not in notebook.cells[0].source:
        (mirror / "dms").symlink_to(shared_data / "dms")
        humsavar = shared_data / "labels" / "humsavar_2020_trimmed.tsv.gz"
        (mirror / "humsavar.txt.gz").symlink_to(humsavar)
    monkeypatch.setenv("DEOGEN_MIRROR", str(mirror))

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = {kind for output in outputs for kind in output.get("data", ())}
    assert "train" in path.stem or kinds & {"image/svg+xml", "image/png"}
    assert notebook.cells[-1].outputs
