"""How much one report or one request may hold."""

from deogen.errors import DeogenError
from deogen.variants.readers.records import Source

MOST_VARIANTS = 100_000
MOST_BYTES = 50_000_000  # of a request to the server, after decompression
# A workbook stores a repeated cell once, and a VCF's record can give several rows.
_MOST_CHARACTERS = 4 * MOST_BYTES


class TooLargeError(DeogenError):
    def __init__(self, limit: str) -> None:
        super().__init__(
            f"The input is over the limit of {limit}; split it, or use `deogen predict --input`, "
            "which has none."
        )
        self.limit = limit


def too_many_variants() -> TooLargeError:
    return TooLargeError(f"{MOST_VARIANTS:,} variants")


def too_many_bytes() -> TooLargeError:
    return TooLargeError(f"{MOST_BYTES // 10**6} MB after decompression")


def within_limit(source: Source) -> Source:
    """Read all the records now, so that too many are refused before any is scored."""
    records, characters = [], 0
    for record in source.records:
        records.append(record)
        characters += len(record.text) + sum(map(len, record.cells))
        if len(records) > MOST_VARIANTS:
            raise too_many_variants()
        if characters > _MOST_CHARACTERS:
            raise TooLargeError(f"{_MOST_CHARACTERS:,} characters in all its rows")
    return source._replace(records=iter(records))
