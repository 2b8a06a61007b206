from pathlib import Path

import numpy as np
import pytest

import deogen
from deogen.build.structure import build_structure_layer
from deogen.errors import UnusableFileError, UsageError
from deogen.features.atlas import open_atlas
from deogen.features.structure import FEATURES
from deogen.model import learner
from deogen.model.export import write_trained
from deogen.model.training import train
from deogen.sources.labels import read_labels
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants
from tests.examples import RAS
from tests.structures import EXTENDED, chain, written

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "on-shipped-atlas"


def model_in(folder, atlas=None):
    """Of labels that mean nothing."""
    lines = ["protein,change,label"]
    for protein in (human_proteome()[index] for index in range(500, 20_000, 2000)):
        changes = Variants.all_of(protein)[19:600:19].names()["variant"]
        lines += [f"{protein.accession},{one},{at % 2}" for at, one in enumerate(changes)]
    (folder / "labels.csv").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "TREES", 5)
        labels = read_labels([folder / "labels.csv"])
        trained = train(labels, name="trial", atlas=atlas, n_folds=2, jobs=1)
    write_trained(trained, folder, keep_folds=False, export_joblib=False)
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_in(tmp_path_factory.mktemp("model"))


@pytest.fixture
def unfolded(tmp_path):
    return written(tmp_path / "P01112.pdb", chain(RAS[:100], torsions=[EXTENDED] * 100))


def test_only_the_structures_features_change(model, unfolded):
    stored, own = (
        deogen.predict("HRAS", "V81D", model=model, structure=s) for s in (None, unfolded)
    )
    assert stored.inputs["ST"] >= 20 and own.inputs["ST"] == 4
    changed = {code for code in own.inputs if own.inputs[code] != stored.inputs[code]}
    assert changed <= {feature.code for feature in FEATURES}
    assert "a structure of 100 of the 189 residues" in own.note


def test_residues_that_the_file_lacks_keep_the_layers_values(model, unfolded):
    stored, own = (
        deogen.predict("HRAS", "A146T", model=model, structure=s) for s in (None, unfolded)
    )
    assert own.inputs == stored.inputs


def test_a_structure_serves_only_its_protein(model, unfolded, run):
    table = deogen.predict_many(["HRAS G12V", "TP53 R175H"], model=model, structure=unfolded)
    assert table.status[0] == "ok" and np.isnan(table.score[1])
    status, _, said = run("scan", "TP53", "--model", model, "--structure", unfolded)
    assert status == 2 and "another protein" in said
    with pytest.raises(UsageError, match="reads no structure"):
        deogen.predict("HRAS", "G12V", model=STORED, structure=unfolded)


def test_a_model_reads_the_structures_that_it_was_trained_on(unfolded, tmp_path):
    atlas, folder = tmp_path / "atlas", tmp_path / "model"
    build_structure_layer(atlas, tmp_path)
    folder.mkdir()
    model_in(folder, open_atlas(atlas))
    assert deogen.predict("HRAS", "V81D", model=folder).inputs["ST"] == 4
    assert deogen.predict("TP53", "R175H", model=folder).inputs["ST"] is None

    written(unfolded, chain(RAS))
    build_structure_layer(atlas, unfolded.parent)
    with pytest.raises(UnusableFileError, match=r"other data.*\(structure\)"):
        deogen.predict("HRAS", "V81D", model=folder.rename(tmp_path / "moved"))
