import ast
import re
from pathlib import Path

import pytest

import deogen
from deogen.server.wording import in_upload


@pytest.mark.parametrize(
    ("message", "on_page"),
    [
        (
            "Two sheets; pick one with --sheet, or save it alone.",
            "Two sheets; pick one with the field “Excel sheet”, or save it alone.",
        ),
        (
            "No fit; they fit with --offset 100.",
            "No fit; they fit with the field “Offset” set to 100.",
        ),
        ("Too large; split it, or use `deogen predict --input`.", "Too large; split it."),
        ("Not human; give it with --sequence. It is short.", "Not human. It is short."),
        ("'--x' is no change; write N45S.", "'--x' is no change; write N45S."),
    ],
)
def test_options_become_fields_and_the_shell_is_left_out(message, on_page):
    assert in_upload(message) == on_page


def messages():
    """The sentences in the source of all that reads or resolves a variant."""
    root = Path(deogen.__file__).parent
    for path in [*(root / "variants").rglob("*.py"), *(root / "io").glob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            for value in ast.iter_child_nodes(node):
                if isinstance(node, ast.Expr | ast.JoinedStr):  # docstrings, and pieces
                    continue
                if isinstance(value, ast.Constant | ast.JoinedStr):
                    parts = value.values if isinstance(value, ast.JoinedStr) else [value]
                    yield "".join(
                        str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts
                    )


def test_no_message_names_an_option_on_a_page_or_loses_its_cause():
    advised = [text for text in messages() if re.search(r"; .*( --[a-z]|`)", text)]
    assert len(advised) > 5
    for message in advised:
        worded = in_upload(message)
        assert not re.search(r" --[a-z]|`", worded), message
        assert (
            worded.startswith(message.partition("; ")[0][:12]) or "--" in message.partition("; ")[0]
        ), message
