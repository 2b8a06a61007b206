"""Which sources are at hand."""

from pathlib import Path
from typing import Literal, NamedTuple

from deogen.sources.download import downloads_folder, is_intact, locate
from deogen.sources.registry import SOURCES, find_source


class Status(NamedTuple):
    name: str
    state: Literal["mirror", "cache", "damaged", "missing"]
    bytes: int | None  # of the copy at hand, or else of the download
    licence: str
    title: str
    path: str
    url: str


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
    if not is_intact(source, path):
        return status._replace(state="damaged")
    return status._replace(state="cache" if path.parent == downloads_folder() else "mirror")


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
