"""The lines to count at."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

Ends = tuple[float, float, float, float]
LineLike = str | Sequence[float]
Lines = LineLike | Iterable[LineLike] | Mapping[str, LineLike]

# An end within this share of the frame's size from its edge is taken to reach past it.
AT_EDGE = 0.01
FARTHEST = 1e6


@dataclass(frozen=True)
class Line:
    """A segment, with its ends in the order in which the tracker's forward is right or down."""

    name: str
    ends: Ends

    @property
    def directions(self) -> tuple[str, str]:
        """Forward and back. A line that is steeper than it is wide is crossed sideways."""
        return ("right", "left") if _is_steep(self.ends) else ("down", "up")

    def in_frame(self, size: tuple[int, int], source: str) -> Ends:
        """The ends to count between. The feet of an object that the frame cuts off lie outside it, so a
        line that reaches the edge goes on."""
        start, end = self.ends[:2], self.ends[2:]
        # The shares of the way from start to end between which the line is in the frame.
        enters, leaves = 0.0, 1.0
        for first, last, side in zip(start, end, size, strict=True):
            if first != last:
                low, high = sorted((edge - first) / (last - first) for edge in (0, side))
                enters, leaves = max(enters, low), min(leaves, high)
            elif not 0 < first < side:
                leaves = 0
        if enters >= leaves:
            raise ValueError(
                f"the line {self.name} is outside the frame of {source}, which is {size[0]}x{size[1]} pixels"
            )
        reach = math.hypot(*size) / math.dist(start, end)

        def extended(point: Sequence[float], other: Sequence[float]) -> list[float]:
            # Only toward an edge that the line heads for, not one that it runs beside.
            is_at_edge = any(
                (at <= AT_EDGE * side and at < away) or (at >= (1 - AT_EDGE) * side and at > away)
                for at, away, side in zip(point, other, size, strict=True)
            )
            return [at + is_at_edge * reach * (at - away) for at, away in zip(point, other, strict=True)]

        x1, y1, x2, y2 = *extended(start, end), *extended(end, start)
        return x1, y1, x2, y2


def lines_of(lines: Lines) -> list[Line]:
    """One line or several, each as four numbers or as text; names are a mapping's keys, or come before =.

    >>> [(line.name, line.directions) for line in lines_of(["gate = 0, 9, 50, 12", (30, 40, 30, 0)])]
    [('gate', ('down', 'up')), ('(30 40)-(30 0)', ('right', 'left'))]
    """
    if isinstance(lines, Mapping):
        made = [_line(each, str(name)) for name, each in lines.items()]
    elif not isinstance(lines, Iterable):
        raise TypeError(f"lines must be X1,Y1,X2,Y2 or a list of such, not {lines!r}")
    else:
        given: list[object] = [lines] if isinstance(lines, str) else list(lines)
        is_one = bool(given) and all(isinstance(each, Real) for each in given)
        made = [_line(each) for each in ([given] if is_one else given)]
    if not made:
        raise ValueError("counting needs a line: give its ends in pixels, as X1,Y1,X2,Y2")
    names = [line.name for line in made]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"the line {twice} is given twice")
    return made


def _line(given: object, name: str = "") -> Line:
    numbers = given
    if isinstance(given, str):
        named, _, text = given.rpartition("=")
        name = name or named.strip()
        numbers = re.findall(r"[^\s,;()\[\]]+", text.replace(")-(", " "))
    try:
        x1, y1, x2, y2 = map(float, numbers if isinstance(numbers, Iterable) else ())
    except (TypeError, ValueError):
        x1 = y1 = x2 = y2 = math.nan
    if not all(abs(value) <= FARTHEST for value in (x1, y1, x2, y2)):
        raise ValueError(f"a line must be X1,Y1,X2,Y2 in pixels, such as 300,0,300,576, not {given!r}")
    # With brackets and no commas, a spreadsheet takes it for neither a number nor a formula.
    name = name or f"({x1:g} {y1:g})-({x2:g} {y2:g})"
    if math.hypot(x2 - x1, y2 - y1) < 2:
        raise ValueError(f"the line {name} has no length; its ends are in pixels, not shares of the frame")
    is_forward = y1 < y2 if _is_steep((x1, y1, x2, y2)) else x1 > x2
    return Line(name, (x1, y1, x2, y2) if is_forward else (x2, y2, x1, y1))


def _is_steep(ends: Ends) -> bool:
    return abs(ends[3] - ends[1]) >= abs(ends[2] - ends[0])
