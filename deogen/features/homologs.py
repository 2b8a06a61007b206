"""Features of the alignment beyond the paper's: profiles at two depths, rates and carriers."""

import numpy as np

from deogen.features.feature import Feature
from deogen.features.sites import REACH, Sites
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import UNKNOWN

_BLOSUM = BLOSUM62[:UNKNOWN, :UNKNOWN]
_WINDOW = range(1, REACH + 1)


def _similar_carrier(sites: Sites) -> np.ndarray:
    return (sites.columns("carrier") * (_BLOSUM > 0)[sites.mutant]).max(1).clip(0, 1)


def _radical_carrier(sites: Sites) -> np.ndarray:
    as_unlike = _BLOSUM[:, None, :] <= _BLOSUM[:, :, None]
    return (sites.columns("carrier") * as_unlike[sites.wild_type, sites.mutant]).max(1).clip(0, 1)


FEATURES = (
    Feature(
        "mean_provean",
        "PROVEAN of the position",
        "alignment score",
        "The mean PROVEAN score of all 19 changes at this position.",
        lambda sites: sites.over_mutants("provean"),
        direction=-1,
        under="PR",
    ),
    Feature(
        "profile",
        "Profile of all homologs",
        "log ratio",
        "How likely the new amino acid is against the normal one, with near-copies counted once.",
        lambda sites: sites.track("profile"),
        direction=-1,
        under="LO",
    ),
    Feature(
        "close_profile",
        "Profile of close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_profile"),
        direction=-1,
        under="LO",
    ),
    Feature(
        "mean_profile",
        "Profile of the position",
        "log ratio",
        "How likely any other amino acid is at this position in homologs.",
        lambda sites: sites.over_mutants("profile"),
        direction=-1,
        under="CI",
    ),
    Feature(
        "entropy",
        "Variety in all homologs",
        "nats",
        "How varied this position is among all homologs.",
        lambda sites: sites.track("entropy"),
        direction=-1,
        under="CI",
    ),
    Feature(
        "rate",
        "Rate of change",
        "log ratio",
        "How often this position changed along the family's tree, against the protein's average.",
        lambda sites: sites.track("rate"),
        direction=-1,
        under="CI",
    ),
    Feature(
        "close_rate",
        "Rate of change in close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_rate"),
        direction=-1,
        under="CI",
    ),
    Feature(
        "CH",
        "Presence in close homologs",
        "identity",
        "The identity of the closest homolog with this or a similar amino acid here; 0 if none.",
        _similar_carrier,
        direction=-1,
    ),
    Feature(
        "carrier",
        "Closest carrier",
        "identity",
        "The identity of the closest homolog that has this very amino acid here.",
        lambda sites: sites.track("carrier"),
        direction=-1,
        under="CH",
    ),
    Feature(
        "radical_carrier",
        "Closest carrier of as large a change",
        "identity",
        "The identity of the closest homolog with an amino acid at least as unlike the normal one.",
        _radical_carrier,
        direction=-1,
        under="CH",
    ),
    Feature(
        "nearest_change",
        "Closest homolog that differs",
        "identity",
        "The identity of the closest homolog that has any other amino acid here.",
        lambda sites: sites.track("nearest_change"),
        direction=-1,
        under="CH",
    ),
    Feature(
        "NB",
        "Variability nearby",
        "log ratio",
        "How fast the eight residues on either side evolve; lower means a more conserved stretch.",
        lambda sites: sites.nearby("rate", *_WINDOW),
        direction=-1,
    ),
    Feature(
        "close_rate_nearby",
        "Variability nearby in close homologs",
        "log ratio",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.nearby("close_rate", *_WINDOW),
        direction=-1,
        under="NB",
    ),
    Feature(
        "FA",
        "Protein family",
        "homologs",
        "How many homologs were found, and how fast the whole protein evolves.",
        lambda sites: sites.protein("homologs"),
    ),
    Feature(
        "diversity",
        "Homologs at the position",
        "log count",
        "How many clearly different homologs cover this position.",
        lambda sites: sites.track("diversity"),
        under="FA",
    ),
    Feature(
        "close_diversity",
        "Close homologs at the position",
        "log count",
        "The same among homologs that are at least 60% identical.",
        lambda sites: sites.track("close_diversity"),
        under="FA",
    ),
    Feature(
        "protein_variety",
        "Variety of the protein",
        "nats",
        "How varied the protein's average position is among close homologs.",
        lambda sites: sites.protein("close_entropy"),
        under="FA",
    ),
    Feature(
        "protein_change",
        "Changeability of the protein",
        "identity",
        "How close a homolog differs at the protein's average position.",
        lambda sites: sites.protein("nearest_change"),
        under="FA",
    ),
    Feature(
        "position",
        "Position",
        "residues",
        "How far along the protein the change lies.",
        lambda sites: sites.variants.position,
        under="FA",
    ),
    Feature(
        "length",
        "Length",
        "residues",
        "The length of the protein.",
        lambda sites: sites.bounds[1] - sites.bounds[0],
        under="FA",
    ),
)
