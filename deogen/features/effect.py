"""The stacked feature: a substitution's effect on the protein, as mutational scans measure it."""

from deogen.features.feature import Feature

EFFECT = Feature(
    "ME",
    "Molecular effect",
    "0 to 1",
    "How badly such a change impairs a protein, as learned from mutational scans.",
    None,
    direction=1,
    scope="change",
)
FEATURES = (EFFECT,)
