import base64
from dataclasses import replace

import numpy as np

from deogen.report.cells import packed_cells
from deogen.report.figures.sequence import ROW_ORDER


def test_packed_scores_round_as_printed_ones_do_even_at_halves(example):
    scores = (np.arange(503 * 20).reshape(503, 20) % 2000) / 2000
    scores[7, 3] = np.nan
    landscape = replace(example.landscape, scores=scores, deleterious=scores > 0.4)
    codes = np.frombuffer(base64.b64decode(packed_cells(landscape, None)["scores"]), "<u2")
    for code, score in zip(codes.tolist(), scores[:, ROW_ORDER].ravel().tolist(), strict=True):
        if np.isnan(score):
            assert code == 0xFFFF
        else:
            assert (f"{(code & 0x7FFF) / 1000:.3f}", code >> 15) == (f"{score:.3f}", score > 0.4)
