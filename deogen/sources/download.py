"""Getting a source's file: from the mirror, from the cache, or by downloading it."""

import gzip
import os
import pkgutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from deogen.errors import DeogenError, UnusableFileError
from deogen.files import checksum, folder_written_whole, written_whole
from deogen.locations import cache_folder
from deogen.sources.registry import Source, find_source

_TIMEOUT_SECONDS = 30
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error)


class DownloadError(DeogenError):
    """A source that is not at hand and cannot be downloaded."""

    def __init__(self, source: Source, problem: str) -> None:
        super().__init__(f"{source.title} ({source.name}) is needed, but {problem}")
        self.source, self.problem = source, problem


def fetch(name: str, *, refresh: bool = False) -> Path:
    """The checked file of a source, or the folder of an archive's files.

    With `DEOGEN_MIRROR` set, nothing is ever downloaded.
    """
    source, mirror = find_source(name), mirror_folder()
    path = locate(source)
    if path and (mirror or not refresh):
        if not is_intact(source, path):
            raise _damaged(source, path)
    elif mirror:
        lack = f"has no {source.file}" if mirror.is_dir() else "is not a folder"
        raise DownloadError(
            source,
            f"DEOGEN_MIRROR ({mirror}) {lack}: run `deogen data fetch {name}` without "
            "DEOGEN_MIRROR on a machine with a network, and copy the file there.",
        )
    else:
        path = _download(source)
    return _unpacked(source, path) if path.suffix == ".zip" else path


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
    # Unlike Path.exists, this does not raise on a folder that may not be entered.
    return next(filter(os.path.exists, [*places, _cached(source)]), None)


def is_intact(source: Source, path: Path) -> bool:
    """Whether a file has the source's checksum, as it is or after gunzip; true without one."""
    expected = {source.sha256, *source.copies.values()}
    if source.sha256 is None or path.is_dir() or checksum(path) in expected:
        return True
    try:
        return checksum(path, gzip.open) in expected
    except _DAMAGE:
        return False


def _cached(source: Source) -> Path:
    return downloads_folder() / source.file


def _damaged(source: Source, path: Path) -> UnusableFileError:
    remedy = "replace it with a good copy"
    if not mirror_folder():
        remedy = f"run `deogen data fetch --refresh {source.name}`"
    return UnusableFileError(path, f"is damaged or of another release; {remedy}.")


@contextmanager
def _writing_to_cache(source: Source) -> Iterator[None]:
    try:
        downloads_folder().mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise DownloadError(
            source,
            f"{downloads_folder()} cannot be written ({error.strerror}): "
            "set DEOGEN_CACHE to a writable folder.",
        ) from error


def _unpacked(source: Source, archive: Path) -> Path:
    folder = downloads_folder() / f"{archive.stem}-{checksum(archive)[:16]}"
    if folder.is_dir():
        return folder
    with _writing_to_cache(source), folder_written_whole(folder) as files:
        try:
            with zipfile.ZipFile(archive) as members:
                for member in members.infolist():
                    if member.filename.endswith(".csv"):
                        member.filename = Path(member.filename).name
                        members.extract(member, files)
        except _DAMAGE as error:
            raise _damaged(source, archive) from error
    return folder


def _download(source: Source) -> Path:
    path, failures = _cached(source), []
    for url in source.urls:
        print(f"Downloading {url}", file=sys.stderr)
        try:
            with _writing_to_cache(source), written_whole(path) as scratch:
                scratch.touch()
                _transfer(url, scratch)
                _check_download(source, scratch)
                if source.assembler:
                    _assemble(source.assembler, url, scratch)
            return path
        except _TransferError as error:
            failures.append(f"{url} {error}")
    raise DownloadError(
        source,
        f"{' and '.join(failures)}: try `deogen data fetch {source.name}` later, "
        f"or set DEOGEN_MIRROR to a folder that holds {source.file}.",
    )


def _assemble(assembler: str, url: str, path: Path) -> None:
    def read(relative: str) -> bytes:
        _transfer(urljoin(url, relative), path)
        return path.read_bytes()

    try:
        table = pkgutil.resolve_name(assembler)(path.read_text("utf-8"), read)
    except ValueError as error:
        raise _TransferError(f"gave unusable entries ({error})") from error
    path.write_text(table, "utf-8")


class _TransferError(Exception):
    """What went wrong with one URL, as the end of a sentence."""


def _transfer(url: str, path: Path) -> None:
    import pooch
    import requests

    download = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), chunk_size=1 << 18, timeout=_TIMEOUT_SECONDS
    )
    try:
        download(url, path, None)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "unknown")
        raise _TransferError(f"answered with status {status}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise _TransferError("broke off before the end") from error
    except requests.exceptions.SSLError as error:
        raise _TransferError("could not be trusted (see REQUESTS_CA_BUNDLE)") from error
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
    except _DAMAGE as error:
        raise _TransferError("gave a damaged archive") from error
