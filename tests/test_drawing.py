import io
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from deogen.drawing import Figure, box, element, text
from deogen.errors import UsageError


@given(st.text(st.characters(exclude_categories=["C"]), min_size=1))
def test_any_text_stays_text(words):
    parsed = ElementTree.fromstring(element("text", words, data_tip=words))
    assert (parsed.text, parsed.get("data-tip"), len(parsed)) == (words, words, 0)


def test_a_png_has_the_shapes_and_the_letters(tmp_path):
    def pixels(body):
        Figure("", body, 40, width=200).save(tmp_path / "figure.PNG")
        return np.array(Image.open(io.BytesIO((tmp_path / "figure.PNG").read_bytes())))[..., :3]

    red = (pixels(box(0.25, 0.75, 0, 10, "#ff0000")) == [255, 0, 0]).all(-1)
    assert red.sum() == 4 * 100 * 10
    assert (pixels(text("N45S", 0, 20)) < 200).any()
    assert (pixels(text("", 0, 20)) == 255).all()


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.svg or \.png"):
        Figure("Title", box(0, 1, 0, 1, "red"), 10).save(tmp_path / "figure.pdf")
    assert not list(tmp_path.iterdir())
