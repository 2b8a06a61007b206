"""Rendering templates, and wrapping their HTML as a file that needs nothing else."""

import base64
import gzip
import hashlib
import json
from functools import cache
from pathlib import Path

from markupsafe import Markup

from deogen import __version__
from deogen.drawing import FONTS, score_text, signed_text
from deogen.templating import environment

STATIC = Path(__file__).with_name("static")


def share_text(share: float) -> str:
    """A percentage that is never rounded to none or all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


TEMPLATES = environment("deogen.report", html=True)
TEMPLATES.filters |= {
    "score": score_text,
    "signed": signed_text,
    "percent": "{:.0%}".format,
    "share": share_text,
    "words": lambda code: code.replace("_", " "),
    "commas": "{:,}".format,
}
TEMPLATES.globals |= {"version": __version__, "icon": Markup((STATIC / "icon.svg").read_text())}
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **context: object) -> Markup:
    return Markup(TEMPLATES.get_template(template).render(context))


def packed(data: object) -> str:
    """JSON, compressed, as `unpacked` in page.js reads it."""
    text = json.dumps(data, separators=(",", ":"))
    return _base64(gzip.compress(text.encode(), 5, mtime=0))


def document(title: str, model: str, *parts: Markup, viewer: bool = False) -> str:
    """A whole page, with its styles, fonts and scripts inside it; `viewer` adds the 3D view's."""
    return str(render("report.html", title=title, model=model, parts=parts, **_embedded(viewer)))


def style() -> Markup:
    return _joined("page.css", "print.css")


def _joined(*names: str) -> Markup:
    return Markup("\n".join((STATIC / name).read_text("utf-8") for name in names))


@cache
def _embedded(viewer: bool) -> dict[str, object]:
    scripts = [_joined("3dmol/3Dmol-min.js")] if viewer else []
    scripts.append(_joined("page.js", "landscape.js", "structure.js", "table.js", "report.js"))
    return {
        "style": style(),
        "scripts": {_base64(hashlib.sha256(one.encode()).digest()): one for one in scripts},
        "fonts": {
            weight: f"data:font/ttf;base64,{_base64(path.read_bytes())}"
            for weight, path in FONTS.items()
        },
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
