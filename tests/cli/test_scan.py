import io

import pandas as pd
import pytest

from deogen.prediction.api import scan


def test_several_proteins_make_one_table(run):
    status, out, err = run("scan", "HRAS", "P63165")
    frame = pd.read_csv(io.StringIO(out), sep="\t")
    assert (status, err, len(frame)) == (0, "", 19 * (189 + 101))
    assert frame.score[: 19 * 189].tolist() == pytest.approx(
        scan("HRAS").score.tolist(), nan_ok=True
    )


def test_the_name_of_the_output_picks_the_format(run, tmp_path):
    assert run("scan", "P63165", "--explain", "-o", tmp_path / "s.parquet")[0] == 0
    assert "contribution_PR" in pd.read_parquet(tmp_path / "s.parquet")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", 2),
        ("--all", 2),
        ("--all HRAS -o folder", 2),
        ("HRAS --scheduler tcp://127.0.0.1:1", 2),
        ("HRAS NOSUCHGENE", 1),
        ("NM_004456.5", 1),
    ],
)
def test_bad_input_gets_one_sentence_and_no_rows(run, words, expected):
    status, out, err = run("scan", *words.split())
    assert (status, out, err.count("\n")) == (expected, "", 1)
