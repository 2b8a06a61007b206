"""Measurements with their peers and targets, and the table that shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from benchmarks.measuring import Cost
from benchmarks.pages import table

_UNITS = (("h", 3600, 7200), ("min", 60, 180), ("s", 1, 1), ("ms", 0.001, 0))  # name, size, from


class Peer(NamedTuple):
    name: str
    seconds: float


@dataclass(frozen=True)
class Row:
    work: str
    size: str
    cost: Cost
    peer: Peer | None = None
    targets: tuple[tuple[str, bool], ...] = ()

    def must(self, target: str, met: bool) -> Self:
        return replace(self, targets=(*self.targets, (target, met)))

    def under(self, seconds: float, megabytes: float | None = None) -> Self:
        row = self.must(f"under {duration(seconds)}", self.cost.seconds < seconds)
        if megabytes is None:
            return row
        return row.must(f"under {megabytes:,} MB", self.cost.megabytes < megabytes)

    def within(self, times: float, kind: str = "") -> Self:
        limit = "no slower" if times == 1 else f"at most {times:g} times as long"
        return self.must(kind + limit, self.cost.seconds <= times * self.peer.seconds)

    def faster(self, times: float) -> Self:
        met = self.cost.seconds * times <= self.peer.seconds
        return self.must(f"at least {times:g} times as fast", met)


def growth(
    work: str,
    unit: str,
    sizes: Sequence[int],
    costs: Mapping[str, Sequence[Cost]],
    peers: Sequence[Peer] = (),
) -> list[Row]:
    """Each interface at each size. The last is held to growing no faster than its input."""
    rows = []
    for interface, measured in costs.items():
        rows += [
            Row(f"{work}, {interface}", f"{size:,} {unit}{'s' * (size != 1)}", cost, peer)
            for size, cost, peer in zip(sizes, measured, peers or [None] * len(sizes), strict=True)
        ]
        if len(sizes) > 1:
            (usual, large), more = measured[-2:], sizes[-1] / sizes[-2]
            time, memory = large.seconds / usual.seconds, large.megabytes / usual.megabytes
            target = f"time ({time:.1f}) and memory ({memory:.1f}) grow at most {more:.3g}-fold"
            rows[-1] = rows[-1].must(target, max(time, memory) <= more)
    return rows


def duration(seconds: float) -> str:
    unit, size = next((unit, size) for unit, size, least in _UNITS if seconds >= least)
    return f"{_figure(seconds / size)} {unit}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _against(row: Row) -> str:
    if row.peer is None:
        return ""
    ratio = row.cost.seconds / row.peer.seconds
    return f"{_figure(max(ratio, 1 / ratio))} times as {'long' if ratio > 1 else 'fast'}"


def rows_table(rows: Sequence[Row]) -> str:
    """Columns that no row fills are left out."""
    cells = [
        {
            "Work": row.work,
            "Size": row.size,
            "Time": duration(row.cost.seconds),
            "Peak memory": f"{row.cost.megabytes:,.0f} MB" if row.cost.megabytes else "",
            "Peer": f"{row.peer.name}: {duration(row.peer.seconds)}" if row.peer else "",
            "Against the peer": _against(row),
            "Target": "; ".join(f"{t}: {'met' if met else '**missed**'}" for t, met in row.targets),
        }
        for row in rows
    ]
    header = [name for name in cells[0] if any(row[name] for row in cells)]
    return table(header, ([row[name] for name in header] for row in cells))
