"""Tracks: what is computed for a whole protein at once, as (length,) or (length, 20) arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Tracks = dict[str, np.ndarray]
ColumnReader = Callable[[slice], NDArray[np.float32]]

# The tracks whose mean over the protein is kept too, to tell a quiet site from a quiet protein.
AVERAGED = ("close_entropy", "nearest_change", "language_entropy")


class Block(NamedTuple):
    """Some bytes that are chosen to fit some tracks, each with its share of the error to remove.

    Their vectors also hold what they imply about later blocks, which then need not repeat it.
    """

    n_bytes: int
    importance: dict[str, float]


class TrackSource(ABC):
    """Tracks side by side, one row a residue: of the whole proteome, or of a single protein."""

    columns: dict[str, slice]
    residues: NDArray[np.uint8]  # in ASCII
    structure: "TrackSource | None" = None  # a user's own, in place of the shipped structure layer
    large_language: "TrackSource | None" = None  # a user's layer of a larger language model

    def holds(self, protein: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.ones(len(protein), bool)

    @abstractmethod
    def bounds(self, protein: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each protein starts and ends in `residues`."""

    @abstractmethod
    def at(self, protein: np.ndarray, index: np.ndarray) -> ColumnReader:
        """What reads tracks at these places in `residues`, each of which lies in its `protein`."""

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

    def at(self, protein: np.ndarray, index: np.ndarray) -> ColumnReader:
        return lambda columns: self._matrix[index, columns]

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
