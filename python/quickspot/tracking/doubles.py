"""Merging two tracks of one object, such as a lorry and its cab."""

from collections.abc import Sequence

import numpy as np

from ..base.boxes import areas
from .tracklet import BOX, SECONDS, Tracklet, are_kin

# Two tracks are one object if both exist for this share of the shorter one's time, and this share of the
# smaller box is inside the other for nearly all of that time. Neighbours drift apart sooner or later.
MIN_SHARED_TIME = 0.5
MIN_NESTED = 0.6
NEARLY_ALL = 0.9


def without_doubles(tracklets: Sequence[Tracklet], horizon: float) -> list[Tracklet]:
    """The tracklets that remain, once each that ended before `horizon` is absorbed by its double."""
    remaining = sorted(tracklets, key=lambda each: (not each.has_ended, each.last))
    for own in [each for each in remaining if each.has_ended and each.last < horizon]:
        later = remaining[remaining.index(own) + 1 :]
        if double := next((other for other in later if _are_doubles(own, other)), None):
            double.absorb(own)
            remaining.remove(own)
    return remaining


def _are_doubles(one: Tracklet, other: Tracklet) -> bool:
    short, long = sorted((one, other), key=lambda each: each.last - each.first)
    start, stop = max(one.first, other.first), min(one.last, other.last)
    if stop - start <= MIN_SHARED_TIME * (short.last - short.first) or not are_kin(one.family, other.family):
        return False
    points, path = short.points, long.points
    points = points[points[:, SECONDS].searchsorted(start) : points[:, SECONDS].searchsorted(stop, "right")]
    boxes = points[:, BOX]
    edges = [np.interp(points[:, SECONDS], path[:, SECONDS], edge) for edge in path[:, BOX].T]
    # Most pairs pass side by side, which is quicker to see.
    if np.count_nonzero((edges[0] <= boxes[:, 2]) & (boxes[:, 0] <= edges[2])) < len(points) / 2:
        return False
    beside = np.column_stack(edges)
    sides = np.minimum(boxes[:, 2:], beside[:, 2:]) - np.maximum(boxes[:, :2], beside[:, :2])
    is_nested = sides.clip(0).prod(1) >= MIN_NESTED * np.minimum(areas(boxes), areas(beside))
    return len(points) > 1 and bool(is_nested.mean() >= NEARLY_ALL)
