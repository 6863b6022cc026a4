"""Slit-scans: the pixels of a line in frame after frame, side by side.

Whatever crosses the line leaves one picture of itself, and all that stands still leaves streaks. So a missed
or doubled count shows at a glance, as a shape with no mark or with two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base.boxes import Boxes, feet, sizes
from ...base.images import Image
from ...base.opencv import cv2
from ...counting.crossings import Crossings
from ...counting.markings import forward, visible_ends
from ...counting.tally import Tally
from ...outputs.blurring import CELLS, coarsened
from ...tracking.replay import Window, replay
from ...tracking.spans import Periods
from ...tracking.store import StoredClip
from ...tracking.tracks import Floats, Tracks
from ..page import jpeg_url
from .svg import WIDTH, TimeAxis, colour

# The seconds that a strip may show. The one is taken in which objects look most like themselves.
LENGTHS = (10, 15, 20, 30, 60)
# A strip's height in SVG units: enough for an object to be this large, within limits.
OBJECT_SIZE, MIN_HEIGHT, MAX_HEIGHT = 45, 110, 260
# The slit goes on past the line's ends by this share of its length.
OVERHANG = 0.06
# Where the nearest frame is further away than this many seconds, a strip is blank.
MAX_STEP = 1.0


@dataclass(frozen=True)
class Mark:
    """A crossing. It has no `colour` if it is one of unexplained motion."""

    x: float
    y: float
    is_forward: bool
    colour: str | None
    title: str


@dataclass(frozen=True)
class Strip:
    """One window of one line. The line's own ends are at the heights `ends`."""

    axis: TimeAxis
    height: int
    ends: list[float]
    url: str
    counted: list[Mark]
    unexplained: list[Mark]


class Slit:
    """The places that are sampled for line `number`, one for each row of its strips."""

    def __init__(self, tally: Tally, number: int, size: tuple[int, int]) -> None:
        self._tally, self._number, self._size = tally, number, size
        line, ends = tally.rules.lines[number], visible_ends(tally.rules.lines[number], size)
        boxes = tally.crossings["xyxy"][tally.crossings["line"] == number]
        extents = sizes(boxes) if len(boxes) else np.full((1, 2), max(size) / 12)
        length, self._along = float(np.hypot(*(ends[1] - ends[0]))), forward(line)[::-1] * (-1, 1)
        # Feet cross the line, and the bodies above them pass its upper end.
        above = float(np.median(extents[:, 1])) * self._along[1] * (line.ways[0] == "right")
        reach = np.arange(-OVERHANG * length - above, (1 + OVERHANG) * length + 1)
        places = ends[0] + reach[:, None] * self._along
        reach = reach[((places > -1) & (places < np.add(size, 1))).all(1)]
        span, self._origin = reach[-1] - reach[0] + 1, ends[0] + reach[0] * self._along
        wanted = span * OBJECT_SIZE / max(1, float(np.median(extents @ np.abs(self._along))))
        self.height = round(float(np.clip(wanted, MIN_HEIGHT, MAX_HEIGHT)))
        self.scale = self.height / span
        self._ends = self._rows(ends).tolist()
        self._places = self._origin + np.arange(span)[:, None] * self._along
        self._blur_cell = self.scale * float(np.quantile(extents.max(1), 0.9)) / CELLS

    def sample(self, image: Image) -> Image:
        """The slit's pixels in a frame of any size, shaped (height, 1, 3)."""
        places = self._places * np.divide(image.shape[1::-1], self._size) - 0.5
        column = cv2.remap(
            image, places.astype(np.float32)[:, None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        column = cv2.resize(column, (1, self.height), interpolation=cv2.INTER_AREA)
        return np.broadcast_to(column.reshape(self.height, 1, -1), (self.height, 1, 3))

    def strip(self, axis: TimeAxis, seconds: Floats, columns: Sequence[Image], blurs: bool) -> Strip:
        """From the `columns` that were sampled at `seconds`."""
        moments = np.linspace(axis.start, axis.stop, round(axis.width))
        places = np.interp(moments, seconds, np.arange(len(seconds)))
        grid = np.meshgrid(places.astype(np.float32), np.arange(self.height, dtype=np.float32))
        picture = np.asarray(cv2.remap(np.hstack(columns), grid[0], grid[1], cv2.INTER_LINEAR), np.uint8)
        if blurs:  # all of it, since the tracks do not know of weak detections
            picture = coarsened(picture, self._blur_cell)
        picture[:, np.abs(seconds[places.round().astype(int)] - moments) > MAX_STEP] = 225
        marks = (
            self._marks(each, axis) for each in (self._tally.crossings, self._tally.movements.unexplained)
        )
        return Strip(axis, self.height, self._ends, jpeg_url(picture), *marks)

    def _marks(self, crossings: Crossings, axis: TimeAxis) -> list[Mark]:
        found = crossings[slice(*np.searchsorted(crossings["seconds"], (axis.start, axis.stop)))]
        found, marks = found[found["line"] == self._number], []
        places = axis.x(found["seconds"]), self._rows(feet(found["xyxy"])).clip(6, self.height - 6)
        for x, y, each in zip(*(part.tolist() for part in places), found, strict=True):
            class_id, is_forward = int(each["class_id"]), bool(each["is_forward"])
            what = (
                "unexplained motion"
                if class_id < 0
                else f"{self._tally.info.classes[class_id]} {each['track']}"
            )
            way = self._tally.rules.lines[self._number].directions[not is_forward]
            title = f"{what}, {way}, at {axis.text(each['seconds'])}"
            marks.append(Mark(x, y, is_forward, None if class_id < 0 else colour(class_id), title))
        return marks

    def _rows(self, points: Boxes) -> Floats:
        rows: Floats = self.scale * ((points - self._origin) @ self._along)
        return rows.round(1)


def slit_scans(
    tally: Tally, clips: Sequence[StoredClip], usable: Periods, tracks: Tracks, max_windows: int, blurs: bool
) -> list[list[Strip]]:
    """For each line, at most `max_windows` strips of the `usable` video. `tracks` show the objects' pace."""
    assert tally.info.size
    slits = [Slit(tally, number, tally.info.size) for number in range(len(tally.rules.lines))]
    length = _strip_seconds(tally, slits, tracks)
    windows = choose_windows(tally, usable, length, max_windows)
    seconds: list[list[float]] = [[] for _ in windows]
    columns: list[list[list[Image]]] = [[[] for _ in slits] for _ in windows]
    for index, moment, frame in replay(clips, tally.info, windows):
        seconds[index].append(moment)
        for slit, own in zip(slits, columns[index], strict=True):
            own.append(slit.sample(frame.image))
    axes = [TimeAxis(tally.clock, start, stop, WIDTH * (stop - start) / length) for start, stop in windows]
    return [
        [
            slit.strip(axis, np.array(times), sampled[number], blurs)
            for axis, times, sampled in zip(axes, seconds, columns, strict=True)
            if len(times) > 1 and axis.width >= 2
        ]
        for number, slit in enumerate(slits)
    ]


def choose_windows(tally: Tally, usable: Periods, length: float, max_windows: int) -> list[Window]:
    """All the video, in windows of up to `length` seconds, or else `max_windows` of them: those with the most
    unexplained motion, each line's busiest, and others evenly spread, where a blind detector would show."""
    starts = np.concatenate([[], *(np.arange(*period, length) for period in usable.pairs())])
    stops = np.minimum(starts + length, usable.stops[np.searchsorted(usable.stops, starts, "right")])

    def fullest(crossings: Crossings, wanted: int) -> list[int]:
        counts = np.diff(np.searchsorted(crossings["seconds"], [starts, stops]), axis=0)[0]
        return [index for index in np.argsort(-counts, kind="stable")[:wanted].tolist() if counts[index]]

    chosen, found = fullest(tally.movements.unexplained, max_windows // 4), tally.crossings
    for line in np.argsort(-np.bincount(found["line"]), kind="stable")[: max(1, max_windows // 4)]:
        chosen += fullest(found[found["line"] == line], 1)
    rest = np.setdiff1d(np.arange(len(starts)), chosen)
    spread = min(len(rest), max_windows - len(set(chosen)))
    chosen += rest[((np.arange(spread) + 0.5) * len(rest) / max(spread, 1)).astype(int)].tolist()
    return [(float(starts[index]), float(stops[index])) for index in sorted(set(chosen))]


def _strip_seconds(tally: Tally, slits: Sequence[Slit], tracks: Tracks) -> float:
    """An object keeps its shape if a second is as wide as the way that it goes in one."""
    found = tally.crossings[np.isin(tally.crossings["track"], tracks.ids)]
    if not len(found):
        return LENGTHS[-2]
    order = np.argsort(tracks.ids)
    index = order[np.searchsorted(tracks.ids, found["track"], sorter=order)]
    before, after = (feet(tracks.boxes_at(index, found["seconds"] + shift)) for shift in (-0.25, 0.25))
    across = np.array(
        [slit.scale * forward(line) for slit, line in zip(slits, tally.rules.lines, strict=True)]
    )
    pace = 2 * float(np.median(np.abs(((after - before) * across[found["line"]]).sum(1))))
    return min(LENGTHS, key=lambda length: abs(np.log(max(pace, 1) * length / WIDTH)))
