"""Context as arrays: shipped with deogen, or parsed once from a download and cached."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from deogen import __version__
from deogen.errors import UnusableFileError
from deogen.io.archives import open_archive, save_archive
from deogen.io.files import READ_ERRORS, cache_folder, checksum, shipped

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1


def save_arrays(path: Path, arrays: Arrays) -> None:
    save_archive(path, FORMAT_VERSION, arrays)


def shipped_arrays(table: str, *names: str) -> Arrays:
    """The named arrays of a shipped table, or all of them."""
    return _load(shipped("features") / "context" / f"{table}.npz", *names)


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
    with open_archive(path, FORMAT_VERSION, "install deogen again") as stored:
        return {name: stored[name] for name in names or stored}
