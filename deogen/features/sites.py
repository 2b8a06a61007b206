"""A batch of substitutions, with everything from which their features are read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from deogen.features.tracks import TrackSource
from deogen.variants.proteome import NOT_IN_PROTEOME
from deogen.variants.residues import CODE_OF_BYTE
from deogen.variants.substitution import Variants

DomainTable = Literal["ensembl", "pfam"]
Shared = TypeVar("Shared")

REACH = 8  # how far along the sequence a residue counts as nearby


class Domain(NamedTuple):
    """A region of one Pfam family; positions count from 1 and include both ends."""

    family: str
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Sites:
    """Methods give one value a variant. A run of variants at one position is decoded once.

    `own_domains` replaces the table of regions for a sequence that is not in the proteome.
    """

    variants: Variants
    source: TrackSource
    domain_table: DomainTable
    own_domains: list[Domain] | None = None

    @cached_property
    def bounds(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.source.bounds(self.variants.protein)

    @cached_property
    def index(self) -> NDArray[np.int64]:
        """Each variant's place in the source's residues."""
        return self.bounds[0] + self.variants.position - 1

    @cached_property
    def wild_type(self) -> NDArray[np.uint8]:
        return CODE_OF_BYTE[self.source.residues[self.index]]

    @property
    def mutant(self) -> NDArray[np.uint8]:
        return self.variants.mutant

    @cached_property
    def run_starts(self) -> NDArray[np.intp]:
        """The first variant of each run at one position."""
        return np.flatnonzero(np.diff(self.index, prepend=-1))

    @cached_property
    def _run(self) -> NDArray[np.intp]:
        """Each variant's run."""
        sizes = np.diff(self.run_starts, append=len(self.index))
        return np.arange(len(sizes)).repeat(sizes)

    def by_variant(self, by_run: np.ndarray) -> np.ndarray:
        return by_run[self._run]

    @cached_property
    def _rows(self) -> NDArray[np.float32]:
        first = self.run_starts
        return self.source.at(self.variants.protein[first], self.index[first])(slice(None))

    def track(self, name: str) -> NDArray[np.float32]:
        """A track at the position or, if it has 20 columns, at the mutant."""
        columns = self.source.columns[name]
        offset = self.mutant if columns.stop - columns.start > 1 else np.uint8(0)
        return self._rows[self._run, columns.start + offset.astype(np.intp)]

    def over_mutants(self, name: str) -> NDArray[np.float32]:
        """The mean over the 19 changes of a 20-column track, which is zero for the wild type."""
        total = sum(self._rows[:, self.source.columns[name]].T)
        return np.divide(total, 19)[self._run]

    def expected(self, name: str, *scales: np.ndarray) -> list[NDArray[np.float32]]:
        """The mean of each scale over the amino acids, by a 20-column track of log ratios."""
        odds = np.exp(self._rows[:, self.source.columns[name]].T.copy())
        total = sum(odds)
        return [np.divide(sum(odds * scale[:, None]), total)[self._run] for scale in scales]

    def highest(self, name: str, among: NDArray[np.bool_]) -> NDArray[np.float32]:
        """A track's top value among the residues that `among[residue, wild type, mutant]` picks.

        It is 0 if none is higher.
        """
        change = self.wild_type * np.intp(among.shape[2]) + self.mutant
        values = self._rows[:, self.source.columns[name]].T.take(self._run, axis=1)
        return (values * among.reshape(len(among), -1).take(change, axis=1)).max(0, initial=0)

    def nearby(self, name: str, *distances: int) -> NDArray[np.float32]:
        """The mean of a one-column track at these distances on either side, within the protein."""
        steps = tuple(range(1, REACH + 1)) if max(distances) <= REACH else distances
        if steps not in self._shared:  # Fetching the codes costs more than decoding a track.
            first, (start, end) = self.run_starts, self.bounds
            places = self.index[first, None] + np.outer(steps, [-1, 1]).ravel()
            places.clip(start[first, None], end[first, None] - 1, out=places)
            self._shared[steps] = self.source.at(self.variants.protein[first, None], places)
        window = self._shared[steps](self.source.columns[name])[..., 0]
        sides = (2 * steps.index(step) for step in distances)
        total = sum(window[:, left] + window[:, left + 1] for left in sides)
        return np.divide(total, 2 * len(distances))[self._run]

    def protein(self, name: str) -> np.ndarray:
        """A summary of the whole protein's tracks."""
        return self.source.summary(name, self.variants.protein)

    def once(self, compute: Callable[["Sites"], Shared]) -> Shared:
        """`compute(self)`, kept for the other features that need it."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @cached_property
    def _shared(self) -> dict[Hashable, Any]:
        return {}


def by_protein(values: np.ndarray, protein: NDArray[np.int32]) -> NDArray[np.float32]:
    """A table's value for each protein index; missing for a sequence outside the proteome."""
    return np.where(protein == NOT_IN_PROTEOME, np.float32("nan"), values[protein])
