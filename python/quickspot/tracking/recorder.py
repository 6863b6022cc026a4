"""A tracker that keeps each track's path, and hands it over when it is whole."""

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.detections import DEFAULT_CONFIDENCE, Detections
from .doubles import without_doubles
from .joining import LOOK_AHEAD, MAX_OVERLAP, joined
from .tracker import Tracker
from .tracklet import Tracklet, as_tracks
from .tracks import Tracks

# With look-ahead, a track is broken where it goes unseen for this many seconds. The tracker had to guess who
# came out of hiding from one box; joining sees which way each of them goes on.
BREAK_SECONDS = 0.25
# With `ends_at_gaps`, so is one of fewer boxes than this.
MIN_BOXES_TO_GO_ON = 6
# Joining runs once in this many seconds of video.
JOIN_EVERY = 5.0
# By so many seconds after its start, a track has been joined to the one that it continues, and keeps its id.
JOINING_SECONDS = MAX_OVERLAP + LOOK_AHEAD + JOIN_EVERY + 1


class TrackRecorder(Tracker):
    """With `look_ahead`, an ended track is held for some seconds, and joined to the one that continues it.
    The whole then has the lower id. The result does not depend on when tracks are taken. Given the
    `frame_size`, one who leaves the frame is not joined to one who enters. Without look-ahead, a track goes
    on after it was unseen for a moment, unless it is short and the recorder `ends_at_gaps`."""

    def __init__(
        self, min_confidence: float = DEFAULT_CONFIDENCE, look_ahead: bool = False, ends_at_gaps: bool = False
    ) -> None:
        super().__init__(min_confidence)
        self._min_confidence, self._look_ahead = min_confidence, look_ahead
        self.frame_size: tuple[int, int] | None = None
        self._ends_at_gaps = ends_at_gaps
        # By the tracker's keys.
        self._live: dict[int, Tracklet] = {}
        self._broken: set[int] = set()
        self._held: list[Tracklet] = []
        self._finished: list[Tracklet] = []
        self._next_joining = self._last_pause = -np.inf

    def record(self, found: Detections, seconds: float) -> None:
        """`update`, for a caller that needs only the tracks."""
        self._assign(found, seconds)

    def take_finished(self) -> Tracks:
        """The tracks that have become final since the last call, with their boxes as detected."""
        finished, self._finished = self._finished, []
        return as_tracks(finished, self.frame_size)

    def unfinished(self) -> Tracks:
        """Every confirmed track that has not been taken, as it is so far."""
        tracklets = (*self._finished, *self._held, *self._live.values())
        return as_tracks([each for each in tracklets if each.id], self.frame_size)

    def finish(self) -> None:
        super().finish()
        self._end_lost()
        self._release(np.inf)

    def _assign(self, found: Detections, seconds: float) -> NDArray[np.int64]:
        assigned = super()._assign(found, seconds)
        boxes = zip(found.xyxy.tolist(), found.confidence.tolist(), found.class_id.tolist(), strict=True)
        for (key, track_id, _), (box, confidence, class_id) in zip(assigned.tolist(), boxes, strict=True):
            if key:
                tracklet = self._live[key] = self._live.get(key) or Tracklet()
                tracklet.add((seconds, *box, confidence, class_id), confidence >= self._min_confidence)
                tracklet.family = tracklet.family or self._families[class_id]
                if track_id and not tracklet.id and tracklet.hits >= _core.MIN_HITS:
                    tracklet.id = self._core.take_id() if key in self._broken else track_id
        self._end_lost()
        if not self._look_ahead:
            self._release(np.inf)
        elif (pause := self._core.last_pause()) > self._last_pause:
            self._last_pause = pause
            self._release(np.inf, with_live=False)
        elif seconds >= self._next_joining:
            self._next_joining = seconds + JOIN_EVERY
            self._release(seconds - LOOK_AHEAD)
        if self._look_ahead or self._ends_at_gaps:
            for key in [key for key, each in self._live.items() if self._breaks(each, seconds)]:
                self._broken.add(key)
                self._hold(key)
        return assigned

    def _breaks(self, tracklet: Tracklet, seconds: float) -> bool:
        is_unseen = seconds - tracklet.last > BREAK_SECONDS
        return is_unseen and (self._look_ahead or len(tracklet) < MIN_BOXES_TO_GO_ON)

    def _end_lost(self) -> None:
        keys = self._core.keys()
        self._broken.intersection_update(keys)
        for key in sorted(self._live.keys() - keys):
            self._hold(key)

    def _hold(self, key: int) -> None:
        self._held.append(self._live.pop(key))
        self._held[-1].has_ended = True

    def _release(self, horizon: float, with_live: bool = True) -> None:
        """Joins or finishes the tracks that ended before `horizon`."""
        if not any(each.last < horizon for each in self._held):
            return
        if self._look_ahead:
            tracklets = joined(
                [*self._held, *(self._live.values() if with_live else ())], horizon, self.frame_size
            )
            objects = without_doubles([each for each in tracklets if each.hits >= _core.MIN_HITS], horizon)
            for each in objects:
                each.id = each.id or self._core.take_id()
            unsure = [each for each in tracklets if each.hits < _core.MIN_HITS]
            self._held = [each for each in (*objects, *unsure) if each.has_ended]
        self._finished += [each for each in self._held if each.last < horizon and each.id]
        self._held = [each for each in self._held if each.last >= horizon]
