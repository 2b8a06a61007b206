"""Downloading one URL, through pooch."""

import codecs
import gzip
import sys
import zipfile
import zlib
from pathlib import Path

from deogen.io.files import checksum

ARCHIVE_ERRORS = (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error)
_TIMEOUT_SECONDS = 10, 30  # to connect, and for each read
_RETRIES = 2
_BUSY = (408, 429, 500, 502, 503, 504)


class TransferError(Exception):
    """What went wrong with one URL, as the end of a sentence."""


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """Put the data at `path`, or raise a `TransferError`. A passing failure is tried again."""
    import requests
    from pooch import HTTPDownloader
    from pooch.core import stream_download

    def get(*arguments: object) -> None:
        bar = sys.stderr.isatty()
        try:
            HTTPDownloader(bar, chunk_size=1 << 18, timeout=_TIMEOUT_SECONDS)(*arguments)
        except requests.RequestException as error:
            problem, passing = _diagnosis(error)
            if passing:
                raise  # Pooch tries again after any error of requests.
            raise TransferError(problem) from error

    try:
        stream_download(url, path, sha256, get, retry_if_failed=_RETRIES)
    except requests.RequestException as error:
        raise TransferError(_diagnosis(error)[0]) from error
    except ValueError as error:
        raise TransferError("gave a file with the wrong checksum") from error


def _diagnosis(error: OSError) -> tuple[str, bool]:
    """The problem, and whether it may pass. A machine without a network is not kept waiting."""
    from requests import exceptions
    from urllib3.exceptions import ProtocolError, ReadTimeoutError

    cause = next(iter(error.args), None)
    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"answered with status {status}", status in _BUSY
    if isinstance(cause, ProtocolError):
        return "broke off before the end", True
    if isinstance(cause, ReadTimeoutError):
        return "stopped answering", False
    if isinstance(error, exceptions.SSLError):
        return "could not be trusted (see REQUESTS_CA_BUNDLE)", False
    if isinstance(error, ValueError):
        return "is not an http or https URL", False
    return "could not be reached", False


def check_content(path: Path, marker: str = "") -> None:
    """Refuse what servers send in place of data, whose beginning holds the `marker`."""
    with path.open("rb") as file:
        start = file.read(1 << 16).removeprefix(codecs.BOM_UTF8).lstrip()
    if not start or start.startswith(b"<"):
        raise TransferError("gave an empty file or a web page instead of the data")
    if start.startswith((b"{", b"[")) or marker.encode() not in start:
        raise TransferError("gave a message instead of the data")
    try:
        if path.suffix == ".gz":
            checksum(path, gzip.open)
        elif path.suffix == ".zip":
            zipfile.ZipFile(path).close()
    except ARCHIVE_ERRORS as error:
        raise TransferError("gave a damaged archive") from error
