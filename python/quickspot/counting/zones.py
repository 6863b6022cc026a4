"""Zones, and the visits that tracks make to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes, sizes
from ..tracking.tracks import Floats, Indices, Tracks, offsets, ranges
from .lines import AT_EDGE, name_and_numbers
from .margins import unseen

ZoneLike = str | Sequence[float] | Sequence[Sequence[float]]
Zones = ZoneLike | Iterable[ZoneLike] | Mapping[str, ZoneLike]

MAX_CORNERS = 200
# A step in or out that goes no further from the border than this share of the box's shorter side is jitter.
MIN_DEPTH = 0.2
# Someone who comes in under the camera is found by a head or a shoulder before their own track begins. A
# track so brief, whose feet stay below the frame, makes no visit.
GLIMPSE_SECONDS = 0.5

VISIT = np.dtype([("entered", "f8"), ("left", "f8"), ("track", "i8"), ("class_id", "i2"), ("zone", "i2")])
Visits = NDArray[Any]


@dataclass(frozen=True)
class Zone:
    """A polygon on the ground, with its corners in pixels."""

    name: str
    corners: tuple[tuple[float, float], ...]

    def check_in_frame(self, size: tuple[int, int], source: str) -> None:
        if _area(np.clip(self.corners, 0, size)) < 1:
            raise ValueError(
                f"the zone {self.name} is outside the frame of {source}, which is {size[0]}x{size[1]} pixels"
            )


def zones_of(zones: Zones) -> list[Zone]:
    """One zone or several, each as its corners or as text; names are a mapping's keys, or come before =.

    >>> [zone.name for zone in zones_of(["queue = 0,0, 50,0, 50,40", [(0, 0), (9, 0), (9, 9)]])]
    ['queue', 'zone 2']
    """
    if isinstance(zones, Mapping):
        return [zone_of(str(name), each) for name, each in zones.items()]
    given: list[Any] = [zones] if isinstance(zones, str) else list(zones)
    is_one = bool(given) and (isinstance(given[0], Real) or _is_point(given[0]))
    return [
        zone_of("", each, f"zone {number}") for number, each in enumerate([given] if is_one else given, 1)
    ]


def zone_of(name: str, corners: object, default_name: str = "zone") -> Zone:
    """`corners` are three or more (x, y), or their numbers in a row, or text."""
    if isinstance(corners, Iterable) and all(map(_is_point, corners)):
        corners = [value for point in corners for value in point]
    typed_name, numbers = name_and_numbers(corners)
    name = name or typed_name or default_name
    if len(numbers) % 2 or not 3 <= len(numbers) // 2 <= MAX_CORNERS:
        raise ValueError(
            f"a zone needs 3 to {MAX_CORNERS} corners in pixels, such as queue=300,200,500,200,500,400, "
            f"not {corners!r:.200}"
        )
    points = np.reshape(numbers, (-1, 2))
    points = points[(points != np.roll(points, -1, 0)).any(1)]  # the first corner may be repeated at the end
    if _crosses_itself(points):
        raise ValueError(f"the sides of the zone {name} cross; give its corners in their order around it")
    if _area(points) < 4:
        raise ValueError(f"the zone {name} has no area; its corners are in pixels, not shares of the frame")
    return Zone(name, tuple(map(tuple, points.tolist())))


def visits_of(tracks: Tracks, zones: Sequence[Zone], size: tuple[int, int]) -> Visits:
    """A `VISIT` for each stay of a track's feet in one of `zones`, in a frame of `size`."""
    found = [np.empty(0, VISIT)]
    if zones and len(tracks) and (is_glimpse := _are_glimpses(tracks, size)).any():
        tracks = tracks[~is_glimpse]
    for number, zone in enumerate(zones if len(tracks) else ()):
        found.append(_visits(tracks, _Polygon(zone, size)))
        found[-1]["zone"] = number
    return np.concatenate(found)


def _are_glimpses(tracks: Tracks, size: tuple[int, int]) -> NDArray[np.bool_]:
    are_feet_seen = np.minimum.reduceat(tracks.xyxy[:, 3], tracks.starts[:-1]) < size[1]
    return np.asarray((tracks.last - tracks.first < GLIMPSE_SECONDS) & ~are_feet_seen)


class _Polygon:
    """A zone in a frame. Feet beyond the frame count as just in it, and corners near its edge as on it."""

    def __init__(self, zone: Zone, size: tuple[int, int]) -> None:
        self.size, frame = size, np.array(size, float)
        corners = np.array(zone.corners)
        corners = np.where(corners <= AT_EDGE * frame, np.minimum(corners, 0), corners)
        corners = np.where(corners >= (1 - AT_EDGE) * frame, np.maximum(corners, frame), corners)
        ends = np.roll(corners, -1, 0)
        is_edge = (((corners <= 0) & (ends <= 0)) | ((corners >= frame) & (ends >= frame))).any(1)
        # Off the grid of stored points, so that no path runs through a corner or along a side.
        self.sides = np.stack([corners, ends], 1) + np.sqrt([2e-10, 3e-10])
        self._borders, self.reaches_edge = self.sides[~is_edge], bool(is_edge.any())
        # Nobody can get deep into a narrow zone.
        self._max_depth = 0.5 * _area(corners) / np.linalg.norm(ends - corners, axis=1).sum()

    def places(self, boxes: Boxes) -> Floats:
        """The feet, as a row of x and a row of y."""
        places = np.array([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]], float)
        return places.clip(0.25, np.array(self.size)[:, None] - 0.25)

    def contains(self, places: Floats) -> NDArray[np.bool_]:
        is_inside = np.zeros(places.shape[1], bool)
        for start, end in self.sides:
            is_level = (start[1] > places[1]) != (end[1] > places[1])
            is_inside ^= is_level & ((_turn(start, end, places) > 0) == (end[1] > start[1]))
        return is_inside

    def is_deep(self, boxes: Boxes) -> NDArray[np.bool_]:
        """Whether each box's feet are clear of the border, inside or outside."""
        x, y = self.places(boxes)
        width, height = sizes(boxes).T
        needed = np.minimum(MIN_DEPTH * np.minimum(width, height), self._max_depth) ** 2
        is_deep = np.ones(len(boxes), bool)
        for (x1, y1), (x2, y2) in self._borders:
            dx, dy = x2 - x1, y2 - y1
            share = (((x - x1) * dx + (y - y1) * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
            is_deep &= (x - x1 - share * dx) ** 2 + (y - y1 - share * dy) ** 2 > needed
        return is_deep


def _visits(tracks: Tracks, polygon: _Polygon) -> Visits:
    places, firsts = polygon.places(tracks.xyxy), tracks.starts[:-1]

    # Each track is cut into runs, inside and outside by turns. A run holds the points from its `points` on.
    points, starts = _passages(tracks, places, polygon)
    points, starts = np.concatenate([firsts, points]), np.concatenate([tracks.first, starts])
    order = np.lexsort((starts, points))
    points, starts = points[order], starts[order]
    owner = tracks.owner[points]
    stops = np.where(np.diff(owner, append=-1) != 0, tracks.last[owner], np.roll(starts, -1))
    turn = np.arange(len(owner)) - np.searchsorted(owner, owner)
    is_inside = polygon.contains(places[:, firsts])[owner] ^ (turn % 2 == 1)

    is_deep = polygon.is_deep(tracks.boxes_at(owner, (starts + stops) / 2))
    lengths = np.diff(points, append=len(tracks.seconds))
    if len(unsure := np.flatnonzero(~is_deep & (lengths > 0))):
        inner = polygon.is_deep(tracks.xyxy[ranges(points[unsure], lengths[unsure])])
        is_deep[unsure] = np.logical_or.reduceat(inner, offsets(lengths[unsure])[:-1])
    # Deep runs inside, with none outside between them, are one visit.
    owner, starts, stops, is_inside = owner[is_deep], starts[is_deep], stops[is_deep], is_inside[is_deep]
    goes_on = (owner[1:] == owner[:-1]) & is_inside[1:] & is_inside[:-1]
    begins, ends = is_inside.copy(), is_inside.copy()
    begins[1:] &= ~goes_on
    ends[:-1] &= ~goes_on
    found = np.zeros(begins.sum(), VISIT)
    found["entered"], found["left"] = starts[begins], stops[ends]
    index = owner[begins]
    found["track"], found["class_id"] = tracks.ids[index], tracks.class_id[index]
    # A zone that reaches the frame's edge holds an object for as long as any of it is in view.
    for key, sign, end in (("entered", -1, tracks.first), ("left", 1, tracks.last)) * polygon.reaches_edge:
        cut = np.flatnonzero(found[key] == end[index])
        seconds, boxes = unseen(tracks, index[cut], polygon.size, sign)
        found[key][cut] += sign * seconds * polygon.contains(polygon.places(boxes))
    return found


def _passages(tracks: Tracks, places: Floats, polygon: _Polygon) -> tuple[Indices, Floats]:
    """For each time that a track passes a side: the point after it, and the seconds."""
    points, seconds = [], []
    is_step = tracks.owner[1:] == tracks.owner[:-1]
    for start, end in polygon.sides:
        across = _turn(start, end, places)
        sides = across > 0
        before = np.flatnonzero((sides[1:] != sides[:-1]) & is_step)
        step = places[:, before], places[:, before + 1]
        before = before[(_turn(*step, start) > 0) != (_turn(*step, end) > 0)]
        share = across[before] / (across[before] - across[before + 1])
        points.append(before + 1)
        seconds.append(tracks.seconds[before] + share * (tracks.seconds[before + 1] - tracks.seconds[before]))
    return np.concatenate(points), np.concatenate(seconds)


def _turn(start: Floats, end: Floats, point: Floats) -> Floats:
    """Twice the signed area of a triangle, which tells the side of a line that a point is on. The first
    axis of each is x and y."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    return np.asarray(dx * (point[1] - start[1]) - dy * (point[0] - start[0]))


def _area(corners: Floats) -> float:
    return abs(float(_turn(np.zeros(2), corners.T, np.roll(corners, -1, 0).T).sum())) / 2


def _crosses_itself(corners: Floats) -> bool:
    starts, ends = corners.T, np.roll(corners, -1, 0).T
    sides = starts[..., None], ends[..., None]
    straddles = _turn(*sides, starts) * _turn(*sides, ends) < 0
    return bool((straddles & straddles.T).any())


def _is_point(given: Any) -> bool:
    return isinstance(given, list | tuple | np.ndarray) and len(given) == 2 and isinstance(given[0], Real)
