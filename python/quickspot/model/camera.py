"""What a model knows of its fixed camera."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.boxes import Boxes, centres, feet, sizes
from ..base.flow import check_method
from .camera_calibration import CameraCalibration

# A model that follows less than this share of its footage's motion is a poor one.
MIN_EXPLAINED = 0.75


@dataclass(frozen=True)
class GroundPlane:
    """An object whose feet are at (x, y) is about `per_x` x + `per_y` y + `at_origin` pixels high, and
    between `low` and `high` times that. Beyond the heights `seen` in fitting it, a scan allows more."""

    per_x: float
    per_y: float
    at_origin: float
    low: float
    high: float
    seen: tuple[float, float] | None = None

    def scaled(self, scale: float) -> "GroundPlane":
        """For frames `scale` times the size."""
        seen = self.seen and (scale * self.seen[0], scale * self.seen[1])
        return replace(self, at_origin=scale * self.at_origin, seen=seen)

    def heights(self, feet: Boxes) -> Boxes:
        """For positions shaped (N, 2)."""
        return self.per_x * feet[:, 0] + self.per_y * feet[:, 1] + self.at_origin

    def relative_height(self, boxes: Boxes) -> float:
        """How many times as high as the plane expects the median box is; 1 if there are none."""
        ratios = sizes(boxes)[:, 1] / np.maximum(self.heights(feet(boxes)), 1)
        return float(np.median(ratios)) if len(boxes) else 1.0


@dataclass(frozen=True)
class TemporalSmoothing:
    """How a stream carries scores from frame to frame, in log-odds. An object's last score is clipped to
    `cap`. Its next box gains `previous_weight` times that, and each frame in which it is occluded costs it
    `decay`."""

    previous_weight: float = 0.5
    cap: float = 6.0
    decay: float = 0.6


# A camera's stream reports hidden objects where it guesses them to be. The tracker would take those guesses
# for sightings, and count them beside the object, so for tracking a frame without a box ends the stream's
# belief.
NO_GUESSES = TemporalSmoothing(previous_weight=0, decay=20)


@dataclass(frozen=True, eq=False)
class Traffic:
    """What moved when the model was made. A stream needs it to tell which blobs may be missed objects.

    The usual object centred at (x, y) is as large as a square of side `per_x` x + `per_y` y + `at_origin`
    pixels, and at least `min_side`. It differs from the background by `contrast` grey levels.
    `others`, shaped (N, 4), are boxes of moving things that the model is not
    meant to find. With `blobs_are_objects`, a stream reports the blobs themselves and runs no classifier.
    `explained` is the share of the other motion, by distance travelled, that the model followed.
    """

    per_x: float
    per_y: float
    at_origin: float
    min_side: float
    contrast: float = 80.0
    others: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 4), np.float32))
    blobs_are_objects: bool = False
    explained: float | None = None

    def scaled(self, scale: float) -> "Traffic":
        """For frames `scale` times the size."""
        at_origin, min_side = scale * self.at_origin, scale * self.min_side
        return replace(self, at_origin=at_origin, min_side=min_side, others=np.float32(scale) * self.others)

    @property
    def is_poorly_explained(self) -> bool:
        """Whether the model missed too much of its own footage for its counts to be trusted."""
        return self.explained is not None and self.explained < MIN_EXPLAINED

    def sides(self, boxes: Boxes) -> Boxes:
        """The usual object's side where each box is."""
        x, y = centres(boxes).T
        return np.asarray(np.maximum(self.per_x * x + self.per_y * y + self.at_origin, self.min_side))


@dataclass(frozen=True, eq=False)
class Camera:
    """A fixed camera. Objects' feet are where `region`, stretched over the frame, is not 0. `flow` is the
    method of optical flow, for a model with motion features. `calibration` is in metres, for speeds.
    `scene` is a small BGR picture of the empty scene: a stream brings each frame to its light. Any
    `group_planes` take the place of `plane`, one for each of the model's groups of classes."""

    width: int
    height: int
    plane: GroundPlane | None = None
    region: NDArray[np.uint8] | None = None
    smoothing: TemporalSmoothing = TemporalSmoothing()
    flow: str | None = None
    calibration: CameraCalibration | None = None
    scene: NDArray[np.uint8] | None = None
    traffic: Traffic | None = None
    group_planes: tuple[GroundPlane | None, ...] = ()

    def __post_init__(self) -> None:
        if self.flow is not None:
            check_method(self.flow)

    def for_group(self, group: int) -> "Camera":
        """The camera whose `plane` is that of one group of classes."""
        planes = self.group_planes or (self.plane,)
        return replace(self, plane=planes[group if group < len(planes) else 0], group_planes=())

    def resized(self, size: tuple[int, int]) -> "Camera":
        """For frames of the same shape and another (width, height)."""
        scale = size[1] / self.height
        plane, traffic = self.plane and self.plane.scaled(scale), self.traffic and self.traffic.scaled(scale)
        planes = tuple(each and each.scaled(scale) for each in self.group_planes)
        return replace(self, width=size[0], height=size[1], plane=plane, traffic=traffic, group_planes=planes)

    def compile(self) -> _core.Camera:
        planes, smoothing, traffic = self.group_planes or (self.plane,), self.smoothing, self.traffic
        # The core reads a frame at half size, so the scene is doubled.
        scene = None if self.scene is None else _core.Frame(self.scene.repeat(2, 0).repeat(2, 1), True)
        return _core.Camera(
            (self.width, self.height),
            [((p.per_x, p.per_y, p.at_origin), (p.low, p.high), p.seen) if p else None for p in planes],
            self.region,
            (smoothing.previous_weight, smoothing.cap, smoothing.decay),
            scene,
            (
                (traffic.per_x, traffic.per_y, traffic.at_origin),
                traffic.min_side,
                traffic.contrast,
                traffic.others,
                traffic.blobs_are_objects,
            )
            if traffic
            else None,
        )
