"""Footage: a bounded part of one camera's video, at a rate at which its objects can be tracked.

It is read in segments, each short enough to have one background. Where there is more than the budget allows,
the busiest few seconds of every segment are kept. Frames are held as JPEG, at a size that bounds the time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes
from ..base.images import Image, grey_of
from ..base.masked_median import median_without
from ..base.opencv import cv2
from ..base.progress import Progress
from ..video.frame_range import FrameRange
from ..video.sources import ErrorHandler, Source, source_name
from .background import background_of, normalising_table, reference_among, relit_like, spread
from .sampling import MAX_NOTES, one_size
from .segments import segments

# Larger frames are shrunk to this area, but not so far that `min_height` falls below the second.
MAX_PIXELS, MIN_MIN_HEIGHT = 550_000, 20
# The frames kept have about this many pixels in all, within these numbers of frames. Each further segment
# adds a quarter, up to the last factor.
PIXEL_BUDGET, FRAME_BUDGET, MAX_BUDGET_FACTOR = 1.4e8, (280, 600), 4
# Frames are kept or dropped in runs of this many.
RUN = 40
BACKGROUND_SAMPLES = 42
# A pixel's median is taken anew if it is clear of objects in this range of shares of so many frames. In more,
# it is right already. In fewer, an object that the detector missed could fill them.
CLEAR_SHARES, GHOST_SAMPLES = (0.3, 0.8), 25
JPEG_QUALITY = 95
# Seconds put between segments, so that no track joins them.
PAUSE = 60.0


@dataclass(frozen=True, eq=False)
class Shot:
    """One kept frame. `number` is its place in the source. `light` is a look-up table to see it through."""

    number: int
    seconds: float
    jpeg: Image
    previous_jpeg: Image | None
    light: Image | None = None

    @property
    def image(self) -> Image:
        return self._decoded(self.jpeg)

    @property
    def previous(self) -> Image | None:
        """The source's frame just before, if it was kept for optical flow."""
        return None if self.previous_jpeg is None else self._decoded(self.previous_jpeg)

    def _decoded(self, jpeg: Image) -> Image:
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
        return image if self.light is None else np.asarray(cv2.LUT(image, self.light), np.uint8)


@dataclass(eq=False)
class Segment:
    """`samples` are frames from across all of it, busy or not."""

    runs: list[list[Shot]] = field(default_factory=list)
    activity: list[float] = field(default_factory=list)
    samples: list[Shot] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Footage:
    """`shots` are in the order of time, and each has its entry in `backgrounds`, which a segment's shots
    share. All are in the light of `scene`, which is one of them.
    `size` is their width and height, and `full_size` the camera's."""

    shots: list[Shot]
    backgrounds: list[Image]
    scene: Image
    size: tuple[int, int]
    full_size: tuple[int, int]

    def __len__(self) -> int:
        return len(self.shots)

    @property
    def scale(self) -> float:
        """The frames' size over the camera's."""
        return self.size[1] / self.full_size[1]

    @property
    def seconds(self) -> NDArray[np.float64]:
        """On a clock of its own, which jumps wherever frames were left out."""
        return np.array([shot.seconds for shot in self.shots])

    def by_segment(self) -> Iterator[tuple[range, Image]]:
        """Each segment's indices and background."""
        count, behind = len(self), self.backgrounds
        starts = [index for index in range(count) if not index or behind[index] is not behind[index - 1]]
        for start, stop in zip(starts, [*starts[1:], count], strict=True):
            yield range(start, stop), behind[start]

    def without_ghosts(self, objects: Sequence[Boxes]) -> "Footage":
        """With backgrounds that leave out each frame's `objects`. Where somebody stands for most of the time,
        as at a counter, the plain median is a blend of people."""
        scene, backgrounds = self.scene, []
        for indices, background in self.by_segment():
            some = [indices[place] for place in spread(len(indices), GHOST_SAMPLES)]
            frames = [relit_like(self.shots[index].image, background) for index in some]
            median, views = median_without(frames, [objects[index] for index in some])
            is_ghost = (views >= CLEAR_SHARES[0] * len(some)) & (views <= CLEAR_SHARES[1] * len(some))
            backgrounds += [np.where(is_ghost[..., None], median, background)] * len(indices)
            scene = backgrounds[-1] if background is self.scene else scene
        return replace(self, backgrounds=backgrounds, scene=scene)


def watch(
    source: Source,
    frames: FrameRange,
    report: Progress,
    notes: list[str],
    *,
    with_previous: bool = False,
    min_height: float | None = None,
    on_error: ErrorHandler | None = None,
) -> Footage:
    """Reads `source`. Optical flow needs `with_previous`.

    What cannot be read is passed to `on_error`, or else noted. It is raised if nothing can be.
    """
    errors: list[Exception] = []
    kept: list[Segment] = []
    full_size, size, watched, clock = (0, 0), (0, 0), 0, 0.0

    def shrunk(image: Image) -> Image:
        return image if image.shape[1::-1] == size else _resized(image, size)

    for frames_of_segment in segments(source, frames, errors.append, with_previous, notes):
        kept.append(segment := Segment())
        last, step, clock = None, 1, clock + PAUSE
        for index, (frame, interval) in enumerate(frames_of_segment):
            own_size = round(frame.size[0] * frame.pixel_aspect), frame.size[1]
            if not watched:
                full_size, size = own_size, working_size(own_size, min_height)
            one_size([full_size, own_size])
            image, clock, watched = shrunk(frame.image), clock + interval, watched + 1
            before = None if frame.previous is None else _encoded(shrunk(frame.previous))
            shot = Shot(frame.number, clock, _encoded(image), before)
            if index % RUN == 0:
                _drop_quiet_runs(kept, frame_budget(size, len(kept)))
                segment.runs.append([])
                segment.activity.append(0.0)
            thumbnail = _resized(grey_of(image[::4, ::4].copy()), (48, 36))
            segment.runs[-1].append(shot)
            segment.activity[-1] += 0 if last is None else np.sqrt((cv2.absdiff(thumbnail, last) > 8).mean())
            last = thumbnail
            if index % step == 0:
                segment.samples.append(shot)
                if len(segment.samples) > BACKGROUND_SAMPLES:
                    segment.samples, step = segment.samples[::2], 2 * step
            report("Watching", watched, 0)
    if not watched:
        raise errors[0] if errors else ValueError(f"{source_name(source)} has fewer frames than it states")
    for error in errors if on_error else errors[:MAX_NOTES]:
        on_error(error) if on_error else notes.append(str(error))
    return _joined([segment for segment in kept if segment.runs], size, full_size)


def working_size(size: tuple[int, int], min_height: float | None) -> tuple[int, int]:
    """The width and height at which frames of `size` are learnt from."""
    scale = np.sqrt(MAX_PIXELS / (size[0] * size[1]))
    halvings = np.ceil(-np.log2(scale))
    # Halving is the quickest and the sharpest way to shrink, so it is preferred where it loses little.
    scale = 0.5**halvings if 0.5**halvings > 0.8 * scale else scale
    scale = min(1, max(scale, MIN_MIN_HEIGHT / (min_height or np.inf)))
    return round(scale * size[0]), round(scale * size[1])


def _resized(image: Image, size: tuple[int, int]) -> Image:
    is_mild = 2 * size[0] > image.shape[1]
    method = cv2.INTER_LINEAR if is_mild else cv2.INTER_AREA
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def frame_budget(size: tuple[int, int], segment_count: int) -> float:
    """About how many frames of `size` are kept."""
    frames = np.clip(PIXEL_BUDGET / (size[0] * size[1]), *FRAME_BUDGET)
    return float(frames * min(MAX_BUDGET_FACTOR, (3 + segment_count) / 4))


def _drop_quiet_runs(kept: list[Segment], budget: float) -> None:
    """A run's claim is its activity over its segment's number of runs, so a quiet night keeps some too."""
    while RUN * sum(len(segment.runs) for segment in kept) > budget:
        busy = [segment for segment in kept if segment.runs]
        segment = min(busy, key=lambda each: min(each.activity) / len(each.runs) ** 2)
        index = int(np.argmin(segment.activity))
        del segment.runs[index], segment.activity[index]


def _encoded(image: Image) -> Image:
    return np.asarray(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1], np.uint8)


def _joined(kept: list[Segment], size: tuple[int, int], full_size: tuple[int, int]) -> Footage:
    """Every segment is brought to the light of one, as a stream will do with its frames."""
    own = [background_of([shot.image for shot in segment.samples]) for segment in kept]
    scene = reference_among(own)
    shots: list[Shot] = []
    backgrounds: list[Image] = []
    for segment, background in zip(kept, own, strict=True):
        light = None if background is scene else normalising_table(background, scene)
        shots += [replace(shot, light=light) for run in segment.runs for shot in run]
        relit = background if light is None else np.asarray(cv2.LUT(background, light), np.uint8)
        backgrounds += [relit] * (len(shots) - len(backgrounds))
    return Footage(shots, backgrounds, scene, size, full_size)
