"""Context as arrays: shipped with deogen, or parsed once from a download and cached."""

import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from deogen import __version__
from deogen.errors import UnusableFileError
from deogen.files import written_whole
from deogen.locations import cache_folder, shipped

Arrays = dict[str, np.ndarray]

FORMAT = 1
_DAMAGE = (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error)


def save_arrays(path: Path, arrays: Arrays) -> None:
    with written_whole(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, format=FORMAT, **arrays)


def shipped_arrays(table: str, *names: str) -> Arrays:
    """The named arrays of a shipped table, or all of them."""
    path = shipped("features") / "context" / f"{table}.npz"
    try:
        return _load(path, names)
    except _DAMAGE as error:
        raise UnusableFileError(path, "is missing or damaged; install deogen again.") from error


def downloaded_arrays(name: str, reshape: Callable[[Any], Arrays]) -> Arrays:
    """`reshape` of a parsed source, computed once for each checksum and version of deogen."""
    from deogen.sources.download import checksum, fetch
    from deogen.sources.registry import find_source

    file = fetch(name)
    kept = cache_folder() / "parsed" / f"{name}-{checksum(file)[:16]}-{__version__}.npz"
    with suppress(*_DAMAGE):
        return _load(kept, ())
    try:
        parsed = find_source(name).parse(file)
    except (*_DAMAGE, NotImplementedError) as error:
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


def _load(path: Path, names: tuple[str, ...]) -> Arrays:
    with path.open("rb") as file, np.load(file) as stored:
        if stored["format"] != FORMAT:
            raise ValueError("another format")
        return {name: stored[name] for name in names or stored.files if name != "format"}
