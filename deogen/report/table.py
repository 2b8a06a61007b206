"""The table of many variants' results."""

from collections import Counter
from typing import Any

from markupsafe import Markup

from deogen.model.model import Model
from deogen.prediction.batch import predict_source
from deogen.prediction.setup import Setup
from deogen.prediction.tally import Tally
from deogen.report.limits import within_limit
from deogen.report.numbers import score_text
from deogen.report.pages import render
from deogen.report.trust import LEVELS
from deogen.variants.readers.records import Source

Row = dict[str, Any]  # a result under the keys of JSON output


def result_rows(setup: Setup, source: Source, tally: Tally | None = None) -> list[Row]:
    source = within_limit(source)._replace(columns=[])
    tables = predict_source(setup, source, explain=False, tally=tally)
    return [row for table in tables for row in table.to_pylist()]


def table_html(
    title: str, model: Model, rows: list[Row], downloads: tuple[str, ...] = ()
) -> Markup:
    """`downloads` are the formats that the application offers for these results."""
    lines = [_line(number, row, model.threshold) for number, row in enumerate(rows, 1)]
    counts = Counter({"deleterious": 0, "benign": 0})
    counts.update(line["outcome"] for line in lines)
    return render(
        "results.html", title=title, model=model, lines=lines, counts=counts, downloads=downloads
    )


def _line(number: int, row: Row, threshold: float) -> dict[str, Any]:
    scored = row["score"] is not None
    return {
        "row": number,
        **{key: row[key] or "" for key in ("input", "accession", "gene", "variant", "evidence")},
        "score": score_text(row["score"]) if scored else "",
        "outcome": row["prediction"] or row["status"],
        "remark": " ".join(filter(None, [row["reason"], row["note"]])),
        "trained": bool(row["in_training"]),
        # Sorted by score, a stop or a frameshift must not sink below the benign rows.
        "rank": row["score"] if scored else threshold,
        "level": LEVELS.get(row["evidence"], 0),
    }
