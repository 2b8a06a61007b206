"""Fitting the codec's codebooks, and choosing each residue's codes."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from deogen.features.codec import CODES, Codec
from deogen.variants.residues import UNKNOWN

STEPS_PER_SD = 16
_ITERATIONS = 15


class Block(NamedTuple):
    """Some bytes that are chosen to fit some tracks, each with its share of the error to remove.

    Their vectors also hold what they imply about later blocks, which then need not repeat it.
    """

    n_bytes: int
    importance: dict[str, float]


def byte_weights(blocks: Sequence[Block], columns: dict[str, slice]) -> NDArray[np.float32]:
    """(bytes, columns): how much each column counts when a byte is chosen."""
    weights = np.zeros((len(blocks), max(span.stop for span in columns.values())), np.float32)
    for row, block in zip(weights, blocks, strict=True):
        for name, importance in block.importance.items():
            row[columns[name]] = np.sqrt(importance / len(row[columns[name]]))
    return weights.repeat([block.n_bytes for block in blocks], axis=0)


def fit_codec(
    values: NDArray[np.float32],
    wild_type: NDArray[np.uint8],
    columns: dict[str, slice],
    weights: NDArray[np.float32],
) -> Codec:
    """Fit codebooks by k-means to a sample of residues."""
    means, steps = values.mean(0, dtype=float).astype(np.float32), np.empty_like(values[0])
    for span in columns.values():
        steps[span] = max(values[:, span].std(dtype=float), 1e-3) / STEPS_PER_SD
    # A track is final after the last byte that is chosen for it.
    still_open = np.maximum.accumulate(weights[::-1])[::-1] > 0
    books = np.zeros((len(weights), UNKNOWN + 1, CODES, len(means)), np.int8)
    for residue in np.unique(wild_type).tolist():
        left = (values[wild_type == residue] - means) / steps
        for byte, book in enumerate(books[:, residue]):
            centres = _centres(left, weights[byte]) * still_open[byte]
            book[:] = np.resize(centres.round().clip(-127, 127), book.shape)
            left -= book[_nearest(left, book, weights[byte])]
    return Codec(books.reshape(len(weights), -1, len(means)), means, steps)


def encode_tracks(
    codec: Codec, values: NDArray[np.float32], wild_type: NDArray[np.uint8], weights: np.ndarray
) -> NDArray[np.uint8]:
    """The (bytes, residues) codes; `weights` are those that the codec was fitted with."""
    codes = np.zeros((len(codec.books), len(values)), np.uint8)
    for residue in np.unique(wild_type).tolist():
        rows = np.flatnonzero(wild_type == residue)
        left = (values[rows] - codec.means) / codec.steps
        for byte, book in enumerate(codec.books[:, residue * CODES : (residue + 1) * CODES]):
            codes[byte, rows] = chosen = _nearest(left, book, weights[byte])
            left -= book[chosen]
    return codes


def _nearest(values: np.ndarray, book: np.ndarray, weights: np.ndarray) -> NDArray[np.intp]:
    used = weights > 0
    centres = book[:, used] * weights[used]
    closeness = values[:, used] @ (centres * weights[used]).T
    closeness -= np.square(centres).sum(1) / 2
    return closeness.argmax(1)


def _centres(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cluster means, the commonest first: a skewed use of the codes makes the wheel smaller."""

    points = values[:, weights > 0] * weights[weights > 0]
    k_means = KMeans(min(CODES, len(points)), n_init=1, max_iter=_ITERATIONS, random_state=0)
    # It warns when there are fewer distinct points than codes, which only makes the fit exact.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = k_means.fit(points).labels_
    sizes = np.bincount(labels)
    membership = csr_array((1 / sizes[labels], (labels, np.arange(len(labels)))), dtype=np.float32)
    return (membership @ values)[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
