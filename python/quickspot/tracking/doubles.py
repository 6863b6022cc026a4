"""Merging two tracks of one object, such as a lorry and its cab."""

from collections.abc import Sequence

import numpy as np

from ..base.boxes import Boxes, areas, centres
from .tracker import FAMILY_OF
from .tracklet import BOX, CONFIDENCE, SECONDS, Tracklet, are_kin

# Two tracks are one object if both exist for this share of the shorter one's time, and this share of the
# smaller box is inside the other for nearly all of that time. Neighbours drift apart sooner or later.
MIN_SHARED_TIME = 0.5
MIN_NESTED = 0.6
NEARLY_ALL = 0.9
# By night, a car's roof and its glow pass for other cars in line with its lights. A track whose usual
# confidence is under the first is such a part of one whose confidence is over the second. People are left
# alone: in a group, all but the nearest are unsure.
PART_CONFIDENCE, WHOLE_CONFIDENCE = 0.5, 0.9
# In the part's sizes: it stays this near to the whole, and this near to the whole's line of travel, which is
# at least this long.
MAX_PART_DISTANCE, MAX_PART_ASIDE, MIN_WHOLE_TRAVEL = 2.0, 0.5, 2.0


def without_doubles(tracklets: Sequence[Tracklet], horizon: float) -> list[Tracklet]:
    """The tracklets that remain, once each that ended before `horizon` is absorbed by its double, or is
    dropped as a part of another."""
    remaining = sorted(tracklets, key=lambda each: (not each.has_ended, each.last))
    for own in [each for each in remaining if each.has_ended and each.last < horizon]:
        later = remaining[remaining.index(own) + 1 :]
        if double := next((other for other in later if _are_doubles(own, other)), None):
            double.absorb(own)
            remaining.remove(own)
        elif _is_unsure(own) and any(_is_part_of(own, other) for other in tracklets):
            remaining.remove(own)
    return remaining


def _is_unsure(tracklet: Tracklet) -> bool:
    return tracklet.family != FAMILY_OF["person"] and _usual_confidence(tracklet) < PART_CONFIDENCE


def _usual_confidence(tracklet: Tracklet) -> float:
    return float(np.median(tracklet.points[:, CONFIDENCE]))


def _side_by_side(short: Tracklet, long: Tracklet) -> tuple[Boxes, Boxes] | None:
    """The first one's boxes while both exist, and the other's at those times, unless that is too brief."""
    start, stop = max(short.first, long.first), min(short.last, long.last)
    if stop - start <= MIN_SHARED_TIME * (short.last - short.first) or not are_kin(short.family, long.family):
        return None
    points, path = short.points, long.points
    points = points[points[:, SECONDS].searchsorted(start) : points[:, SECONDS].searchsorted(stop, "right")]
    edges = [np.interp(points[:, SECONDS], path[:, SECONDS], edge) for edge in path[:, BOX].T]
    return (points[:, BOX], np.column_stack(edges)) if len(points) > 1 else None


def _are_doubles(one: Tracklet, other: Tracklet) -> bool:
    if not (pair := _side_by_side(*sorted((one, other), key=lambda each: each.last - each.first))):
        return False
    boxes, beside = pair
    sides = np.minimum(boxes[:, 2:], beside[:, 2:]) - np.maximum(boxes[:, :2], beside[:, :2])
    is_nested = sides.clip(0).prod(1) >= MIN_NESTED * np.minimum(areas(boxes), areas(beside))
    return bool(is_nested.mean() >= NEARLY_ALL)


def _is_part_of(part: Tracklet, whole: Tracklet) -> bool:
    if not (pair := _side_by_side(part, whole)) or _usual_confidence(whole) <= WHOLE_CONFIDENCE:
        return False
    sides, path = np.sqrt(areas(pair[0])), centres(pair[1])
    offsets, way = (centres(pair[0]) - path) / sides[:, None], path[-1] - path[0]
    if (length := np.hypot(*way)) < MIN_WHOLE_TRAVEL * np.median(sides):
        return False
    is_in_line = np.median(np.abs(offsets @ (way[1], -way[0]))) <= MAX_PART_ASIDE * length
    return bool(is_in_line and (np.hypot(*offsets.T) <= MAX_PART_DISTANCE).mean() >= NEARLY_ALL)
