"""Getting a source's file: from the mirror, from the cache, or by downloading it."""

import gzip
import hashlib
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from deogen.errors import DeogenError, UnusableFileError
from deogen.files import written_whole
from deogen.locations import cache_folder
from deogen.sources.registry import Source, find_source

_TIMEOUT_SECONDS = 30


class DownloadError(DeogenError):
    """A source that is not at hand and cannot be downloaded."""

    def __init__(self, source: Source, problem: str) -> None:
        super().__init__(f"{source.title} ({source.name}) is needed, but {problem}")
        self.source, self.problem = source, problem


def fetch(name: str, *, refresh: bool = False) -> Path:
    """The checked file of a source. With `DEOGEN_MIRROR` set, nothing is ever downloaded."""
    source, mirror = find_source(name), mirror_folder()
    path = locate(source)
    if path and (mirror or not refresh):
        if not is_intact(source, path):
            remedy = (
                f"run `deogen data fetch --refresh {name}`"
                if path == _cached(source) and not mirror
                else "replace it with a good copy"
            )
            raise UnusableFileError(path, f"is damaged or of another release; {remedy}.")
        return path
    if mirror:
        lack = f"has no {source.file}" if mirror.is_dir() else "is not a folder"
        raise DownloadError(
            source,
            f"DEOGEN_MIRROR ({mirror}) {lack}: put a copy of {source.urls[0]} there, "
            f"or unset DEOGEN_MIRROR and run `deogen data fetch {name}`.",
        )
    return _download(source)


def mirror_folder() -> Path | None:
    folder = os.environ.get("DEOGEN_MIRROR")
    return Path(folder).expanduser() if folder else None


def downloads_folder() -> Path:
    """Where downloads are kept. A copy of this folder is a mirror."""
    return cache_folder() / "downloads"


def locate(source: Source) -> Path | None:
    """The source's file in the mirror or else in the cache, unchecked."""
    mirror = mirror_folder()
    names = (source.file, f"{source.file}.gz", *source.copies)
    places = [mirror / name for name in names] if mirror else []
    # Unlike Path.is_file, this does not raise on a folder that may not be entered.
    return next(filter(os.path.isfile, [*places, _cached(source)]), None)


def is_intact(source: Source, path: Path) -> bool:
    """Whether a file has the source's checksum, as it is or after gunzip; true without one."""
    expected = {source.sha256, *source.copies.values()}
    if source.sha256 is None or checksum(path) in expected:
        return True
    try:
        return checksum(path, gzip.open) in expected
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def checksum(path: Path, opener: Callable = open) -> str:
    with opener(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached(source: Source) -> Path:
    return downloads_folder() / source.file


def _download(source: Source) -> Path:
    path, failures = _cached(source), []
    for url in source.urls:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as scratch:
                scratch.touch()
                _transfer(url, scratch)
                _check_download(source, scratch)
            return path
        except _TransferError as error:
            failures.append(f"{url} {error}")
        except OSError as error:
            raise DownloadError(
                source,
                f"{path.parent} cannot be written ({error.strerror}): set DEOGEN_CACHE to a "
                "writable folder, or DEOGEN_MIRROR to a folder that holds the file.",
            ) from error
    raise DownloadError(
        source,
        f"{' and '.join(failures)}: try `deogen data fetch {source.name}` later, "
        f"or set DEOGEN_MIRROR to a folder that holds {source.file}.",
    )


class _TransferError(Exception):
    """What went wrong with one URL, as the end of a sentence."""


def _transfer(url: str, path: Path) -> None:
    import pooch
    import requests

    download = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), chunk_size=1 << 18, timeout=_TIMEOUT_SECONDS
    )
    print(f"Downloading {url}", file=sys.stderr)
    try:
        download(url, path, None)
    except requests.HTTPError as error:
        raise _TransferError(f"answered with status {error.response.status_code}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise _TransferError("broke off before the end") from error
    except ValueError as error:
        raise _TransferError("is not an http or https URL") from error
    except requests.RequestException as error:
        raise _TransferError("could not be reached") from error


def _check_download(source: Source, path: Path) -> None:
    if not is_intact(source, path):
        raise _TransferError("gave a file with the wrong checksum")
    with path.open("rb") as file:
        start = file.read(100).lstrip()
    if not start or start.startswith(b"<"):
        raise _TransferError("gave an empty file or a web page instead of the data")
    try:
        if path.suffix == ".gz":
            checksum(path, gzip.open)
        elif path.suffix == ".zip":
            zipfile.ZipFile(path).close()
    except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise _TransferError("gave a damaged archive") from error
