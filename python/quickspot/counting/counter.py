"""Following the objects of one recording, through all its clips."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from .. import _core
from ..data.paths import public_url
from ..data.sources import Frame, is_live
from ..data.video import FALLBACK_FPS
from ..detections import Detections
from ..jobs.pieces import Ending, Recording
from .lines import Line
from .table import Count
from .tally import Tally
from .timeline import Timeline
from .times import time_text

# With fewer frames a second, an object moves too far between two to be told from its neighbours.
LEAST_RATE = 1.0
# So many seconds without a frame are a gap in the recording.
LEAST_GAP = 2.0
# A live interval is written this long after its end, by when those who crossed in it have got clear.
GRACE_SECONDS = 3.0

log = logging.getLogger("quickspot")


@dataclass(frozen=True)
class Rules:
    lines: Sequence[Line]
    every: int
    min_confidence: float
    step: int
    fps: float | None
    start: datetime | None


class RecordingCounter:
    def __init__(self, recording: Recording, rules: Rules) -> None:
        self._rules, self._timeline = rules, Timeline(recording, rules.fps, rules.step)
        self._is_live = is_live(recording.source)
        self.source = public_url(str(recording.source)) if self._is_live else str(recording.source)
        self.tally = Tally(self.source, rules.lines, rules.every, rules.start)
        self.tracker = _core.Tracker([], rules.min_confidence)
        # The first frame's width and height, which the lines are given in.
        self.size: tuple[int, int] | None = None
        self.seconds = 0.0
        self.has_moved = False
        self._is_after_gap = True

    def advance(self, frame: Frame, found: Detections) -> list[Count]:
        """Returns the rows of a live source's intervals as they end."""
        size = (frame.image.shape[1], frame.image.shape[0])
        if self.size is None:
            self.size = size
            self._begin(frame, size)
        now = max(self._timeline.seconds_at(frame), self.seconds)
        if now - self.seconds > LEAST_GAP and not self._is_after_gap:
            self._miss(self.seconds, now)
        self.seconds, self._is_after_gap = now, False
        boxes = found.xyxy
        if size != self.size:  # the recorder was set to another resolution
            boxes = boxes * np.tile(np.divide(self.size, size, dtype=np.float32), 2)
        self.tally.see(now)
        self.tally.add(self.tracker.advance(boxes, found.confidence, now))
        return [] if frame.arrival is None else self.tally.close(now - GRACE_SECONDS)

    def end_piece(self, ending: Ending) -> None:
        self.has_moved |= ending.has_moved
        if missing := self._timeline.end_piece(ending):
            self._miss(*missing)

    def finish(self) -> list[Count]:
        self.tally.add(self.tracker.finish())
        self.has_moved |= bool(self.tally.totals)
        return self.tally.close()

    def _begin(self, frame: Frame, size: tuple[int, int]) -> None:
        rules = self._rules
        if self._is_live:
            self.source = frame.source
            began = rules.start if frame.arrival is None else datetime.now()
            self.tally = Tally(self.source, rules.lines, rules.every, began)
        self.tracker = _core.Tracker(
            [line.in_frame(size, self.source) for line in rules.lines], rules.min_confidence
        )
        if frame.arrival is None and (rate := self._timeline.picked_rate(frame)) < LEAST_RATE:
            raise ValueError(
                f"{self.source} gives {rate:.2g} frames a second, and following objects needs {LEAST_RATE:g}"
            )
        if frame.fps is None and rules.fps is None:
            log.warning("note: %s is taken to have %g images a second; see --fps", self.source, FALLBACK_FPS)

    def _miss(self, start: float, stop: float) -> None:
        self.tally.add(self.tracker.finish())
        self.tally.miss(start, stop)
        self._is_after_gap = True
        times = (time_text(self.tally.time_at(seconds)) for seconds in (start, stop))
        log.warning(
            "note: %s has no video from %s to about %s, so nothing is counted then", self.source, *times
        )
