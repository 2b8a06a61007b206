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
from deogen.variants.readers.records import Record, Source

Row = dict[str, Any]  # a result under the keys of JSON output, with its `row` and `urgency`


def result_rows(setup: Setup, source: Source, tally: Tally | None = None) -> list[Row]:
    """In the input's order. `urgency` falls as in `deogen predict --sort score`."""
    records = (_numbered(*pair) for pair in enumerate(within_limit(source).records, 1))
    numbered = source._replace(columns=["row"], records=records)
    tables = predict_source(setup, numbered, explain=False, sort=True, tally=tally)
    rows = [row for table in tables for row in table.to_pylist()]
    for place, row in enumerate(rows):
        row |= {"row": int(row["row"]), "urgency": -place}
    return sorted(rows, key=lambda row: row["row"])


def _numbered(number: int, record: Record) -> Record:
    """With its number in place of the user's own cells, which the table does not show."""
    mentions = [mention._replace(cells=()) for mention in record.mentions]
    return record._replace(cells=[str(number)], mentions=mentions)


def table_html(
    title: str, model: Model, rows: list[Row], downloads: tuple[str, ...] = ()
) -> Markup:
    """`downloads` are the formats that the application offers for these results."""
    lines = [_line(row) for row in rows]
    counts = Counter({"deleterious": 0, "benign": 0})
    counts.update(line["outcome"] for line in lines)
    return render(
        "results.html", title=title, model=model, lines=lines, counts=counts, downloads=downloads
    )


def _line(row: Row) -> dict[str, Any]:
    scored = row["score"] is not None
    return {
        "row": row["row"],
        **{key: row[key] or "" for key in ("input", "accession", "gene", "variant", "evidence")},
        "score": score_text(row["score"]) if scored else "",
        "outcome": row["prediction"] or row["status"],
        "remark": " ".join(filter(None, [row["reason"], row["note"]])),
        "trained": bool(row["in_training"]),
        "urgency": row["urgency"],
        "level": row["evidence_points"] or 0,
    }
