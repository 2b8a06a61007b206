"""Getting a source's file: from the mirror, from the cache, or by downloading it."""

import gzip
import os
import pkgutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urljoin

from deogen.errors import DeogenError, UnusableFileError
from deogen.io.downloads import ARCHIVE_ERRORS, TransferError, check_content, download
from deogen.io.files import cache_folder, checksum, folder_written_whole, written_whole
from deogen.sources.registry import ESM_REVISIONS, SOURCES, Source, find_source


class DownloadError(DeogenError):
    """A source that is not at hand and cannot be downloaded."""

    def __init__(self, source: Source, problem: str) -> None:
        super().__init__(f"{source.title} ({source.name}) is needed, but {problem}")
        self.source, self.problem = source, problem


class Status(NamedTuple):
    name: str
    state: Literal["mirror", "cache", "damaged", "missing"]
    bytes: int | None  # of the copy at hand, or else of the download
    licence: str
    title: str
    path: str
    url: str


def fetch(name: str, *, refresh: bool = False) -> Path:
    """The checked file of a source, or the folder of an archive's files.

    With `DEOGEN_MIRROR` set, nothing is ever downloaded.

    Parameters
    ----------
    name : str
        As `deogen data status` lists it, a MaveDB URN, or `alphafold:` and an accession.
    refresh : bool
        Download it even if the cache has it.

    Examples
    --------
    >>> fetch("humsavar").name  # doctest: +SKIP
    'humsavar.txt'
    """
    source, mirror = find_source(name), mirror_folder()
    path = locate(source)
    if path and (mirror or not refresh):
        if not _is_intact(source, path):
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


def weights_folder(name: str) -> Path:
    """ESM-2's weights: a folder, a copy in the mirror, or a pinned revision on Hugging Face."""
    mirror = mirror_folder()
    for folder in (Path(name), *([mirror / Path(name).name] if mirror else [])):
        if folder.is_dir():
            return folder
    from huggingface_hub import snapshot_download

    files = ["config.json", "vocab.txt", "model.safetensors"]
    try:
        return Path(
            snapshot_download(
                name,
                revision=ESM_REVISIONS.get(name),
                allow_patterns=files,
                local_files_only=mirror is not None,
            )
        )
    except (OSError, ValueError) as error:
        lack = f"DEOGEN_MIRROR has no {Path(name).name}" if mirror else "cannot be downloaded"
        raise UnusableFileError(
            name, f"is no folder and {lack}; put a copy in a mirror, or name it with --esm FOLDER."
        ) from error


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


def _is_intact(source: Source, path: Path) -> bool:
    """Whether a file has the source's checksum, as it is or after gunzip; true without one."""
    expected = {source.sha256, *source.copies.values()}
    if source.sha256 is None or path.is_dir() or checksum(path) in expected:
        return True
    try:
        return checksum(path, gzip.open) in expected
    except ARCHIVE_ERRORS:
        return False


def source_statuses() -> list[Status]:
    """Every registered source; the copies that have a checksum are checked."""
    return [_status(name) for name in SOURCES]


def _status(name: str) -> Status:
    source = find_source(name)
    path = locate(source)
    status = Status(name, "missing", source.size, source.licence, source.title, "", source.urls[0])
    if path is None:
        return status
    status = status._replace(bytes=_size(path), path=str(path))
    if not _is_intact(source, path):
        return status._replace(state="damaged")
    return status._replace(state="cache" if path.parent == downloads_folder() else "mirror")


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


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
        except ARCHIVE_ERRORS as error:
            raise _damaged(source, archive) from error
    return folder


def _download(source: Source) -> Path:
    path, failures = _cached(source), []
    for url in source.urls:
        print(f"Downloading {url}", file=sys.stderr)
        try:
            with _writing_to_cache(source), written_whole(path) as scratch:
                download(url, scratch, source.sha256)
                if source.assembler:
                    _assemble(source.assembler, url, scratch)
                check_content(scratch, source.marker)
            return path
        except TransferError as error:
            failures.append(f"{url} {error}")
    raise DownloadError(
        source,
        f"{' and '.join(failures)}: try `deogen data fetch {source.name}` later, "
        f"or set DEOGEN_MIRROR to a folder that holds {source.file}.",
    )


def _assemble(assembler: str, url: str, path: Path) -> None:
    def read(relative: str) -> bytes:
        download(urljoin(url, relative), path)
        return path.read_bytes()

    try:
        table = pkgutil.resolve_name(assembler)(path.read_text("utf-8"), read)
    except ValueError as error:
        raise TransferError(f"gave unusable entries ({error})") from error
    path.write_text(table, "utf-8")
