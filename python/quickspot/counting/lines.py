"""The lines to count at."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from ..base.text import to_numbers

Ends = tuple[float, float, float, float]
LineLike = str | Sequence[float]
Lines = LineLike | Iterable[LineLike] | Mapping[str, LineLike]

# An end within this share of the frame's size from its edge is taken to reach past it.
AT_EDGE = 0.01
FARTHEST = 1e6


@dataclass(frozen=True)
class Line:
    """A segment, with its ends in the order in which forward is right or down in the picture. `directions`
    are the names of forward and back in the tables."""

    name: str
    ends: Ends
    directions: tuple[str, str]

    @property
    def ways(self) -> tuple[str, str]:
        """Forward and back in the picture. A line that is steeper than it is wide is crossed sideways."""
        return _ways(self.ends)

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
        return [line_of(str(name), each) for name, each in lines.items()]
    if not isinstance(lines, Iterable):
        raise TypeError(f"lines must be X1,Y1,X2,Y2 or a list of such, not {lines!r}")
    given: list[object] = [lines] if isinstance(lines, str) else list(lines)
    is_one = bool(given) and all(isinstance(each, Real) for each in given)
    return [line_of("", each) for each in ([given] if is_one else given)]


def line_of(name: str, ends: object, names: Mapping[str, str] | None = None) -> Line:
    """`ends` are four numbers, or text. `names` renames its directions.

    >>> line_of("door", (200, 576, 200, 0), {"right": "in", "left": "out"})
    Line(name='door', ends=(200.0, 0.0, 200.0, 576.0), directions=('in', 'out'))
    """
    typed_name, numbers = name_and_numbers(ends)
    if len(numbers) != 4:
        raise ValueError(f"a line must be X1,Y1,X2,Y2 in pixels, such as 300,0,300,576, not {ends!r}")
    x1, y1, x2, y2 = numbers
    # With brackets and no commas, a spreadsheet takes it for neither a number nor a formula.
    name = name or typed_name or f"({x1:g} {y1:g})-({x2:g} {y2:g})"
    if math.hypot(x2 - x1, y2 - y1) < 2:
        raise ValueError(f"the line {name} has no length; its ends are in pixels, not shares of the frame")
    ways, names = _ways((x1, y1, x2, y2)), names or {}
    if wrong := [way for way in names if way not in ways]:
        raise ValueError(f"the line {name} is crossed {' and '.join(ways)}, not {wrong[0]}")
    forward, back = (names.get(way, way) for way in ways)
    if forward == back or not (forward and back):
        raise ValueError(f"the two directions of the line {name} need different names")
    is_forward = y1 < y2 if ways[0] == "right" else x1 > x2
    return Line(name, (x1, y1, x2, y2) if is_forward else (x2, y2, x1, y1), (forward, back))


def name_and_numbers(given: object) -> tuple[str, list[float]]:
    """Of pixels, or of text such as door=1,2,3,4. There are no numbers unless all of them are sound."""
    name = ""
    if isinstance(given, str):
        name, _, text = given.rpartition("=")
        given = re.findall(r"[^\s,;()\[\]]+", text.replace(")-(", " "))
    numbers = to_numbers(given) if isinstance(given, Iterable) else []
    return name.strip(), numbers if all(abs(value) <= FARTHEST for value in numbers) else []


def check_distinct(kind: str, names: Sequence[str]) -> None:
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"the {kind} {twice[0]} is given twice")


def _ways(ends: Ends) -> tuple[str, str]:
    is_steep = abs(ends[3] - ends[1]) >= abs(ends[2] - ends[0])
    return ("right", "left") if is_steep else ("down", "up")
