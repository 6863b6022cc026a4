"""One recording's crossings, sorted into intervals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from .lines import Line
from .table import Count

# The line's index, whether it was crossed forward, and the seconds into the recording.
Crossing = tuple[int, bool, float]
# Sums of clips' lengths are a little off, which must not move a frame into the interval before.
ROUNDING = 1e-6


class Tally:
    """With the time of day at which the recording `began`, intervals are counted from that day's midnight."""

    def __init__(self, source: str, lines: Sequence[Line], every: int, began: datetime | None) -> None:
        self._source, self._lines, self._every = source, lines, every
        self._midnight = began and began.replace(hour=0, minute=0, second=0, microsecond=0)
        self._offset = (began - self._midnight).total_seconds() if began and self._midnight else 0.0
        self._open: dict[int, Counter[tuple[int, bool]]] = {}
        self._first_open = 0
        self._gaps: list[range] = []
        self.totals: Counter[tuple[int, bool]] = Counter()

    def time_at(self, seconds: float) -> timedelta | datetime:
        elapsed = timedelta(seconds=seconds + self._offset)
        return self._midnight + elapsed if self._midnight else elapsed

    def see(self, seconds: float) -> None:
        """Only an interval with a frame in it gets rows."""
        if (index := self._index(seconds)) not in self._open:
            self._open[index] = Counter()

    def miss(self, start: float, stop: float) -> None:
        self._gaps.append(range(self._index(start), self._index(stop - 2 * ROUNDING) + 1))

    def add(self, crossings: Iterable[Crossing]) -> None:
        for line, is_forward, seconds in crossings:
            index = max(self._index(seconds), self._first_open)
            self._open.setdefault(index, Counter())[line, is_forward] += 1
            self.totals[line, is_forward] += 1

    def close(self, before: float | None = None) -> list[Count]:
        """The rows of the intervals that end `before` these seconds, or of all."""
        rows = []
        for index in sorted(self._open):
            if before is not None and index >= self._index(before):
                break
            counts, self._first_open = self._open.pop(index), index + 1
            is_partial = any(index in gap for gap in self._gaps)
            if is_partial and not counts:
                continue  # zeros would say that nothing crossed, which nobody saw
            elapsed = timedelta(seconds=index * self._every)
            start = self._midnight + elapsed if self._midnight else elapsed
            rows += [
                Count(self._source, start, line.name, direction, counts[number, is_forward], is_partial)
                for number, line in enumerate(self._lines)
                for is_forward, direction in zip((True, False), line.directions, strict=True)
            ]
        return rows

    def _index(self, seconds: float) -> int:
        return int((seconds + self._offset + ROUNDING) // self._every)
