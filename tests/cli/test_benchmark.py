import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from deogen import predict_many
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import THREE_LETTER

SUMO1 = human_proteome()["P63165"].sequence
CHANGES = [(SUMO1[p - 1], p, m) for p in range(2, 42) for m in "ACDW" if m != SUMO1[p - 1]]
FITNESS = np.random.default_rng(0).normal(size=len(CHANGES))
ODD_NAME = "=<b>$\\mine$"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"{w}{p}{m}" for w, p, m in CHANGES]
    (tmp_path / "index.csv").write_text(
        f"DMS_id,UniProt_ID,taxon,target_seq\nscan,SUMO1_HUMAN,Human,{SUMO1}\n"
        f"absent,SUMO1_HUMAN,Human,{SUMO1}\n"
    )
    pd.DataFrame({"mutant": names, "DMS_score": FITNESS}).to_csv("scan.csv", index=False)
    columns = {"gene": "SUMO1", "variant": names, "label": (FITNESS < 0) * 1, ODD_NAME: -FITNESS}
    pd.DataFrame(columns).to_csv("mine.csv", index=False)
    hgvs = [f"p.{THREE_LETTER[w]}{p - 1}{THREE_LETTER[m]}" for w, p, m in CHANGES]
    pd.DataFrame({"hgvs_pro": hgvs, "score": FITNESS, "loss": -FITNESS}).to_csv(
        "mave.csv", index=False
    )
    scan = pd.DataFrame({"variant": names, "fitness": FITNESS})
    scan.to_csv("lab.csv", index=False)
    scan.assign(fitness=1).to_csv("flat.csv", index=False)
    scan[:5].to_csv("few.csv", index=False)
    pd.concat([scan, scan[:1]]).to_csv("twice.csv", index=False)
    return tmp_path


MINE = ("--model", "none", "--scores", "mine.csv", "--predictor", f"{ODD_NAME}:higher:meta")


def tags_of(page):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    return tags


def test_dms_writes_tables_figures_and_one_page(run, files):
    mavedb = ("--mavedb", "mave.csv", "--target", "SUMO1", "--offset", 1)
    columns = ("--score-column", "score", "--score-column", "loss:higher")
    status, out, err = run(
        "benchmark", "dms", "--index", "index.csv", *mavedb, *columns, *MINE, "-o", "out"
    )
    assert status == 0
    assert out.splitlines()[2].split() == ["1", ODD_NAME, "meta", "1", "1.000", "1.000"]
    assert "Left out: 'absent': there is no file absent.csv." in err
    assert pd.read_csv("out/ranking.tsv", sep="\t").predictor[0] == f"'{ODD_NAME}"
    assert pd.read_csv("out/agreement.tsv", sep="\t").spearman.tolist() == [1, 1, 1]

    page = (files / "out" / "index.html").read_text("utf-8")
    assert ODD_NAME not in page
    assert "=&lt;b&gt;" in page
    sources = [attributes.get("src") or attributes.get("href") for _, attributes in tags_of(page)]
    assert not any(sources)
    assert page.count("<figure") == 2
    for figure in ("human_all_ranking", "human_all_spearman"):
        assert ODD_NAME in "".join(
            ElementTree.parse(f"out/figures/{figure}.svg").getroot().itertext()
        )


def test_a_plain_scan_is_ranked_with_our_own_models_and_drawn(run, files):
    status, out, _ = run(
        "benchmark", "dms", "--input", "lab.csv", "--protein", "SUMO1", "-o", "out"
    )
    assert status == 0
    rows = pd.read_csv("out/by_variant.tsv", sep="\t").groupby("predictor")
    predicted = predict_many([f"SUMO1 {w}{p}{m}" for w, p, m in CHANGES])
    for column in ("effect", "evidence_score"):
        assert f"deogen:default {column}" in out.split("\n\n")[0]
        ours = rows.get_group(f"deogen:default {column}")
        assert ours.predicted.tolist() == pytest.approx(predicted[column].tolist(), abs=1e-6)
        assert ours.measured.tolist() == pytest.approx(FITNESS, abs=1e-6)
        for figure in ("scatter", "heat_maps", "outliers"):
            ElementTree.parse(f"out/figures/deogen_default_{column}_{figure}.svg")


def test_a_scan_is_turned_only_as_declared(run, files):
    arguments = ("benchmark", "dms", "--input", "mine.csv", *MINE, "-o", "out", "--score-column")
    for end, expected in ((":higher", 1), ("", -1)):
        assert run(*arguments, ODD_NAME + end)[0] == 0
        ranking = pd.read_csv("out/ranking.tsv", sep="\t").query("kind == 'meta'")
        assert set(ranking.spearman) == {expected}


def test_scores_that_name_no_protein_are_of_the_scanned_one(run, files):
    pd.read_csv("lab.csv").rename(columns={"fitness": "mine"}).to_csv("bare.csv", index=False)
    scan = ("--input", "lab.csv", "--protein", "SUMO1", "--model", "none")
    mine = ("--scores", "bare.csv", "--predictor", "mine:lower")
    status, out, _ = run("benchmark", "dms", *scan, *mine, "-o", "out")
    assert (status, "mine comes first: its Spearman's correlation is 1.000" in out) == (0, True)


def test_clinical_replaces_an_earlier_benchmark_and_nothing_else(run, files):
    (files / "out").mkdir()
    for name in ("agreement.tsv", "notes.txt"):
        (files / "out" / name).write_text("old")
    arguments = ("benchmark", "clinical", "--labels", "mine.csv", *MINE, "-o", "out")
    status, _, err = run(*arguments)
    assert (status, "agreement.tsv: is not a benchmark's" in err) == (2, True)

    (files / "out" / "benchmark.json").write_text(
        json.dumps({"files": ["agreement.tsv", "notes.txt"]})
    )
    status, out, _ = run(*arguments)
    assert (status, "Pathogenic against benign: all genes pooled" in out) == (0, True)
    assert not (files / "out" / "agreement.tsv").exists()
    assert (files / "out" / "notes.txt").read_text() == "old"
    assert (files / "out" / "figures" / "benign_pooled_curves_all_genes.svg").exists()
    assert "knowing only the gene" in (files / "out" / "index.html").read_text("utf-8")


def test_a_list_of_variants_never_replaces_one_that_may_hold_scores(run, files):
    arguments = ("benchmark", "dms", "--index", "index.csv", "--list-variants")
    status, out, err = run(*arguments)
    assert (status, len(out.splitlines())) == (0, len(CHANGES) + 1)
    assert err == "Left out: absent: there is no file absent.csv.\n"
    assert run(*arguments, "-o", "out")[0] == 0
    assert (files / "out" / "variants.tsv").read_text() == out
    assert (files / "out" / "targets.fasta").read_text() == f">scan\n{SUMO1}\n"
    assert run(*arguments, "-o", "out")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("dms --index index.csv", "with -o"),
        ("dms -o out", "deogen data fetch proteingym-index"),
        ("dms -o out --index mine.csv", "no DMS_id column"),
        ("dms -o out --index index.csv --scores mine.csv", "Declare each column"),
        ("dms -o out --index index.csv --scores mine.csv --predictor label", "'higher' or 'lower'"),
        ("dms -o out --index index.csv --trained-on mine.csv", "--scores"),
        (
            "dms -o out --index index.csv --model none --min-coverage 0.5",
            "scan: measures under 50%",
        ),
        ("dms -o out --index index.csv --model none --alignment a.a2m", "NAME=FILE"),
        ("dms -o out --input lab.csv", "--protein"),
        ("dms -o out --input lab.csv --protein SUMO1 --offset 3", "an offset of 0 would fit"),
        ("dms -o out --input lab.csv --protein SUMO1 --score-column loss", "no column 'loss'"),
        ("dms -o out --input twice.csv --protein SUMO1", "--average-repeats"),
        ("dms -o out --input flat.csv --protein SUMO1 --model absent", "constant measurements"),
        ("dms -o out --input few.csv --protein SUMO1 --model absent", "too few rows"),
        ("dms -o out --input lab.csv --protein SUMO1 --supervised-leaderboard .", "'random'"),
        ("dms -o out --mavedb mave.csv", "--target"),
        ("dms -o out --mavedb mave.csv --target SUMO1 --offset 1 --offset 2", "--offset once"),
        ("dms -o out --mavedb mave.csv --target SUMO1 --model none", "an offset of 1 would fit"),
        ("clinical -o out --labels nothing.csv --model none", "nothing.csv"),
    ],
)
def test_bad_usage_gets_one_sentence(run, files, arguments, cause):
    status, out, err = run("benchmark", *arguments.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
