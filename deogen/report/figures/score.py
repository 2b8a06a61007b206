"""A score against its threshold, and among the other scores of its protein."""

from itertools import pairwise

import numpy as np

from deogen.drawing import (
    BENIGN_TINT,
    DELETERIOUS_TINT,
    MUTED,
    NEUTRAL,
    WASH,
    Figure,
    across,
    anchor_at,
    box,
    hoverable,
    joined,
    level,
    pin,
    score_axis,
    score_text,
    swatches,
    text,
    upright,
)
from deogen.report.landscape import Landscape, Measure
from deogen.variants.substitution import Substitution

_BINS = 40
_TOP, _FLOOR = 30, 170


def gauge(change: Substitution, score: float, threshold: float) -> Figure:
    parts = [
        box(0, threshold, 30, 12, BENIGN_TINT),
        box(threshold, 1, 30, 12, DELETERIOUS_TINT),
        upright(threshold, 26, 48, MUTED),
        text("0", 0, 61),
        text("1", "100%", 61, "end"),
        text(f"threshold {score_text(threshold)}", across(threshold), 61, anchor_at(threshold)),
        pin(str(change), score, 21, 42),
    ]
    title = f"{change} scores {score_text(score)} against a threshold of {score_text(threshold)}"
    return Figure(title, joined(parts), 66)


def distribution(landscape: Landscape, measure: Measure, change: Substitution | None) -> Figure:
    """How the values of all the protein's substitutions are spread."""
    counts, edges = np.histogram(measure.values[np.isfinite(measure.values)], _BINS, (0, 1))
    harmful, _ = np.histogram(measure.values[measure.calls > 0], edges)
    harmless, _ = np.histogram(measure.values[measure.calls < 0], edges)
    shares = counts / counts.sum()
    step = next(step for step in (0.02, 0.05, 0.1, 0.2, 0.5) if shares.max() <= 4 * step)
    scale = (_FLOOR - _TOP) / max(shares.max(), step)
    ticks = np.arange(0, max(shares.max(), step) + 1e-9, step).tolist()

    parts = [level(_FLOOR - tick * scale, WASH) for tick in ticks]
    for index, (low, high) in enumerate(pairwise(edges)):
        height, upper, lower = (
            n[index] / counts.sum() * scale for n in (counts, harmful, harmless)
        )
        layers = [
            (height, DELETERIOUS_TINT),
            (height - upper, NEUTRAL),
            (lower, BENIGN_TINT),
            (0, ""),
        ]
        parts += [
            box(low, high - 0.003, _FLOOR - top, top - bottom, colour)
            for (top, colour), (bottom, _) in pairwise(layers)
            if top - bottom > 1e-9
        ]
        span = f"{measure.title} {score_text(low)} to {score_text(high)}"
        tip = f"{span}\n{counts[index]:,} substitutions"
        parts.append(hoverable(tip, low, high, _FLOOR))
    parts += [score_axis(_FLOOR + 16), text(measure.title, "50%", _FLOOR + 34, "middle")]
    if change:
        parts.append(pin(str(change), measure.of(change), _TOP - 8, _FLOOR))
    low_end, high_end = (end[0].upper() + end[1:] for end in measure.ends)
    key = [(BENIGN_TINT, low_end), (DELETERIOUS_TINT, high_end)] if measure.calls.any() else []
    if counts.sum() > harmful.sum() + harmless.sum():
        key.append((NEUTRAL, "Neither" if key else "Substitutions"))
    return Figure(
        f"{measure.title} of all {counts.sum():,} substitutions in {landscape.name}",
        joined(parts),
        _FLOOR + 40,
        key=swatches(*key),
        gutter=joined(text(f"{tick:.0%}", 30, _FLOOR + 4 - tick * scale, "end") for tick in ticks),
        gutter_width=38,
    )
