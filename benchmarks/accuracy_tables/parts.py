"""What a part gives: its tables, its targets, and figures as text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from benchmarks.pages import table

ABSENT = "n/a"


@dataclass(frozen=True)
class Target:
    """One of the goals of the `default` model."""

    measure: str
    rows: str
    score: float
    effect: float | None
    must: float | None
    aim: float | None
    peers: str

    def verdict(self, goal: float | None) -> str:
        if goal is None:
            return ""
        if self.score >= goal:
            return f"{goal:.3f}, met"
        return f"{goal:.3f}, " + ("met by `effect`" if (self.effect or 0) >= goal else "**missed**")


@dataclass(frozen=True)
class Part:
    tables: dict[str, str]
    targets: list[Target] = field(default_factory=list)


def number(value: float | None, style: str = ".3f") -> str:
    return ABSENT if pd.isna(value) else format(value, style)


def estimate(row: pd.Series, column: str, style: str = ".3f") -> str:
    """A column's value with the interval that stands beside it."""
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    interval = "" if pd.isna(low) else f" ({low:{style}} to {high:{style}})"
    return number(row[column], style) + interval


def targets_table(targets: Iterable[Target]) -> str:
    return table(
        ["Measure", "Rows", "`score`", "`effect`", "Must reach", "Aim", "Peers"],
        (
            [
                t.measure,
                t.rows,
                number(t.score),
                number(t.effect),
                t.verdict(t.must),
                t.verdict(t.aim),
                t.peers,
            ]
            for t in targets
        ),
    )
