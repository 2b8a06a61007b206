"""Downloading one URL, through pooch."""

import gzip
import sys
import zipfile
import zlib
from pathlib import Path

from deogen.io.files import checksum

ARCHIVE_ERRORS = (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error)
_TIMEOUT_SECONDS = 30


class TransferError(Exception):
    """What went wrong with one URL, as the end of a sentence."""


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """Put the data at `path`, or raise a `TransferError`."""
    import requests
    from pooch import HTTPDownloader
    from pooch.core import stream_download

    get = HTTPDownloader(sys.stderr.isatty(), chunk_size=1 << 18, timeout=_TIMEOUT_SECONDS)
    try:
        stream_download(url, path, sha256, get)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "unknown")
        raise TransferError(f"answered with status {status}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise TransferError("broke off before the end") from error
    except requests.exceptions.SSLError as error:
        raise TransferError("could not be trusted (see REQUESTS_CA_BUNDLE)") from error
    except requests.RequestException as error:
        bad_url = isinstance(error, ValueError)
        problem = "is not an http or https URL" if bad_url else "could not be reached"
        raise TransferError(problem) from error
    except ValueError as error:
        raise TransferError("gave a file with the wrong checksum") from error


def check_content(path: Path) -> None:
    """Refuse what servers send in place of a file, and an archive that does not open."""
    with path.open("rb") as file:
        start = file.read(100).lstrip()
    if not start or start.startswith(b"<"):
        raise TransferError("gave an empty file or a web page instead of the data")
    try:
        if path.suffix == ".gz":
            checksum(path, gzip.open)
        elif path.suffix == ".zip":
            zipfile.ZipFile(path).close()
    except ARCHIVE_ERRORS as error:
        raise TransferError("gave a damaged archive") from error
