"""Features of the alignment: PROVEAN, conservation, profiles at two depths, rates and carriers."""

from collections.abc import Mapping

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.features.atlas import ATLAS
from deogen.features.feature import Feature, Finding
from deogen.features.sites import REACH
from deogen.features.tracks import Block, Tracks
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import UNKNOWN

FEW_HOMOLOGS = 10

_BLOSUM = BLOSUM62[:UNKNOWN, :UNKNOWN]
_WINDOW = range(1, REACH + 1)
# By [carried residue, wild type, mutant].
_SIMILAR = (_BLOSUM > 0)[:, None].repeat(UNKNOWN, axis=1)
_AS_UNLIKE = _BLOSUM[:, :, None] <= _BLOSUM

# Six bytes a residue keep the wheel under PyPI's limit. The close homologs have bytes of their
# own: that one of them carries a residue is rare, strong evidence, which averaging would lose.
_CLOSE = {
    "carrier": 4,
    "close_profile": 2,
    "nearest_change": 1,
    "close_rate": 1.2,
    "close_diversity": 0.2,
}
_ALL = {
    "provean": 3,
    "log_odds": 2,
    "profile": 2,
    "conservation": 0.4,
    "entropy": 0.2,
    "rate": 0.3,
    "diversity": 0.3,
}
BLOCKS = (Block(2, _CLOSE), Block(2, _ALL))


def alignment_tracks(alignment: Alignment) -> Tracks:
    """Every track that needs only an alignment."""
    from deogen.alignment import profiles
    from deogen.alignment.provean import provean

    return {
        "provean": provean(alignment),
        "log_odds": profiles.log_odds_ratio(alignment),
        "conservation": profiles.conservation_index(alignment),
        **profiles.profile_tracks(alignment),
    }


def alignment_scores(alignment: Alignment) -> dict[str, np.ndarray]:
    """The (length, 20) values of the features that need only an alignment, by feature code."""
    tracks, shape = alignment_tracks(alignment), (len(alignment.query), UNKNOWN)
    names = {"PR": "provean", "CI": "conservation", "LO": "log_odds", "profile": "profile"}
    return {
        code: np.broadcast_to(tracks[name].reshape(shape[0], -1), shape)
        for code, name in names.items()
    }


# Findings leave a margin for the error with which the atlas stores values, and call nothing
# conserved where there is little to compare.
def _has_homologs(inputs: Mapping[str, float]) -> bool:
    return inputs["FA"] >= FEW_HOMOLOGS


def _is_deep(inputs: Mapping[str, float]) -> bool:
    """Whether some five clearly different homologs cover the position, if the model can tell."""
    return _has_homologs(inputs) and not inputs["diversity"] < np.log1p(5)


FEATURES = (
    Feature(
        "PR",
        "PROVEAN",
        "alignment score",
        "How much worse the changed protein aligns with its homologs; -2.5 or less is damaging.",
        lambda sites: sites.track("provean"),
        direction=-1,
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding(
                "With {mutant} here, the protein matches its homologs clearly worse.", 1, below=-3
            ),
            Finding(
                "With {mutant} here, the protein matches its homologs nearly as well.",
                -1,
                above=-1.5,
                below=1,
            ),
            Finding("With {mutant} here, the protein matches its homologs better.", -1, above=1),
        ),
    ),
    Feature(
        "CI",
        "Conservation",
        "index",
        "How strongly evolution has kept this position the same.",
        lambda sites: sites.track("conservation").clip(0, None),
        direction=1,
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "The position is highly conserved among homologs.", 1, above=0.88, given=_is_deep
            ),
            Finding("The position varies among homologs.", -1, below=0.55, given=_is_deep),
        ),
    ),
    Feature(
        "LO",
        "Rarity in homologs",
        "log-odds ratio",
        "How much rarer the new amino acid is than the normal one at this position in homologs.",
        lambda sites: sites.track("log_odds"),
        direction=1,
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding("In homologs, {mutant} is far rarer here than {wild_type}.", 1, above=4.5),
            Finding(
                "Homologs show little preference for {wild_type} over {mutant} here.",
                -1,
                below=2,
                given=_has_homologs,
            ),
        ),
    ),
    Feature(
        "mean_provean",
        "PROVEAN of the position",
        "alignment score",
        "The mean PROVEAN score of all 19 changes at this position.",
        lambda sites: sites.over_mutants("provean"),
        direction=-1,
        under="PR",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("Homologs suggest that this position tolerates few changes.", 1, below=-4),
            Finding("Homologs suggest that this position tolerates most changes.", -1, above=-1.5),
        ),
    ),
    Feature(
        "profile",
        "Profile of all homologs",
        "log ratio",
        "How likely the new amino acid is against the normal one, with near-copies counted once.",
        lambda sites: sites.track("profile"),
        direction=-1,
        under="LO",
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding("{mutant} fits poorly with what homologs have here.", 1, below=-4.2),
            Finding("{mutant} fits in with what homologs have here.", -1, above=-2),
        ),
    ),
    Feature(
        "close_profile",
        "Profile of close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_profile"),
        direction=-1,
        under="LO",
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding("{mutant} fits poorly with what close homologs have here.", 1, below=-4.5),
            Finding("{mutant} fits in with what close homologs have here.", -1, above=-2.5),
        ),
    ),
    Feature(
        "mean_profile",
        "Profile of the position",
        "log ratio",
        "How likely any other amino acid is at this position in homologs.",
        lambda sites: sites.over_mutants("profile"),
        direction=-1,
        under="CI",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "Homologs strongly prefer {wild_type} at this position.",
                1,
                below=-4.8,
                given=_is_deep,
            ),
            Finding(
                "Homologs accept other amino acids at this position.", -1, above=-3, given=_is_deep
            ),
        ),
    ),
    Feature(
        "entropy",
        "Variety in all homologs",
        "nats",
        "How varied this position is among all homologs.",
        lambda sites: sites.track("entropy"),
        direction=-1,
        under="CI",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "The position is highly conserved among homologs.", 1, below=0.45, given=_is_deep
            ),
            Finding("The position varies widely among homologs.", -1, above=1.7),
        ),
    ),
    Feature(
        "rate",
        "Rate of change",
        "log ratio",
        "How often this position changed along the family's tree, against the protein's average.",
        lambda sites: sites.track("rate"),
        direction=-1,
        under="CI",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("The position evolves more slowly than the protein as a whole.", 1, below=-0.7),
            Finding("The position evolves faster than the protein as a whole.", -1, above=0.35),
        ),
    ),
    Feature(
        "close_rate",
        "Rate of change in close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_rate"),
        direction=-1,
        under="CI",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("Close homologs change this position less often than others.", 1, below=-1),
            Finding("Close homologs change this position more often than others.", -1, above=0.35),
        ),
    ),
    Feature(
        "CH",
        "Presence in close homologs",
        "identity",
        "The identity of the closest homolog with this or a similar amino acid here; 0 if none.",
        lambda sites: sites.highest("carrier", _SIMILAR).clip(0, 1),
        direction=-1,
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding(
                "Neither {mutant} nor a change like it is seen here in any close homolog.",
                1,
                below=0.3,
                given=_has_homologs,
            ),
            Finding(
                "A close homolog appears to have {mutant} or a similar amino acid here.",
                -1,
                above=0.8,
            ),
            Finding(
                "Close homologs appear to lack {mutant} and changes like it here.",
                1,
                below=0.45,
                given=_has_homologs,
            ),
            Finding(
                "A close homolog may have {mutant} or a similar amino acid here.", -1, above=0.68
            ),
        ),
    ),
    Feature(
        "carrier",
        "Closest carrier",
        "identity",
        "The identity of the closest homolog that has this very amino acid here.",
        lambda sites: sites.track("carrier"),
        direction=-1,
        under="CH",
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding(
                "{mutant} is not seen here in any close homolog.", 1, below=0.3, given=_has_homologs
            ),
            Finding("A close homolog appears to have {mutant} here.", -1, above=0.8),
            Finding(
                "Close homologs appear to lack {mutant} here.", 1, below=0.45, given=_has_homologs
            ),
            Finding("A close homolog may have {mutant} here.", -1, above=0.68),
        ),
    ),
    Feature(
        "radical_carrier",
        "Closest carrier of as large a change",
        "identity",
        "The identity of the closest homolog with an amino acid at least as unlike the normal one.",
        lambda sites: sites.highest("carrier", _AS_UNLIKE).clip(0, 1),
        direction=-1,
        under="CH",
        scope="change",
        layers=(ATLAS,),
        findings=(
            Finding(
                "No close homolog has so large a change here.", 1, below=0.3, given=_has_homologs
            ),
            Finding(
                "A close homolog appears to have a change at least as large here.", -1, above=0.8
            ),
            Finding(
                "Close homologs appear to lack so large a change here.",
                1,
                below=0.48,
                given=_has_homologs,
            ),
            Finding("A close homolog may have a change as large here.", -1, above=0.68),
        ),
    ),
    Feature(
        "nearest_change",
        "Closest homolog that differs",
        "identity",
        "The identity of the closest homolog that has any other amino acid here.",
        lambda sites: sites.track("nearest_change"),
        direction=-1,
        under="CH",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "No close homolog has another amino acid here.", 1, below=0.45, given=_has_homologs
            ),
            Finding("Even close homologs appear to differ at this position.", -1, above=0.75),
        ),
    ),
    Feature(
        "NB",
        "Variability nearby",
        "log ratio",
        "How fast the eight residues on either side evolve; lower means a more conserved stretch.",
        lambda sites: sites.nearby("rate", *_WINDOW),
        direction=-1,
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding(
                "The surrounding stretch is more conserved than the protein as a whole.",
                1,
                below=-0.6,
            ),
            Finding(
                "The surrounding stretch evolves faster than the protein as a whole.",
                -1,
                above=0.15,
            ),
        ),
    ),
    Feature(
        "close_rate_nearby",
        "Variability nearby in close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.nearby("close_rate", *_WINDOW),
        direction=-1,
        under="NB",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("The surrounding stretch is well conserved in close homologs.", 1, below=-0.9),
            Finding("The surrounding stretch varies even among close homologs.", -1, above=0),
        ),
    ),
    Feature(
        "FA",
        "Protein family",
        "homologs",
        "How many homologs were found, and how fast the whole protein evolves.",
        lambda sites: sites.protein("homologs"),
        scope="protein",
        layers=(ATLAS,),
        findings=(Finding("The protein's alignment holds {value:.0f} homologs.", 0, above=1),),
    ),
    Feature(
        "diversity",
        "Homologs at the position",
        "log count",
        "How many clearly different homologs cover this position.",
        lambda sites: sites.track("diversity"),
        under="FA",
        scope="position",
        layers=(ATLAS,),
        findings=(
            Finding("Few clearly different homologs cover this position.", 0, below=1.5),
            Finding("Many clearly different homologs cover this position.", 0, above=3.5),
        ),
    ),
    Feature(
        "close_diversity",
        "Close homologs at the position",
        "log count",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_diversity"),
        under="FA",
        scope="position",
        layers=(ATLAS,),
    ),
    Feature(
        "protein_variety",
        "Variety of the protein",
        "nats",
        "How varied the protein's average position is among close homologs.",
        lambda sites: sites.protein("close_entropy"),
        under="FA",
        scope="protein",
        layers=(ATLAS,),
    ),
    Feature(
        "protein_change",
        "Changeability of the protein",
        "identity",
        "How close a homolog differs at the protein's average position.",
        lambda sites: sites.protein("nearest_change"),
        under="FA",
        scope="protein",
        layers=(ATLAS,),
    ),
    Feature(
        "position",
        "Position",
        "residues",
        "How far along the protein the change lies.",
        lambda sites: sites.variants.position,
        under="FA",
        scope="position",
    ),
    Feature(
        "length",
        "Length",
        "residues",
        "The length of the protein.",
        lambda sites: sites.bounds[1] - sites.bounds[0],
        under="FA",
        scope="protein",
    ),
)
