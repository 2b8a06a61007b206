"""Figures that run along the sequence: the local view, and the heat map with its tracks.

Each is drawn for two widths. The parts of class `overview` suit a stretch squeezed into the page,
and those of class `close-up` suit `CELL` pixels a residue. A page switches between them.
"""

import base64
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from deogen.drawing import (
    BENIGN,
    DELETERIOUS,
    DOMAIN,
    INK,
    MUTED,
    RULE,
    UNSCORED,
    WASH,
    WILD_TYPE,
    Figure,
    across,
    box,
    channels,
    element,
    joined,
    key_entry,
    level,
    picture,
    pin,
    score_colours,
    score_text,
    shifted,
    steps,
    swatches,
    text,
    upright,
)
from deogen.errors import UsageError
from deogen.report.landscape import Landscape, Measure, known_text
from deogen.variants import humsavar
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution

CELL = 14
TOP = 28  # room for the variant's label
ROWS = "AVILMFYWCGPSTNQHKRDE"  # hydrophobic, aromatic, special, polar, then charged
ROW_ORDER = [AMINO_ACIDS.index(residue) for residue in ROWS]

_SAVED_WIDTH = 960
_LONGEST_CLOSE_UP = 120
_GUTTER = 58
_TRACK = 24
_TRACK_GAP = 6
_PLOT = 160
_TRACK_COLOUR = "#7d8a98"
_BAR_WIDTH = 240
_RULER = 38
_SHADES = 101
_TILE = 2000  # browsers refuse images as wide as titin
_LINE = 100  # letters in one text element

_CALL_STEP, _UNSCORED = 0x400, 0xFFFF


@dataclass(frozen=True)
class Stretch:
    """The residues that a figure shows, counted from 1, with both ends included."""

    first: int
    last: int

    @classmethod
    def within(cls, landscape: Landscape, first: int = 1, last: int | None = None) -> "Stretch":
        length = len(landscape.protein)
        last = length if last is None else last
        if not 1 <= first <= last <= length:
            raise UsageError(
                f"Residues {first} to {last} are not a stretch of {landscape.name}, "
                f"which runs from 1 to {length}."
            )
        return cls(first, last)

    def __str__(self) -> str:
        return f"residues {self.first} to {self.last}"

    def __len__(self) -> int:
        return self.last - self.first + 1

    def __contains__(self, position: int) -> bool:
        return self.first <= position <= self.last

    @property
    def rows(self) -> slice:
        return slice(self.first - 1, self.last)

    @property
    def is_short(self) -> bool:
        return len(self) <= _LONGEST_CLOSE_UP

    @property
    def width(self) -> int:
        return len(self) * CELL if self.is_short else _SAVED_WIDTH

    def share(self, position: float) -> float:
        """How far across the middle of a residue is."""
        return (position - self.first + 0.5) / len(self)


def local_view(
    landscape: Landscape, measure: Measure, change: Substitution | None, stretch: Stretch
) -> Figure:
    """Each position's mean as a bar from the measure's middle, over the range of its values."""
    cut = measure.middle
    scores = measure.values[stretch.rows]
    lowest, highest, mean = (
        np.nan_to_num(summary, nan=cut)
        for summary in (
            np.fmin.reduce(scores, 1),
            np.fmax.reduce(scores, 1),
            measure.means[stretch.rows],
        )
    )
    layers = [
        (highest, 0, RULE),
        (lowest, 0, "white"),
        (np.maximum(mean, cut), cut, DELETERIOUS),
        (np.minimum(mean, cut), cut, BENIGN),
    ]
    floor = TOP + _PLOT
    parts = [steps(tops, base, fill, y=TOP, height=_PLOT) for tops, base, fill in layers]
    parts += [level(floor - cut * _PLOT, MUTED), shifted(0, floor, _ruler(landscape, stretch))]
    if change and change.position in stretch:
        share, y = stretch.share(change.position), floor - measure.of(change) * _PLOT
        parts += [
            pin(str(change), share, TOP - 7, floor),
            element("circle", cx=across(share), cy=y, r=4, fill="white", stroke=INK),
        ]
    ticks = {0: "0", cut: score_text(cut), 1: "1"}
    return Figure(
        f"{measure.title} along {landscape.name}, {stretch}",
        joined(parts),
        floor + _RULER,
        stretch.width,
        key=swatches((BENIGN, "Low mean"), (DELETERIOUS, "High mean"), (RULE, "Range")),
        gutter=joined(_side_label(label, floor + 4 - at * _PLOT) for at, label in ticks.items()),
        gutter_width=_GUTTER,
    )


def heat_map(
    landscape: Landscape, measure: Measure, change: Substitution | None, stretch: Stretch
) -> Figure:
    """Every substitution's value, above tracks of what else is known of each position."""
    floor = TOP + len(ROWS) * CELL
    parts = [_cells(measure, stretch), shifted(0, floor, _ruler(landscape, stretch))]
    gutter = [_side_label(residue, TOP + 11 + row * CELL) for row, residue in enumerate(ROWS)]
    bottom = floor + _RULER + 4
    for label, track in _tracks(landscape, measure, stretch).items():
        parts.append(shifted(0, bottom, track, data_track=label))
        gutter.append(_side_label(label, bottom + 16))
        bottom += _TRACK + _TRACK_GAP
    if change and change.position in stretch:
        share, y = stretch.share(change.position), TOP + (ROWS.index(change.mutant) + 0.5) * CELL
        parts.append(pin(str(change), share, TOP - 7, TOP))
        parts += [
            element("circle", cx=across(share), cy=y, r=7, fill="none", **ring)
            for ring in ({"stroke": "white", "stroke_width": 5}, {"stroke": INK, "stroke_width": 2})
        ]
    return Figure(
        f"{measure.title} of each substitution in {landscape.name}, {stretch}",
        joined(parts),
        bottom,
        stretch.width,
        key=colour_bar(measure) + swatches((WILD_TYPE, "Reference"), x=_BAR_WIDTH),
        gutter=joined(gutter),
        gutter_width=_GUTTER,
    )


def _tracks(landscape: Landscape, measure: Measure, stretch: Stretch) -> dict[str, Markup]:
    """By label; only those that this protein has."""
    ground = box(0, 1, 0, _TRACK, WASH)

    def profile(values: np.ndarray) -> Markup:
        heights = np.nan_to_num(values[stretch.rows]) / max(np.nanmax(values), 1e-9)
        known = steps(np.isfinite(values[stretch.rows]).astype(float), 0, WASH, y=0, height=_TRACK)
        return known + steps(heights, 0, _TRACK_COLOUR, y=0, height=_TRACK)

    tracks = {}
    if measure.harm_is_rare:
        tracks["Harmful"] = ground + _marks(
            measure.calls.max(1) > 0, stretch, DELETERIOUS, 1, _TRACK - 2
        )
    if landscape.known:
        tracks["Known"], half = ground, _TRACK // 2
        for category, colour, y in [
            (humsavar.PATHOGENIC, DELETERIOUS, 1),
            (humsavar.BENIGN, BENIGN, half + 1),
        ]:
            flags = np.zeros(len(landscape.protein))
            flags[
                [
                    one.substitution.position - 1
                    for one in landscape.known
                    if one.category == category
                ]
            ] = 1
            tracks["Known"] += _marks(flags, stretch, colour, y, half - 2)
    if landscape.domains:
        tracks["Domains"] = shifted(0, 2, _domains(landscape, stretch), class_="domains")
    for label, values in [("Buried", landscape.burial), ("Conserv.", landscape.conservation)]:
        if np.isfinite(values).any():
            tracks[label] = profile(values)
    return tracks


def _marks(flags: np.ndarray, stretch: Stretch, colour: str, y: int, height: int) -> Markup:
    """A mark at each flagged position. None is lost when a long protein is squeezed to fit."""
    draw = partial(steps, base=0, fill=colour, y=y, height=height)
    heights = flags[stretch.rows].astype(float)
    if len(stretch) <= _SAVED_WIDTH:
        return draw(heights)
    columns = _SAVED_WIDTH // 2
    squeezed = np.maximum.reduceat(heights, np.arange(columns) * len(stretch) // columns)
    return _at_both_widths(stretch, [draw(squeezed)], [draw(heights)])


def _side_label(label: str, y: float) -> Markup:
    return text(label, _GUTTER - 8, y, "end", font_size=11)


def _colours(threshold: float) -> np.ndarray:
    """The shades of score, then the colours of a reference residue and of an unscored position."""
    shades = score_colours(np.linspace(0, 1, _SHADES), threshold)
    return np.vstack([shades, channels(WILD_TYPE), channels(UNSCORED)]).astype(np.uint8)


def _cells(measure: Measure, stretch: Stretch) -> Markup:
    def image(scores: np.ndarray, left: float, width: float) -> Markup:
        pixels = np.rint(np.nan_to_num(scores * (_SHADES - 1), nan=_SHADES)).astype(np.uint8)
        pixels[np.isnan(scores).all(1)] = _SHADES + 1
        place = {"x": across(left), "y": TOP, "width": across(width), "height": len(ROWS) * CELL}
        return picture(pixels.T, _colours(measure.middle), **place)

    scores, length = measure.values[stretch.rows, ROW_ORDER], len(stretch)
    tiles = [
        image(scores[start : start + _TILE], start / length, min(_TILE, length - start) / length)
        for start in range(0, length, _TILE)
    ]
    if length <= _SAVED_WIDTH:
        return joined(tiles)
    # With less than a pixel for each residue, a browser would drop columns, so they are averaged.
    starts = np.arange(_SAVED_WIDTH) * length // _SAVED_WIDTH
    totals = np.add.reduceat(np.nan_to_num(scores), starts)
    counts = np.add.reduceat(np.isfinite(scores), starts, dtype=int)
    averaged = totals / np.where(counts, counts, np.nan)
    return _at_both_widths(stretch, [image(averaged, 0, 1)], tiles)


def colour_bar(measure: Measure) -> Markup:
    shades, (low, high) = np.arange(_SHADES, dtype=np.uint8)[None], measure.ends
    left = 22 + round(6 * len(low))
    return key_entry(
        0,
        _BAR_WIDTH,
        text(f"0 {low}", 0, 12),
        picture(shades, _colours(measure.middle), x=left, y=3, width=76, height=10),
        text(f"{high} 1", left + 82, 12),
    )


def _at_both_widths(stretch: Stretch, overview: list[Markup], close_up: list[Markup]) -> Markup:
    return joined(
        element("g", *parts, class_=name, display=None if shown else "none")
        for name, parts, shown in [
            ("overview", overview, not stretch.is_short),
            ("close-up", close_up, stretch.is_short),
        ]
    )


def _ruler(landscape: Landscape, stretch: Stretch) -> Markup:
    def ticks(step: int, y: int) -> list[Markup]:
        return [
            upright(stretch.share(at), y, y + 4, MUTED)
            + text(str(at), across(stretch.share(at)), y + 16, "middle", font_size=11)
            for at in range(stretch.first + -stretch.first % step, stretch.last + 1, step)
            if stretch.last - at >= step / 4  # Any nearer the end, its number would be cut off.
        ]

    sequence = landscape.protein.sequence[stretch.rows]
    places = [str(CELL * offset + CELL // 2) for offset in range(_LINE)]
    letters = [
        shifted(start * CELL, 0, text(line, " ".join(places[: len(line)]), 14, "middle", fill=INK))
        for start in range(0, len(sequence), _LINE)
        for line in [sequence[start : start + _LINE]]
    ]
    steps_ = (unit * 10**power for power in range(6) for unit in (1, 2, 5))
    coarse = next(step for step in steps_ if len(stretch) <= 7 * step)
    fine = 10 if len(stretch) <= _TILE else 20
    return level(0, RULE) + _at_both_widths(stretch, ticks(coarse, 0), letters + ticks(fine, 18))


def _domains(landscape: Landscape, stretch: Stretch) -> Markup:
    boxes, overview, close_up = [level(10, RULE)], [], []
    for domain in landscape.domains:
        first, last = max(domain.start, stretch.first), min(domain.end, stretch.last)
        if first > last:
            continue
        left, right = stretch.share(first - 0.5), stretch.share(last + 0.5)
        tip = f"{domain.name} ({domain.family})\nResidues {domain.start} to {domain.end}"
        boxes.append(box(left, right, 0, 20, DOMAIN, rx=3, stroke="#8fb5a9", data_tip=tip))
        if (right - left) * _SAVED_WIDTH > 40:
            overview.append(_clipped_label(domain.name, left, right))
        # Repeated, so that a name is in sight wherever a long domain is scrolled to.
        close_up += [
            _clipped_label(domain.name, stretch.share(start - 0.5), right)
            for start in range(first, max(last - 15, first + 1), 50)
        ]
    return joined(boxes) + _at_both_widths(stretch, overview, close_up)


def _clipped_label(label: str, left: float, right: float) -> Markup:
    words = text(label, 5, 14, fill=INK, font_size=11, pointer_events="none")
    return element("svg", words, x=across(left), width=across(right - left), height=20)


def packed_cells(landscape: Landscape, measure: Measure) -> dict[str, Any]:
    """For the hover and keys of landscape.js. A cell is 16 bits: its call, then its thousandths."""
    calls = sorted(measure.words)
    codes = _thousandths(measure.values) + _CALL_STEP * np.searchsorted(calls, measure.calls)
    codes = np.nan_to_num(codes, nan=_UNSCORED).astype("<u2")[:, ROW_ORDER]
    known = defaultdict(list)
    for one in landscape.known:
        known[one.substitution.position].append((one.substitution.mutant, known_text(one)))
    return {
        "title": measure.title,
        "sequence": landscape.protein.sequence,
        "codes": base64.b64encode(codes.tobytes()).decode(),
        "calls": [{"words": measure.words[call], "harmful": call > 0} for call in calls],
        "means": _listed(measure.means, 3),
        "conservation": _listed(landscape.conservation, 2),
        "burial": _listed(landscape.burial, 2),
        "domains": [(domain.start, domain.end, domain.name) for domain in landscape.domains],
        "known": known,
        "rows": ROWS,
        "top": TOP,
        "cell_size": CELL,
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
