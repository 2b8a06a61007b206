"""Answering without holding up other requests: threads for slow work, and results as files."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

import pyarrow as pa
from anyio import CapacityLimiter, to_thread
from fastapi.responses import StreamingResponse

from deogen.prediction.writers import write
from deogen.variants.proteome import Protein

Result = TypeVar("Result")

LARGE_PROTEIN = 2_000  # residues
LARGE_BATCH = 2_000  # variants
_DNA = re.compile(r">|\b[cgm]\.|\brs\d|\d\W[ACGT]+\W[ACGT]", re.I)
_ROWS_AT_A_TIME = 5_000
_PIECE = 1 << 20
_MEDIA_TYPES = {
    "json": "application/json",
    "tsv": "text/tab-separated-values",
    "csv": "text/csv",
    "vcf": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

_SHORT_TEXT = 200_000  # characters of a batch


class Lane(Enum):
    """Each kind of work queues for threads of its own, so that none can hold up another."""

    SMALL = auto()
    LARGE = auto()
    # These may wait for a download.
    MODELS = auto()
    STRUCTURES = auto()
    DNA = auto()


# More threads would only contend for the interpreter, and each keeps the memory that it has used.
_THREADS = {lane: CapacityLimiter(2 if lane is Lane.LARGE else 4) for lane in Lane}
_under_way: dict[tuple[str, Lane], asyncio.Future] = {}


def lane_for(texts: Sequence[str]) -> Lane:
    """For these variants. A change of DNA may need the transcripts' sequences to be downloaded."""
    if len(texts) > LARGE_BATCH or sum(map(len, texts)) > _SHORT_TEXT:
        return Lane.LARGE
    return Lane.DNA if any(map(_DNA.search, texts)) else Lane.SMALL


def lane_of(protein: Protein) -> Lane:
    """For all its substitutions."""
    return Lane.LARGE if len(protein) > LARGE_PROTEIN else Lane.SMALL


async def in_thread(work: Callable[[], Result], lane: Lane = Lane.SMALL) -> Result:
    return await to_thread.run_sync(work, limiter=_THREADS[lane])


async def once(name: str, work: Callable[[], Result], lane: Lane) -> Result:
    """Requests for work that is under way wait for its result, and take no thread."""
    key = name, lane
    if key not in _under_way:
        _under_way[key] = asyncio.ensure_future(in_thread(work, lane))
        _under_way[key].add_done_callback(lambda _: _under_way.pop(key))
    return await asyncio.shield(_under_way[key])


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
    headers = {"Content-Length": str(file.tell())}
    if format != "json":  # which /docs would offer as a download, and not show
        headers |= attachment(f"{name}.{format}")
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
