"""Colours. Blue against orange stays distinct in each common kind of colour blindness."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

INK = "#1c2733"
MUTED = "#566473"
RULE = "#d5dce3"
WASH = "#eef1f4"
BENIGN = "#2166a5"
BENIGN_TINT = "#9dc2e0"
DELETERIOUS = "#b4470f"
DELETERIOUS_TINT = "#f0b88f"
WILD_TYPE = "#4a5561"
UNSCORED = "#b0b0b0"
DOMAIN = "#d3e6e0"

_SCALE = (BENIGN, BENIGN_TINT, "#f6f5f2", DELETERIOUS_TINT, DELETERIOUS)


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
