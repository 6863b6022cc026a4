"""The result of counting: all its tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from ..tracking.store import RecordingInfo, Store
from .rows import Count, Event, Gap, Occupancy, PhotoCount, Turn, Visit
from .rules import Rules
from .tally import Tally

Row = TypeVar("Row")


class LazyRows(Sequence[Row], Generic[Row]):
    """A table that is made when it is read. A loop over it keeps no rows, of which there may be millions."""

    def __init__(self, parts: Iterable[Callable[[], Iterable[Row]]]) -> None:
        self._parts = list(parts)

    @cached_property
    def _rows(self) -> list[Row]:
        return list(chain.from_iterable(part() for part in self._parts))

    def __iter__(self) -> Iterator[Row]:
        return (
            iter(self._rows) if "_rows" in vars(self) else chain.from_iterable(each() for each in self._parts)
        )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]


@dataclass(frozen=True)
class Counts:
    """What `count` returns. Each table is a sequence of rows, which `pandas.DataFrame` takes.

    `rows` has a `Count` for each source, interval of length `every`, line, direction and class. `events`,
    `turns`, `zones`, `visits` and `gaps` are the other tables, and `photos` that of a count of photos.
    `tallies` hold the same as arrays, one for each recording.
    """

    rows: tuple[Count, ...]
    every: timedelta
    gaps: tuple[Gap, ...] = ()
    events: Sequence[Event] = field(default=(), repr=False, compare=False)
    turns: Sequence[Turn] = field(default=(), repr=False, compare=False)
    zones: Sequence[Occupancy] = field(default=(), repr=False, compare=False)
    visits: Sequence[Visit] = field(default=(), repr=False, compare=False)
    photos: Sequence[PhotoCount] = field(default=(), repr=False)
    tallies: Sequence[Tally] = field(default=(), repr=False, compare=False)

    @classmethod
    def of(cls, tallies: Sequence[Tally], every: int) -> "Counts":
        return cls(
            tuple(row for tally in tallies for row in tally.counts()),
            timedelta(seconds=every),
            tuple(gap for tally in tallies for gap in tally.gaps()),
            LazyRows(tally.events for tally in tallies),
            LazyRows(tally.turns for tally in tallies),
            LazyRows(tally.zones for tally in tallies),
            LazyRows(tally.visits for tally in tallies),
            tallies=tuple(tallies),
        )

    def table(self, name: str) -> Sequence[Any]:
        """The rows of the table with this file's stem, such as "counts" or "events"."""
        return self.rows if name == "counts" else getattr(self, name)

    @property
    def has_video(self) -> bool:
        """Whether any interval had usable video."""
        return bool(self.rows) or any(len(tally.coverage) for tally in self.tallies)

    @property
    def totals(self) -> dict[tuple[str, str], int]:
        """By line and direction, over all sources, intervals and classes."""
        totals: dict[tuple[str, str], int] = {}
        for row in self.rows:
            totals[row.line, row.direction] = totals.get((row.line, row.direction), 0) + row.count
        return totals

    @property
    def one_line_share(self) -> float | None:
        """Of the tracks that crossed any line, the share that crossed only one. Where all traffic must
        cross two, those are broken tracks, and the turns are too low by up to this share."""
        one, crossed = np.sum([(0, 0), *(tally.tracks_by_lines for tally in self.tallies)], 0).tolist()
        return one / crossed if crossed else None

    def __str__(self) -> str:
        parts: dict[str, list[str]] = {}
        for (line, direction), total in self.totals.items():
            parts.setdefault(line, []).append(f"{total} {direction}")
        lines = [f"{line}: {', '.join(totals)}" for line, totals in parts.items()]
        entries: dict[str, int] = {}
        for row in self.zones:
            entries[row.zone] = entries.get(row.zone, 0) + row.entries
        objects: dict[str, int] = {}
        for photo in self.photos:
            objects[photo.class_name] = objects.get(photo.class_name, 0) + photo.count
        lines += [
            f"{zone}: {total} {'entry' if total == 1 else 'entries'}" for zone, total in entries.items()
        ]
        return "\n".join(lines + [f"{name}: {total}" for name, total in objects.items()])


def tabulate(
    store: Store,
    rules: Rules,
    recordings: Iterable[RecordingInfo] | None = None,
    since: float | None = None,
    until: float | None = None,
) -> Counts:
    """The tables of a store's recordings, by default all. With the Unix times `since` or `until`, only the
    intervals that reach between them are read. Tracks in progress count as if they ended now."""
    tallies = []
    for info in store.recordings() if recordings is None else recordings:
        clock, start, stop = rules.clock(info), -np.inf, np.inf
        if info.start is not None and since is not None:
            start = clock.floor(since - info.start)
        if info.start is not None and until is not None:
            stop = float(clock.edges(*[until - info.start - 1e-3] * 2)[-1])
        tallies.append(Tally(store, info, rules, start, stop))
    return Counts.of(tallies, rules.every)
