"""Counting a stream or a device."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass

from ..base.detections import Detections
from ..jobs.job import MAX_TRACKING_DELAY
from ..jobs.observation import Observation
from ..jobs.sampling import TRACKING_RATE, frame_step
from ..tasks.footage import Footage
from ..tracking.pipeline import LIVE_SAVE_SECONDS, MIN_GAP, Pipeline
from ..tracking.scene import LiveScene
from ..tracking.store import StoreError
from ..video.frame import Frame
from ..video.live import LiveSource, Tick
from .worker import Health, Worker

# Rows are marked `slow` where frames were skipped, and less than this share of the usual rate was left.
MIN_RATE_SHARE = 0.75
# While the store cannot be written, tracks wait in memory for so many seconds. Then they are given up, and
# the time is a gap. Attempts cost more as they pile up, and come after this share of the wait so far.
MAX_UNSAVED_SECONDS, RETRY_SHARE = 600.0, 0.05
# After a request for the live picture, frames are not batched for so many seconds.
WATCHED_SECONDS = 3.0
# A camera that is connected is offline all the same once none of its frames has counted for so many seconds.
MAX_SILENCE = 40.0
UNDECODABLE = "it sends no picture that can be decoded; its stream may be encrypted"
CLOCK_BEHIND = "this machine's clock is behind the times in the store, so nothing is counted; check the clock"


@dataclass
class _Stretch:
    """The frames since `start`, in the pipeline's seconds, when the source had `skipped` so many."""

    start: float
    skipped: int
    frames: int = 0
    usual_rate: float = TRACKING_RATE


class StreamWorker(Worker):
    """Short of CPU, the source skips frames that have waited too long, which lowers the rate."""

    _live: LiveSource | None = None

    def watched(self) -> tuple[Frame, Detections] | None:
        """`latest`, for a viewer who will soon ask again."""
        if self._live:
            self._live.hurry(WATCHED_SECONDS)
        return self.latest

    def _count(self, footage: Footage) -> None:
        camera, info = footage.detector.camera, footage.recording_info(self.name, time.time())
        pipeline = Pipeline(self._store, info, is_live=True, camera=camera)
        source = LiveSource(footage.sources[0], waits=True, max_delay=MAX_TRACKING_DELAY)
        self._live, self._stretch = source, _Stretch(pipeline.seconds, 0)
        self._slow_since: float | None = None
        self._saved = self._tried = pipeline.seconds
        # When a frame last came; and when one last counted, or the source had a reason to give none.
        self._last_arrival = self._last_explained = time.monotonic()
        scene = LiveScene(pipeline)
        try:
            with closing(footage.work().observe_live(source)) as items:
                for item in items:
                    if self._stopped.is_set():
                        return
                    if isinstance(item, Tick):
                        pipeline.tick(item.unix_time)
                        self._note_silence(source)
                    else:
                        self._step(item, pipeline, scene)
                    if pipeline.seconds - self._stretch.start >= LIVE_SAVE_SECONDS:
                        self._end_stretch(pipeline, source)
                        self._save(pipeline)
            raise ValueError("its source has ended, so it is a file's address and not a stream's")
        finally:
            pipeline.finish()
            pipeline.save()

    def _step(self, observation: Observation, pipeline: Pipeline, scene: LiveScene) -> None:
        if observation.unix_time is None or observation.frame is None:
            raise ValueError("its source is a file's address, and not a stream's; put the file in a folder")
        before, self._last_arrival = pipeline.frames, time.monotonic()
        self.latest = observation.frame, pipeline.step(observation)
        if pipeline.frames == before:
            if self._last_arrival - self._last_explained > MAX_SILENCE:
                self._report(Health("failed", CLOCK_BEHIND))
            return
        with suppress(StoreError):  # the next save reports it
            scene.see(observation)
        self.frames += 1
        self._stretch.frames += 1
        fps = observation.fps or TRACKING_RATE
        self._stretch.usual_rate = min(fps / frame_step(fps, TRACKING_RATE), TRACKING_RATE)
        self._last_explained = self._last_arrival
        if self.health.state != "counting":
            self._report(Health("counting"))

    def _note_silence(self, source: LiveSource) -> None:
        now, trouble = time.monotonic(), source.trouble
        self._last_explained = now if trouble else self._last_explained
        is_lost = trouble and (self.latest is None or now - self._last_arrival > MIN_GAP)
        if is_lost or now - max(self._last_arrival, self._last_explained) > MAX_SILENCE:
            self.latest = None
            self._report(Health("offline", self._source.hidden_in(trouble or UNDECODABLE)))

    def _end_stretch(self, pipeline: Pipeline, source: LiveSource) -> None:
        stretch, self._stretch = self._stretch, _Stretch(pipeline.seconds, source.skipped)
        rate, doubts = stretch.frames / (pipeline.seconds - stretch.start), {*pipeline.faults}
        if source.skipped > stretch.skipped and rate < MIN_RATE_SHARE * stretch.usual_rate:
            self._slow_since = stretch.start if self._slow_since is None else self._slow_since
            pipeline.mark("slow", self._slow_since, pipeline.seconds)
            doubts.add("slow")
        else:
            self._slow_since = None
        if self.health.state == "counting":
            lag = max(0.0, time.time() - (pipeline.info.start or 0) - pipeline.seconds)
            self._report(Health("counting", None, tuple(sorted(doubts)), round(rate, 1), round(lag, 1)))

    def _save(self, pipeline: Pipeline) -> None:
        now = pipeline.seconds
        if self.unsaved and now - self._tried < RETRY_SHARE * (now - self._saved):
            return
        self._tried = now
        try:
            pipeline.save()
        except StoreError as error:
            self._note_saving(error)
            if now - self._saved > MAX_UNSAVED_SECONDS:
                raise
        else:
            self._note_saving(None)
            self._saved = now
