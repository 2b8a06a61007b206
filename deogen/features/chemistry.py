"""Features of the two amino acids alone."""

from collections.abc import Callable

import numpy as np

from deogen.features.feature import Feature
from deogen.features.sites import Sites
from deogen.variants.chemistry import BLOSUM62, HELIX_COST, HYDROPATHY, VOLUME


def _change_in(scale: np.ndarray) -> Callable[[Sites], np.ndarray]:
    return lambda sites: scale[sites.mutant] - scale[sites.wild_type]


FEATURES = (
    Feature(
        "AA",
        "Amino-acid similarity",
        "BLOSUM62",
        "How alike the two amino acids are; below zero they seldom replace each other.",
        lambda sites: BLOSUM62[sites.wild_type, sites.mutant],
        direction=-1,
        scope="change",
    ),
    Feature(
        "hydropathy",
        "Change in hydropathy",
        "Kyte-Doolittle",
        "How much more the new amino acid avoids water.",
        _change_in(HYDROPATHY),
        under="AA",
        scope="change",
    ),
    Feature(
        "volume",
        "Change in volume",
        "cubic angstroms",
        "How much larger the new amino acid is.",
        _change_in(VOLUME),
        under="AA",
        scope="change",
    ),
    Feature(
        "helix_cost",
        "Change in helix cost",
        "kcal/mol",
        "How much worse the new amino acid sits in a helix.",
        _change_in(HELIX_COST),
        under="AA",
        scope="change",
    ),
)
