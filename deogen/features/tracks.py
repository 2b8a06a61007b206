"""Tracks: what is computed for a whole protein at once, as (length,) or (length, 20) arrays."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from deogen.variants.residues import UNKNOWN

Tracks = dict[str, np.ndarray]

# The tracks whose mean over the protein is kept too, to tell a quiet site from a quiet protein.
AVERAGED = ("close_entropy", "nearest_change", "language_entropy")


class TrackSource(ABC):
    """Tracks side by side, one row a residue: of the whole proteome, or of a single protein."""

    columns: dict[str, slice]
    residues: NDArray[np.uint8]  # in ASCII

    @abstractmethod
    def bounds(self, protein: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each protein starts and ends in `residues`."""

    @abstractmethod
    def rows(self, protein: np.ndarray, index: np.ndarray, columns: slice) -> NDArray[np.float32]:
        """The values at these places in `residues`, each of which lies in its `protein`."""

    @abstractmethod
    def summary(self, name: str, protein: NDArray[np.int32]) -> np.ndarray:
        """A value of `summarised` for each protein."""


class ProteinTracks(TrackSource):
    """One protein's tracks, exactly as computed."""

    def __init__(self, sequence: str, tracks: Tracks, summaries: dict[str, float]) -> None:
        self.residues = np.frombuffer(sequence.encode(), np.uint8)
        self.columns = layout(tracks)
        self._matrix, self._summaries = side_by_side(tracks), summaries

    def bounds(self, protein: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return np.zeros(len(protein), np.int64), np.full(len(protein), len(self.residues))

    def rows(self, protein: np.ndarray, index: np.ndarray, columns: slice) -> NDArray[np.float32]:
        return self._matrix[index, columns]

    def summary(self, name: str, protein: NDArray[np.int32]) -> np.ndarray:
        return np.full(len(protein), self._summaries[name])


def layout(tracks: Tracks) -> dict[str, slice]:
    """Each track's columns in `side_by_side`."""
    ends = np.cumsum([track[0].size for track in tracks.values()]).tolist()
    return dict(zip(tracks, map(slice, [0, *ends], ends), strict=False))


def side_by_side(tracks: Tracks) -> NDArray[np.float32]:
    return np.column_stack(list(tracks.values())).astype(np.float32)


def summarised(tracks: Tracks, homologs: int) -> dict[str, float]:
    means = {name: float(tracks[name].mean(dtype=float)) for name in AVERAGED if name in tracks}
    return {"homologs": homologs, **means}


def against_wild_type(values: np.ndarray, query: NDArray[np.uint8]) -> np.ndarray:
    """Each (length, 20) value less the wild type's; zero where that is not a standard residue."""
    known = (query < UNKNOWN)[:, None]
    return (values - np.take_along_axis(values, query[:, None] * known, 1)) * known


def entropy(log_probabilities: np.ndarray) -> np.ndarray:
    return -(np.exp(log_probabilities) * log_probabilities).sum(1)
