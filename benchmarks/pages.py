"""Markdown tables, and their places in the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.io.files import written_whole

DOCS = Path(__file__).parents[1] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def rewrite(page: Path, tables: dict[str, str]) -> None:
    """Put each table between its markers, `<!-- name -->` and `<!-- /name -->`."""
    text = page.read_text("utf-8")
    for name, body in tables.items():
        found = re.search(rf"<!-- {name} -->(.*?)<!-- /{name} -->", text, re.DOTALL)
        if not found:
            raise UnusableFileError(
                page, f"lacks the markers <!-- {name} --> and <!-- /{name} -->."
            )
        text = f"{text[: found.start(1)]}\n{body}\n{text[found.end(1) :]}"
    with written_whole(page) as scratch:
        scratch.write_text(text, "utf-8")
