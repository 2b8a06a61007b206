"""The figures of a benchmark. Shape as well as colour tells predictors apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from deogen.drawing import (
    BENIGN,
    BENIGN_TINT,
    DELETERIOUS,
    DELETERIOUS_TINT,
    INK,
    MUTED,
    RULE,
    UNSCORED,
    WASH,
    WILD_TYPE,
    Figure,
    across,
    anchor_at,
    channels,
    element,
    joined,
    key_entry,
    level,
    panel,
    picture,
    score_colours,
    shifted,
    steps,
    swatches,
    text,
    upright,
    value_text,
)
from deogen.stats import spearman

# Okabe and Ito's colours, which stay distinct in each common kind of colour blindness.
_COLOURS = ("#0a84c8", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_SHAPES = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l5 5-5 5-5-5z",
    "M0-5l4.5 8.5h-9z",
    "M0 5l4.5-8.5h-9z",
    "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
)
_DASHES = (None, "7 3", "8 3 2 3", "2 2", "12 3", "5 2 2 2 2 2")
_KINDS = ("unsupervised", "supervised", "empirical", "meta", "experiment", "undeclared")
HIGHLIGHTED = len(_COLOURS)
METRIC_TITLES = {"spearman": "Spearman's correlation", "roc_auc": "ROC AUC"}

_ROW, _AXIS, _LETTER, _LONGEST_NAME = 20, 40, 7, 40  # pixels, but for the last
_RESIDUES = "GAVLIMFYWCPSTNQDEHKR"  # alike residues lie together
_CELL, _MOST_COLUMNS, _SHADES = 9, 400, 100


@dataclass(frozen=True)
class _Scale:
    """Places values between two shares of a length."""

    low: float
    high: float
    start: float = 0.02
    end: float = 0.98

    @classmethod
    def around(cls, values: ArrayLike, start: float = 0.02, end: float = 0.98) -> Self:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        margin = 0.04 * (high - low) or 0.05
        return cls(low - margin, high + margin, start, end)

    def __call__(self, value: ArrayLike) -> NDArray[np.float64]:
        return np.interp(np.asarray(value, float), (self.low, self.high), (self.start, self.end))

    @property
    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / 6.5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [n * step for n in range(first, last + 1)]

    def axis(self, title: str, top: float, bottom: float) -> Markup:
        """Upright grid lines, with their values and a title below."""
        parts = [text(title, across((self.start + self.end) / 2), bottom + 34, "middle", fill=INK)]
        for tick in self.ticks:
            share = float(self(tick))
            parts.append(upright(share, top, bottom, WASH))
            parts.append(text(value_text(tick), across(share), bottom + 15, "middle"))
        return joined(parts)


def ranking(table: pd.DataFrame, metric: str, title: str) -> Figure:
    """The rank score and the plain mean of each predictor, with their 95% intervals."""
    bottom, means = len(table) * _ROW, table[[metric, f"{metric}_low", f"{metric}_high"]]
    panels = [
        ("rank_score", "rank", "Rank score", _Scale(0, 1, 0.02, 0.45)),
        (metric, metric, f"Mean {METRIC_TITLES[metric]}", _Scale.around(means, 0.54)),
    ]
    parts = [_guides(len(table))]
    for column, stem, name, scale in panels:
        parts.append(scale.axis(name, 0, bottom))
        for place, row in enumerate(table.to_dict("records")):
            style = _KINDS.index(row["kind"] if row["kind"] in _KINDS else "undeclared")
            if pd.notna(row[f"{stem}_low"]):
                low, high = scale([row[f"{stem}_low"], row[f"{stem}_high"]])
                parts.append(_span(low, high, _middle(place), _COLOURS[style]))
            if pd.notna(row[column]):
                parts.append(_mark(style, float(scale(row[column])), _middle(place)))
    key = _key({style: kind for style, kind in enumerate(_KINDS) if kind in set(table.kind)})
    names = [f"{_short(n)} [{k}]" for n, k in zip(table.predictor, table.proteins, strict=True)]
    return _in_rows(title, joined(parts), names, 0, key)


def by_case(results: pd.DataFrame, metric: str, leaders: Sequence[str], title: str) -> Figure:
    """One row an assay or gene, one mark a predictor, and the best one's name at the right."""
    best = results.loc[results.groupby("name")[metric].idxmax()].sort_values(
        metric, ascending=False
    )
    top = (len(leaders) + 1) // 2 * _ROW + 10
    height_of = {name: top + _middle(place) for place, name in enumerate(best.name)}
    scale = _Scale.around(results[metric], end=0.66)
    axis_title = f"{METRIC_TITLES[metric]} on shared rows"
    parts = [
        shifted(0, top, _guides(len(best), 0.66)),
        scale.axis(axis_title, top, top + len(best) * _ROW),
    ]
    others = results[~results.predictor.isin(leaders)]
    for name, share in zip(others.name, scale(others[metric]), strict=True):
        parts.append(element("circle", cx=across(share), cy=height_of[name], r=2, fill=UNSCORED))
    for style, leader in enumerate(leaders):
        rows = results[results.predictor == leader]
        parts.append(_keyed(style, leader, style % 2 / 2, _middle(style // 2)))
        for name, share in zip(rows.name, scale(rows[metric]), strict=True):
            parts.append(_mark(style, share, height_of[name]))
    for name, winner in zip(best.name, best.predictor, strict=True):
        parts.append(text(_short(winner, 32), "68%", height_of[name] + 4, font_size=11))
    return _in_rows(title, joined(parts), list(map(_short, best.name)), top)


def curves(pathogenic: NDArray[np.bool_], scores: Mapping[str, NDArray], title: str) -> Figure:
    """ROC and precision-recall curves of some predictors, on the same rows."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    width, side = 720, 300
    left, right = _Scale(0, 1, 0.01, 0.45), _Scale(0, 1, 0.55, 0.99)
    heights = _Scale(0, 1, 24 + side, 24)

    def line(scale: _Scale, x: ArrayLike, y: ArrayLike, **look: object) -> Markup:
        points = np.column_stack([scale(x) * width, heights(y)]).round(0).astype(int)
        moved = np.append(True, np.diff(points, axis=0).any(axis=1))
        path = "M" + " ".join(f"{a},{b}" for a, b in points[moved].tolist())
        return element("path", d=path, fill="none", vector_effect="non-scaling-stroke", **look)

    lines = [line(left, [0, 1], [0, 1], stroke=RULE)]
    lines.append(line(right, [0, 1], [pathogenic.mean()] * 2, stroke=RULE))
    parts = [
        left.axis("False positive rate", 24, 24 + side),
        right.axis("Recall", 24, 24 + side),
        text("True positive rate", across(left.start), 12, fill=INK),
        text("Precision", across(right.start), 12, fill=INK),
    ]
    for tick in heights.ticks:
        parts += [_span(s.start, s.end, float(heights(tick)), WASH, 1) for s in (left, right)]
        parts.append(text(value_text(tick), "53.5%", float(heights(tick)) + 4, "end"))
    bottom = 24 + side + _AXIS
    for style, (name, values) in enumerate(scores.items()):
        look = {"stroke": _COLOURS[style], "stroke_dasharray": _DASHES[style], "stroke_width": 1.8}
        precision, recall, _ = precision_recall_curve(pathogenic, values)
        false, true, _ = roc_curve(pathogenic, values)
        lines.append(line(left, false, true, **look))
        lines.append(line(right, recall.repeat(2)[1:-1], precision.repeat(2)[:-2], **look))
        y = bottom + 6 + _middle(style)
        parts.append(element("line", x1=4, x2=34, y1=y, y2=y, **look))
        parts.append(text(_short(name), 42, y + 4, fill=INK))
    box = f"0 0 {width} {bottom}"
    parts.append(
        panel(*lines, width="100%", height=bottom, viewBox=box, preserveAspectRatio="none")
    )
    height = bottom + 6 + len(scores) * _ROW
    return Figure(title, joined(parts), height, width, gutter=_values(heights, 26), gutter_width=30)


def scatter(
    x: ArrayLike,
    y: ArrayLike,
    title: str,
    x_title: str,
    y_title: str,
    labels: Mapping[int, str] | None = None,
) -> Figure:
    """One dot a row, with Spearman's correlation. The rows of `labels` are named."""
    width, top, bottom = 440, 38, 398
    along, heights = _Scale.around(x), _Scale.around(y, bottom, top)
    shares, levels = along(x), heights(y)
    correlation = spearman(x, y)
    summary = f"n = {len(shares):,}" + (
        f", Spearman {value_text(round(correlation, 2))}" if correlation else ""
    )
    parts = [along.axis(x_title, top, bottom), text(y_title, 0, 12, fill=INK)]
    parts.append(text(summary, 0, 28))
    parts += [level(float(heights(tick)), WASH) for tick in heights.ticks]

    # Dots that would cover each other are drawn once, as dark as all of them.
    grid = np.column_stack([shares * width, levels]) / 2
    places, counts = np.unique(grid.round() * 2, axis=0, return_counts=True)
    opacities = 1 - (1 - np.clip(12 / math.sqrt(len(shares)), 0.08, 0.7)) ** counts
    dots = (
        element("circle", cx=f"{100 * a / width:.1f}%", cy=b, r=2, opacity=round(opacity, 2))
        for (a, b), opacity in zip(places.tolist(), opacities.tolist(), strict=True)
    )
    parts.append(element("g", *dots, fill=_COLOURS[0]))

    written: list[tuple[float, float]] = []
    for row, name in (labels or {}).items():
        share, height = float(shares[row]), float(levels[row])
        if all(abs(share - a) > 0.2 or abs(height - b) > 16 for a, b in written):
            written.append((share, height))
            parts.append(_mark(1, share, height))
            parts.append(text(name, across(share), height - 7, anchor_at(share), fill=INK))
    gutter = _values(heights, 42)
    return Figure(title, joined(parts), bottom + _AXIS, width, gutter=gutter, gutter_width=48)


def heat_maps(rows: pd.DataFrame, title: str) -> Figure:
    """The measured above the predicted damage of each `mutant`, both as percentiles.

    Only measured positions have a column. Below them is the mean difference at each.
    """
    changes = rows.mutant.str
    positions, column = np.unique(changes[1:-1].astype(int), return_inverse=True)
    line, wild_type = (changes[end].map(_RESIDUES.index).to_numpy() for end in (-1, 0))
    shades = score_colours(np.linspace(0, 1, _SHADES + 1), 0.5)
    colours = np.vstack([shades, channels(UNSCORED), channels(WILD_TYPE)]).astype(np.uint8)
    maps = {}
    for name in ("measured", "predicted"):
        pixels = maps[name.capitalize()] = np.full((20, len(positions)), _SHADES + 1, np.uint8)
        pixels[wild_type, column] = _SHADES + 2
        pixels[line, column] = (rows[f"{name}_percentile"] / 100 * _SHADES).round()
    gaps = (rows.measured_percentile - rows.predicted_percentile).groupby(column).mean().to_numpy()

    parts, letters, y = [], [], 0
    bands = math.ceil(len(positions) / _MOST_COLUMNS)
    for band in np.array_split(np.arange(len(positions)), bands):
        for name, pixels in maps.items():
            parts.append(text(name, 0, y + 12, fill=INK, font_weight=600))
            y += 18
            parts.append(picture(pixels[:, band], colours, y=y, width="100%", height=20 * _CELL))
            for place, letter in enumerate(_RESIDUES, 1):
                letters.append(text(letter, 6, y + place * _CELL - 1, "middle", font_size=9))
            y += 20 * _CELL + 6
        parts.append(text("Worse (up) or milder (down) than predicted", 0, y + 12, fill=INK))
        parts.append(steps(0.5 + gaps[band] / 200, 0.5, MUTED, y=y + 16, height=60))
        y += 76
        parts.append(_positions(positions[band], y))
        y += 34
    key = swatches(
        (BENIGN, "Mildest"),
        (BENIGN_TINT, "25%"),
        (DELETERIOUS_TINT, "75%"),
        (DELETERIOUS, "Worst"),
        (UNSCORED, "No value"),
        (WILD_TYPE, "Wild type"),
    )
    return Figure(title, joined(parts), y, 900, key, joined(letters), 16)


def outliers(rows: pd.DataFrame, title: str) -> Figure:
    """For each `mutant`, its measured and its predicted percentile of damage."""
    scale = _Scale(0, 100, 0.03, 0.96)
    parts = [scale.axis("Percentile of damage", 0, len(rows) * _ROW)]
    ends = scale(rows[["measured_percentile", "predicted_percentile"]]).tolist()
    for place, (measured, predicted) in enumerate(ends):
        y = _middle(place)
        parts += [
            _span(measured, predicted, y, RULE),
            _mark(0, measured, y),
            _mark(1, predicted, y),
        ]
    key = _key({0: "Measured", 1: "Predicted"})
    return _in_rows(title, joined(parts), list(rows.mutant), 0, key, width=440)


def _in_rows(
    title: str, body: Markup, names: list[str], top: int, key: str = "", width: int = 680
) -> Figure:
    # Capitals are a third wider than the mean letter.
    widths = (len(name) + sum(map(str.isupper, name)) / 3 for name in names)
    room = round(_LETTER * max(widths, default=0)) + 12
    gutter = joined(
        text(name, room - 8, top + _middle(place) + 4, "end", fill=INK)
        for place, name in enumerate(names)
    )
    return Figure(title, body, top + len(names) * _ROW + _AXIS, width, Markup(key), gutter, room)


def _positions(positions: NDArray, y: int) -> Markup:
    """An axis of columns, with a stroke wherever positions are skipped."""
    count = len(positions)
    parts = [
        upright((n + 1) / count, y - 60, y, RULE) for n in np.flatnonzero(np.diff(positions) > 5)
    ]
    tens = np.flatnonzero(positions % 10 == 0)
    columns = tens if len(tens) > 2 else np.arange(count)
    for column in columns[:: math.ceil(len(columns) / 12)].tolist():
        share = (column + 0.5) / count
        parts.append(upright(share, y, y + 4, MUTED))
        anchor = "middle" if share < 0.98 else "end"
        parts.append(text(str(positions[column]), across(share), y + 16, anchor))
    return joined(parts)


def _values(heights: _Scale, x: int) -> Markup:
    return joined(text(value_text(t), x, float(heights(t)) + 4, "end") for t in heights.ticks)


def _guides(count: int, end: float = 1) -> Markup:
    return joined(_span(0, end, _middle(place), WASH, 1) for place in range(count))


def _middle(place: int) -> int:
    return place * _ROW + _ROW // 2


def _span(left: float, right: float, y: float, colour: str, thickness: float = 2) -> Markup:
    ends = {"x1": across(left), "x2": across(right), "y1": y, "y2": y}
    return element("line", stroke=colour, stroke_width=thickness, **ends)


def _mark(style: int, share: float, y: float) -> Markup:
    return panel(element("path", d=_SHAPES[style], fill=_COLOURS[style]), x=across(share), y=y)


def _key(names: Mapping[int, str]) -> Markup:
    """A legend of marks, by style."""
    return joined(
        key_entry(110 * place, 110, _keyed(style, name, 0, 8))
        for place, (style, name) in enumerate(names.items())
    )


def _keyed(style: int, name: str, share: float, y: float) -> Markup:
    label = text(_short(name, 36), across(share), y + 4, dx=10, fill=INK)
    return shifted(6, 0, _mark(style, share, y), label)


def _short(name: str, longest: int = _LONGEST_NAME) -> str:
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"
