"""Quantising tracks: fitting the codebooks, choosing each residue's codes, and writing an atlas."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from deogen.features.atlas import (
    ABSENT,
    ATLAS_FILE,
    CODES,
    FORMAT_VERSION,
    MANIFEST_FILE,
    Codec,
    protein_checksum,
)
from deogen.features.tracks import AVERAGED, Block, Tracks, layout, side_by_side
from deogen.io.archives import json_array, save_archive, write_json
from deogen.io.files import written_whole
from deogen.variants.proteome import Protein
from deogen.variants.residues import UNKNOWN, encode

STEPS_PER_SD = 16
_STEPS_PER_FLAG = 64
_ITERATIONS = 15
SAMPLED_RESIDUES = 800_000
_BATCH_RESIDUES = 100_000

Reader = Callable[[Protein], tuple[Tracks, dict[str, float]]]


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
    # A rare yes or no would lie beyond the reach of a codebook's whole numbers.
    is_flag = ((values == 0) | (values == 1)).all(0)
    means[is_flag], steps[is_flag] = 0, 1 / _STEPS_PER_FLAG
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


# Threads change the order of sums, and with it the choice between equally near codes.
@threadpool_limits.wrap(1)
def pack(
    folder: Path,
    proteins: list[Protein],
    read: Reader,
    clusters: NDArray[np.int32],
    manifest: dict[str, Any],
    blocks: Sequence[Block],
    states: Tracks | None = None,
) -> None:
    """`read` gives a protein's tracks and its summaries.

    `states` are rows of tracks for which every amino acid needs a code, even if they are rare.
    """
    names = list(dict.fromkeys(name for block in blocks for name in block.importance))
    example = read(proteins[0])[0]
    if unstored := example.keys() - {*names, *AVERAGED}:
        raise ValueError(f"No provider's block stores the tracks {sorted(unstored)}.")
    columns = layout({name: example[name] for name in names})
    weights = byte_weights(blocks, columns)

    def load(batch: list[Protein]) -> tuple[np.ndarray, np.ndarray, list[dict[str, float]]]:
        results = list(map(read, batch))
        values = [side_by_side({name: tracks[name] for name in names}) for tracks, _ in results]
        residues = encode("".join(protein.sequence for protein in batch))
        return np.concatenate(values), residues, [summary for _, summary in results]

    total = sum(map(len, proteins))
    values, residues, _ = load(proteins[:: max(1, total // SAMPLED_RESIDUES)])
    if states:
        rare = side_by_side({name: states[name] for name in names})
        values = np.vstack([values, np.tile(rare, (UNKNOWN + 1, 1))])
        residues = np.append(residues, np.arange(UNKNOWN + 1, dtype=np.uint8).repeat(len(rare)))
    codec = fit_codec(values, residues, columns, weights)

    codes, summaries = [], []
    squared_errors, sums, squares = np.zeros((3, values.shape[1]))
    for batch in tqdm(_batches(proteins), "Packing"):
        values, residues, batch_summaries = load(batch)
        codes.append(encode_tracks(codec, values, residues, weights))
        summaries += batch_summaries
        squared_errors += np.square(codec.decode(list(codes[-1]), residues) - values).sum(0)
        sums, squares = sums + values.sum(0), squares + np.square(values).sum(0)

    def spread_and_error(span: slice) -> dict[str, float]:
        variance = squares[span].mean() / total - (sums[span].mean() / total) ** 2
        error = squared_errors[span].mean() / total
        return {"sd": round(max(variance, 0) ** 0.5, 4), "rms_error": round(error**0.5, 4)}

    manifest = manifest | {
        "proteins": len(proteins),
        "residues": total,
        "blocks": [block._asdict() for block in blocks],
        "columns": {name: [span.start, span.stop] for name, span in columns.items()},
        "errors": {name: spread_and_error(span) for name, span in columns.items()},
    }
    write_atlas(folder, proteins, np.hstack(codes), codec, summaries, clusters, manifest)


def _batches(proteins: list[Protein]) -> list[list[Protein]]:
    numbers = np.cumsum(list(map(len, proteins))) // _BATCH_RESIDUES
    grouped = groupby(zip(numbers, proteins, strict=True), lambda pair: pair[0])
    return [[protein for _, protein in members] for _, members in grouped]


def write_atlas(
    folder: Path,
    proteins: list[Protein],
    codes: NDArray[np.uint8],
    codec: Codec,
    summaries: list[dict[str, float]],
    clusters: NDArray[np.int32],
    manifest: dict[str, Any],
) -> None:
    """Store the (bytes, residues) `codes` of `proteins`; `manifest` must give the `columns`."""
    indexes = [protein.index for protein in proteins]

    def spread(values: Any, dtype: type, absent: float = 0) -> np.ndarray:
        table: np.ndarray = np.full(len(clusters), absent, dtype)
        table[indexes] = values
        return table

    starts = np.cumsum([0, *map(len, proteins)])[:-1]
    checksums = [protein_checksum(codes, *place) for place in zip(starts, indexes, strict=True)]
    arrays = {
        **codec._asdict(),
        **{
            f"summary.{key}": spread([s[key] for s in summaries], np.float32)
            for key in summaries[0]
        },
        "clusters": clusters,
        "starts": spread(starts, np.int32, ABSENT),
        "checksums": spread(checksums, np.uint32),
    }
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()
    manifest = {"format_version": FORMAT_VERSION, "fingerprint": digest[:16], **manifest}
    manifest["summaries"] = list(summaries[0])
    for byte, row in enumerate(codes):
        with written_whole(folder / f"codes-{byte}.npy") as scratch:
            np.save(scratch, row)
    save_archive(folder / ATLAS_FILE, FORMAT_VERSION, {**arrays, "manifest": json_array(manifest)})
    write_json(folder / MANIFEST_FILE, manifest)
