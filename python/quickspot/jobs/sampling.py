"""Which frames tracking needs: about ten a second, more while objects are fast, and none twice."""

import math

import numpy as np

from ..base.boxes import Boxes, overlaps_any
from ..base.detections import Detections
from ..base.images import Image

# Detections a second. Walkers and traffic are counted as well at this rate as at any higher one.
TRACKING_RATE = 10.0
# A video gets every nth frame, for n = its rate over the wanted one, rounded down after adding
# `ROUNDING`. It never gets over `MAX_EXCESS` times the wanted rate, so 15 frames a second are halved.
ROUNDING, MAX_EXCESS = 0.3, 1.4
# A confident box is fast if it overlaps none in the last detection by the first IoU. It is easily lost if it
# overlaps no confident one by the second, as when it is faster still or the detector flickers.
FAST_IOU, LOST_IOU = 0.35, 0.15
# The rate is `BOOST` times higher while over these shares of the boxes are fast, and are easily lost. On five
# roads whose frames were thinned, counts held to about 2% below the second.
MAX_FAST_SHARE, MAX_LOST_SHARE, BOOST = 0.35, 0.2, 3
# Those shares are of about the last so many boxes. The smaller needs more to be as sure, and no frame
# weighs over `MAX_WEIGHT` in it, since after a cut or a stall every box is lost.
FAST_MEMORY, LOST_MEMORY, MAX_WEIGHT = 30, 60, 0.05
CONFIDENT = 0.5
# The higher rate is kept for so many seconds.
BOOST_SECONDS = 20.0
# Encoding a picture again changes no sample of its thumbnail by more grey levels than this.
REPEAT_TOLERANCE = 3
# A picture that stays the same is detected in again after so many seconds, so that who stands still is seen.
MAX_REPEAT_SECONDS = 1.0


def frame_step(fps: float, rate: float) -> int:
    """Every how many frames one is picked, for about `rate` a second.

    >>> [frame_step(fps, 10) for fps in (7, 12.5, 15, 25, 30, 60)]
    [1, 1, 2, 2, 3, 6]
    """
    return max(math.floor(fps / rate + ROUNDING), math.ceil(fps / rate / MAX_EXCESS))


class FrameSampler:
    """Picks one stream's frames by their times, at about `rate` a second. None picks them all."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last_picked = self._boost_until = self._last_detected = -math.inf
        self._fast_share = self._lost_share = 0.0
        # About one usual interval ago: the time, all boxes, and the confident ones.
        self._earlier: tuple[float, Boxes, Boxes] | None = None
        self._thumbnail: Image | None = None

    def picks(self, seconds: float, fps: float) -> bool:
        """`fps` is the nominal rate, which may be wrong."""
        if self._rate is None:
            return True
        rate = self._rate * (BOOST if seconds < self._boost_until else 1)
        step = frame_step(fps, rate)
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
        boxes = found.xyxy[found.confidence >= CONFIDENT]
        self._earlier = seconds, found.xyxy, boxes
        if earlier and len(earlier[1]) and len(boxes):
            fast, lost = _share_apart(boxes, earlier[1], FAST_IOU), _share_apart(boxes, earlier[2], LOST_IOU)
            self._fast_share += min(1.0, len(boxes) / FAST_MEMORY) * (fast - self._fast_share)
            self._lost_share += min(MAX_WEIGHT, len(boxes) / LOST_MEMORY) * (lost - self._lost_share)
            if self._fast_share > MAX_FAST_SHARE and self._lost_share > MAX_LOST_SHARE:
                self._boost_until = seconds + BOOST_SECONDS


def _share_apart(boxes: Boxes, others: Boxes, iou: float) -> float:
    return 1 - int(np.count_nonzero(overlaps_any(boxes, others, iou))) / len(boxes)
