"""A bootstrap that draws whole genes or clusters, since the labels within one are alike."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# More units than this are dealt at random into lots, and lots are drawn. Lots are as independent
# as their units, so the spread is the same, and the cost no longer grows with the data.
MOST_LOTS = 1000

# The spread among fewer units than this says little about the units that were not seen.
FEWEST_UNITS = 10


class Resamples:
    """`count` resamples of the rows, in which the rows of one unit are drawn together."""

    def __init__(self, unit_of_row: ArrayLike, count: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        units, unit = np.unique(unit_of_row, return_inverse=True)
        lots = min(len(units), MOST_LOTS)
        self._lot_of_row = (random.permutation(len(units)) % MOST_LOTS)[unit]
        self._draws = np.empty((count, lots), np.float32)
        for draws in self._draws:
            draws[:] = np.bincount(random.integers(lots, size=lots), minlength=lots)

    def weights(self, rows: NDArray) -> NDArray[np.float32]:
        """(resamples, rows): how often each of `rows` was drawn."""
        return self._draws[:, self._lot_of_row[rows]]

    def class_counts(
        self, bins: NDArray, n_bins: int, pathogenic: NDArray, rows: NDArray | slice = slice(None)
    ) -> NDArray[np.float32]:
        """(2, resamples, bins): the benign and the pathogenic among `rows`, which `bins` sorts."""
        lots = self._draws.shape[1]
        cells = (pathogenic * lots + self._lot_of_row[rows]) * n_bins + bins
        table = np.bincount(cells, minlength=2 * lots * n_bins).reshape(2, lots, n_bins)
        return self._draws @ table.astype(np.float32)
