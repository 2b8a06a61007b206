import json

import numpy as np
import pandas as pd
import pytest

import deogen
from deogen.imputation import api
from tests import structures


@pytest.fixture(scope="module")
def rows():
    """A third of the changes of residues 21 to 50 of SUMO1, but for those of residue 30."""
    scores = deogen.scan("SUMO1").query("20 < position <= 50 and position != 30")[::3]
    noise = np.random.default_rng(0).normal(0, 3, len(scores))
    return scores[["variant"]].assign(growth=(100 - 80 * scores.effect + noise).round(2))


@pytest.fixture
def impute(run, tmp_path):
    def impute(rows, *options, output="out.tsv"):
        rows.to_csv(tmp_path / "scan.csv", index=False)
        files = "--input", tmp_path / "scan.csv", "-o", tmp_path / output
        return run("impute", *files, "--protein", "SUMO1", "--score-column", "growth", *options)

    return impute


def test_every_substitution_is_written_as_python_gives_it(impute, rows, tmp_path):
    status, printed, summary = impute(rows, "--suggest", 12)
    assert (status, printed) == (0, "")
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert list(table)[:4] == ["variant", "measured", "imputed", "imputed_sd"]
    assert table.variant.tolist() == deogen.scan("SUMO1").variant.tolist()
    assert table.measured.dropna().tolist() == rows.growth.tolist()
    assert table.imputed.between(rows.growth.min(), rows.growth.max()).all()
    assert (table.imputed_sd > 0).all()
    bases = table[table.measured.isna()].groupby("position").basis.first()
    assert bases[[1, 5, 29, 30]].tolist() == [
        "start_loss",
        "outside_scan",
        "position",
        "other_positions",
    ]
    advice = table.dropna(subset="measure_next").sort_values("measure_next")
    assert advice.measure_next.tolist() == list(range(1, 13))
    assert advice.measured.isna().all()
    assert advice.position.between(21, 50).all()
    assert advice.position.iloc[0] == 30

    result = deogen.impute(rows, "SUMO1", suggest=12)
    assert table.imputed.to_numpy() == pytest.approx(result.table.imputed)
    assert summary == f"{result}\n"
    checked = result.table.dropna(subset="held_out")
    figures = result.validation.loc["random rows"]
    assert figures.imputed == pytest.approx(checked.held_out.corr(checked.measured, "spearman"))
    assert figures.imputed > figures.position_mean
    assert "predicts little" not in summary


def test_a_tiny_scale_keeps_its_digits(impute, rows, tmp_path):
    impute(rows[:40].assign(growth=rows.growth * 1e-14), output="out.csv")
    written = pd.read_csv(tmp_path / "out.csv").measured.dropna() * 1e14
    assert written.tolist() == pytest.approx(rows.growth[:40].tolist())


def test_a_structure_is_used_if_it_is_of_the_scanned_stretch(impute, rows, tmp_path):
    sequence = "".join(deogen.scan("SUMO1").wild_type[::19])
    part, other = (
        structures.written(tmp_path / name, structures.chain(sequence[cut]))
        for name, cut in [("part.cif", slice(40)), ("other.pdb", slice(60, None))]
    )
    assert "The structure holds 19 of the measured" in impute(rows, "--structure", part)[2]
    assert "holds none of the scan's positions" in impute(rows, "--structure", other)[2]


def test_a_scan_of_noise_is_said_to_be_unpredictable(impute, rows, tmp_path):
    noise = rows.assign(growth=np.random.default_rng(0).permutation(rows.growth))
    noise.iloc[0, 1] = -999
    summary = impute(noise, output="out.json")[2]
    assert "predicts little of this scan on random rows" in summary
    assert f"outlying scores of '{rows.variant.iloc[0]}';" in summary
    assert json.loads((tmp_path / "out.json").read_text())[0]["measured"] is None


@pytest.mark.parametrize(
    ("change", "options", "output", "message"),
    [
        (lambda rows: rows[:10], [], "out.tsv", "too few"),
        (lambda rows: rows.assign(growth=1), [], "out.tsv", "the same score, 1, for every"),
        (lambda rows: pd.concat([rows, rows[:1]]), [], "out.tsv", "repeated variants"),
        (lambda rows: rows, ["--offset", 3], "out.tsv", "an offset of 0 would fit"),
        (lambda rows: rows, [], "scan.csv", "is also an input"),
        (lambda rows: rows, [], "absent/out.tsv", "folder does not exist"),
        (lambda rows: rows, [], "out.vcf", "writes a table"),
    ],
)
def test_bad_input_stops_before_any_fit_and_replaces_nothing(
    impute, rows, tmp_path, monkeypatch, change, options, output, message
):
    monkeypatch.delattr(api, "kernel_for")
    (tmp_path / "out.tsv").write_text("earlier")
    status, _, said = impute(change(rows), *options, output=output)
    assert status == 2
    assert message in said
    assert (tmp_path / "out.tsv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"out.tsv", "scan.csv"}
