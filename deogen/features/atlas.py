"""The atlas: every protein's tracks, quantised, with its homology cluster.

A folder holds `atlas.npz` (codebooks, manifest and one entry a protein) and one `codes-N.npy` for
each byte of a residue. Those are mapped into memory, so a protein costs only its own bytes.
"""

import hashlib
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.codec import Codec
from deogen.features.tracks import Tracks, TrackSource
from deogen.io.archives import json_array, json_value, open_archive, save_archive, write_json
from deogen.io.files import shipped, written_whole
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import CODE_OF_BYTE

FORMAT_VERSION = 1
ATLAS_FILE, MANIFEST_FILE = "atlas.npz", "manifest.json"
ABSENT = -1
_REMEDY = "install deogen again, or build the atlas with --overwrite"


class Atlas(TrackSource):
    def __init__(self, folder: Path) -> None:
        self.folder, self._proteome = folder, human_proteome()
        self.residues = self._proteome.residues
        with open_archive(folder / ATLAS_FILE, FORMAT_VERSION, _REMEDY) as arrays:
            self.manifest = json_value(arrays["manifest"])
            self._codec = Codec(*(arrays[name] for name in Codec._fields))
            self.clusters: NDArray[np.int32] = arrays["clusters"]
            self._starts, self._checksums = arrays["starts"], arrays["checksums"]
            self.summaries = {
                name: arrays[f"summary.{name}"] for name in self.manifest["summaries"]
            }
        try:
            self._codes = [
                np.asarray(np.load(folder / f"codes-{byte}.npy", mmap_mode="r"))
                for byte in range(len(self._codec.books))
            ]
        except (OSError, EOFError, ValueError, SyntaxError) as error:
            raise UnusableFileError(folder, f"lacks whole code files: {_REMEDY}.") from error
        self.fingerprint: str = self.manifest["fingerprint"]
        self.columns = {name: slice(*span) for name, span in self.manifest["columns"].items()}
        self.held = self._starts != ABSENT  # by protein
        self._unchecked = np.ones(len(self._starts), bool)

    def bounds(self, protein: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        for index in set(protein[self._unchecked[protein]].tolist()):
            self._check(index)
        return self._proteome.offsets[protein], self._proteome.offsets[protein + 1]

    def rows(self, protein: np.ndarray, index: np.ndarray, columns: slice) -> NDArray[np.float32]:
        place = index + (self._starts[protein] - self._proteome.offsets[protein])
        codes = [byte.take(place) for byte in self._codes]
        return self._codec.decode(codes, CODE_OF_BYTE.take(self.residues.take(index)), columns)

    def summary(self, name: str, protein: NDArray[np.int32]) -> np.ndarray:
        return self.summaries[name][protein]

    def tracks_of(self, protein: Protein, names: Sequence[str]) -> Tracks:
        """Some decoded tracks of one whole protein."""
        index = np.array([protein.index], np.int32)
        first, end = self.bounds(index)
        rows = self.rows(index, np.arange(first[0], end[0]), slice(None))
        return {name: rows[:, self.columns[name]] for name in names}

    def _check(self, index: int) -> None:
        accession, start = self._proteome.accessions[index], int(self._starts[index])
        if start == ABSENT:
            raise UnusableFileError(self.folder, f"lacks {accession}: build an atlas that has it.")
        if _checksum(self._codes, start, index) != self._checksums[index]:
            raise UnusableFileError(self.folder, f"is damaged at {accession}: {_REMEDY}.")
        self._unchecked[index] = False


def open_atlas(folder: Path) -> Atlas:
    if not (folder / ATLAS_FILE).is_file():
        raise UnusableFileError(folder, "is not an atlas; name a folder that `deogen build` wrote.")
    return Atlas(folder)


@cache
def shipped_atlas() -> Atlas:
    return Atlas(shipped("features") / "atlas")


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
    checksums = [_checksum(codes, *place) for place in zip(starts, indexes, strict=True)]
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


def _checksum(codes: Sequence[np.ndarray] | np.ndarray, start: int, protein: int) -> int:
    """Covers the sequence too, so that codes are never read against another one."""
    proteome = human_proteome()
    first, end = proteome.offsets[protein : protein + 2].tolist()
    checksum = zlib.crc32(proteome.residues[first:end].data)
    for byte in codes:
        checksum = zlib.crc32(byte[start : start + end - first].data, checksum)
    return checksum
