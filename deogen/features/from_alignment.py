"""Everything that is computed from an alignment alone."""

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.features import columns
from deogen.features.provean import provean
from deogen.features.tracks import Tracks
from deogen.variants.residues import UNKNOWN


def alignment_tracks(alignment: Alignment) -> Tracks:
    """Every track that needs only an alignment."""
    return {
        "provean": provean(alignment),
        "log_odds": columns.log_odds_ratio(alignment),
        "conservation": columns.conservation_index(alignment),
        **columns.profile_tracks(alignment),
    }


def alignment_scores(alignment: Alignment) -> dict[str, np.ndarray]:
    """The (length, 20) values of the features that need only an alignment, by feature code."""
    tracks, shape = alignment_tracks(alignment), (len(alignment.query), UNKNOWN)
    names = {"PR": "provean", "CI": "conservation", "LO": "log_odds", "profile": "profile"}
    return {
        code: np.broadcast_to(tracks[name].reshape(shape[0], -1), shape)
        for code, name in names.items()
    }
