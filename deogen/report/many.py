"""The report of many variants: their table, with each one's explanation stored behind it."""

import base64
import gzip
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from markupsafe import Markup
from tqdm import tqdm

from deogen.prediction.result import predictions_of
from deogen.prediction.setup import Setup
from deogen.report.landscape import landscape_of
from deogen.report.pages import document, render
from deogen.report.table import Row, table_html
from deogen.report.views import heading_html, landscape_html, variant_html
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein, human_proteome

# Whole-protein figures cost time and bytes by the residue, so the highest scores get them first.
MAPPED_RESIDUES = 50_000
_BLOCK_ROWS = 100
_ROWS_OWN = ("evidence", "evidence_points", "note")


def many_html(title: str, setup: Setup, rows: list[Row]) -> str:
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
