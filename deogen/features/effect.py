"""The stacked feature: a substitution's effect on the protein, as mutational scans measure it."""

from deogen.features.feature import Feature, Finding

EFFECT = Feature(
    "ME",
    "Impairment in scans",
    "0 to 1",
    "How badly such a change impairs a protein, as learned from mutational scans.",
    None,
    direction=1,
    scope="change",
    findings=(
        Finding(
            "A model of mutational scans expects the change to impair the protein.", 1, above=0.55
        ),
        Finding("A model of mutational scans expects the change to be mild.", -1, below=0.4),
        Finding(
            "A model of mutational scans expects a moderate effect on the protein.", 1, above=0.47
        ),
    ),
)
FEATURES = (EFFECT,)
