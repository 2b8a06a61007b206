"""Print every accuracy table, and rewrite those that the README and the docs show.

    python -m benchmarks.accuracy --data ../shared/data --models DIR

DIR holds `default` and `deogen2`, trained with --keep-folds, and perhaps `deogen2-protein` and
`deogen2-variant`, trained with those splits. The part `spread` reads what
`deogen scan --all -o DIR/proteome` wrote.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.accuracy_tables import brca1, clinvar, evidence, humsavar, panels, reference, scans
from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import HEADLINE_COLUMNS, Part
from benchmarks.pages import DOCS, rewrite, table
from deogen.errors import DeogenError

PARTS = {
    "clinvar": clinvar.measure,
    "evidence": evidence.measure,
    "panels": panels.measure,
    "humsavar": humsavar.measure,
    "scans": scans.measure,
    "test-scans": scans.measure_test_scans,
    "reference": reference.measure,
    "brca1": brca1.measure,
    "spread": evidence.measure_spread,
}
_IN_HEADLINE = {"clinvar", "scans", "test-scans"}


def _models(inputs: Inputs) -> str:
    rows = [
        [
            f"`{name}`",
            predictor.model.version,
            f"{card.figures['overall']['variants']:,}",
            str(len(card.scans)),
            f"{card.clusters['largest_share']:.0%}",
        ]
        for name, predictor in inputs.predictors.items()
        for card in [predictor.model.card]
    ]
    return table(["Model", "Version", "Labels", "Scans", "Labels in the largest cluster"], rows)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, help="leave the other tables as they are"
    )
    options = parser.parse_args(arguments)
    os.environ.setdefault("DEOGEN_MIRROR", str(options.data))

    inputs = Inputs(options.data, options.models)
    headlines, names = list[list[str]](), options.only or list(PARTS)
    _publish({"models": _models(inputs)})
    for name in names:
        print(f"Measuring: {name}", file=sys.stderr)
        part: Part = PARTS[name](inputs)
        _publish(part.tables)
        headlines += part.headlines
    if {*names} >= _IN_HEADLINE:
        _publish({"headline": table(HEADLINE_COLUMNS, headlines)})


def _publish(tables: dict[str, str]) -> None:
    for name, body in tables.items():
        print(f"## {name}\n\n{body}\n", flush=True)
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        text = page.read_text("utf-8")
        if shown := {name: body for name, body in tables.items() if f"<!-- {name} -->" in text}:
            rewrite(page, shown)


if __name__ == "__main__":
    try:
        main()
    except DeogenError as error:
        sys.exit(str(error))
