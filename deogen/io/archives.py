"""Versioned archives of plain arrays, in which models, atlases and context are stored."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS, written_whole

# What reading raises when bytes are missing or changed. Every member has a checksum.
_DAMAGE = (*READ_ERRORS, KeyError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile)


def save_archive(path: Path, format_version: int, arrays: Mapping[str, Any]) -> None:
    with written_whole(path) as scratch:
        np.savez_compressed(scratch, format_version=format_version, **arrays)


@contextmanager
def open_archive(
    path: Path, format_version: int, remedy: str
) -> Iterator[Mapping[str, np.ndarray]]:
    """Open a file of this format or an older one, which the caller migrates.

    Whatever goes wrong while its arrays are read is reported as damage, with the `remedy`.
    """
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if (found := int(arrays["format_version"])) > format_version:
                raise UnusableFileError(path, f"has format version {found}: upgrade deogen.")
            yield arrays
    except _DAMAGE as error:
        raise UnusableFileError(path, f"is missing or damaged: {remedy}.") from error


def json_array(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value, allow_nan=False).encode(), np.uint8)


def json_value(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def write_json(path: Path, value: Any) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(json.dumps(value, allow_nan=False, indent=1) + "\n", "utf-8")
