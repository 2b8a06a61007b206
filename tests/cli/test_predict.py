import gzip
import json
import random
import subprocess
import sys

import pytest

from deogen.prediction.api import predict
from deogen.prediction.predictor import load_predictor
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS

LIST = "TP53 R175H\nTP53 R213*\n"


def test_the_terminal_view(run):
    status, out, err = run("predict", "P36897", "N45S", "R487W")
    result = predict("P36897", "N45S")
    assert (status, err, out.count("Baseline")) == (0, "", 2)
    assert f"{result.prediction}  score {result.score:.3f}" in out
    assert result.summary in " ".join(out.split())
    assert "\x1b" not in out
    for group in load_predictor().model.groups:
        row = next(line for line in out.splitlines() if line.split()[:1] == [group.code])
        assert group.name in row
        assert f"{result.contributions[group.code]:+z.3f}" in row
    strongest = result.drivers[0].contribution
    left, right = out.split("The change\n")[1].splitlines()[0].split("|")
    assert ("\N{FULL BLOCK}" in left, "\N{FULL BLOCK}" in right) == (strongest < 0, strongest > 0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("NOSUCHGENE N45S", "no reviewed human protein"),
        ("P36897 A45S", "is N (Asn)"),
        ("P36897 N4500S", "1 to 503"),
        ("P36897 N45*", "stop gain"),
        ("P36897 N45fs", "frameshift"),
        ("P36897 N45N", "synonymous"),
        ("17:7675088:C:T", "other bases"),
    ],
)
def test_a_variant_without_a_score_gets_one_sentence_and_status_1(run, words, cause):
    status, out, err = run("predict", *words.split())
    assert (status, out, err.count("\n"), cause in err) == (1, "", 1, True)


def test_one_bad_variant_stops_no_other(run):
    status, out, _ = run("predict", "P36897", "A45S", "N45S", "--format", "json")
    assert (status, [row["status"] for row in json.loads(out)]) == (1, ["reference_mismatch", "ok"])


@pytest.mark.parametrize(
    "words",
    [
        "",
        "P36897",
        "P36897 N45S --input in.txt",
        "P36897 N45S --model nowhere",
        "P36897 N45S --format vcf",
        "P36897 N45S -o out.xls",
        "P36897 N45S -o no/folder.tsv",
        "P36897 N45S --pfam in.txt",
        "--sequence MKVLAAGIVALLLA K2A",
        "in.txt",
        "--input absent.txt",
        "--input .",
        "--input in.txt -o out.vcf",
        "--input in.txt -o ./in.txt",
        "--input in.txt --protein NOSUCHGENE",
        "--input in.txt --transcripts in.txt",
    ],
)
def test_bad_usage_gets_one_sentence_and_status_2(run, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(LIST)
    status, out, err = run("predict", *words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == [LIST]


def test_a_file_gives_a_summary_and_fails_only_if_strict(run, tmp_path):
    (tmp_path / "in.txt.gz").write_bytes(gzip.compress(LIST.encode()))
    status, out, err = run("predict", "-i", tmp_path / "in.txt.gz")
    assert (status, out.count("\n"), err) == (0, 3, "2 rows: 1 ok, 1 not_missense.\n")
    arguments = "predict", "-i", tmp_path / "in.txt.gz", "-o", tmp_path / "out.json", "--strict"
    assert run(*arguments)[:2] == (1, "")
    assert len(json.loads((tmp_path / "out.json").read_text())) == 2


def test_a_dash_is_standard_output(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Baseline" in run("predict", "TP53", "R175H", "-o", "-")[1]
    assert not list(tmp_path.iterdir())


def test_standard_input_to_a_table_needs_no_pandas():
    code = (
        "import sys; from deogen.cli import main\n"
        "try: main(['predict', '--input', '-', '--explain', '--sort', 'score'])\n"
        "finally: assert 'pandas' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], input=LIST, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\n")) == (0, 3), done.stderr


@pytest.fixture
def alignment(tmp_path):
    """HRAS, and made-up homologs of its first 150 residues."""
    sequence, rng = human_proteome()["P01112"].sequence, random.Random(1)
    rows = [
        "".join(rng.choice(AMINO_ACIDS) if rng.random() < 0.2 else a for a in sequence[:150])
        for _ in range(12)
    ]
    records = [sequence, *(row.ljust(len(sequence), "X") for row in rows)]
    (tmp_path / "a.fasta").write_text("".join(f">{i}\n{r}\n" for i, r in enumerate(records)))
    (tmp_path / "db.fasta").write_text("".join(f">{i}\n{r}\n" for i, r in enumerate(rows)))
    return tmp_path / "a.fasta"


@pytest.mark.parametrize(
    ("option", "name"), [("--alignment", "a.fasta"), ("--homologs", "db.fasta")]
)
def test_fresh_features_say_so_and_carry_no_evidence(run, alignment, option, name):
    words = "HRAS", "G12V", "K170A", "TP53:R175H", option, alignment.with_name(name)
    status, out, _ = run("predict", *words, "--format", "json")
    fresh, uncovered, other = json.loads(out)
    assert (status, fresh["status"], fresh["evidence"], fresh["alignment_depth"]) == (
        1,
        "ok",
        None,
        12,
    )
    assert "afresh" in fresh["note"]
    assert fresh["score"] != predict("HRAS", "G12V").score
    assert option == "--homologs" or "residue 170" in uncovered["reason"]
    assert "files are for P01112" in other["reason"]


@pytest.mark.shared
def test_a_sequence_of_ones_own(run, alignment, shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    (alignment.parent / "mine.fa").write_text(f">mine\nGG{human_proteome()['P01112'].sequence}\n")
    options = "--sequence", alignment.with_name("mine.fa"), "--model", "deogen2"
    options += "--pfam", shared_data / "context/hmm/PF00069.hmm.gz"
    options += "--homologs", alignment.with_name("db.fasta")
    status, out, _ = run("predict", "G14V", *options, "--format", "json", "--explain")
    (row,) = json.loads(out)
    assert (status, row["accession"], row["evidence"]) == (0, "mine", None)
    hras = predict("HRAS", "G12V", model="deogen2")
    assert row["features"]["RV"] == pytest.approx(hras.features["RV"], abs=1e-6)
    assert len(row["contributions"]) == 11
    assert f"\tG14V\tok\t\t{row['score']}\t" in run("scan", *options)[1]


def test_a_canonical_sequence_needs_no_alignment(run):
    words = "--sequence", human_proteome()["P01112"].sequence, "G12V", "--format", "json"
    assert json.loads(run("predict", *words)[1])[0]["score"] == predict("HRAS", "G12V").score


def test_a_second_input_is_not_passed_over(run, tmp_path):
    (path := tmp_path / "list.txt").write_text("TP53 R175H\n")
    status, output, error = run("predict", "-i", path, "-i", path)
    assert (status, output, "one file" in error) == (2, "", True)


def test_a_private_result_stays_private_when_it_is_replaced(run, tmp_path):
    (path := tmp_path / "results.tsv").touch(0o600)
    assert run("predict", "TP53", "R175H", "-o", path)[0] == 0
    assert (path.stat().st_mode & 0o777, "R175H" in path.read_text()) == (0o600, True)
