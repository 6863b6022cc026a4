"""Which frames tracking needs: about ten a second, more while objects are fast, and none twice."""

import math

import numpy as np

from ..base.boxes import iou
from ..base.detections import Detections
from ..base.images import Image

# Detections a second. Walkers and traffic are counted as well at this rate as at any higher one.
TRACKING_RATE = 10.0
# A video gets every nth frame, for n = its rate over the wanted one, rounded down after adding this.
ROUNDING = 0.3
# An object is fast if its box overlaps none in the last detection by this much.
FAST_IOU = 0.35
# While over this share of about the last so many confident boxes are fast, the rate is so many times higher.
MAX_FAST_SHARE, BOXES_REMEMBERED, BOOST = 0.35, 30, 3
CONFIDENT = 0.5
# The higher rate is kept for so many seconds.
BOOST_SECONDS = 20.0
# Encoding a picture again changes no sample of its thumbnail by more grey levels than this.
REPEAT_TOLERANCE = 3
# A picture that stays the same is detected in again after so many seconds, so that who stands still is seen.
MAX_REPEAT_SECONDS = 1.0


class FrameSampler:
    """Picks one stream's frames by their times, at about `rate` a second. None picks them all."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last_picked = self._boost_until = self._last_detected = -math.inf
        self._fast_share = 0.0
        # The detections of about one usual interval ago, and when they were made.
        self._earlier: tuple[float, Detections] | None = None
        self._thumbnail: Image | None = None

    def picks(self, seconds: float, fps: float) -> bool:
        """`fps` is the nominal rate, which may be wrong."""
        if self._rate is None:
            return True
        rate = self._rate * (BOOST if seconds < self._boost_until else 1)
        step = max(1, math.floor(fps / rate + ROUNDING))
        # Half a frame early, as timestamps jitter.
        if seconds - self._last_picked < min((step - 0.5) / fps, 1.2 / rate if step > 1 else 0.4 / rate):
            return False
        self._last_picked = seconds
        return True

    def is_repeat(self, thumbnail: Image, seconds: float) -> bool:
        """Whether the picture is the last one that was detected in, as where a recorder pads its rate."""
        last = self._thumbnail
        is_recent = seconds - self._last_detected < MAX_REPEAT_SECONDS
        if is_recent and last is not None and last.shape == thumbnail.shape:
            difference = np.maximum(last, thumbnail) - np.minimum(last, thumbnail)
            if difference.max() <= REPEAT_TOLERANCE:
                return True
        self._thumbnail, self._last_detected = thumbnail, seconds
        return False

    def note(self, found: Detections, seconds: float) -> None:
        """Learns from a frame's detections how far objects move between two at the usual rate."""
        earlier = self._earlier
        if self._rate is None or (earlier and seconds - earlier[0] < 0.7 / self._rate):
            return
        self._earlier = seconds, found
        boxes = found.xyxy[found.confidence >= CONFIDENT]
        if earlier and len(earlier[1]) and len(boxes):
            is_fast = iou(boxes, earlier[1].xyxy).max(axis=1) < FAST_IOU
            weight = min(1.0, len(boxes) / BOXES_REMEMBERED)
            self._fast_share += weight * (float(is_fast.mean()) - self._fast_share)
            if self._fast_share > MAX_FAST_SHARE:
                self._boost_until = seconds + BOOST_SECONDS
