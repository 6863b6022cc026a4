"""Why a count may be wrong, and what to do about it."""

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import areas, sizes
from ..tracking.tracks import MOTION, Indices, Tracks, ranges
from .crossings import ON_SIDE, Crossings
from .lines import Line

# Motion that crosses within so many seconds of a counted object, and touches it, is a part of that object.
SAME_OBJECT_SECONDS = 0.5
# Flicker, leaves and shaking edges make tracks too. Motion may be an object if it lasts the first number of
# seconds, and two opposite edges end this many times its side from where they began. If it lasts the second,
# its feet need only range that far, as when someone walks toward the camera, or turns back.
MIN_TRAVEL = 1.0
MIN_SECONDS, LASTING_SECONDS = 0.35, 1.5
# A line's rows are doubted if so many crossings of motion are left, and over this share of those counted.
MIN_UNEXPLAINED = 2
MAX_UNEXPLAINED_SHARE = 0.15
# The size of the objects at a line is that of this share of the boxes, the nearest to it.
NEAREST_SHARE = 0.2

ADVICE = {
    "frozen": "the picture stood still; check the camera and its recorder",
    "blind": "the picture was black or covered; check the lens and the light",
    "dark": "the picture was too dark to find everything; add light, or adapt on footage of these times",
    "moved": "the camera has moved, so lines may be out of place; turn it back, or adapt and draw them again",
    "slow": "objects moved too far between frames to be followed; give it more frames a second, or more CPU",
    "unexplained": "the model misses some of what moves; see --report, and adapt on more footage that "
    "includes these times, or with --teacher",
}


def without_flicker(crossings: Crossings, tracks: Tracks) -> Crossings:
    """The crossings of `tracks`, less those of motion that is no object's."""
    rows = np.flatnonzero(crossings["class_id"] == MOTION)
    if not len(rows):
        return crossings
    motion = tracks[crossings["index"][rows]]
    starts, seconds = motion.starts[:-1], motion.last - motion.first
    needed = MIN_TRAVEL * np.sqrt(np.add.reduceat(areas(motion.xyxy), starts) / motion.lengths)
    moved = np.abs(motion.xyxy[motion.starts[1:] - 1] - motion.xyxy[starts])
    extents = np.maximum.reduceat(motion.feet, starts) - np.minimum.reduceat(motion.feet, starts)
    travels = (seconds >= MIN_SECONDS) & (np.hypot(*np.minimum(moved[:, :2], moved[:, 2:]).T) >= needed)
    roams = (seconds >= LASTING_SECONDS) & (np.hypot(*extents.T) >= needed)
    return np.delete(crossings, rows[~(travels | roams)])


def unexplained(motion: Crossings, objects: Crossings) -> Crossings:
    """The crossings of `motion` that are not those of `objects`. Both are in the order of time."""
    first = np.searchsorted(objects["seconds"], motion["seconds"] - SAME_OBJECT_SECONDS)
    counts = np.searchsorted(objects["seconds"], motion["seconds"] + SAME_OBJECT_SECONDS) - first
    which = np.repeat(np.arange(len(motion)), counts)
    moved, near = motion[which], objects[ranges(first, counts)]
    boxes, others = moved["xyxy"], near["xyxy"]
    touches = ((boxes[:, :2] < others[:, 2:]) & (others[:, :2] < boxes[:, 2:])).all(1)
    is_same = touches & (moved["line"] == near["line"]) & (moved["is_forward"] == near["is_forward"])
    return np.delete(motion, which[is_same])


def is_unexplained(missed: Indices, counted: Indices) -> NDArray[np.bool_]:
    """Whether to doubt each line and interval, given its crossings of unexplained motion and of objects."""
    return (missed >= MIN_UNEXPLAINED) & (missed > MAX_UNEXPLAINED_SHARE * counted)


def edge_too_near(line: Line, size: tuple[int, int], tracks: Tracks) -> str | None:
    """The edge of the frame, if any, that leaves no room for objects like `tracks` to be seen past `line`."""
    axis = line.ways == ("down", "up")
    ends = np.reshape(line.ends, (2, 2))[:, int(axis)].clip(0, size[axis])
    extent = 0.03 * size[axis]
    if len(tracks):
        distances = np.abs(tracks.feet[:, int(axis)] - ends.mean())
        is_near = distances <= np.quantile(distances, NEAREST_SHARE, method="lower")
        extent = float(np.quantile(sizes(tracks.xyxy[is_near])[:, int(axis)], 0.5, method="lower"))
    # A box has its feet in the middle of its width, and at the end of its height. A detector may still find
    # an object that the frame cuts by a fifth.
    low, high = (0.8, 2 * ON_SIDE) if axis else (0.5, 0.5)
    if ends.max() < low * extent:
        return "top" if axis else "left"
    if ends.min() > size[axis] - high * extent:
        return "bottom" if axis else "right"
    return None
