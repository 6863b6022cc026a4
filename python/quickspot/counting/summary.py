"""A recording's counts as a survey shows them: by interval, movement and class, with the peak hour."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..tracking.tracks import Indices
from .clock import QUARTER, Time
from .rows import Count, Turn
from .tally import Tally
from .times import time_text

HOUR = 3600
# Of more classes than this, as a network has, those that were never counted are left out.
MAX_EMPTY_CLASSES = 8
# An hour rivals the peak if this much of it was seen, and was so many times as busy.
MIN_RIVAL_COVERAGE, RIVAL_MARGIN = 0.25, 1.1


@dataclass(frozen=True)
class PeakHour:
    """The `intervals` of the busiest hour, its `count` and the share of it that had usable video. Its
    `factor` is the count over four times that of its busiest quarter, if intervals are quarters. Where
    video is missing, another hour may have been busier while it was seen: that is the `rival`, as its start
    and its coverage."""

    intervals: slice
    start: Time
    stop: Time
    count: int
    coverage: float
    factor: float | None
    rival: tuple[Time, float] | None


@dataclass(frozen=True, eq=False)
class Flows:
    """`counts` is shaped (intervals, movements, classes). A movement is a line and a direction, or the two
    lines of a turn. `doubts` has each interval's words, for any line."""

    tally: Tally
    movements: list[tuple[str, str]]
    classes: list[str]
    counts: Indices
    doubts: list[str]

    @classmethod
    def at_lines(cls, tally: Tally) -> "Flows":
        movements = [(line.name, way) for line in tally.rules.lines for way in line.directions]
        return cls._of(tally, movements, tally.counts())

    @classmethod
    def of_turns(cls, tally: Tally) -> "Flows":
        """Of two or more lines. U-turns that nobody made are left out."""
        names = [line.name for line in tally.rules.lines]
        flows = cls._of(tally, list(product(names, names)), tally.turns())
        is_made = flows.counts.sum((0, 2)) > 0
        kept = [index for index, (a, b) in enumerate(flows.movements) if a != b or is_made[index]]
        movements = [flows.movements[index] for index in kept]
        return cls(tally, movements, flows.classes, flows.counts[:, kept], flows.doubts)

    @classmethod
    def _of(cls, tally: Tally, movements: list[tuple[str, str]], rows: Iterable[Count | Turn]) -> "Flows":
        shape = len(tally.coverage), len(movements), len(tally.classes)
        counts = np.fromiter((row.count for row in rows), np.int64).reshape(shape)
        is_shown = (counts.sum((0, 1)) > 0) | (len(tally.classes) <= MAX_EMPTY_CLASSES)
        classes = [name for name, shown in zip(tally.classes, is_shown, strict=True) if shown]
        doubts = [" ".join(dict.fromkeys(sum(by_line, ()))) for by_line in tally.doubts]
        return cls(tally, movements, classes, counts[..., is_shown], doubts)

    @cached_property
    def peak_hour(self) -> PeakHour | None:
        """The hour of whole intervals with the highest count. Missing video counts as nothing.

        None if nothing was counted, the intervals do not divide an hour, or they span less than one.
        """
        coverage, clock, totals = self.tally.coverage, self.tally.clock, self.counts.sum((1, 2))
        if HOUR % clock.every or not totals.any():
            return None
        latest = coverage.stops[-1] - HOUR
        if latest < coverage.starts[0] - 1e-3:
            return None
        starts = np.minimum(coverage.starts, latest)
        firsts, ends = (np.searchsorted(coverage.starts, starts + shift - 1e-3) for shift in (0, HOUR))
        counted, seen = (np.concatenate([[0], np.cumsum(each)]) for each in (totals, coverage.seconds))
        counts, shares = counted[ends] - counted[firsts], ((seen[ends] - seen[firsts]) / HOUR).round(3)
        best = np.lexsort((-shares, -counts))[0]
        intervals, count = slice(int(firsts[best]), int(ends[best])), int(counts[best])
        start, stop = clock.times(starts[best] + np.array([0, HOUR]))
        factor = count / (4 * int(totals[intervals].max())) if clock.every == QUARTER else None
        rates = np.where(shares >= MIN_RIVAL_COVERAGE, counts / np.maximum(shares, MIN_RIVAL_COVERAGE), 0)
        rival, other = None, int(rates.argmax())
        if rates[other] > RIVAL_MARGIN * count / max(shares[best], 1e-3):
            rival = clock.times(starts[[other]])[0], float(shares[other])
        return PeakHour(intervals, start, stop, count, float(shares[best]), factor, rival)


def peak_hour_text(flows: Flows) -> str:
    """A sentence on the peak hour, or on why there is none."""
    if peak := flows.peak_hour:
        factor = f", peak hour factor {peak.factor:.2f}" if peak.factor else ""
        when = f"{time_text(peak.start)} to {time_text(peak.stop)}"
        text = f"Peak hour: {when}, {peak.count:,} of all classes, coverage {peak.coverage:.1%}{factor}."
        if peak.rival:
            start, share = peak.rival
            text += f" The hour from {time_text(start)} was busier, but only {share:.0%} of it has video."
        return text
    if HOUR % flows.tally.clock.every:
        return "No peak hour: the intervals do not divide an hour."
    cause = "the video is shorter than an hour" if flows.counts.any() else "nothing was counted"
    return f"No peak hour: {cause}."
