import numpy as np
import pytest

from deogen.prediction.predictor import load_predictor
from deogen.prediction.stand_in import stand_in
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants
from tests.examples import RAS


def test_a_construct_takes_every_gene_level_value_of_its_gene():
    predictor = load_predictor()
    values, note = stand_in(predictor, RAS + "HHHHHH")
    own = predictor.score(Variants.all_of(human_proteome()["P01112"])).inputs
    features = enumerate(predictor.model.features)
    assert list(values) == [column for column, one in features if one.scope == "gene"]
    np.testing.assert_array_equal(own[:, list(values)], [list(values.values())] * len(own))
    assert "HRAS" in note


def test_an_unknown_sequence_misses_no_value():
    values, note = stand_in(load_predictor(), RAS[::-1])
    assert values and np.isfinite(list(values.values())).all()
    assert "median" in note


@pytest.mark.shared
def test_a_tag_does_not_make_an_oncogenic_change_benign(run, tmp_path, shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    relatives = (human_proteome()[name].sequence for name in ("P01116", "P01111", "P10301"))
    (tmp_path / "homologs.fasta").write_text("".join(f">one\n{one}\n" for one in relatives))
    _, output, _ = run(
        *("predict", "G12V", "--sequence", RAS + "HHHHHH", "--model", "deogen2", "--format", "tsv"),
        *("--homologs", tmp_path / "homologs.fasta"),
        *("--pfam", shared_data / "packaged/hmm/Pkinase.hmm.gz"),
    )
    assert "\tdeleterious\t" in output
