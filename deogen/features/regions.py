"""How variable the wider region is: a conserved domain, or a linker between two."""

from deogen.features.atlas import ATLAS
from deogen.features.feature import Feature, Finding

# A sample of the hundred residues around a position, which is quicker to read than all of them.
_DISTANCES = (10, 15, 21, 29, 38, 49)

FEATURES = (
    Feature(
        "regional_rate",
        "Variability of the region",
        "log ratio",
        "How fast the fifty residues on either side evolve, against the protein's average.",
        lambda sites: sites.nearby("rate", *_DISTANCES),
        direction=-1,
        under="NB",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "The wider region is more conserved than the protein as a whole.", 1, below=-0.6
            ),
            Finding("The wider region evolves faster than the protein as a whole.", -1, above=0.15),
        ),
    ),
    Feature(
        "regional_doubt",
        "Language model's doubt of the region",
        "nats",
        "How unsure the language model is of the fifty residues on either side.",
        lambda sites: sites.nearby("language_entropy", *_DISTANCES).clip(0),
        direction=-1,
        under="NB",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("A protein language model finds the wider region constrained.", 1, below=0.6),
            Finding("A protein language model finds the wider region variable.", -1, above=1.15),
        ),
    ),
)
