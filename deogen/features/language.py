"""Features from ESM-2's reading of the sequence alone (Lin et al. 2023)."""

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import against_wild_type, entropy
from deogen.features.atlas import ATLAS
from deogen.features.feature import Feature, Finding
from deogen.features.sites import REACH
from deogen.features.tracks import Block, Tracks
from deogen.variants.residues import encode

BLOCKS: tuple[Block, ...] = (Block(2, {"language": 6, "language_entropy": 1}),)
LANGUAGE_TRACKS = tuple(BLOCKS[0].importance)


def language_tracks(sequence: str, log_probabilities: NDArray[np.float32]) -> Tracks:
    tracks = (against_wild_type(log_probabilities, encode(sequence)), entropy(log_probabilities))
    return dict(zip(LANGUAGE_TRACKS, tracks, strict=True))


FEATURES: tuple[Feature, ...] = (
    Feature(
        "LM",
        "Language model",
        "log ratio",
        "How well the new amino acid fits here, by a model that has read millions of proteins.",
        lambda sites: sites.track("language"),
        direction=-1,
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding("A protein language model finds {mutant} very unlikely here.", 1, below=-7.5),
            Finding("A protein language model finds {mutant} fairly plausible here.", -1, above=-4),
        ),
    ),
    Feature(
        "mean_language",
        "Language model at the position",
        "log ratio",
        "How well any other amino acid would fit here.",
        lambda sites: sites.over_mutants("language"),
        direction=-1,
        under="LM",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "A protein language model expects this position to tolerate few changes.",
                1,
                below=-8,
            ),
            Finding(
                "A protein language model expects this position to tolerate changes.",
                -1,
                above=-4.8,
            ),
        ),
    ),
    Feature(
        "language_entropy",
        "Language model's doubt",
        "nats",
        "How unsure the language model is of this position.",
        lambda sites: sites.track("language_entropy"),
        direction=-1,
        under="LM",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "A protein language model is nearly sure which amino acid belongs here.",
                1,
                below=0.3,
            ),
            Finding("A protein language model allows several amino acids here.", -1, above=1.1),
        ),
    ),
    Feature(
        "doubt_beside",
        "Language model's doubt beside",
        "nats",
        "The same for the two residues on either side.",
        lambda sites: sites.nearby("language_entropy", 1, 2),
        direction=-1,
        under="NB",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "A protein language model finds the adjacent residues constrained.", 1, below=0.55
            ),
            Finding(
                "A protein language model finds the adjacent residues variable.", -1, above=1.2
            ),
        ),
    ),
    Feature(
        "doubt_nearby",
        "Language model's doubt nearby",
        "nats",
        "The same for the eight residues on either side; it is high in disordered stretches.",
        lambda sites: sites.nearby("language_entropy", *range(1, REACH + 1)),
        direction=-1,
        under="NB",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "A protein language model finds the surrounding stretch constrained.", 1, below=0.6
            ),
            Finding(
                "A protein language model finds the surrounding stretch variable.", -1, above=1.15
            ),
        ),
    ),
    Feature(
        "protein_doubt",
        "Language model's doubt of the protein",
        "nats",
        "The same for the protein's average position.",
        lambda sites: sites.protein("language_entropy"),
        under="FA",
        scope="protein",
        layers=(ATLAS,),
    ),
)
