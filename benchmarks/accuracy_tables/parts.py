"""What a part gives: its tables, its rows of the headline table, and figures as text."""

from dataclasses import dataclass, field

import pandas as pd

ABSENT = "n/a"
HEADLINE_COLUMNS = ["Measure", "Column", "deogen", "Peer"]


@dataclass(frozen=True)
class Part:
    tables: dict[str, str]
    headlines: list[list[str]] = field(default_factory=list)


def number(value: float | None, style: str = ".3f") -> str:
    return ABSENT if pd.isna(value) else format(value, style)


def estimate(row: pd.Series, column: str, style: str = ".3f") -> str:
    """A column's value with the interval that stands beside it."""
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    interval = "" if pd.isna(low) else f" ({low:{style}} to {high:{style}})"
    return number(row[column], style) + interval
