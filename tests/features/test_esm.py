import json

import numpy as np
import pytest

from deogen.prediction.api import predict
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS
from tests.examples import RAS

pytestmark = pytest.mark.esm
WEIGHTS = "facebook/esm2_t30_150M_UR50D"


@pytest.fixture(scope="module", autouse=True)
def folder():
    from deogen.sources.download import weights_folder

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DEOGEN_MIRROR")
        return weights_folder(WEIGHTS)


@pytest.fixture(scope="module")
def expected(folder):
    import torch
    from transformers import EsmForMaskedLM

    number = (folder / "vocab.txt").read_text().split().index
    tokens = torch.tensor([[number(token) for token in ("<cls>", *RAS, "<eos>")]])
    with torch.no_grad():
        logits = EsmForMaskedLM.from_pretrained(folder).eval()(tokens).logits[0, 1:-1]
    return logits[:, list(map(number, AMINO_ACIDS))].log_softmax(1).numpy()


@pytest.mark.parametrize(
    ("arithmetic", "rms_error"), [("Exact", 0.005), ("fastest_arithmetic", 0.2)]
)
def test_the_network_agrees_with_transformers(folder, expected, arithmetic, rms_error):
    from deogen.features import esm_kernels as module
    from deogen.features.esm import Network

    network = Network(folder, getattr(module, arithmetic)())
    found = network.log_probabilities(network.embed(RAS))
    assert np.sqrt(np.square(found - expected).mean()) < rms_error


@pytest.mark.parametrize("length", [1, 192, 1022, 1023, 1853, 34_350])
def test_windows_cover_the_protein_and_overlap(length):
    from deogen.features.esm import OVERLAP, WINDOW, windows

    starts, ends = np.array(windows(length)).T
    assert (starts[0], ends[-1]) == (0, length)
    assert (ends - starts <= WINDOW).all()
    assert (ends[:-1] - starts[1:] >= OVERLAP - 1).all()


def test_the_shipped_tracks_are_the_networks(folder):
    from deogen.features.atlas import shipped_atlas
    from deogen.features.esm import load_network
    from deogen.features.language import language_tracks

    network, protein = load_network(WEIGHTS), human_proteome()["P01112"]
    fresh = language_tracks(RAS, network.log_probabilities(network.embed(RAS)))["language"]
    stored = shipped_atlas().tracks_of(protein, ["language"])["language"]
    assert np.corrcoef(fresh.ravel(), stored.ravel())[0, 1] > 0.9


def test_a_new_sequence_is_scored_by_the_default_model(run, tmp_path, shared_data):
    (tmp_path / "homologs.fasta").write_text(f">KRAS\n{human_proteome()['P01116'].sequence}\n")
    status, output, _ = run(
        *("predict", "G15V", "--sequence", "MGS" + RAS, "--homologs", tmp_path / "homologs.fasta"),
        *("--pfam", shared_data / "context/hmm/PF00069.hmm.gz", "--format", "json", "--explain"),
    )
    (result,) = json.loads(output)
    assert (status, result["evidence"]) == (0, None)
    hras = predict("HRAS", "G12V")
    assert result["features"]["RV"] == pytest.approx(hras.features["RV"], abs=1e-6)
    assert result["features"]["LM"] < -3
