"""Layers: the data that features read, each with a fingerprint that models record.

A released layer never changes, and new data is a new layer. So a stored model keeps its numbers.
"""

import hashlib
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from deogen import __version__
from deogen.errors import UnusableFileError
from deogen.io.archives import open_archive, save_archive
from deogen.io.files import READ_ERRORS, cache_folder, checksum, shipped

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1
# What a model reads if it records no layers, as in format 1.
FIRST_RELEASE = {
    "domains": "8ad4134568d2604a",
    "early folding": "49a34f8521cf1129",
    "gene tables": "8415cb932dedd3db",
    "pathways": "87d722f75cdf843f",
}
_REMEDY = "install deogen again"


@dataclass(frozen=True)
class Layer:
    """A body of data. One without a `fingerprint` does not ship: it is downloaded, or built."""

    name: str
    fingerprint: Callable[[], str] | None = None


class _ReadsLayers(Protocol):
    @property
    def layers(self) -> tuple[Layer, ...]: ...


def fingerprints(
    features: Iterable[_ReadsLayers], atlas: str, without: Iterable[Layer] = ()
) -> dict[str, str]:
    """The shipped layers that these features read, by name, less those `without`.

    `atlas` is the fingerprint of the shipped atlas or of a user's own. Every model reads one, if
    only for its clusters.
    """
    read = {layer for feature in features for layer in feature.layers} - set(without)
    shipping = {layer.name: layer.fingerprint for layer in read if layer.fingerprint}
    shipping["atlas"] = lambda: atlas
    return {name: shipping[name]() for name in sorted(shipping)}


def check_layers(model: Path, recorded: Mapping[str, str], found: Mapping[str, str]) -> None:
    """Refuse a model unless each layer that it reads is the one that it was trained on."""
    if changed := [name for name in found if recorded.get(name) != found[name]]:
        raise UnusableFileError(
            model,
            f"was trained on other data than this deogen has ({', '.join(changed)}), so its scores "
            f"would be wrong; {_REMEDY}, or train the model again.",
        )


def digest(value: Any) -> str:
    """The fingerprint of a JSON value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def archive_fingerprint(*paths: Path) -> str:
    """From the checksums that .npz files keep of their arrays, so no array has to be read."""
    members = []
    for path in paths:
        try:
            with zipfile.ZipFile(path) as archive:
                members += sorted(
                    (one.filename, one.file_size, one.CRC) for one in archive.filelist
                )
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            raise UnusableFileError(path, f"is missing or damaged: {_REMEDY}.") from error
    return digest(members)


def shipped_tables(name: str, *tables: str) -> Layer:
    """The layer of some tables that `shipped_arrays` reads."""
    return Layer(name, lambda: archive_fingerprint(*map(_table_path, tables)))


def shipped_arrays(table: str, *names: str) -> Arrays:
    """The named arrays of a shipped table, or all of them."""
    return _load(_table_path(table), *names)


def _table_path(table: str) -> Path:
    return shipped("features") / "context" / f"{table}.npz"


def save_arrays(path: Path, arrays: Arrays) -> None:
    save_archive(path, FORMAT_VERSION, arrays)


def downloaded_arrays(name: str, reshape: Callable[[Any], Arrays]) -> Arrays:
    """`reshape` of a parsed source, computed once for each checksum and version of deogen."""
    from deogen.sources.download import fetch
    from deogen.sources.registry import find_source

    file = fetch(name)
    kept = cache_folder() / "parsed" / f"{name}-{checksum(file)[:16]}-{__version__}.npz"
    with suppress(UnusableFileError):
        return _load(kept)
    try:
        parsed = find_source(name).parse(file)
    except (*READ_ERRORS, KeyError, ValueError, NotImplementedError) as error:
        raise UnusableFileError(file, f"does not have the layout of the {name} table.") from error
    arrays = reshape(parsed)
    # A cache that cannot be written costs only time.
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        save_arrays(kept, arrays)
    return arrays


def pack_texts(texts: list[str]) -> np.ndarray:
    """Lines as UTF-8 bytes, which load several times faster than an array of strings."""
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), np.uint8)


def unpack_texts(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


def _load(path: Path, *names: str) -> Arrays:
    with open_archive(path, FORMAT_VERSION, _REMEDY) as stored:
        return {name: stored[name] for name in names or stored}
