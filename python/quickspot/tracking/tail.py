"""The last of what a run saw, with which the next run goes on as if there had been no break."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import msgspec
import numpy as np

from ..base.boxes import Boxes
from ..base.detections import Detections
from .tracks import MOTION, Tracks

POINT = np.dtype([("seconds", "<f8"), ("xyxy", "<f4", 4), ("confidence", "<f4"), ("class_id", "<i4")])
# The picture's measures of so many seconds are kept, in which any fault shows once a key frame has come.
MEASURE_SECONDS = 35.0


@dataclass(frozen=True)
class Tail:
    """The detections of the tracks in progress, as `POINT`s, and the picture's last measures by time."""

    points: bytes = b""
    measures: list[tuple[float, bytes]] = field(default_factory=list)

    @classmethod
    def of(cls, tracks: Tracks, measures: Iterable[tuple[float, bytes]]) -> Self:
        points = np.empty(len(tracks.seconds), POINT)
        points["seconds"], points["xyxy"] = tracks.seconds, tracks.xyxy
        points["confidence"], points["class_id"] = tracks.confidence, tracks.class_id[tracks.owner]
        return cls(points.tobytes(), list(measures))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls) if data else cls()

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def frames(self, classes: tuple[str, ...]) -> list[tuple[float, Detections, Boxes]]:
        """For each frame, in order: its seconds, its objects and its boxes of unexplained motion."""
        points = np.frombuffer(self.points, POINT)
        points = points[np.argsort(points["seconds"], kind="stable")]
        made = []
        for frame in np.split(points, np.flatnonzero(np.diff(points["seconds"])) + 1) if len(points) else ():
            objects, motion = frame[frame["class_id"] != MOTION], frame[frame["class_id"] == MOTION]
            boxes, confidence = objects["xyxy"].copy(), objects["confidence"].copy()
            found = Detections(
                boxes, confidence, confidence, class_id=objects["class_id"], class_names=classes
            )
            made.append((float(frame["seconds"][0]), found, motion["xyxy"].copy()))
        return made
