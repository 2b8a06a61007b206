"""Features of the two amino acids alone."""

from collections.abc import Callable

import numpy as np

from deogen.features.feature import Feature, Finding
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
        findings=(
            Finding(
                "{wild_type} and {mutant} seldom replace each other in proteins.", 1, below=-1.5
            ),
            Finding("{wild_type} to {mutant} is a conservative change.", -1, above=0.5),
        ),
    ),
    Feature(
        "hydropathy",
        "Change in hydropathy",
        "Kyte-Doolittle",
        "How much more the new amino acid avoids water.",
        _change_in(HYDROPATHY),
        under="AA",
        scope="change",
        findings=(
            Finding("{mutant} is much less hydrophobic than {wild_type}.", 1, below=-4),
            Finding("{mutant} is much more hydrophobic than {wild_type}.", 1, above=4),
            Finding(
                "{wild_type} and {mutant} are alike in hydrophobicity.", -1, above=-1.05, below=1.05
            ),
        ),
    ),
    Feature(
        "volume",
        "Change in volume",
        "cubic angstroms",
        "How much larger the new amino acid is.",
        _change_in(VOLUME),
        under="AA",
        scope="change",
        findings=(
            Finding("{mutant} is much smaller than {wild_type}.", 1, below=-55),
            Finding("{mutant} is much larger than {wild_type}.", 1, above=55),
            Finding("{wild_type} and {mutant} are of similar size.", -1, above=-20, below=20),
        ),
    ),
    Feature(
        "helix_cost",
        "Change in helix cost",
        "kcal/mol",
        "How much worse the new amino acid sits in a helix.",
        _change_in(HELIX_COST),
        under="AA",
        scope="change",
        findings=(Finding("Proline stiffens the backbone, and would break a helix.", 1, above=2),),
    ),
)
