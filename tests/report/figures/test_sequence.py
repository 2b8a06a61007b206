import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from deogen.drawing import WILD_TYPE, channels, score_colours
from deogen.errors import UsageError
from deogen.report.figures.sequence import ROW_ORDER, ROWS, Stretch, heat_map, packed_cells
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS


def cells_of(figure):
    tiles = re.findall(r'base64,([^"]+)"', figure.body)
    images = (Image.open(io.BytesIO(base64.b64decode(tile))).convert("RGB") for tile in tiles)
    return np.hstack([np.array(image, int) for image in images])


def test_each_cell_has_the_colour_of_its_own_score(example):
    cells, landscape = cells_of(example.heat_map(40, 60)), example.landscape
    assert cells.shape == (20, 21, 3)
    for column, position in enumerate(range(40, 61)):
        for row, mutant in enumerate(ROWS):
            if mutant == landscape.protein.sequence[position - 1]:
                assert cells[row, column].tolist() == channels(WILD_TYPE)
            else:
                score = landscape.scores[position - 1, AMINO_ACIDS.index(mutant)]
                assert (
                    abs(cells[row, column] - score_colours(score, example.model.threshold)).max()
                    < 8
                )


def test_a_long_protein_is_averaged_in_overview_and_whole_in_close_up(example):
    short, score = example.landscape, example.landscape.measure("score")
    score = replace(score, values=np.tile(score.values, (9, 1)), calls=np.zeros((9 * 503, 20)))
    score.calls[3000, 4] = 1
    long = replace(
        short,
        protein=Protein("long", short.protein.sequence * 9),
        measures={"score": score},
        conservation=np.tile(short.conservation, 9),
        burial=np.tile(short.burial, 9),
    )
    figure = heat_map(long, score, None, Stretch.within(long))
    squeezed = re.search(r'data-track="Harmful".*?<path d="([^"]*)', figure.body)[1]
    assert squeezed.count("V0h1") == 1  # The one deleterious change still shows.
    overview, close_up = np.hsplit(cells_of(figure), [960])
    assert figure.body.count("<image") > 2
    assert (close_up == np.tile(cells_of(example.heat_map()), (1, 9, 1))).all()
    first_four = score_colours(np.nanmean(long.scores[:4, 0]), example.model.threshold)
    assert abs(overview[ROWS.index("A"), 0] - first_four).max() < 8


def test_only_the_domains_and_the_variant_of_the_stretch_are_drawn(example):
    early, late = example.heat_map(30, 60).body, example.heat_map(300, 330).body
    assert "PF01064" in early and "N45S" in early
    assert "PF01064" not in late and "N45S" not in late


@pytest.mark.parametrize("ends", [(0, 10), (10, 9), (500, 504)])
def test_a_stretch_outside_the_protein_is_refused(example, ends):
    with pytest.raises(UsageError, match="runs from 1 to 503"):
        example.local_view(*ends)


def test_packed_scores_round_as_printed_ones_do_even_at_halves(example):
    scores = (np.arange(503 * 20).reshape(503, 20) % 2000) / 2000
    scores[7, 3] = np.nan
    calls = np.where(scores > 0.4, 1, -1)
    measure = replace(example.landscape.measure("score"), values=scores, calls=calls)
    packed = packed_cells(example.landscape, measure)
    codes = np.frombuffer(base64.b64decode(packed["codes"]), "<u2")
    for code, score in zip(codes.tolist(), scores[:, ROW_ORDER].ravel().tolist(), strict=True):
        if np.isnan(score):
            assert code == 0xFFFF
        else:
            assert f"{(code & 0x3FF) / 1000:.3f}" == f"{score:.3f}"
            assert packed["calls"][code >> 10]["harmful"] == (score > 0.4)
