"""What every reader gives, and what the user can tell it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deogen.io.lines import Account
from deogen.variants.genome import GRCH37, GRCH38
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention
from deogen.variants.phase import Call

MISSING = frozenset(["", *". - ? NA N/A #N/A <NA> na n/a nan NaN None NULL null".split()])  # noqa: SIM905
OTHER_GENOME = "another genome"
_GRCH37 = re.compile(r"grch37|hg19|(?<![a-z\d])b37|hs37d5|g1k_v37", re.I)
_GRCH38 = re.compile(r"grch38|hg38|hs38", re.I)
_NEITHER = re.compile(
    r"(?<![a-z\d])(?:hg1[5-8]|(?:^|b|build|ncbi|grch)[ _]?3[3-6]|chm13|t2t|hs1|grc[mzr]\d+"
    r"|(?:mm|rn)\d\d?)(?!\d)",
    re.I,
)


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


class Earlier(NamedTuple):
    """What a row of deogen's own output says, that its protein change alone would not."""

    transcript: str
    note: str
    coding_change: str


class Record(NamedTuple):
    """One row of output: a variant, with each transcript on which the input describes it."""

    text: str
    mentions: Sequence[Mention]
    cells: Sequence[str] = ()  # the chosen mention's cells follow these
    splicing: bool = False
    line: int = 0  # of the file, or the sheet's row
    calls: Callable[[], Iterable[Call]] | None = None  # the samples that carry it
    earlier: "Earlier | None" = None


class Source(NamedTuple):
    columns: list[str]
    records: Iterator[Record]
    assembly: str = ""
    from_assay: bool = False  # numbered along an assay's target, which may be a fragment
    samples: Sequence[str] = ()  # the columns that hold genotypes
    account: Account | None = None
    contigs: str = ""  # the assembly that their stated lengths show, or OTHER_GENOME


def placed(mentions: Sequence[Mention], dna: GenomicChange | None) -> list[Mention]:
    """With a coordinate to check them by or to fall back on, unless a fault has to stand."""
    return [m if m.error and m.terms else m._replace(dna=dna) for m in mentions]


def first_value(row: Sequence[str], columns: Sequence[int]) -> str:
    for column in columns:
        if row[column] not in MISSING:
            return row[column]
    return ""


def names_other_genome(text: str) -> bool:
    """An older human assembly, T2T, or that of a mouse, rat or zebrafish."""
    return bool(_NEITHER.search(text)) and not assembly_named_in(text)


def assembly_named_in(*texts: str) -> str:
    """The assembly that the first text to name just one of them names."""
    for text in texts:
        older, newer = bool(_GRCH37.search(text)), bool(_GRCH38.search(text))
        if older != newer:
            return GRCH37 if older else GRCH38
    return ""
