"""From video to tracks, in a store or a table."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.atomic import check_output, growing_text
from ..base.detections import DEFAULT_CONFIDENCE
from ..base.paths import PathLike, suffix_of
from ..base.progress import Progress
from ..counting.rules import Rules
from ..counting.times import Moment
from ..detection.detector import Detector
from ..detection.engine import DetectionOptions
from ..jobs.lock import locked
from ..jobs.observation import Observation
from ..tracking.new_clips import with_new_clips
from ..tracking.scene import LiveScene, save_scene
from ..tracking.store import SUFFIXES, Store
from ..tracking.track_table import TrackTable
from ..tracking.tracks import Tracks
from ..video.clock import timezone_named
from ..video.frame_range import FrameRange, frame_slice
from ..video.recording import Recording
from ..video.sources import ErrorHandler, Source, files_of, listed
from .following import Follower
from .footage import Footage

if TYPE_CHECKING:
    from concurrent.futures import Executor

log = logging.getLogger("quickspot")


@dataclass(frozen=True)
class Tracked:
    """The `frames` that a call of `track` looked at, and the `tracks` that its output now has."""

    frames: int
    tracks: int


def track(
    detector: Detector,
    sources: Source | Iterable[Source],
    output: PathLike | None = None,
    *,
    start: Moment | Sequence[Moment] | None = None,
    timezone: str | tzinfo | None = None,
    fps: float | None = None,
    draw: PathLike | None = None,
    blur: bool = False,
    frames: FrameRange = None,
    min_confidence: float = DEFAULT_CONFIDENCE,
    min_height: float | None = None,
    max_height: float | None = None,
    executor: "Executor | None" = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
) -> Tracked:
    """Follows the objects in each source, and writes their tracks to `output`.

    That is a store (.db), which `count` reads and to which a later call adds only new clips; a table (.csv,
    or None for standard output); or MOT text (.txt). The other arguments are as in `count`.
    """
    sources, suffix = listed(sources), ".csv" if output is None else suffix_of(output)
    if suffix not in (*SUFFIXES, ".csv", ".txt"):
        raise ValueError(f"{output} must end in .db (a store, for `count`), .csv or .txt (MOT)")
    zone, chosen = timezone_named(timezone), frame_slice(frames)
    options = DetectionOptions(min_confidence, min_height, max_height)
    footage = Footage(
        detector, sources, start, zone, options, fps, chosen, draw, blur, executor, progress, on_error
    )
    if output is not None:
        check_output(output, files_of(sources))
    if output is not None and suffix in SUFFIXES:
        return _track_to_store(footage, output)
    return _track_to_table(footage, output, is_mot=suffix == ".txt")


def _track_to_store(footage: Footage, output: PathLike) -> Tracked:
    def only_new(recording: Recording) -> Recording:
        new = with_new_clips(store, recording, keeps_all=footage.frames != slice(None))
        if (old := len(recording.clips) - len(new.clips)) > 0:
            log.warning(
                "note: %s has %d of the %d clips of %s already", output, old, len(recording.clips), new.name
            )
        return new

    with locked(output), _removed_if_unused(Path(output)), Store(output, writable=True) as store:
        with Follower(footage, footage.job(output, adjust=only_new), Rules()) as follower:
            for feed in follower.feeds():
                pipeline = follower.pipeline(feed, store)
                follower.follow(feed, pipeline, LiveScene(pipeline).see if feed.is_live else None)
                if not feed.is_live:
                    save_scene(store, pipeline.info.name, footage.fps)
        return Tracked(follower.frames, store.track_count())


@contextmanager
def _removed_if_unused(path: Path) -> Iterator[None]:
    """So that a mistyped source leaves no empty store."""
    is_new = not path.exists()
    try:
        yield
    finally:
        with suppress(OSError, ValueError):
            with Store(path) as store:
                is_unused = is_new and not store.recordings()
            if is_unused:
                path.unlink()


def _track_to_table(footage: Footage, output: PathLike | None, is_mot: bool) -> Tracked:
    job = footage.job(output, every_frame=True)
    table: TrackTable | None = None
    if is_mot and len(job.plans) > 1:
        raise ValueError(f"MOT text holds one recording, not {len(job.plans)}; use .csv or .db")

    def add_frame(observation: Observation) -> None:
        nonlocal table
        # The file is opened only once there is a frame, so that a mistyped source costs no earlier output.
        if table is None:
            file = (
                sys.stdout
                if output is None
                else stack.enter_context(growing_text(output, partial_folder=job.partial_folder))
            )
            table = TrackTable(file, footage.detector.classes, is_mot)
        table.add_frame(observation, pipeline.seconds)

    def add_tracks(finished: Tracks, unfinished: Tracks) -> None:
        if table:
            table.add_tracks(finished, unfinished, is_last=pipeline.has_finished)

    with Follower(footage, job, Rules()) as follower, ExitStack() as stack, Store() as store:
        for feed in follower.feeds():
            pipeline = follower.pipeline(feed, store)
            pipeline.on_save.append(add_tracks)
            follower.follow(feed, pipeline, add_frame)
        return Tracked(follower.frames, store.track_count())
