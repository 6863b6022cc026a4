"""Taking each of a job's recordings through a pipeline into a store."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from ..base.images import Image
from ..base.interrupts import StopSignals
from ..counting.rules import Rules
from ..jobs.job import Job
from ..jobs.lock import locked
from ..jobs.observation import ClipEnd, Observation
from ..jobs.plan import Plan
from ..outputs import pictures
from ..tracking.new_clips import frames_name_in, size_of, stored_clip, url_name_in
from ..tracking.pace import LONG_STEP
from ..tracking.pipeline import Pipeline
from ..tracking.store import RecordingInfo, Store
from ..video.container import FALLBACK_FPS
from ..video.frame import Frame
from ..video.live import Tick
from ..video.source import address_checksum, is_live, source_name
from .footage import Footage

log = logging.getLogger("quickspot")


@dataclass(frozen=True)
class Feed:
    """A recording's items. Whether a URL `is_live`, or a file on a server, shows only in the first."""

    plan: Plan
    info: RecordingInfo
    is_live: bool
    items: Iterator[Observation | ClipEnd | Tick]


class Follower:
    """Inside a `with` block, `follow` each of the `feeds`. `rules` are drawn, if the footage is.
    With `notes_clips`, a temporary store also learns where its video is.

    SIGTERM and SIGHUP act as Ctrl-C there, and none of them loses what has been seen.
    """

    def __init__(self, footage: Footage, job: Job, rules: Rules, notes_clips: bool = False) -> None:
        self._footage, self._job, self._rules, self._notes_clips = footage, job, rules, notes_clips
        self.signals, self._stack = StopSignals(), ExitStack()
        self._save_picture: Callable[[Frame, Image], None] | None = None
        clips = (Path(clip.name) for plan in job.plans for clip in plan.clips)
        self._sizes = {path: size_of(path) for path in clips}
        self.frames = 0

    def __enter__(self) -> Self:
        self._stack.enter_context(self.signals)
        self._stack.enter_context(self._job)
        return self

    def __exit__(self, *details: Any) -> None:
        self._stack.__exit__(*details)

    def feeds(self) -> Iterator[Feed]:
        plans = self._job.plans
        names = [plan.recording.name if plan.recording else source_name(plan.source) for plan in plans]
        for index, (plan, name) in enumerate(zip(plans, names, strict=True)):
            # A URL is named by its host alone, and one recorder serves several cameras.
            name += f" ({names[: index + 1].count(name)})" * (plan.is_live and names.count(name) > 1)
            began, items = time.time(), iter(self._job.run(plan))
            # Ticks are behind the clock until a URL has answered, or failed to.
            telling = (item for item in items if not isinstance(item, Tick) or item.unix_time >= began)
            if (first := next(telling, None)) is None:
                continue
            is_running = getattr(first, "unix_time", None) is not None
            if is_running and self._footage.frames.stop is None and index + 1 < len(plans):
                raise ValueError(
                    f"{name} is live and never ends, so the sources after it would not be counted; "
                    "run one command for each camera"
                )
            start = began if is_running else self._footage.start_of(plan)
            if isinstance(first, Observation) and not (first.fps or self._footage.fps):
                log.warning("note: %s is taken to have %g images a second; see --fps", name, FALLBACK_FPS)
            info = self._footage.recording_info(name.encode(errors="backslashreplace").decode(), start)
            info = replace(info, address=address_checksum(plan.source, is_file=not is_running))
            yield Feed(plan, info, is_running, chain([first], items))

    def pipeline(self, feed: Feed, store: Store) -> Pipeline:
        camera, info = self._footage.detector.camera, feed.info
        if store.path and not feed.plan.recording and not is_live(feed.plan.source):
            info = replace(info, name=frames_name_in(store, info.name, Path(str(feed.plan.source))))
        elif store.path and info.address is not None:
            info = replace(info, name=url_name_in(store, source_name(feed.plan.source), info))
        return Pipeline(
            store, info, self._footage.options.min_confidence, is_live=feed.is_live, camera=camera
        )

    def follow(
        self, feed: Feed, pipeline: Pipeline, on_frame: Callable[[Observation], None] | None = None
    ) -> None:
        """However this ends, the store has all that was seen."""
        overlay = None
        if self._footage.draw is not None:
            from ..counting.overlay import Overlay

            overlay = Overlay(pipeline, self._rules, self._footage.blur)
        self._note_start(feed, pipeline)
        try:
            for item in feed.items:
                with self.signals.held():
                    if isinstance(item, Tick):
                        pipeline.tick(item.unix_time)
                    elif isinstance(item, ClipEnd):
                        self._end_clip(item, feed, pipeline)
                    else:
                        if not pipeline.frames:
                            self._rules.check_in_frame(pipeline.info.size or item.size, feed.info.name)
                        tracked = pipeline.step(item)
                        if on_frame:
                            on_frame(item)
                        if overlay and item.frame:
                            self._draw(item.frame, overlay.draw(item, tracked))
                    if pipeline.is_due:
                        pipeline.save()
        finally:
            with self.signals.held():
                pipeline.finish()
                pipeline.save()
            self.frames += pipeline.frames
        if pipeline.frames > 1 and (rate := pipeline.pace.highest_rate) < 1 / LONG_STEP and not feed.is_live:
            raise ValueError(
                f"{feed.info.name} gives {rate:.2g} frames a second, and following objects needs 1"
            )

    def _note_start(self, feed: Feed, pipeline: Pipeline) -> None:
        """So that the recording is known again by its first file, even if that is never finished."""
        store, name, recording = pipeline.store, pipeline.info.name, feed.plan.recording
        if (store.path or self._notes_clips) and not is_live(feed.plan.source) and not store.clips(name):
            first = recording.clips[0].path if recording else Path(str(feed.plan.source))
            store.put_clips(name, [stored_clip(first, 0, 0, False, size_of(first))])

    def _end_clip(self, end: ClipEnd, feed: Feed, pipeline: Pipeline) -> None:
        pipeline.end_clip(end)
        if (pipeline.store.path or self._notes_clips) and feed.plan.recording:
            is_whole = self._footage.frames == slice(None) and not end.has_failed
            path, stop = Path(end.source), max(end.stop, end.missing_until)
            clip = stored_clip(path, end.offset, stop, is_whole, self._sizes[path])
            with pipeline.store.transaction():
                pipeline.store.put_clips(pipeline.info.name, [clip])
                pipeline.save()

    def _draw(self, frame: Frame, picture: Image) -> None:
        if self._save_picture is None and self._footage.draw is not None:
            if not pictures.names_folder(self._footage.draw):
                self._stack.enter_context(locked(self._footage.draw))
            saving = pictures.saving_pictures(self._footage.draw, self._job.partial_folder)
            self._save_picture = self._stack.enter_context(saving)
        if self._save_picture:
            self._save_picture(frame, picture)
