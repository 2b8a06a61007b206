"""The numbers behind a protein's figures, packed for the hover and keys of figures.js."""

import base64
from typing import Any

import numpy as np

from deogen.report.figures.sequence import CELL, ROW_ORDER, ROWS, TOP
from deogen.report.landscape import Landscape
from deogen.variants.substitution import Substitution

_DELETERIOUS, _UNSCORED = 0x8000, 0xFFFF


def packed_cells(landscape: Landscape, change: Substitution | None) -> dict[str, Any]:
    """A cell is 16 bits: its score in thousandths, and its verdict in the highest."""
    thousandths = _thousandths(landscape.scores) + _DELETERIOUS * landscape.deleterious
    codes = np.nan_to_num(thousandths, nan=_UNSCORED).astype("<u2")[:, ROW_ORDER]
    return {
        "sequence": landscape.protein.sequence,
        "scores": base64.b64encode(codes.tobytes()).decode(),
        "means": _listed(landscape.means, 3),
        "conservation": _listed(landscape.conservation, 2),
        "domains": [(domain.start, domain.end, domain.name) for domain in landscape.domains],
        "position": change.position if change else 1,
        "row": ROWS.index(change.mutant) if change else 0,
        "rows": ROWS,
        "top": TOP,
        "cell": CELL,
    }


def _thousandths(scores: np.ndarray) -> np.ndarray:
    rounded = np.rint(scores * 1000)
    # Multiplying can move a score across a half; those must round as they do when printed.
    halves = np.abs(scores * 1000 - rounded) > 0.499
    rounded[halves] = [round(round(score, 3) * 1000) for score in scores[halves].tolist()]
    return rounded


def _listed(values: np.ndarray, decimals: int) -> list[float | None]:
    return [
        None if value != value else value for value in values.astype(float).round(decimals).tolist()
    ]
