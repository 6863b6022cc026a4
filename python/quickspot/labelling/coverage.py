"""How much of a scene's motion a model's tracks follow. It needs no labels.

Motion is measured as distance travelled, since that is how likely an object is to cross a line drawn at
random.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes, areas, centres, intersections
from .motion.movers import Motion, Mover
from .tracks import Track, by_frame

# A box follows a mover if they share this much of the smaller one.
MIN_SHARED = 0.4
# A travelling box with less foreground than this follows nothing.
MIN_FOREGROUND = 0.05
# A blob of this many times the usual area may hold several objects.
CROWDED = 1.6
ROWS, COLUMNS = ("top", "middle", "bottom"), ("left", "centre", "right")


@dataclass(frozen=True, eq=False)
class Coverage:
    """Shares of the movers' distance. It is `explained` where a track follows, and `separated` where several
    follow a crowded blob. `surplus` is travelled by second tracks on one object, and by tracks on nothing.
    `missed` has the (N, 4) boxes at which no track follows, and `missed_shares` what each accounts for."""

    explained: float
    separated: float
    surplus: float
    missed: Boxes
    missed_shares: Boxes

    @property
    def merit(self) -> float:
        """An estimate of the right crossings less the wrong ones, for each crossing by a mover."""
        return self.explained + self.separated - self.surplus

    def worst_place(self, size: tuple[int, int]) -> str:
        """The ninth of a frame of `size` in which most is missed, such as "top left"."""
        columns, rows = (3 * centres(self.missed) / size).clip(0, 2).astype(int).T
        row, column = divmod(int(np.bincount(3 * rows + columns, self.missed_shares, 9).argmax()), 3)
        return f"{ROWS[row]} {COLUMNS[column]}".replace("middle centre", "centre")


def coverage(
    tracks: Sequence[Track],
    movers: Sequence[Mover],
    motion: Motion,
    known: Sequence[Track],
    is_checked: NDArray[np.bool_],
) -> Coverage | None:
    """Of these `movers`, which are among the `motion`'s, in the frames that were checked. None if there are
    none. A mover holds as many objects as there are `known` tracks on it, and at least one."""
    if not any(is_checked[mover.track.frames].any() for mover in movers):
        return None
    tracks = [track for track in tracks if track.travels]
    counts, objects = (
        np.concatenate([followers_of(mover.track, found) for mover in movers])
        for found in (
            by_frame(each, len(motion.foregrounds)) for each in (tracks, [t for t in known if t.travels])
        )
    )
    objects = objects.clip(1)
    speeds = np.concatenate([mover.track.speed * is_checked[mover.track.frames] for mover in movers])
    total = max(speeds @ objects, 1e-9)
    boxes = np.vstack([mover.track.boxes for mover in movers])
    size = areas(boxes) / np.vstack([mover.usual for mover in movers]).prod(axis=1)
    room = np.maximum(objects, np.where(size > CROWDED, np.ceil(size), 1))
    stray = sum(
        speed
        for track in tracks
        for at, box, speed in zip(track.frames, track.boxes, track.speed, strict=True)
        if motion.foregrounds[at] and motion.share_in(at, box[None])[0] < MIN_FOREGROUND
    )
    missed = speeds * (objects - counts).clip(0) / total
    return Coverage(
        float(max(0, 1 - missed.sum())),
        float(speeds @ (np.minimum(counts, room) > objects) / total),
        float((speeds @ (counts - room).clip(0) + stray) / total),
        boxes[missed > 0],
        missed[missed > 0],
    )


def followers_of(track: Track, found: Sequence[tuple[Boxes, NDArray[np.intp]]]) -> Boxes:
    """At each of the track's boxes, how many of that frame's `found` boxes lie on it."""
    counts = np.zeros(len(track.frames))
    for row, (at, box) in enumerate(zip(track.frames, track.boxes[:, None], strict=True)):
        boxes = found[at][0]
        counts[row] = (
            intersections(box, boxes)[0] >= MIN_SHARED * np.minimum(areas(box), areas(boxes))
        ).sum()
    return counts
