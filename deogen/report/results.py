"""The table of many variants' results, and its report with explanations stored behind it."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from markupsafe import Markup
from tqdm import tqdm

from deogen.drawing import score_text
from deogen.errors import DeogenError
from deogen.model.model import Model
from deogen.prediction.batch import Tally, predict_source
from deogen.prediction.result import predictions_of
from deogen.prediction.setup import Setup
from deogen.report.landscape import landscape_of
from deogen.report.pages import document, render
from deogen.report.variant import heading_html, landscape_html, variant_html
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.readers.records import Record, Source

MOST_VARIANTS = 100_000
MOST_BYTES = 50_000_000  # of a request to the server, after decompression
# A workbook stores a repeated cell once, and a VCF's record can give several rows.
_MOST_CHARACTERS = 4 * MOST_BYTES

Row = dict[str, Any]  # a result under the keys of JSON output, with its `row` and `urgency`

# Whole-protein figures cost time and bytes by the residue, so the highest scores get them first.
MAPPED_RESIDUES = 50_000
_BLOCK_ROWS = 100
_ROWS_OWN = ("evidence", "evidence_points", "note")


class TooLargeError(DeogenError):
    def __init__(self, limit: str) -> None:
        super().__init__(
            f"The input is over the limit of {limit}; split it, or use `deogen predict --input`, "
            "which has none."
        )
        self.limit = limit


def too_many_variants() -> TooLargeError:
    return TooLargeError(f"{MOST_VARIANTS:,} variants")


def too_many_bytes() -> TooLargeError:
    return TooLargeError(f"{MOST_BYTES // 10**6} MB after decompression")


def within_limit(source: Source) -> Source:
    """Read all the records now, so that too many are refused before any is scored."""
    records, characters = [], 0
    for record in source.records:
        records.append(record)
        characters += len(record.text) + sum(map(len, record.cells))
        if len(records) > MOST_VARIANTS:
            raise too_many_variants()
        if characters > _MOST_CHARACTERS:
            raise TooLargeError(f"{_MOST_CHARACTERS:,} characters in all its rows")
    return source._replace(records=iter(records))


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


def results_document(title: str, setup: Setup, rows: list[Row]) -> str:
    model = setup.predictor.model
    stored = render("stored.html", blocks=_blocks(setup, rows))
    return document(title, model.label, table_html(title, model, rows), stored)


def _blocks(setup: Setup, rows: list[Row]) -> Iterator[tuple[list[int], str]]:
    predictor = setup.predictor
    landscape = cache(partial(landscape_of, predictor))
    scored = [row for row in rows if row["score"] is not None]
    scored.sort(key=lambda row: -row["score"])
    room = MAPPED_RESIDUES
    with tqdm(total=len(scored), desc="Explaining", unit=" variants", delay=2, disable=None) as bar:
        for start in range(0, len(scored), _BLOCK_ROWS):
            block, pages = scored[start : start + _BLOCK_ROWS], {}
            changes = [(_protein(setup, row), parse_change(row["variant"])) for row in block]
            for row, plain in zip(block, predictions_of(predictor, changes), strict=True):
                # The file can add to the note, and can have benign evidence withheld.
                prediction = replace(plain, **{key: row[key] for key in _ROWS_OWN})
                protein, change = plain.protein, plain.substitution
                if len(protein) <= room:
                    room -= len(protein)
                    context = landscape_html(landscape(protein), change)
                else:
                    context = render("unmapped.html", prediction=prediction)
                explanation = variant_html(predictor.model, prediction)
                pages[row["row"]] = heading_html(protein, change) + explanation + context
            bar.update(len(block))
            yield list(pages), _packed(pages)


def _protein(setup: Setup, row: Row) -> Protein:
    own = setup.resolver.protein
    return own if own and own.accession == row["accession"] else human_proteome()[row["accession"]]


def _packed(pages: dict[int, Markup]) -> str:
    """Pages share most of their tags, too far apart for gzip to see, so each is stored once."""
    tags: dict[str, int] = {}
    indexed = {
        number: [tags.setdefault(tag, len(tags)) for tag in str(page).split("<")]
        for number, page in pages.items()
    }
    text = json.dumps({"tags": list(tags), "pages": indexed}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
