"""Whether frames come often enough for the speed of the objects in them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes, iou, overlaps_any
from .spans import Span

# Pictures up to the first number of seconds apart are never doubted. Two steps in a row of over the second
# are always too long. Steps of over the third are pauses.
BRISK_STEP, LONG_STEP, PAUSE = 0.09, 1.05, 60.0
# A box has jumped if it has less than the first IoU with every box before, and is still from the second.
JUMP_IOU, STILL_IOU = 0.1, 0.8
# The share of the moving boxes that may jump, for each frame a second: a quarter at 5, and a tenth at 2. It
# was chosen on eight cameras whose frames were thinned, as about where their counts change by a fifth.
JUMP_SHARE_PER_RATE = 0.05
# In a crowd, objects are confused long before they jump. A moving box is crowded if it has the first IoU with
# two boxes before. In steps of over the second number of seconds, the third is the share that may be.
CROWDED_IOU, CROWD_STEP, CROWDED_SHARE = 0.05, 0.18, 0.1
# Either share must be exceeded by so many standard deviations, with at least so many boxes.
DEVIATIONS, MIN_BOXES = 1.5, 3
# It is judged after so many moving boxes and the first number of seconds, or else after the second.
ENOUGH_BOXES, MIN_WINDOW, MAX_WINDOW = 40, 10.0, 30.0


@dataclass
class _Share:
    """Of the boxes that `moved` in a window: how many are `troubled`, and how many are `allowed` to be."""

    moved: int = 0
    troubled: int = 0
    allowed: float = 0.0

    def add(self, is_troubled: NDArray[np.bool_], allowed_share: float) -> None:
        self.moved += len(is_troubled)
        self.troubled += int(np.count_nonzero(is_troubled))
        self.allowed += allowed_share * len(is_troubled)

    @property
    def is_exceeded(self) -> bool:
        deviation = math.sqrt(self.allowed * (1 - self.allowed / max(self.moved, 1)))
        return self.troubled >= MIN_BOXES and self.troubled > self.allowed + DEVIATIONS * deviation


class PaceJudge:
    """Finds the spans in which objects move so far between frames that they are lost or confused."""

    def __init__(self) -> None:
        self._boxes: Boxes = np.empty((0, 4))
        self._last_frame = self._last_picture = -np.inf
        self._window: Span | None = None
        self._crawl: Span | None = None
        self._jumps, self._crowding = _Share(), _Share()
        self.highest_rate = 0.0

    def step(self, seconds: float, boxes: Boxes | None) -> list[Span]:
        """Takes a frame's confident boxes, or None if it repeats the last picture. A span that goes on is
        returned again, with a later stop."""
        step, self._last_frame = seconds - self._last_frame, seconds
        self.highest_rate, is_long = max(self.highest_rate, 1 / step), LONG_STEP < step < PAUSE
        spans = [self._crawl._replace(stop=seconds)] if is_long and self._crawl else []
        self._crawl = (self._crawl or Span(seconds - step, seconds, "slow")) if is_long else None
        length = MIN_WINDOW if self._jumps.moved >= ENOUGH_BOXES else MAX_WINDOW
        if self._window and seconds - self._window.start > length:
            spans += self.finish()
        if boxes is not None:
            self._compare(seconds, boxes)
            self._last_picture, self._boxes = seconds, boxes
        return spans

    @property
    def ongoing(self) -> list[Span]:
        """The verdict on the frames since the last one."""
        is_slow = self._jumps.is_exceeded or self._crowding.is_exceeded
        return [self._window] if self._window and is_slow else []

    def finish(self) -> list[Span]:
        spans, self._window = self.ongoing, None
        self._jumps, self._crowding = _Share(), _Share()
        return spans

    def _compare(self, seconds: float, boxes: Boxes) -> None:
        step = seconds - self._last_picture
        if BRISK_STEP < step < 2 * LONG_STEP and len(boxes) and len(self._boxes):
            moving = boxes[~overlaps_any(boxes, self._boxes, STILL_IOU)]
            self._jumps.add(~overlaps_any(moving, self._boxes, JUMP_IOU), JUMP_SHARE_PER_RATE / step)
            if step > CROWD_STEP:
                self._crowding.add((iou(moving, self._boxes) > CROWDED_IOU).sum(1) > 1, CROWDED_SHARE)
            self._window = Span(self._window.start if self._window else self._last_picture, seconds, "slow")
