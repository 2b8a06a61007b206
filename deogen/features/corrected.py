"""Successors of features that had a fault. Stored models go on reading the old ones."""

from dataclasses import replace

import numpy as np

from deogen.features import homologs, language
from deogen.features.feature import Feature, Finding
from deogen.features.sites import Sites

HALF_TRUSTED = 4  # clearly different homologs

_OLD = {feature.code: feature for feature in (*homologs.FEATURES, *language.FEATURES)}
_ENTROPY, _IDENTITY, _LOG_COUNT = (0, np.log(20)), (0, 1), (0, np.inf)
# The atlas's error can take a decoded value beyond these.
_RANGES = {
    "entropy": _ENTROPY,
    "carrier": _IDENTITY,
    "nearest_change": _IDENTITY,
    "diversity": _LOG_COUNT,
    "close_diversity": _LOG_COUNT,
    "language_entropy": _ENTROPY,
    "doubt_beside": _ENTROPY,
    "doubt_nearby": _ENTROPY,
}


def _bounded(code: str, low: float, high: float) -> Feature:
    old, bounds = _OLD[code], np.array([low, high], np.float32)
    compute = old.compute
    assert compute
    return replace(
        old, code=f"{code}_2", compute=lambda sites: compute(sites).clip(*bounds), replaces=code
    )


def _conservation(sites: Sites) -> np.ndarray:
    """A column of few homologs looks conserved for want of anything to differ, so it is shrunk."""
    different = np.expm1(sites.track("diversity").clip(0))
    return sites.track("conservation").clip(0) * different / (different + HALF_TRUSTED)


FEATURES = (
    replace(
        _OLD["CI"],
        code="conservation_2",
        meaning="How strongly evolution has kept this position the same, as far as homologs show.",
        compute=_conservation,
        under="CI",
        replaces="CI",
        findings=(
            Finding("The position is highly conserved among homologs.", 1, above=0.75),
            Finding(
                "Too few homologs cover the position to show that it is conserved.",
                -1,
                below=0.5,
                given=lambda inputs: inputs["diversity_2"] < np.log1p(3 * HALF_TRUSTED),
            ),
            Finding("The position varies among homologs.", -1, below=0.5),
        ),
    ),
    *(_bounded(code, *limits) for code, limits in _RANGES.items()),
)
