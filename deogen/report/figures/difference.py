"""How unlike two amino acids are, as the paper's "General" section shows it."""

from typing import NamedTuple

import numpy as np

from deogen.report.figures.drawing import Figure, box, joined, shifted, text
from deogen.report.figures.palette import INK, MUTED, WASH
from deogen.report.numbers import value_text
from deogen.variants.chemistry import BLOSUM62, CHARGE, HYDROPATHY, VOLUME
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN
from deogen.variants.substitution import Substitution

_ROW = 36


class Difference(NamedTuple):
    name: str
    share: float  # of the greatest difference that there can be
    detail: str


def differences(change: Substitution) -> list[Difference]:
    before, after = AMINO_ACIDS.index(change.wild_type), AMINO_ACIDS.index(change.mutant)
    # BLOSUM62 runs from the lowest score of an unchanged residue down to the lowest of all.
    same, furthest = BLOSUM62.diagonal()[:UNKNOWN].min(), BLOSUM62.min()
    blosum = float(BLOSUM62[before, after])
    found = [Difference("BLOSUM62", float((same - blosum) / (same - furthest)), value_text(blosum))]
    for name, scale, unit in [
        ("Size", VOLUME, " Å³"),
        ("Hydrophobicity", HYDROPATHY, ""),
        ("Charge", CHARGE, ""),
    ]:
        share = float(abs(scale[before] - scale[after]) / np.ptp(scale))
        detail = f"{value_text(scale[before])} to {value_text(scale[after])}{unit}"
        found.append(Difference(name, share, detail))
    return found


def overall_difference(change: Substitution) -> float:
    """The mean of the four differences, from 0 to 1."""
    return float(np.mean([part.share for part in differences(change)]))


def difference(change: Substitution) -> Figure:
    rows = [
        shifted(
            0,
            row * _ROW,
            text(part.name, 0, 12, fill=INK),
            text(part.detail, 104, 12),
            text(f"{part.share:.0%}", "100%", 12, "end", fill=INK, font_weight=600),
            box(0, 1, 19, 5, WASH, rx=2.5),
            box(0, part.share, 19, 5, MUTED, rx=2.5),
        )
        for row, part in enumerate(differences(change))
    ]
    title = f"The amino acids differ by {overall_difference(change):.0%}"
    return Figure(title, joined(rows), len(rows) * _ROW - 8, width=340)
