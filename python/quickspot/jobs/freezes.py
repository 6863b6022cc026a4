"""Freezes that `PictureJudge` cannot tell from a quiet scene: short ones, and those between two key frames.

They show at their end: an object that stood in the repeated picture is gone from the next.
"""

import numpy as np

from ..base.boxes import Boxes, iou
from ..base.detections import Detections
from ..base.images import Image
from .observation import Observation
from .sampling import CONFIDENT

# In seconds. The tracker bridges a shorter freeze, and `PictureJudge` finds every longer one.
MIN_FREEZE, MAX_FREEZE = 2.0, 601.0
# A box's pixels are the same if they differ by less than the first number of grey levels on average, and
# show something else if by more than the second. A detector may drop a box whose object is still there.
SAME_PIXELS, OTHER_PIXELS = 2.0, 10.0
# An object is gone if no box has this IoU with its place.
GONE_IOU = 0.1
# A frozen picture is searched again once a second, or when its clock changes. The other frames are repeats.
MIN_REPEAT_SHARE = 0.5


class FreezeFinder:
    """Takes the observations of one run of frames, in order."""

    def __init__(self) -> None:
        self._first: tuple[Observation, Image] | None = None
        self._last, self._frames, self._repeats = 0.0, 0, 0

    def frozen_before(self, observation: Observation, thumbnail: Image) -> float:
        """For how many seconds the picture was frozen until this frame; usually 0."""
        is_pause, self._last = observation.seconds - self._last > MIN_FREEZE, observation.seconds
        self._frames, self._repeats = self._frames + 1, self._repeats + observation.is_repeat
        if observation.is_repeat:
            return 0.0
        frozen = 0.0
        if self._first and self._repeats and not is_pause and self._first[1].shape == thumbnail.shape:
            first, picture = self._first
            boxes = _confident(first.detections)
            changes = _changes(boxes * (thumbnail.shape[1] / first.size[0]), picture, thumbnail)
            if len(boxes) and changes.max() < SAME_PIXELS:
                return 0.0
            is_gone = iou(boxes, observation.detections.xyxy).max(1, initial=0) < GONE_IOU
            if (
                is_gone & (changes > OTHER_PIXELS)
            ).any() and self._repeats >= MIN_REPEAT_SHARE * self._frames:
                frozen = observation.seconds - first.seconds
        self._first, self._frames, self._repeats = (observation, thumbnail), 0, 0
        return frozen if MIN_FREEZE <= frozen <= MAX_FREEZE else 0.0


def _confident(found: Detections) -> Boxes:
    return found.xyxy[found.confidence >= CONFIDENT]


def _changes(boxes: Boxes, before: Image, after: Image) -> Boxes:
    """The mean difference inside each box, in grey levels."""
    difference = np.maximum(before, after) - np.minimum(before, after)
    parts = (difference[y1 : y2 + 1, x1 : x2 + 1] for x1, y1, x2, y2 in boxes.clip(0).astype(int).tolist())
    return np.array([part.mean() if part.size else 0 for part in parts], np.float32)
