"""A job gives its chunks' results in order, wherever and whenever they were made."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from datetime import datetime, tzinfo
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..base.paths import PathLike
from ..base.progress import Progress
from ..base.runtime import thread_count
from ..video.decoder import MIN_INTERVAL
from ..video.frame import Frame
from ..video.live import LiveSource, Tick
from ..video.recording import Clip
from ..video.selection import Selection, check_picked
from ..video.source import Source
from ..video.sources import ErrorHandler, report_error
from ..video.stated import stated_by
from .chunks import Chunk, Reading, VideoChunk
from .lock import locked
from .meter import Meter
from .observation import ChunkEnd, ClipEnd, Item, Observation
from .plan import Adjust, Plan, plans_of
from .work import Work

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .checkpoints import Checkpoints
    from .dispatch import Dispatcher

# Progress is reported after this many observations of a chunk.
REPORT_EVERY = 8
# For tracking, a live source's frames are dropped only once they have waited this many seconds.
MAX_TRACKING_DELAY = 3.0

log = logging.getLogger("quickspot")

Event = Observation | ClipEnd | Tick


class Job:
    """Inside a `with` block, `run` each of `plans` in turn.

    Args:
        starts, timezone: each source's start, if it is given, and the zone of these and of clips' paths.
        adjust: changes each recording before it is planned, as to leave out clips that are done.
        output: no other run can take it meanwhile. Finished chunks are kept beside it until the block ends
            without any error.
        executor: runs the chunks. Without it, a video's chunks are spread over this process's threads.
        needs_pixels: observations keep their frames, which may mean decoding them again.
        waits: for a live source that is down at the start.
    """

    def __init__(
        self,
        work: Work,
        sources: Sequence[Source],
        *,
        starts: Sequence[datetime | None] | None = None,
        timezone: tzinfo | None = None,
        adjust: Adjust = lambda recording: recording,
        output: PathLike | None = None,
        executor: "Executor | None" = None,
        needs_pixels: bool = True,
        waits: bool = False,
        on_error: ErrorHandler | None = None,
        progress: Progress | None = None,
    ) -> None:
        work.detector.stream(**asdict(work.options))  # wrong options are an error now, and not in every chunk
        self._work, self._output, self._executor, self._waits = work, output, executor, waits
        self._needs_pixels, self._on_error = needs_pixels, on_error
        starts = starts or [None] * len(sources)
        self.plans = list(plans_of(sources, work, starts, timezone, adjust))
        self.is_live = any(plan.is_live for plan in self.plans)
        self.has_failures = self._is_resumed = False
        self._meter = Meter((file for plan in self.plans for file in plan.files), progress)
        self._resources, self._running = ExitStack(), ExitStack()
        self._checkpoints: Checkpoints | None = None
        self._dispatcher: Dispatcher | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._output is not None:
                stack.enter_context(locked(self._output))
            opening = list(islice(self._chunks_from(0), max(2, thread_count())))
            # These imports take longer than a short video does.
            if self._output is not None and len(opening) > 1:
                from .checkpoints import Checkpoints

                self._checkpoints = Checkpoints(self._output, self._work)
            videos = sum(isinstance(chunk, VideoChunk) for chunk in opening)
            workers = 1 if self._needs_pixels else min(videos, thread_count())
            if self._executor is not None or workers > 1:
                from .dispatch import Dispatcher

                done = self._meter.finish
                self._dispatcher = Dispatcher(self._executor, workers, self._work, self._checkpoints, done)
                stack.callback(self._dispatcher.close)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._resources:
            self._running.close()
            kept = self._checkpoints
            if kept and (kind or self.has_failures) and kept.is_worth_keeping:
                log.warning("note: running this again reuses what is finished, in %s", kept.folder.name)
            else:
                self.forget()

    @property
    def partial_folder(self) -> Path | None:
        """A folder for outputs that are under way, if a second run could make them again."""
        return self._checkpoints.folder if self._checkpoints and not self.is_live else None

    def run(self, plan: Plan) -> Iterator[Event]:
        """The plan's observations, with the end of each clip or a live source's ticks. Errors go to
        `on_error`."""
        self._running.close()
        events = self._run_live(plan.source) if plan.is_live else self._run_files(plan)
        return self._running.enter_context(closing(events))

    def observations(self) -> Iterator[Observation]:
        return (item for plan in self.plans for item in self.run(plan) if isinstance(item, Observation))

    def forget(self) -> None:
        """Drops what is kept, when running again would be no use."""
        if self._checkpoints:
            self._checkpoints.remove()

    def fail(self, error: Exception) -> None:
        self.has_failures = True
        report_error(error, self._on_error)

    def _run_live(self, source: Source) -> Generator[Event, None, None]:
        live = LiveSource(source, self._waits, MAX_TRACKING_DELAY if self._work.for_tracking else 0)
        try:
            for done, event in enumerate(self._work.observe_live(live)):
                if done % REPORT_EVERY == 0:
                    self._meter.live(live.name)
                yield event
        except (OSError, ValueError) as error:
            self.fail(error)

    def _run_files(self, plan: Plan) -> Generator[Event, None, None]:
        for part, chunk in enumerate(plan.images):
            for item in self._items(chunk, plan, (0, part, 0)):
                if isinstance(item, Observation):
                    yield item
        first, previous_end = 0, None
        for index, segments in enumerate(plan.clips):
            assert plan.recording
            clip = plan.recording.placed(index, previous_end)
            if next(plan.chunks(index, 0, first), None) is None:
                break
            end = yield from self._run_clip(plan, index, clip, first)
            first, stop = first + end.decoded, clip.offset + end.seconds
            until = max(stop, self._stated_end(clip)) if end.has_failed or end.is_short else stop
            start = min(clip.offset + clip.covered, stop)
            yield ClipEnd(segments.name, start, stop, until, clip.offset, end.has_failed)
            previous_end = max(until, previous_end or 0)
        for error in plan.errors:
            self.fail(error)
        if plan.clips and plan.recording:
            try:
                check_picked(plan.recording.name, self._work.frames, plan.picked, first)
            except ValueError as error:
                self.fail(error)

    def _run_clip(self, plan: Plan, index: int, clip: Clip, first: int) -> Generator[Event, None, ChunkEnd]:
        """Moves the observations to the recording's numbers and seconds. Returns what the clip held."""
        whole = ChunkEnd()
        for part in count():
            place = index, part, first + whole.decoded
            if not isinstance(chunk := next(plan.chunks(*place), None), VideoChunk):
                break
            for item in self._items(chunk, plan, place):
                if isinstance(item, ChunkEnd):
                    whole.decoded += item.decoded
                    whole.seconds = max(whole.seconds, item.seconds)
                    whole.has_failed |= item.has_failed
                    whole.is_short, whole.is_refused = item.is_short, item.is_refused
                elif item.seconds >= clip.covered - MIN_INTERVAL or not self._work.for_tracking:
                    item.number, item.clip_start = place[2] + item.number, first
                    item.seconds += clip.offset
                    item.frame = item.frame and replace(item.frame, number=item.number, clip_start=first)
                    yield item
            if whole.is_refused or chunk.segment.stop is None:
                break
        return whole

    def _stated_end(self, clip: Clip) -> float:
        seconds, rate, _ = stated_by(clip.path)
        scale = rate / self._work.fps if rate and self._work.fps else 1
        return clip.offset + (scale * seconds if seconds else clip.duration)

    def _chunks_from(self, plan_index: int) -> Iterator[Chunk]:
        return (chunk for plan in self.plans[plan_index:] for chunk in plan.chunks())

    def _items(
        self, chunk: Chunk, plan: Plan, place: tuple[int, int, int]
    ) -> Iterator[Observation | ChunkEnd]:
        items = None
        if self._dispatcher:
            later = next(index for index, each in enumerate(self.plans) if each is plan) + 1
            self._dispatcher.ask_for(chain(plan.chunks(*place), self._chunks_from(later)))
            items = self._dispatcher.results(chunk)
        if items is None and (kept := self._checkpoints) and kept.has(chunk):
            if not self._is_resumed:
                log.warning("note: going on from an earlier run, with what is in %s", kept.folder.name)
            self._is_resumed, items = True, kept.replay(chunk)
            self._meter.leave_out(chunk)
        if items is not None and self._needs_pixels:
            items = self._with_pixels(chunk, items)
        with closing(items or self._detected(chunk)) as every:
            for item in every:
                if not isinstance(item, Exception):
                    yield item
                elif str(item) not in map(str, plan.errors):
                    self.fail(item)
        self._meter.finish(chunk)

    def _detected(self, chunk: Chunk) -> Generator[Item, None, None]:
        with ExitStack() as stack:
            items = filter(None, stack.enter_context(closing(self._work.run(chunk, thread_count()))))
            kept = self._checkpoints and stack.enter_context(closing(self._checkpoints.keeping(chunk, items)))
            for done, item in enumerate(kept or items):
                if isinstance(item, Observation):
                    item.frame = item.frame if self._needs_pixels else None
                    if done % REPORT_EVERY == 0:
                        self._meter.within(chunk, item.source, chunk.share_done(item.number))
                yield item

    def _with_pixels(self, chunk: Chunk, items: Generator[Item, None, None]) -> Generator[Item, None, None]:
        reading = Reading(Selection(self._work.frames), self._work.fps, thread_count())
        with closing(items), closing(chunk.decode(reading, ChunkEnd())) as decoded:
            frames = (frame for frame in decoded if isinstance(frame, Frame))
            for item in items:
                if isinstance(item, Observation):
                    place = item.source, item.number
                    item.frame = next((each for each in frames if (each.source, each.number) == place), None)
                    if item.frame is None:
                        raise OSError(f"{place[0]} has changed or become unreadable since it was detected in")
                yield item
