"""Answering without holding up other requests: threads for slow work, and results as files."""

from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

import pyarrow as pa
from anyio import CapacityLimiter, to_thread
from fastapi.responses import StreamingResponse

from deogen.prediction.writers import write

Result = TypeVar("Result")

LARGE_PROTEIN = 2_000  # residues
LARGE_BATCH = 2_000  # variants
LARGE_FILE = 20_000  # bytes, which may be compressed
_ROWS_AT_A_TIME = 5_000
_PIECE = 1 << 20
_MEDIA_TYPES = {
    "json": "application/json",
    "tsv": "text/tab-separated-values",
    "csv": "text/csv",
    "vcf": "text/plain",
    "parquet": "application/vnd.apache.parquet",
}

# Large requests queue for threads of their own, so that small ones never wait for a thread.
_LARGE_WORK = CapacityLimiter(2)
# More threads would only contend for the interpreter, and each keeps the memory that it has used.
_SMALL_WORK = CapacityLimiter(4)


async def in_thread(work: Callable[[], Result], *, large: bool = False) -> Result:
    return await to_thread.run_sync(work, limiter=_LARGE_WORK if large else _SMALL_WORK)


def attachment(name: str) -> dict[str, str]:
    """`name` is made by the server, never from a user's text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def written_response(
    fill: Callable[[IO[bytes]], None], name: str, format: str
) -> StreamingResponse:
    """The answer is whole before any of it is sent, so that an error can still be an error."""
    file = SpooledTemporaryFile(8 * _PIECE)  # noqa: SIM115, since `pieces` closes it
    try:
        fill(file)
    except BaseException:
        file.close()
        raise
    headers = {"Content-Length": str(file.tell()), **attachment(f"{name}.{format}")}
    file.seek(0)

    def pieces() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_PIECE), b"")

    return StreamingResponse(pieces(), headers=headers, media_type=_MEDIA_TYPES[format])


def tables_response(tables: Iterable[pa.Table], name: str, format: str) -> StreamingResponse:
    slices = (
        table.slice(start, _ROWS_AT_A_TIME)
        for table in tables
        for start in range(0, len(table) or 1, _ROWS_AT_A_TIME)
    )
    return written_response(lambda file: write(slices, file, format), name, format)
