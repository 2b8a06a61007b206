"""The Figure type, and the colours, SVG elements and numbers that figures are made of.

Horizontal places are percentages and vertical ones are pixels, so that one drawing fills any
width while its text keeps its size.
"""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike, NDArray

from deogen.errors import UsageError
from deogen.io.files import written_whole

# Blue against orange stays distinct in each common kind of colour blindness.
INK = "#1c2733"
MUTED = "#566473"
RULE = "#d5dce3"
NEUTRAL = "#c3cad2"
WASH = "#eef1f4"
BENIGN = "#2166a5"
BENIGN_TINT = "#9dc2e0"
DELETERIOUS = "#b4470f"
DELETERIOUS_TINT = "#f0b88f"
WILD_TYPE = "#4a5561"
UNSCORED = "#b0b0b0"
DOMAIN = "#d3e6e0"

_SCALE = (BENIGN, BENIGN_TINT, "#f6f5f2", DELETERIOUS_TINT, DELETERIOUS)

FONTS = {weight: Path(__file__).with_name("fonts") / f"inter-{weight}.ttf" for weight in (400, 600)}
NOTHING = Markup()
KEY_HEIGHT = 26
_MARGIN = 20
_TITLE_HEIGHT = 32

_MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True, repr=False)
class Figure:
    """A drawing that shows in notebooks and saves as SVG or PNG."""

    title: str
    body: Markup
    height: int
    width: int = 560  # of the body when saved; a page gives it the room that there is
    key: Markup = NOTHING  # the legend, above the body
    gutter: Markup = NOTHING  # labels left of the body, which stay put while it scrolls
    gutter_width: int = 0

    @property
    def svg(self) -> str:
        """The figure as an SVG document, with its title."""
        left = _MARGIN + self.gutter_width
        top = _MARGIN + _TITLE_HEIGHT + (KEY_HEIGHT if self.key else 0)
        width = max(left + self.width, _MARGIN + 8 * len(self.title)) + _MARGIN
        height = top + self.height + _MARGIN
        return str(
            element(
                "svg",
                element("title", self.title),
                element("rect", width=width, height=height, fill="white"),
                text(self.title, _MARGIN, _MARGIN + 12, fill=INK, font_size=14, font_weight=600),
                shifted(_MARGIN, top - KEY_HEIGHT, self.key),
                shifted(_MARGIN, top, self.gutter),
                panel(self.body, x=left, y=top, width=self.width, height=self.height),
                xmlns="http://www.w3.org/2000/svg",
                width=width,
                height=height,
                viewBox=f"0 0 {width} {height}",
                font_family="Inter, Helvetica, Arial, sans-serif",
                font_size=12,
            )
        )

    def png(self, scale: float = 2) -> bytes:
        """The figure as a PNG file's bytes, with `scale` pixels to each of the SVG's."""
        from resvg_py import svg_to_bytes

        fonts = [str(path) for path in FONTS.values()]
        return svg_to_bytes(self.svg, zoom=scale, font_files=fonts, skip_system_fonts=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure as SVG or PNG, as the file's suffix says."""
        path = Path(path)
        suffix = path.suffix.lower()
        if suffix not in (".svg", ".png"):
            raise UsageError(f"A figure is saved as .svg or .png, and {path.name} is neither.")
        with written_whole(path) as scratch:
            scratch.write_bytes(self.png() if suffix == ".png" else self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"


def element(tag: str, *children: str, **attributes: object) -> Markup:
    """An SVG element. Text is escaped, `font_size` means `font-size`, and None is left out."""
    listed = "".join(map(_attribute, attributes, attributes.values()))
    return Markup(f"<{tag}{listed}>{''.join(map(escape, children))}</{tag}>")


# Most attributes recur, and a file's report draws millions of them.
@lru_cache(maxsize=1024)
def _attribute(name: str, value: object) -> str:
    if value is None:
        return ""
    written = f"{value:.7g}" if isinstance(value, float | int) else escape(value)
    return f' {name.rstrip("_").replace("_", "-")}="{written}"'


def joined(parts: Iterable[str]) -> Markup:
    return NOTHING.join(parts)


def across(share: float) -> str:
    """The place, or the width, that is a share of the figure's width."""
    return f"{100 * share:.4f}".rstrip("0").rstrip(".") + "%"


def text(
    words: str, x: float | str, y: float, anchor: str | None = None, **attributes: object
) -> Markup:
    return element("text", words, x=x, y=y, text_anchor=anchor, **{"fill": MUTED, **attributes})


def box(
    left: float, right: float, y: float, height: float, fill: str, **attributes: object
) -> Markup:
    """A rectangle between two shares of the width, in either order."""
    x, width = across(min(left, right)), across(abs(right - left))
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **attributes)


def upright(share: float, top: float, bottom: float, stroke: str, **attributes: object) -> Markup:
    x = across(share)
    return element("line", x1=x, x2=x, y1=top, y2=bottom, stroke=stroke, **attributes)


def level(y: float, stroke: str, **attributes: object) -> Markup:
    return element("line", x1=0, x2="100%", y1=y, y2=y, stroke=stroke, **attributes)


def shifted(x: float, y: float, *children: str, **attributes: object) -> Markup:
    return element("g", *children, transform=f"translate({x:g} {y:g})", **attributes)


def panel(*children: str, **attributes: object) -> Markup:
    return element("svg", *children, overflow="visible", **attributes)


def hoverable(tip: str, left: float, right: float, height: float) -> Markup:
    """An unseen rectangle that gives details under the pointer."""
    return box(left, right, 0, height, "none", pointer_events="all", data_tip=tip)


def anchor_at(share: float) -> str:
    """The anchor that keeps a short label inside the figure."""
    return "start" if share < 0.15 else "end" if share > 0.85 else "middle"


def score_axis(y: float) -> Markup:
    return joined(
        text(f"{score:g}", across(score), y, anchor_at(score)) for score in (0, 0.25, 0.5, 0.75, 1)
    )


def pin(label: str, share: float, top: float, bottom: float) -> Markup:
    """The mark of the variant: a labelled line with a dot at its head."""
    return joined(
        [
            upright(share, top, bottom, INK, stroke_width=1.5),
            element("circle", cx=across(share), cy=top, r=3.5, fill=INK),
            text(label, across(share), top - 8, anchor_at(share), fill=INK, font_weight=600),
        ]
    )


def steps(heights: NDArray, base: float, fill: str, *, y: float, height: float) -> Markup:
    """Touching bars across the whole width, from `base` to each height; both run from 0 to 1."""
    tops = np.rint(200 * (1 - heights)).astype(int).tolist()
    floor = round(200 * (1 - base))
    outline = f"M0 {floor}" + "".join(f"V{top}h1" for top in tops) + f"V{floor}z"
    return element(
        "svg",
        element("path", d=outline, fill=fill),
        y=y,
        width="100%",
        height=height,
        viewBox=f"0 0 {len(tops)} 200",
        preserveAspectRatio="none",
    )


def picture(pixels: NDArray[np.uint8], colours: NDArray[np.uint8], **attributes: object) -> Markup:
    """An embedded image whose pixels are indexes into `colours`, stretched to its box."""
    from PIL import Image

    image, png = Image.fromarray(np.ascontiguousarray(pixels)), io.BytesIO()
    image.putpalette(colours.tobytes())
    image.save(png, "PNG", compress_level=3)
    return element(
        "image",
        href="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        preserveAspectRatio="none",
        style="image-rendering:pixelated",
        **attributes,
    )


def key_entry(x: int, width: int, *children: str) -> Markup:
    """Part of a legend. Inside an SVG it stands at `x`; a page lets the entries wrap instead."""
    return element("svg", *children, x=x, width=width, height=18)


def swatches(*entries: tuple[str, str], x: int = 0) -> Markup:
    """A legend of (colour, label) pairs."""
    parts = []
    for colour, label in entries:
        width = 28 + round(6.4 * len(label))
        swatch = element("rect", y=3, width=10, height=10, rx=2, fill=colour)
        parts.append(key_entry(x, width, swatch, text(label, 15, 12)))
        x += width
    return joined(parts)


def channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def score_colours(scores: ArrayLike, threshold: float) -> NDArray[np.uint8]:
    """Red, green and blue for each score, on a scale that is palest at the threshold."""
    stops = [0, threshold / 2, threshold, (1 + threshold) / 2, 1]
    ramps = zip(*map(channels, _SCALE), strict=True)
    values = np.asarray(scores, np.float64)
    return np.stack([np.interp(values, stops, ramp) for ramp in ramps], -1).round().astype(np.uint8)


def side_colour(deleterious: bool) -> str:
    return DELETERIOUS if deleterious else BENIGN


def score_text(score: float) -> str:
    return f"{score:.3f}"


def signed_text(contribution: float) -> str:
    return f"{contribution:+z.3f}".replace("-", _MINUS)


def value_text(value: float | None) -> str:
    """A feature's raw value, to three figures."""
    if value is None:
        return "missing"
    return (f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:z.3g}").replace("-", _MINUS)
