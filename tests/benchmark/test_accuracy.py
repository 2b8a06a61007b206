import pytest

from benchmarks.accuracy_tables.parts import Target
from benchmarks.pages import rewrite
from deogen.errors import UnusableFileError


def test_only_the_text_between_markers_is_rewritten(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("A\n<!-- x -->\nold\n<!-- /x -->\nB\n<!-- x-y -->\n<!-- /x-y -->\n")
    rewrite(page, {"x": r"new \1"})
    expected = "A\n<!-- x -->\nnew \\1\n<!-- /x -->\nB\n<!-- x-y -->\n<!-- /x-y -->\n"
    assert page.read_text() == expected
    with pytest.raises(UnusableFileError, match="<!-- z -->"):
        rewrite(page, {"x": "newer", "z": "table"})
    assert page.read_text() == expected


def test_a_goal_that_is_missed_says_so():
    target = Target("", "", score=0.44, effect=0.47, must=None, aim=None, peers="")
    verdicts = [target.verdict(goal) for goal in (0.44, 0.45, 0.5)]
    assert verdicts == ["0.440, met", "0.450, met by `effect`", "0.500, **missed**"]
