"""Build step: quantise every protein's tracks and write the atlas."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from deogen.features.atlas import write_atlas
from deogen.features.build.quantising import Block, byte_weights, encode_tracks, fit_codec
from deogen.features.tracks import Tracks, layout, side_by_side, summarised
from deogen.variants.proteome import Protein
from deogen.variants.residues import encode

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
BLOCKS = (Block(2, _CLOSE), Block(2, _ALL), Block(2, {"language": 6, "language_entropy": 1}))
SAMPLED_RESIDUES = 800_000
_BATCH_RESIDUES = 100_000

Reader = Callable[[Protein], tuple[Tracks, int]]


# Threads change the order of sums, and with it the choice between equally near codes.
@threadpool_limits.wrap(1)
def pack(
    folder: Path,
    proteins: list[Protein],
    read: Reader,
    clusters: NDArray[np.int32],
    manifest: dict[str, Any],
) -> None:
    """`read` gives a protein's tracks and its number of homologs."""
    names = list(dict.fromkeys(name for block in BLOCKS for name in block.importance))
    example = read(proteins[0])[0]
    columns = layout({name: example[name] for name in names})
    weights = byte_weights(BLOCKS, columns)

    def load(batch: list[Protein]) -> tuple[np.ndarray, np.ndarray, list[dict[str, float]]]:
        results = list(map(read, batch))
        values = [side_by_side({name: tracks[name] for name in names}) for tracks, _ in results]
        residues = encode("".join(protein.sequence for protein in batch))
        return np.concatenate(values), residues, [summarised(*result) for result in results]

    total = sum(map(len, proteins))
    values, residues, _ = load(proteins[:: max(1, total // SAMPLED_RESIDUES)])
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
        "blocks": [block._asdict() for block in BLOCKS],
        "columns": {name: [span.start, span.stop] for name, span in columns.items()},
        "errors": {name: spread_and_error(span) for name, span in columns.items()},
    }
    write_atlas(folder, proteins, np.hstack(codes), codec, summaries, clusters, manifest)


def _batches(proteins: list[Protein]) -> list[list[Protein]]:
    numbers = np.cumsum(list(map(len, proteins))) // _BATCH_RESIDUES
    grouped = groupby(zip(numbers, proteins, strict=True), lambda pair: pair[0])
    return [[protein for _, protein in members] for _, members in grouped]
