"""How many rows met each status."""

from collections import Counter

from deogen.variants.errors import OK
from deogen.variants.resolution import Resolved


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first_reason: dict[str, str] = {}

    def add(self, resolved: Resolved) -> None:
        self.counts.update(resolved.status)
        for status in self.counts.keys() - self._first_reason.keys():
            self._first_reason[status] = resolved.reason[resolved.status.index(status)]

    @property
    def unscored(self) -> int:
        return self.counts.total() - self.counts[OK]

    def __str__(self) -> str:
        total, common = self.counts.total(), self.counts.most_common()
        statuses = ", ".join(f"{count:,} {status}" for status, count in common)
        line = f"{total:,} {'row' if total == 1 else 'rows'}{': ' * bool(total)}{statuses}."
        if total and not self.counts[OK]:
            return f"{line}\nNothing was scored. For example: {self._first_reason[common[0][0]]}"
        return line
