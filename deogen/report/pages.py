"""Rendering templates, and wrapping their HTML as a file that needs nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from markupsafe import Markup

from deogen import __version__
from deogen.drawing import FONTS, score_text, signed_text
from deogen.templating import environment

STATIC = Path(__file__).with_name("static")

TEMPLATES = environment("deogen.report", html=True)
TEMPLATES.filters |= {
    "score": score_text,
    "signed": signed_text,
    "percent": "{:.0%}".format,
    "commas": "{:,}".format,
}
TEMPLATES.globals |= {"version": __version__, "icon": Markup((STATIC / "icon.svg").read_text())}
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **context: object) -> Markup:
    return Markup(TEMPLATES.get_template(template).render(context))


def document(title: str, model: str, *parts: Markup) -> str:
    """A whole page, with its styles, fonts and scripts inside it."""
    return str(render("report.html", title=title, model=model, parts=parts, **_embedded()))


@cache
def _embedded() -> dict[str, object]:
    names = ("figures.js", "table.js", "report.js")
    script = "\n".join((STATIC / name).read_text("utf-8") for name in names)
    return {
        "style": Markup((STATIC / "page.css").read_text("utf-8")),
        "script": Markup(script),
        "script_hash": _base64(hashlib.sha256(script.encode()).digest()),
        "fonts": {
            weight: f"data:font/ttf;base64,{_base64(path.read_bytes())}"
            for weight, path in FONTS.items()
        },
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
