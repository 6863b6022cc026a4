"""One camera's observations, turned into tracks and spans in a store."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ..base.boxes import Boxes
from ..base.detections import DEFAULT_CONFIDENCE, Detections
from ..base.opencv import cv2
from ..jobs.observation import ClipEnd, Observation
from ..model.camera import Camera
from ..video.health import Fault, PictureJudge
from .interrupted import finish_interrupted
from .pace import PaceJudge
from .parts import without_parts_of_people
from .recorder import TrackRecorder
from .spans import SEEN, Periods, Span
from .store import RecordingInfo, Store
from .tail import MEASURE_SECONDS, Tail
from .thinning import compact
from .tracks import MOTION, Tracks

# So many seconds without a frame are a gap, and so many that are known to be lost to damage.
MIN_GAP, MIN_DAMAGE = 2.0, 0.6
# How long a frame lasts, if nothing says.
FRAME_SECONDS = 0.04
# A save is due after so many seconds of a live camera, and of a file.
LIVE_SAVE_SECONDS, FILE_SAVE_SECONDS = 2.0, 300.0
# Motion is tracked only until so many seconds after there was any, which saves time.
MOTION_SECONDS = 5.0


class Pipeline:
    """Follows the objects of the recording `info`, and goes on from what the store has of it.

    Give it each observation with `step`, and what else a job yields with `end_clip` and `tick`. Call `save`
    whenever it `is_due`, and after `finish`. Frames of times that the store has seen are passed over.

    A camera that `is_live` is timed by the clock. `camera` is the model's, which knows the view that it was
    made for. Functions in `on_save` are called after each save, with what had been the `unsaved_tracks`.
    """

    def __init__(
        self,
        store: Store,
        info: RecordingInfo,
        min_confidence: float = DEFAULT_CONFIDENCE,
        *,
        is_live: bool = False,
        camera: Camera | None = None,
    ) -> None:
        self.store, self.info, self.is_live = store, store.continued(info), is_live
        self._min_confidence = min_confidence
        self.on_save: list[Callable[[Tracks, Tracks], None]] = []
        self._objects = TrackRecorder(min_confidence, look_ahead=True)
        # Flicker here and there would otherwise be joined into a track that travels.
        self._motion = TrackRecorder(0.5, ends_at_gaps=True)
        scene = camera.scene if camera else None
        self._is_poor = bool(camera and camera.traffic and camera.traffic.is_poorly_explained)
        if scene is None and (jpeg := store.scene(info.name)):
            scene = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)
        self._picture, self.pace = PictureJudge(scene), PaceJudge()
        self._base_id = store.last_id(info.name)
        # Not yet saved: finished tracks as detected, and spans by their start and kind.
        self._finished: list[Tracks] = []
        self._spans: dict[tuple[float, str], Span] = {}
        # The run of frames that is going on, up to its last frame's end, and that frame's time.
        self._seen: Span | None = None
        self._is_broken = False
        self._last_frame = self._last_motion = self._saved = -np.inf
        self._left_open: tuple[Tracks, Tracks] | None = None
        self._tracked = Detections.empty(info.classes)
        self._keeps_tail, self.has_finished = store.path is not None and not is_live, False
        self._measures: deque[tuple[float, bytes]] = deque()
        # The time up to which it has heard of the camera, with or without frames.
        self.seconds = -np.inf
        self.frames = 0
        if not is_live:
            self._known = Periods.of(store.spans(info.name), SEEN)
            return
        self.seconds = self._saved = self._last_frame = self._by_clock(info.start)
        extent = store.extent(info.name)
        self._known = Periods([(-np.inf, extent[1])] if extent else [])
        finish_interrupted(store, self.info)
        self._down_since, self._stopped_at = self.seconds, extent[1] if extent else np.inf
        self.mark("stopped", self._stopped_at, self.seconds)

    @property
    def is_due(self) -> bool:
        return self.seconds - self._saved >= (LIVE_SAVE_SECONDS if self.is_live else FILE_SAVE_SECONDS)

    @property
    def settled(self) -> float:
        """The seconds before which no more video or fault of the picture will come to light."""
        return min(self._last_frame, self._picture.settled) if self._seen else self.seconds

    @property
    def faults(self) -> list[str]:
        """The words for what is wrong with the video now."""
        return [fault.word for fault in self._picture.ongoing] + [span.kind for span in self.pace.ongoing]

    def step(self, observation: Observation) -> Detections:
        """Returns the frame's tracked objects, in the pixels of `info.size`, with their `tracker_id`."""
        now = self._by_clock(observation.unix_time) if self.is_live else observation.seconds
        if (self.frames and now <= self._last_frame) or (
            len(self._known.starts) and now + 1e-3 in self._known
        ):
            return Detections.empty(self.info.classes)
        if not self.frames:
            self._begin(observation, now)
        if self._seen and (self._is_broken or now - max(self._last_frame, self._seen.stop) > MIN_GAP):
            self._pause()
        self._is_broken = False
        if self._seen:
            self._seen = Span(self._seen.start, now + min(now - self._last_frame, MIN_GAP / 4), SEEN)
        else:
            self._seen = Span(now, now + FRAME_SECONDS, SEEN)
            if self.is_live and now - self._down_since > MIN_GAP:
                self.mark("offline", self._down_since, now)
            elif self.is_live:  # the moment that it takes to connect
                self.mark("stopped", self._stopped_at, now)
        if self._is_poor:
            self.mark("unexplained", self._seen.start, now)  # the frame's length is only a guess
        self.frames += 1
        self._last_frame, self.seconds = now, max(now, self.seconds)
        self._judge_picture(now, observation.measure)
        self.mark("frozen", max(now - observation.frozen_before, self._seen.start), now)
        confident = None if observation.is_repeat else self._follow(observation, now)
        for span in self.pace.step(now, confident):
            self.mark(span.kind, span.start, span.stop)
        return self._tracked

    def end_clip(self, end: ClipEnd) -> None:
        if self._seen and end.stop > self._last_frame >= end.start:
            self._seen = Span(self._seen.start, min(end.stop, self._last_frame + MIN_GAP), SEEN)
        is_cut_off = end.missing_until - end.stop >= MIN_DAMAGE
        if is_cut_off or end.has_failed:  # to blame for whatever of the clip was not seen
            self.mark("damaged", end.start, end.missing_until if is_cut_off else end.stop)
        # Tracks end only if more video follows: a last clip may be unreadable because it is being written.
        self._is_broken |= is_cut_off
        self._objects.cut()

    def tick(self, unix_time: float) -> None:
        """Tells a live pipeline that no frame from before this time is still to come."""
        self.seconds = max(self.seconds, self._by_clock(unix_time))
        if self.seconds - self._last_frame > MIN_GAP:
            self._pause()
            self.mark("offline", self._down_since, self.seconds)

    def mark(self, kind: str, start: float, stop: float) -> None:
        """Adds a span, such as a doubt, or lengthens the one of that kind and start."""
        if stop > start:
            self._spans[start, kind] = Span(start, stop, kind)

    def unsaved_tracks(self) -> tuple[Tracks, Tracks]:
        """The finished and the unfinished tracks since the last save, as they were detected."""
        self._finished.append(self._numbered(self._objects.take_finished(), self._motion.take_finished()))
        self._finished = [Tracks.concatenate(self._finished)]
        return self._finished[0], self._numbered(self._objects.unfinished(), self._motion.unfinished())

    def finish(self) -> None:
        """Ends all tracks. Those of files stay open in the store, so that later clips can go on with them."""
        self.has_finished, unfinished = True, self.unsaved_tracks()[1]
        self._pause()
        if self._keeps_tail:
            left = self._numbered(self._objects.take_finished(), self._motion.take_finished())
            self._left_open = left, unfinished

    def save(self) -> None:
        """Writes all that is new in one transaction. If that fails, the next save has it too."""
        finished, unfinished = self.unsaved_tracks()
        unfinished, going_on = self._left_open or (unfinished, unfinished)
        tail = Tail.of(going_on, self._measures).to_bytes() if self._keeps_tail else b""
        self._note_faults(self._picture.ongoing)
        spans = [*self._spans.values(), *self.pace.ongoing * self.is_live]  # live rows cannot wait for it
        if self._seen and self._last_frame > self._seen.start:
            # A frame's length is a guess, and a stored span can only grow.
            spans.append(Span(self._seen.start, min(self._seen.stop, self._last_frame + 2e-3), SEEN))
        self._saved = self.seconds
        self.info = replace(self.info, is_still=self.info.is_still and not self._picture.has_motion)
        # Together, since a few tracks cost about as much as one.
        compacted, count = compact(Tracks.concatenate([finished, unfinished])), len(finished)
        with self.store.transaction():
            self.store.put_recording(self.info)
            self.store.put_spans(self.info.name, spans)
            if self.frames:
                self.store.put_tracks(self.info, compacted[:count], compacted[count:], tail)
        self._finished, self._spans = [], {}
        for listener in self.on_save:
            listener(finished, unfinished)

    def _begin(self, observation: Observation, now: float) -> None:
        """Takes up what an earlier run left, if this frame comes after it."""
        if self.info.size is None:
            self.info = replace(self.info, size=observation.size, is_still=not self.is_live)
        self._objects.frame_size = self.info.size
        tail = Tail.from_bytes(self.store.tail(self.info.name))
        ends = [] if self.is_live else self._known.stops[abs(self._known.stops - now) <= MIN_GAP].tolist()
        frames = tail.frames(self.info.classes) if ends else []
        if frames and frames[-1][0] < now:
            for seconds, objects, motion in frames:
                self._track(objects, motion, seconds)
            self._objects.cut()
        else:
            self.store.end_open_tracks(self.info.name)
        if tail.measures and tail.measures[-1][0] < now:
            for seconds, measure in tail.measures:
                self._judge_picture(seconds, measure)
        if ends:  # a short pause is bridged, as it would have been in one run
            self.mark(SEEN, ends[0], now)
        else:
            self._picture.finish()

    def _judge_picture(self, now: float, measure: bytes) -> None:
        self._note_faults(self._picture.step(now, measure))
        if measure and self._keeps_tail:
            self._measures.append((now, measure))
            while self._measures[0][0] < now - MEASURE_SECONDS:
                self._measures.popleft()

    def _follow(self, observation: Observation, now: float) -> Boxes:
        """Returns the confident boxes."""
        found, motion = observation.detections, observation.unexplained
        if self.info.size and observation.size != self.info.size:  # the camera was set to another resolution
            scale = np.tile(np.divide(self.info.size, observation.size, dtype=np.float32), 2)
            found, motion = replace(found, xyxy=found.xyxy * scale), motion * scale
        self._track(found, motion, now)
        return found.xyxy[found.confidence >= self._min_confidence]

    def _track(self, found: Detections, motion: Boxes, now: float) -> None:
        self._tracked = self._objects.update(without_parts_of_people(found), now)
        if self._base_id and self._tracked.tracker_id is not None:
            self._tracked = replace(self._tracked, tracker_id=self._tracked.tracker_id + self._base_id)
        self._last_motion = now if len(motion) else self._last_motion
        if now - self._last_motion < MOTION_SECONDS:
            sure = np.ones(len(motion), np.float32)
            self._motion.record(Detections(np.asarray(motion, np.float32), sure, sure), now)

    def _pause(self) -> None:
        """Ends the run of frames, and all that needs them to follow each other."""
        if not (seen := self._seen):
            return
        self._objects.finish()
        self._motion.finish()
        faults = self._picture.finish()
        self._note_faults(Fault(fault.start, seen.stop, fault.word) for fault in faults)
        if self._is_poor:
            self.mark("unexplained", seen.start, seen.stop)
        for span in (seen, *self.pace.finish()):
            self.mark(span.kind, span.start, span.stop)
        self._seen, self._down_since, self._stopped_at = None, seen.stop, np.inf

    def _note_faults(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.mark(fault.word, fault.start, fault.stop)

    def _numbered(self, objects: Tracks, motion: Tracks) -> Tracks:
        """With ids that the store does not have yet. Those of motion are negative."""
        motion = replace(motion, ids=-motion.ids - self._base_id, class_id=np.full(len(motion), MOTION))
        return Tracks.concatenate([replace(objects, ids=objects.ids + self._base_id), motion])

    def _by_clock(self, unix_time: float | None) -> float:
        if unix_time is None or self.info.start is None:
            raise ValueError(f"{self.info.name} was taken for a live camera, and is a file; run this again")
        return unix_time - self.info.start
