"""Features from a larger ESM-2, beside those of the atlas's own.

The layer holds how the larger model departs from the atlas, in one byte a residue. It does not
ship: a model reads it if the atlas that it is trained on has one.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from deogen.features.atlas import ATLAS, Atlas
from deogen.features.feature import Feature
from deogen.features.language import BLOCKS as SMALL_BLOCKS
from deogen.features.language import FEATURES as SMALL_FEATURES
from deogen.features.layers import Layer
from deogen.features.sites import Sites
from deogen.features.tracks import Block, Tracks

LARGE_LANGUAGE = Layer("large language model")
LAYER_BLOCKS = (Block(1, SMALL_BLOCKS[0].importance),)

_SMALL = {feature.code: feature for feature in SMALL_FEATURES}


def departures(large: Tracks, small: Tracks) -> Tracks:
    """The layer's tracks, from those of both models."""
    return {name: track - small[name].reshape(track.shape) for name, track in large.items()}


def reads_layer(features: Iterable[Feature]) -> bool:
    return any(LARGE_LANGUAGE in feature.layers for feature in features)


def held_for(features: Iterable[Feature], atlas: Atlas) -> NDArray[np.bool_]:
    """The proteins that have all these features; the layer may be built for only some."""
    large = atlas.large_language
    return atlas.held & large.held if large and reads_layer(features) else atlas.held


def _in_layer(sites: Sites) -> Sites:
    assert sites.source.large_language
    return Sites(sites.variants, sites.source.large_language, sites.domain_table)


def _sum(read: Callable[[Sites], np.ndarray], sites: Sites) -> np.ndarray:
    """Each feature is a mean of tracks, so its value is the atlas's plus the layer's."""
    return read(sites) + read(sites.once(_in_layer))


def _larger(small: str, code: str, name: str, limits: tuple[float, float]) -> Feature:
    feature, bounds = _SMALL[small], np.array(limits, np.float32)
    read = feature.compute
    assert read
    return replace(
        feature,
        code=code,
        name=name,
        compute=lambda sites: _sum(read, sites).clip(*bounds),
        under=feature.group,
        layers=(ATLAS, LARGE_LANGUAGE),
    )


_ANY, _ENTROPY = (-np.inf, np.inf), (0, np.log(20))
FEATURES = (
    _larger("LM", "large_language", "Larger language model", _ANY),
    _larger("mean_language", "mean_large_language", "Larger language model at the position", _ANY),
    _larger("language_entropy", "large_doubt", "Larger language model's doubt", _ENTROPY),
    _larger("doubt_nearby", "large_doubt_nearby", "Larger language model's doubt nearby", _ENTROPY),
)
