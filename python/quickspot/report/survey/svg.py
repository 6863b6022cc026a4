"""What the page's pictures share: colours, and the scale of a time axis."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ...counting.clock import DAY, Clock, Time
from ...counting.times import time_text
from ...outputs.drawing import class_colour
from ...tracking.tracks import Floats

# The width of a chart's plot, in SVG units.
WIDTH = 1100
# Round lengths of time, in seconds.
STEPS = [unit * each for unit in (1, 60) for each in (1, 2, 5, 10, 15, 30)]
STEPS += [3600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 168)]
MAX_TICKS = 10
SYMBOLS = {"right": "►", "left": "◄", "down": "▼", "up": "▲"}


def colour(class_id: int) -> str:
    """That of the class in drawings, darkened to show on white."""
    return "#" + "".join(f"{round(0.85 * part):02x}" for part in reversed(class_colour(class_id)))


def points_text(points: Floats) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points.tolist())


def round_step(seconds: float, max_steps: int) -> int:
    """The shortest round length of time of which at most `max_steps` fill `seconds`."""
    return next(
        (step for step in STEPS if seconds <= max_steps * step), DAY * int(seconds / max_steps / DAY + 1)
    )


def round_up(value: float) -> float:
    """The top of an axis.

    >>> round_up(0), round_up(7), round_up(130)
    (1.0, 8.0, 150.0)
    """
    unit = 10 ** np.floor(np.log10(max(value, 1)))
    steps = (1, 2, 3, 4, 5, 6, 8, 10) if unit == 1 else (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
    return float(next(step * unit for step in steps if step * unit >= value))


@dataclass(frozen=True)
class TimeAxis:
    """From `start` to `stop` seconds of a recording, over `width` SVG units."""

    clock: Clock
    start: float
    stop: float
    width: float = WIDTH

    def x(self, seconds: Floats) -> Floats:
        return np.asarray(np.interp(seconds, (self.start, self.stop), (0, self.width))).round(1)

    def text(self, seconds: float) -> str:
        return time_text(self.clock.times(np.array([seconds]))[0])

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The places and names of some round times."""
        step = round_step((self.stop - self.start) * WIDTH / self.width, MAX_TICKS)
        edges = self.clock.with_interval(step).edges(self.start, self.stop)
        edges = edges[(edges >= self.start - 1e-3) & (edges <= self.stop + 1e-3)]
        names = [_tick_text(time, step) for time in self.clock.times(edges)]
        return list(zip(self.x(edges).tolist(), names, strict=True))


def _tick_text(time: Time, step: int) -> str:
    if not isinstance(time, datetime):
        return time_text(time)
    if step < 60:
        return f"{time:%H:%M:%S}"
    return f"{time:%H:%M}" if time.hour or time.minute else f"{time:%a %d %b}"
