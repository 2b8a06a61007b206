"""What every reader gives, and what the user can tell it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from deogen.variants.genome import GRCH37, GRCH38
from deogen.variants.notation import Mention

MISSING = frozenset(["", *". - ? NA N/A #N/A <NA> na n/a nan NaN None NULL null".split()])  # noqa: SIM905
SPLICEAI_LIMIT = 0.2
# Chromosome 1 has a length of its own in each assembly.
_GRCH37 = re.compile(r"grch37|hg19|(?<![a-z\d])b37|hs37d5|g1k_v37|length=249250621", re.I)
_GRCH38 = re.compile(r"grch38|hg38|length=248956422", re.I)


@dataclass(frozen=True)
class Reading:
    """How to read a file. Columns that are not named are found by their usual names."""

    protein_column: str | None = None
    change_column: str | None = None
    transcript_column: str | None = None  # "" for none
    position_column: str | None = None
    ref_column: str | None = None
    alt_column: str | None = None
    sheet: str | None = None
    info: Sequence[str] = ()  # a VCF's INFO or annotation fields to show


class Record(NamedTuple):
    """One row of output: a variant, with each transcript on which the input describes it."""

    text: str
    mentions: Sequence[Mention]
    cells: Sequence[str] = ()  # the chosen mention's cells follow these
    splicing: bool = False


class Source(NamedTuple):
    columns: list[str]
    records: Iterator[Record]
    assembly: str = ""
    from_assay: bool = False  # numbered along an assay's target, which may be a fragment


def first_value(row: Sequence[str], columns: Sequence[int]) -> str:
    for column in columns:
        if row[column] not in MISSING:
            return row[column]
    return ""


def assembly_named_in(*texts: str) -> str:
    """The assembly that the first text to name just one of them names."""
    for text in texts:
        older, newer = bool(_GRCH37.search(text)), bool(_GRCH38.search(text))
        if older != newer:
            return GRCH37 if older else GRCH38
    return ""


@lru_cache(maxsize=4096)
def is_spliceai_field(name: str) -> bool:
    """Whether a column or field holds SpliceAI's scores, as its positions (DP) do not."""
    return bool(re.match(r"(?!.*(?:dp|pos|loc|symbol|gene)).*splice[\W_]?ai", name, re.I))


def spliceai_is_high(text: str) -> bool:
    """For a score, or for SpliceAI's own `ALLELE|SYMBOL|four scores|four positions`."""
    if "|" in text:
        scores = [score for entry in re.split("[,&]", text) for score in entry.split("|")[-8:-4]]
    else:
        scores = re.split("[;&]", text) if text.count(".") < 2 else re.split("[,;&]", text)
    return any(_number(score) >= SPLICEAI_LIMIT for score in scores)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return 0.0
