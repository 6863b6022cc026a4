"""One track's detections, while it is being built."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..base.boxes import areas, sizes
from .tracks import Floats, Tracks, offsets

# The columns of a tracklet's points.
SECONDS, BOX, CONFIDENCE, CLASS = 0, slice(1, 5), 5, 6
COLUMNS = 7
# A tracklet with more points drops some. It takes seven minutes to get there, at ten frames a second.
MAX_POINTS = 4096
# A box that comes within this share of its size of the frame's edge may be cut by it. Its vote on the
# class then counts this much.
EDGE_MARGIN = 0.1
CUT_VOTE = 0.02


@dataclass(eq=False)
class Tracklet:
    """`id` is 0 until it is confirmed. `family` is that of its classes, or 0. `hits` counts its confident
    boxes, which it had from `first_sure` to `last_sure`."""

    id: int = 0
    family: int = 0
    hits: int = 0
    first_sure: float = np.inf
    last_sure: float = -np.inf
    has_ended: bool = False
    _values: "array[float]" = field(default_factory=lambda: array("d"))

    @property
    def points(self) -> Floats:
        """A copy, shaped (N, COLUMNS), in the order of time."""
        return np.array(self._values).reshape(-1, COLUMNS)

    @property
    def first(self) -> float:
        return self._values[SECONDS]

    @property
    def last(self) -> float:
        return self._values[SECONDS - COLUMNS]

    def __len__(self) -> int:
        return len(self._values) // COLUMNS

    def add(self, point: Sequence[float], is_sure: bool) -> None:
        self._values.extend(point)
        if is_sure:
            self.hits += 1
            self.first_sure, self.last_sure = min(self.first_sure, point[SECONDS]), point[SECONDS]
        if len(self) > MAX_POINTS:
            self._store(self.points)

    def absorb(self, other: "Tracklet") -> None:
        """Takes over another tracklet of the same object. While both exist, the more confident one counts."""
        self.id = min((each.id for each in (self, other) if each.id), default=0)
        self.family, self.hits = max(self.family, other.family), self.hits + other.hits
        self.first_sure = min(self.first_sure, other.first_sure)
        self.last_sure = max(self.last_sure, other.last_sure)
        weak, strong = sorted((self.points, other.points), key=lambda points: points[:, CONFIDENCE].sum())
        before, after = weak[:, SECONDS] < strong[0, SECONDS], weak[:, SECONDS] > strong[-1, SECONDS]
        self._store(np.concatenate([weak[before], strong, weak[after]]))

    def _store(self, points: Floats) -> None:
        self._values = array("d", (_thinned(points) if len(points) > MAX_POINTS else points).tobytes())


def are_kin(family: int, other: int) -> bool:
    return family == other or not (family and other)


def as_tracks(tracklets: Sequence[Tracklet], frame_size: tuple[int, int] | None = None) -> Tracks:
    if not tracklets:
        return Tracks.empty()
    paths = [tracklet.points for tracklet in tracklets]
    classes = [_voted_class(path, frame_size) for path in paths]
    points = np.concatenate(paths)
    return Tracks(
        np.array([tracklet.id for tracklet in tracklets]),
        np.array(classes),
        offsets(np.array([len(path) for path in paths])),
        points[:, SECONDS],
        points[:, BOX].astype(np.float32),
        points[:, CONFIDENCE].astype(np.float32),
    )


def _voted_class(points: Floats, frame_size: tuple[int, int] | None) -> int:
    """Boxes vote by their confidence and their area, since from afar a lorry passes for a car. So does one
    that the frame cuts, so such boxes count for little."""
    boxes = points[:, BOX]
    weights = points[:, CONFIDENCE] * areas(boxes)
    if frame_size:
        margins = EDGE_MARGIN * sizes(boxes)
        is_whole = ((boxes[:, :2] > margins) & (boxes[:, 2:] + margins < frame_size)).all(axis=1)
        weights = weights * np.where(is_whole, 1, CUT_VOTE)
    return int(np.bincount(points[:, CLASS].astype(int), weights).argmax())


def _thinned(points: Floats) -> Floats:
    """Drops a quarter of MAX_POINTS or more: those that their neighbours foretell best, as in standing still.

    Of two neighbours, only one may go. The newest points stay, since joining reads a velocity from them.
    """
    while len(points) > MAX_POINTS * 3 // 4:
        odd = np.arange(1, len(points) - MAX_POINTS // 8, 2)
        before, own, after = points[odd - 1], points[odd], points[odd + 1]
        share = (own - before)[:, [SECONDS]] / np.maximum((after - before)[:, [SECONDS]], 1e-9)
        error = np.abs(own - before - share * (after - before))[:, BOX].max(1) / sizes(own[:, BOX]).min(1)
        points = np.delete(points, odd[np.argsort(error, kind="stable")[: MAX_POINTS // 8]], axis=0)
    return points
