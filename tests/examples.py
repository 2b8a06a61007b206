"""Small examples that several test modules share."""

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import GAP, encode

RAS = human_proteome()["P01112"].sequence


def aligned(query, *rows):
    codes = np.array([encode(row) for row in rows], np.uint8).reshape(len(rows), len(query))
    sequences = tuple(row[row != GAP] for row in codes)
    return Alignment(encode(query), codes, sequences, np.zeros(len(rows)))
