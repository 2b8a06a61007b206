"""Columns of one kind, such as `Variant` and `Variant 2`, which hold a patient's two alleles."""

import re
from collections.abc import Sequence

from deogen.variants.notation import holds_protein_change, same_change
from deogen.variants.readers.contents import SAMPLE_ROWS
from deogen.variants.readers.delimited import Row
from deogen.variants.readers.records import MISSING

_NUMBERING = re.compile(r"first|second|1st|2nd|other|[mp]aternal|allele|\d+$")


def unnumbered(plain_name: str) -> str:
    return _NUMBERING.sub("", plain_name)


def twins_of(plain_names: Sequence[str], column: int) -> list[int]:
    """The columns of this one's kind, itself included."""
    kind = unnumbered(plain_names[column])
    return [other for other, name in enumerate(plain_names) if unnumbered(name) == kind]


def rival_changes(sample: Sequence[Row], column: int, twins: list[int]) -> list[int]:
    """The twins that hold other changes, or may do so below the sample. They would go unscored."""

    def is_rival(other: int) -> bool:
        filled = [row for row in sample if row[other] not in MISSING]
        return (not filled and len(sample) >= SAMPLE_ROWS) or any(
            holds_protein_change(row[other]) and not same_change(row[column], row[other])
            for row in filled
        )

    return [other for other in twins if other != column and is_rival(other)]
