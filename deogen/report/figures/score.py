"""A score against its threshold, and among the other scores of its protein."""

import numpy as np

from deogen.drawing import (
    BENIGN,
    BENIGN_TINT,
    DELETERIOUS,
    DELETERIOUS_TINT,
    MUTED,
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
from deogen.report.landscape import Landscape
from deogen.variants.substitution import Substitution

_BINS = 40
_TOP, _FLOOR = 30, 170


def gauge(change: Substitution, score: float, threshold: float) -> Figure:
    parts = [
        box(0, threshold, 30, 12, BENIGN_TINT),
        box(threshold, 1, 30, 12, DELETERIOUS_TINT),
        upright(threshold, 26, 48, MUTED),
        text("0 benign", 0, 61, fill=BENIGN),
        text("deleterious 1", "100%", 61, "end", fill=DELETERIOUS),
        text(f"threshold {score_text(threshold)}", across(threshold), 61, anchor_at(threshold)),
        pin(str(change), score, 21, 42),
    ]
    title = f"{change} scores {score_text(score)} against a threshold of {score_text(threshold)}"
    return Figure(title, joined(parts), 66)


def distribution(landscape: Landscape, change: Substitution | None) -> Figure:
    """How the scores of all the protein's substitutions are spread."""
    scored = ~np.isnan(landscape.scores)
    counts, edges = np.histogram(landscape.scores[scored], _BINS, (0, 1))
    harmful, _ = np.histogram(landscape.scores[landscape.deleterious], edges)
    shares = counts / counts.sum()
    step = next(step for step in (0.02, 0.05, 0.1, 0.2, 0.5) if shares.max() <= 4 * step)
    scale = (_FLOOR - _TOP) / max(shares.max(), step)
    ticks = np.arange(0, max(shares.max(), step) + 1e-9, step).tolist()

    parts = [level(_FLOOR - tick * scale, WASH) for tick in ticks]
    for low, high, count, above in zip(edges, edges[1:], counts, harmful, strict=False):
        height, upper = count / counts.sum() * scale, above / counts.sum() * scale
        tip = f"Scores {score_text(low)} to {score_text(high)}\n{count:,} substitutions"
        parts += [
            box(low, high - 0.003, _FLOOR - height, upper, DELETERIOUS_TINT),
            box(low, high - 0.003, _FLOOR - height + upper, height - upper, BENIGN_TINT),
            hoverable(tip, low, high, _FLOOR),
        ]
    parts += [
        upright(landscape.threshold, _TOP, _FLOOR, MUTED, stroke_dasharray="3 3"),
        score_axis(_FLOOR + 16),
        text("Score (dashed: the threshold)", "50%", _FLOOR + 34, "middle"),
    ]
    if change:
        parts.append(pin(str(change), landscape.score_of(change), _TOP - 8, _FLOOR))
    return Figure(
        f"Scores of all {counts.sum():,} substitutions in {landscape.name}",
        joined(parts),
        _FLOOR + 40,
        key=swatches((BENIGN_TINT, "Benign"), (DELETERIOUS_TINT, "Deleterious")),
        gutter=joined(text(f"{tick:.0%}", 30, _FLOOR + 4 - tick * scale, "end") for tick in ticks),
        gutter_width=38,
    )
