"""What `count` and `track` are given to follow objects in, checked before any work."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ..base.paths import PathLike, is_image
from ..base.progress import Progress
from ..counting.times import Moment, moment
from ..detection.detector import Detector
from ..detection.engine import DetectionOptions
from ..jobs.job import Job
from ..jobs.plan import Adjust, Plan
from ..jobs.sampling import TRACKING_RATE
from ..jobs.work import Work
from ..model.boosted import BoostedModel
from ..model.camera import NO_GUESSES
from ..outputs import pictures
from ..tracking.store import RecordingInfo
from ..video.clips import clip_files, clips_and_images
from ..video.clock import instant
from ..video.sources import ErrorHandler, Source, is_live

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A box down to this share of the least confidence may continue a track, as when its object is half hidden.
DOUBTFUL_SHARE = 0.06
MAX_FPS = 10_000


@dataclass(frozen=True)
class Footage:
    """The arguments that `count` and `track` share."""

    detector: Detector
    sources: Sequence[Source]
    start: Moment | Sequence[Moment] | None
    timezone: tzinfo
    options: DetectionOptions = field(default_factory=DetectionOptions)
    fps: float | None = None
    frames: slice = field(default_factory=lambda: slice(None))
    draw: PathLike | None = None
    blur: bool = False
    executor: "Executor | None" = None
    progress: Progress | None = None
    on_error: ErrorHandler | None = None
    rate: float = TRACKING_RATE

    def __post_init__(self) -> None:
        self.detector.stream(**asdict(self.options))
        if self.fps is not None and not 0 < self.fps <= MAX_FPS:
            raise ValueError(f"fps must be above 0 and at most {MAX_FPS:,}, not {self.fps}")
        _check_sources(self.sources)
        _starts(self.start, len(self.sources))
        if self.draw is not None:
            pictures.check_drawing(self.draw, self.sources, self.frames)

    def start_of(self, plan: Plan) -> float | None:
        """The Unix time of a file's first frame, if it is known."""
        if plan.recording:
            return plan.recording.start.timestamp() if plan.recording.start else None
        given = _starts(self.start, len(self.sources))[list(self.sources).index(plan.source)]
        return instant(given, self.timezone).timestamp() if given else None

    def work(self, every_frame: bool = False) -> Work:
        options = replace(self.options, min_confidence=DOUBTFUL_SHARE * self.options.min_confidence)
        detector, rate = without_guesses(self.detector), None if every_frame else self.rate
        return Work(detector, self.frames, options, rate=rate, fps=self.fps, for_tracking=True)

    def recording_info(self, name: str, start: float | None) -> RecordingInfo:
        """`start` is the Unix time of its first frame."""
        calibration = msgspec.to_builtins(camera.calibration) if (camera := self.detector.camera) else None
        return RecordingInfo(
            name, self.detector.classes, start, str(self.timezone), None, calibration, self.fps
        )

    def job(
        self,
        output: PathLike | None,
        every_frame: bool = False,
        adjust: Adjust = lambda recording: recording,
    ) -> Job:
        """`output` is the file beside which finished work is kept, and `adjust` picks a recording's clips."""
        return Job(
            self.work(every_frame),
            self.sources,
            starts=_starts(self.start, len(self.sources)),
            timezone=self.timezone,
            output=output,
            executor=self.executor,
            needs_pixels=self.draw is not None,
            waits=True,
            adjust=adjust,
            on_error=self.on_error,
            progress=self.progress,
        )


def without_guesses(detector: Detector) -> Detector:
    """The detector as it is best tracked."""
    if not (detector.camera and isinstance(model := detector.record.model, BoostedModel)):
        return detector
    return detector.with_model(replace(model, camera=replace(detector.camera, smoothing=NO_GUESSES)))


def _starts(start: Moment | Sequence[Moment] | None, sources: int) -> list[datetime | None]:
    given = list(start) if isinstance(start, list | tuple) else [start]
    if len(given) not in (1, sources):
        raise ValueError(f"give one start for all sources or one for each, not {len(given)} for {sources}")
    return [None if given == [None] else moment(given[index % len(given)]) for index in range(sources)]


def _check_sources(sources: Sequence[Source]) -> None:
    if not sources:
        raise ValueError("a source is needed: a video, a folder of clips, a camera or a stream")
    given: dict[Path, str] = {}
    for source in (str(source) for source in sources if not is_live(source)):
        if is_image(source) and Path(source).is_file():
            raise ValueError(f"{source} is one image, in which nothing moves; give a video or a whole folder")
        if clips_and_images(source)[0] and not clip_files(source):
            raise ValueError(f"{source} holds videos and even more images; move one kind to another folder")
        if (place := Path(source).resolve()) in given:
            raise ValueError(f"{source} is given twice, and would be counted twice")
        given[place] = source
    for place, source in given.items():
        outer = next((given[parent] for parent in place.parents if parent in given), None)
        # A folder's own clip may be looked at beside it. That its subfolders are read is easily overlooked.
        inner = {clip for clip in (place, *clip_files(place)) if clip.parent not in given or place.is_dir()}
        if outer and inner & {*map(Path.resolve, clip_files(outer))}:
            raise ValueError(f"{source} is a part of {outer}, and would be counted twice")
