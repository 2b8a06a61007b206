"""Follows the contributing page, on a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import deogen
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "contributing.md").read_text()
TRAIN_AND_PREDICT = """
import json, deogen
from deogen.cli import main
from deogen.model import learner
learner.TREES = 10
try: main("train --labels labels.csv --folds 3 --jobs 1 -o my-model".split())
except SystemExit as stopped: assert not stopped.code
new, old = (deogen.predict("BRAF", "E586K", model=name) for name in ("my-model", "default"))
print(json.dumps([new.inputs["charge"], new.summary, old.score]))
"""


def labels():
    """Model-labelled: a change is harmful just where it turns an acid into a base."""
    random, lines = np.random.default_rng(0), ["protein,change,label"]
    for protein in (human_proteome()[index] for index in range(500, 20_000, 1000)):
        for position in random.permutation(len(protein) - 1)[:60] + 2:
            old = protein.sequence[position - 1]
            new = random.choice(list("KR" if old in "DE" else AMINO_ACIDS.replace(old, "")))
            lines.append(f"{protein.accession},{old}{position}{new},{int(old in 'DE')}")
    return "\n".join(lines)


def test_a_feature_is_one_module_and_one_line(tmp_path):
    shutil.copytree(ROOT / "deogen", tmp_path / "deogen")
    for data in ("features", "models"):
        (tmp_path / data).symlink_to(ROOT / data)
    module, code = re.search(r"here `(\S+)`.*?```python\n(.*?)```", PAGE, re.S).groups()
    (tmp_path / module).write_text(textwrap.dedent(code))
    line, name, file = re.search(r"Add `(.+)` to the end of `(\w+)` in `(\S+)`", PAGE).groups()
    registry = tmp_path / file
    registry.write_text(re.sub(rf"({name} = \([^)]*)", rf"\1{line}", registry.read_text()))
    (tmp_path / "labels.csv").write_text(labels())

    done = subprocess.run(
        [sys.executable, "-c", TRAIN_AND_PREDICT],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    charge, summary, old_score = json.loads(done.stdout.splitlines()[-1])
    assert charge == 2
    assert "Lysine reverses the charge of glutamic acid." in summary
    assert "charge" in (tmp_path / "my-model" / "card.md").read_text()
    assert old_score == deogen.predict("BRAF", "E586K").score


def test_the_files_that_the_page_names_exist():
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", PAGE, re.M)
    named = [
        f"{package}/{file}" for package, cell in rows for file in re.findall(r"`(\S+\.py)`", cell)
    ]
    assert len(named) > 10
    assert [path for path in named if not (ROOT / "deogen" / path).is_file()] == []
