"""The atlas: every protein's tracks, quantised, with its homology cluster.

A folder holds `atlas.npz` (codebooks, manifest and one entry a protein) and one `codes-N.npy` for
each byte of a residue. Those are mapped into memory, so a protein costs only its own bytes.
"""

import zlib
from collections.abc import Sequence
from copy import copy
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.layers import Layer
from deogen.features.tracks import ColumnReader, Tracks, TrackSource
from deogen.io.archives import json_value, open_archive
from deogen.io.files import shipped
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein, human_proteome
from deogen.variants.residues import CODE_OF_BYTE

FORMAT_VERSION = 1
ATLAS_FILE, MANIFEST_FILE = "atlas.npz", "manifest.json"
STRUCTURE_FOLDER, LARGE_LANGUAGE_FOLDER = "structure", "large_language"
ABSENT = -1
_REMEDY = "install deogen again, or build the atlas with --overwrite"


CODES = 256


class Codec(NamedTuple):
    """Residual vector quantisation: all the tracks of one residue in a few bytes.

    Each byte picks a vector from a codebook of its own for the residue's amino acid, and the
    vectors add up to the tracks. Codebooks hold whole numbers, so all machines decode alike.
    """

    books: NDArray[np.int8]  # (bytes, 21 amino acids x CODES, columns)
    means: NDArray[np.float32]
    steps: NDArray[np.float32]

    def decode(
        self,
        codes: Sequence[np.ndarray],
        wild_type: NDArray[np.uint8],
        columns: slice = slice(None),
    ) -> NDArray[np.float32]:
        """The values of residues with these codes, one array for each byte."""
        base = wild_type.astype(np.intp) * CODES
        total = np.zeros((*base.shape, len(self.steps[columns])), np.int16)
        for book, code in zip(self.books, codes, strict=True):
            total += book[:, columns].take(base + code, axis=0)
        return total * self.steps[columns] + self.means[columns]


class Atlas(TrackSource):
    structure: "Atlas | None"
    large_language: "Atlas | None"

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

    def holds(self, protein: NDArray[np.int32]) -> NDArray[np.bool_]:
        return self.held[protein] & (protein != NOT_IN_PROTEOME)

    def bounds(self, protein: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        for index in set(protein[self._unchecked[protein]].tolist()):
            self._check(index)
        return self._proteome.offsets[protein], self._proteome.offsets[protein + 1]

    def at(self, protein: np.ndarray, index: np.ndarray) -> ColumnReader:
        place = index + (self._starts[protein] - self._proteome.offsets[protein])
        codes = [byte.take(place) for byte in self._codes]
        return partial(self._codec.decode, codes, CODE_OF_BYTE.take(self.residues.take(index)))

    def summary(self, name: str, protein: NDArray[np.int32]) -> np.ndarray:
        return self.summaries[name][protein]

    def tracks_of(self, protein: Protein, names: Sequence[str]) -> Tracks:
        """Some decoded tracks of one whole protein."""
        index = np.array([protein.index], np.int32)
        first, end = self.bounds(index)
        rows = self.at(index, np.arange(first[0], end[0]))(slice(None))
        return {name: rows[:, self.columns[name]] for name in names}

    def _check(self, index: int) -> None:
        accession, start = self._proteome.accessions[index], int(self._starts[index])
        if start == ABSENT:
            raise UnusableFileError(self.folder, f"lacks {accession}: build an atlas that has it.")
        if protein_checksum(self._codes, start, index) != self._checksums[index]:
            raise UnusableFileError(self.folder, f"is damaged at {accession}: {_REMEDY}.")
        self._unchecked[index] = False


def is_atlas(folder: Path) -> bool:
    places = (folder, folder / STRUCTURE_FOLDER, folder / LARGE_LANGUAGE_FOLDER)
    return any((place / ATLAS_FILE).is_file() for place in places)


def _stored(folder: Path) -> Atlas | None:
    return Atlas(folder) if (folder / ATLAS_FILE).is_file() else None


def base_atlas(folder: Path) -> Atlas:
    """The folder's own alignment features, or else the shipped ones."""
    return _stored(folder) or shipped_atlas()


def open_atlas(folder: Path) -> Atlas:
    """Whichever layers `deogen build` wrote. The rest is as shipped."""
    if not is_atlas(folder):
        raise UnusableFileError(folder, "is not an atlas; name a folder that `deogen build` wrote.")
    atlas = copy(base_atlas(folder))
    if "homologs" not in atlas.summaries:
        raise UnusableFileError(folder, "is one layer of an atlas; name the folder above.")
    atlas.folder, atlas.structure = folder, _stored(folder / STRUCTURE_FOLDER)
    if large := _stored(folder / LARGE_LANGUAGE_FOLDER):
        if large.manifest["atlas"] != atlas.fingerprint:
            raise UnusableFileError(
                large.folder, "was made for other alignments: run --large-esm with --overwrite."
            )
        atlas.large_language = large
    return atlas


@cache
def shipped_atlas() -> Atlas:
    return Atlas(shipped("features") / "atlas")


ATLAS: Layer = Layer("atlas", lambda: shipped_atlas().fingerprint)


def protein_checksum(codes: Sequence[np.ndarray] | np.ndarray, start: int, protein: int) -> int:
    """Covers the sequence too, so that codes are never read against another one."""
    proteome = human_proteome()
    first, end = proteome.offsets[protein : protein + 2].tolist()
    checksum = zlib.crc32(proteome.residues[first:end].data)
    for byte in codes:
        checksum = zlib.crc32(byte[start : start + end - first].data, checksum)
    return checksum
