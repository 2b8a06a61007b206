"""The examples and figures of the README, the docs and the docstrings."""

import doctest
import importlib
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import deogen
from deogen.cli import _application
from deogen.model import calibration, learner
from deogen.variants.identifiers import protein_named
from tests import structures
from tests.examples import RAS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "deogen").rglob("*.py"))
    if re.search(r">>> (?!.*\+SKIP)", path.read_text("utf-8"))
]
# These need a network, a large database or hours, or never end. Only their options are checked.
NOT_RUN = re.compile(
    r"\$|--all|--atlas|--genomic|--list-variants|todo/|--gnomad| (serve|build|data fetch|annotate)"
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").replace(" && ", "\n").splitlines()
    return [line for line in lines if line.startswith(("deogen ", "bcftools "))]


def marked(page, name):
    text = (ROOT / page).read_text("utf-8")
    return re.search(rf"<!-- {name} -->\n(.*?)\n<!-- /{name} -->", text, re.S)[1]


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """The files that the examples name: invented, and model-labelled."""
    folder, random = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)
    for name in ("trio.vcf", "variants.vcf"):
        shutil.copy(ROOT / "docs/example/trio.vcf", folder / name)
    shutil.copytree(ROOT / "docs/example", folder / "docs/example")
    for name in ("calls.vcf.gz", "raw.vcf.gz"):
        subprocess.run(["bcftools", "view", "-Oz", "-o", name, "trio.vcf"], cwd=folder, check=True)
        subprocess.run(["bcftools", "index", name], cwd=folder, check=True)

    def sample(gene, count):
        rows = deogen.scan(gene).dropna(subset="score").sample(count, random_state=0)
        damage = rows.effect + random.normal(0, 0.1, count)
        rows = rows.assign(fitness=-damage, label=(damage > damage.median()).astype(int))
        return rows.assign(mine=rows.score, ddg=damage.round(2), sd=0.1)

    genes = [
        "HRAS",
        "HBB",
        "INS",
        "TTR",
        "SOD1",
        "B2M",
        "PTEN",
        "VHL",
        "GJB2",
        "PRNP",
        "APOE",
        "CALM1",
        "SNCA",
        "LYZ",
    ]
    labelled = pd.concat(sample(gene, 40) for gene in genes)
    labelled[["gene", "variant", "label"]].to_csv(folder / "labels.csv", index=False)
    labelled[["gene", "variant", "ddg"]].to_csv(folder / "stability.csv", index=False)
    labelled[["gene", "variant"]].to_excel(folder / "cohort.xlsx", index=False)
    sample("TP53", 200)[["gene", "variant", "label"]].to_csv(folder / "panel.csv", index=False)
    scan = sample("MSH2", 400)
    scan[["variant", "fitness"]].to_csv(folder / "scan.csv", index=False)
    scan[["variant", "mine"]].to_csv(folder / "mine.csv", index=False)
    (folder / "mavedb_scores.csv").write_text("hgvs_pro,score\np.Cys61Gly,-2\n")

    p53 = protein_named("TP53").sequence
    structures.written(folder / "model.cif", structures.chain(p53))
    (folder / "p53.a2m").write_text(f">human\n{p53}\n>other\n{p53.replace('K', 'R')}\n")
    subprocess.run(["gzip", "p53.a2m"], cwd=folder, check=True)
    (folder / "database.fasta").write_text(f">KRAS\n{protein_named('KRAS').sequence}\n")
    (folder / "construct.fasta").write_text(f">tagged\nGS{RAS}\n")
    return folder


@pytest.fixture
def workplace(example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "work"))
    monkeypatch.setattr(learner, "TREES", 3)
    monkeypatch.setitem(learner.BOOSTING, "max_iter", 5)
    monkeypatch.setattr(calibration, "BOOTSTRAPS", 100)


@EACH_PAGE
def test_every_command_has_the_options_that_a_page_gives_it(page):
    for line in commands(page):
        program, *words = shlex.split(line, comments=True)
        command = typer.main.get_command(_application(words)) if program == "deogen" else None
        for word in words if command else ():
            if word.startswith("-"):
                assert word in [name for one in command.params for name in one.opts], line
            command = getattr(command, "commands", {}).get(word, command)


@pytest.mark.tools
@EACH_PAGE
def test_the_examples_of_a_page_run(page, workplace, run):
    for line in commands(page):
        program, *words = shlex.split(line, comments=True)
        if NOT_RUN.search(line) or {"genome.fa", "Pfam-A.hmm.gz"} & {*words}:
            continue
        if program == "deogen":
            status, _, log = run(*words)
            assert status == 0, (line, log)
        else:
            subprocess.run([program, *words], check=True, capture_output=True)
    for code in blocks(page, "python"):
        if not re.search(r'>>> |^rule |"proteome"', code, re.M):
            exec(code, {})
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.tools
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_of_a_docstring_run(name, workplace):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed


@EACH_PAGE
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs/python.md").read_text("utf-8").split("## Reference")[1]
    assert [name for name in deogen.__all__ if not re.search(rf"`{name}[`(]", reference)] == []
    assert all(getattr(deogen, name).__doc__ for name in deogen.__all__)


def test_the_readme_shows_what_its_command_prints(run):
    _, output, _ = run(*shlex.split(commands(ROOT / "README.md")[0])[1:])
    for part in blocks(ROOT / "README.md", "text")[0].split("...\n"):
        assert part in output


def test_the_figures_are_of_the_models_that_ship():
    for name in ("default", "deogen2"):
        card = json.loads((ROOT / "models" / name / "card.json").read_bytes())
        row = f"| `{name}` | {card['version']} | {card['figures']['overall']['variants']:,} |"
        assert row in marked("docs/accuracy.md", "models")
    # One run writes that table and these two.
    for line in marked("README.md", "headline").splitlines()[2:5]:
        _, _, column, ours, peer, _ = map(str.strip, line.split("|"))
        rows = {
            row.split(" | ")[0][2:]: row
            for row in marked("docs/accuracy.md", "clinvar").split("\n")
        }
        assert f"| {ours} (" in rows[column]
        assert f"| {peer.split()[-1]} (" in rows["AlphaMissense"]


def test_the_tutorial_shows_the_rows_that_it_gets(run):
    _, output, log = run("predict", "-i", ROOT / "docs/example/trio.vcf", "--sort", "score")
    header, _, *shown = marked("docs/tutorial.md", "tutorial-rows").splitlines()
    names, *rows = (line.split("\t") for line in output.splitlines())
    columns = [names.index(name) for name in header.strip("| ").split(" | ")]
    assert shown == [f"| {' | '.join(row[i] for i in columns)} |" for row in rows[: len(shown)]]
    assert blocks(ROOT / "docs/tutorial.md", "text") == [log]
