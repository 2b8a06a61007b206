"""The two side chains' own chemistry, and how the new one suits what the position prefers."""

from collections.abc import Callable

import numpy as np

from deogen.features.atlas import ATLAS
from deogen.features.feature import Feature, Finding
from deogen.features.sites import Sites
from deogen.variants.chemistry import CHARGE, HYDROPATHY, VOLUME

_HYDROPATHY, _VOLUME = "Kyte-Doolittle", "cubic angstroms"
# Each scale with its unit, and the words for a value above the first bound or below the second.
_SCALES = {
    "hydropathy": (HYDROPATHY, _HYDROPATHY, (1.5, "hydrophobic"), (-3, "polar")),
    "volume": (VOLUME, _VOLUME, (170, "large"), (95, "small")),
    "charge": (CHARGE, "charges", (0.5, "positively charged"), (-0.5, "negatively charged")),
}


def _own(residue: str, quality: str) -> Feature:
    scale, unit, (above, high), (below, low) = _SCALES[quality]
    is_new = residue == "mutant"
    which = "new" if is_new else "normal"
    return Feature(
        f"{residue}_{quality}",
        f"{quality.capitalize()} of the {which} amino acid",
        unit,
        f"The {quality} of the {which} amino acid itself.",
        lambda sites: scale[sites.mutant if is_new else sites.wild_type],
        under="AA",
        scope="change" if is_new else "position",
        findings=(
            Finding(f"{{{residue}}} is {high}.", 0, above=above),
            Finding(f"{{{residue}}} is {low}.", 0, below=below),
        ),
    )


def _preferred(sites: Sites) -> list[np.ndarray]:
    return sites.expected("language", HYDROPATHY, VOLUME)


def _excess(scale: np.ndarray, number: int) -> Callable[[Sites], np.ndarray]:
    return lambda sites: scale[sites.mutant] - sites.once(_preferred)[number]


FEATURES = (
    *(_own(residue, quality) for residue in ("wild_type", "mutant") for quality in _SCALES),
    Feature(
        "excess_hydropathy",
        "Hydropathy against the position's",
        _HYDROPATHY,
        "How much more the new amino acid avoids water than those the language model expects here.",
        _excess(HYDROPATHY, 0),
        under="LM",
        layers=(ATLAS,),
        findings=(
            Finding("{mutant} is far more polar than what suits this position.", 1, below=-4),
            Finding("{mutant} is far more hydrophobic than what suits this position.", 1, above=4),
        ),
    ),
    Feature(
        "excess_volume",
        "Volume against the position's",
        _VOLUME,
        "How much larger the new amino acid is than those the language model expects here.",
        _excess(VOLUME, 1),
        under="LM",
        layers=(ATLAS,),
        findings=(
            Finding("{mutant} is much smaller than what suits this position.", 1, below=-55),
            Finding("{mutant} is much larger than what suits this position.", 1, above=55),
        ),
    ),
)
