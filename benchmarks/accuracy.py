"""Regenerate every accuracy figure in docs/accuracy.md.

    python -m benchmarks.accuracy --data ../shared/data --models DIR

DIR holds `default` and `deogen2`, trained with --keep-folds, and perhaps `deogen2-protein` and
`deogen2-variant`, trained with those splits.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.accuracy_tables import brca1, clinvar, humsavar, reference, scans
from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import Part, targets_table
from benchmarks.pages import DOCS, rewrite, table
from deogen.errors import DeogenError

PAGE = DOCS / "accuracy.md"
PARTS = {
    "clinvar": clinvar.measure,
    "humsavar": humsavar.measure,
    "scans": scans.measure,
    "reference": reference.measure,
    "brca1": brca1.measure,
}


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
    parser.add_argument("--page", type=Path, default=PAGE)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, help="leave the other tables as they are"
    )
    options = parser.parse_args(arguments)
    os.environ.setdefault("DEOGEN_MIRROR", str(options.data))

    inputs = Inputs(options.data, options.models)
    tables, parts = {"models": _models(inputs)}, list[Part]()
    for name in options.only or PARTS:
        print(f"Measuring: {name}", file=sys.stderr)
        parts.append(PARTS[name](inputs))
        tables |= parts[-1].tables
    summary = targets_table([target for part in parts for target in part.targets])
    rewrite(options.page, tables if options.only else tables | {"targets": summary})
    print(summary)


if __name__ == "__main__":
    try:
        main()
    except DeogenError as error:
        sys.exit(str(error))
