"""Detecting in one chunk or live source, which is the same here and on a worker."""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from ..base.detections import Detections
from ..base.images import Image, Yuv, have_one_shape
from ..base.prefetch import prefetch
from ..detection.engine import DetectionOptions
from ..video.container import FALLBACK_FPS
from ..video.frame import Frame, with_square_pixels
from ..video.live import LiveSource, Tick
from ..video.picture import Picture
from ..video.selection import Selection
from .chunks import Chunk, Reading
from .freezes import FreezeFinder
from .observation import ChunkEnd, Item, Observation
from .pixel_aspect import in_stored_pixels, stored_boxes
from .sampling import FrameSampler

if TYPE_CHECKING:
    from ..detection.detector import Detector

# For tracking, a fixed camera's frames are halved while they keep this many rows, and the smallest object
# that is sought keeps this many pixels of height.
MIN_ROWS, MIN_OBJECT_HEIGHT = 480, 24


class Refused(ValueError):
    """The detector cannot take a frame."""


@dataclass(frozen=True)
class Work:
    """All that decides a chunk's results.

    Attributes:
        rate: about how many frames a second are detected in, or more while objects are fast. None is all.
        fps: replaces the times of a file's frames by this even rate.
        for_tracking: observations get their picture's measure, and repeated pictures are marked.
    """

    detector: "Detector"
    frames: slice
    options: DetectionOptions
    keeps_masks: bool = False
    rate: float | None = None
    fps: float | None = None
    for_tracking: bool = False

    @property
    def needs_order(self) -> bool:
        """Whether a frame's results depend on those before it."""
        return self.for_tracking or self.detector.camera is not None

    @property
    def selection(self) -> Selection:
        camera = self.detector.camera
        return Selection(self.frames, camera is not None, with_previous=bool(camera and camera.flow))

    def halvings(self, size: tuple[int, int]) -> int:
        """How many times frames of this width and height can be halved without losing objects."""
        if not (self.for_tracking and (camera := self.detector.camera)):
            return 0
        smallest = self.options.min_height or self.detector.heights[0] * size[1] / camera.height
        halvings = max(0, math.floor(math.log2(min(size[1] / MIN_ROWS, smallest / MIN_OBJECT_HEIGHT))))
        while halvings and not self._can_seek(smallest / 2**halvings):
            halvings -= 1
        return halvings

    def _can_seek(self, height: float) -> bool:
        try:
            self.detector.stream(min_height=height)
        except ValueError:  # its window has too many cells
            return False
        return True

    def run(self, chunk: Chunk, threads: int, home: str = "") -> Generator[Item | None, None, None]:
        """The chunk's items, with numbers and seconds of its own, and None while frames are passed over.
        `threads` changes only the speed. Relative paths start from the folder `home`."""
        end = ChunkEnd()
        frames = chunk.decode(Reading(self.selection, self.fps, threads, home, self.halvings), end)
        has_failed = is_refused = False
        with closing(prefetch(frames) if threads > 1 else frames) as decoded:
            in_parallel = threads > 1 and not self.needs_order
            for item in self._in_parallel(decoded) if in_parallel else _Observer(self).observe(decoded):
                if isinstance(item, Exception):
                    has_failed, is_refused = True, isinstance(item, Refused)
                if not isinstance(item, Tick):
                    yield item
        # The decoder runs ahead, so how far it had got at a refusal would differ from run to run.
        end.has_failed = has_failed
        yield ChunkEnd(has_failed=True, is_refused=True) if is_refused else end

    def observe_live(self, source: LiveSource) -> Generator[Observation | Tick, None, None]:
        """Until the source is stopped, or ends if it is a file's URL. Errors are raised."""
        with closing(source.frames(self.selection, self.halvings)) as frames:
            for item in _Observer(self).observe(frames):
                if isinstance(item, Exception):
                    raise item
                if item is not None:
                    yield item

    def _in_parallel(self, frames: Iterable[Frame | Exception | None]) -> Iterator[Observation | Exception]:
        in_flight: deque[Frame | Exception] = deque()

        def images() -> Iterator[Image]:
            for item in filter(None, frames):
                in_flight.append(item)
                if isinstance(item, Frame):
                    yield item.square_image

        for found in self.detector.detect_many(images(), **asdict(self.options)):
            while isinstance(first := in_flight.popleft(), Exception):
                yield first
            yield self.observation(first, in_stored_pixels(found, first.pixel_aspect, first.size))
        yield from (error for error in in_flight if isinstance(error, Exception))

    def seconds_of(self, frame: Frame) -> float:
        return frame.number / (self.fps or FALLBACK_FPS) if frame.fps is None else frame.seconds

    def observation(self, frame: Frame, found: Detections) -> Observation:
        place = frame.source, frame.number, self.seconds_of(frame), frame.size
        return Observation(*place, found, fps=frame.fps, unix_time=frame.unix_time, frame=frame)


class _Observer:
    """Detects in one stream's frames, in turn."""

    def __init__(self, work: Work) -> None:
        self._work, self._sampler = work, FrameSampler(work.rate)
        self._stream, self._scale = work.detector.stream(**asdict(work.options)), 1
        self._halvings = cache(work.halvings)
        self._has_flow = work.selection.with_previous
        self._last: Observation | None = None
        self._meter, self._freezes = None, FreezeFinder()
        if work.for_tracking:
            from ..video.picture_measure import PictureMeter  # only tracking pays for this import

            self._meter = PictureMeter()

    def observe(
        self, frames: Iterable[Frame | Exception | Tick | None]
    ) -> Iterator[Observation | Exception | Tick | None]:
        still_fps = (self._work.fps or FALLBACK_FPS) / (self._work.frames.step or 1)
        for frame in frames:
            if not isinstance(frame, Frame):
                yield frame
            elif not self._sampler.picks(self._work.seconds_of(frame), frame.fps or still_fps):
                yield None
            else:
                try:
                    observation = self._observe(frame)
                except ValueError as cause:
                    yield Refused(f"{frame.source}: {cause}")
                    if frame.fps is None:
                        continue
                    return  # a video's other frames have the same shape
                yield observation if frame.is_picked else None

    def _observe(self, frame: Frame) -> Observation:
        if self._meter is None:
            return self._detect(frame)
        thumbnail, seconds, last = frame.thumbnail(), self._work.seconds_of(frame), self._last
        if self._sampler.is_repeat(thumbnail, seconds) and last and last.size == frame.size:
            observation = self._work.observation(frame, last.detections)
            observation.unexplained = last.unexplained
            # That nothing is there is as true as before, and a tracker should hear it.
            observation.is_repeat = bool(len(last.detections) or len(last.unexplained))
        else:
            observation = self._last = self._detect(frame)
            self._sampler.note(observation.detections, seconds)
        key_frames = frame.pixels.key_frames if isinstance(frame.pixels, Picture) else None
        observation.measure = self._meter.measure(thumbnail, seconds, key_frames)
        observation.frozen_before = self._freezes.frozen_before(observation, thumbnail)
        return observation

    def _detect(self, frame: Frame) -> Observation:
        aspect, camera = frame.pixel_aspect, self._work.detector.camera
        if aspect != 1 and camera and have_one_shape((camera.width, camera.height), frame.size):
            aspect = 1  # it has learnt from the pixels as they are stored
        # `detect` is left to give exactly what the frame's `image` gives.
        may_take_yuv = self._work.for_tracking and aspect == 1 and self._stream.takes_yuv
        picture = frame.pixels if may_take_yuv and isinstance(frame.pixels, Picture) else None
        if picture and (yuv := picture.yuv(self._halvings(frame.size))):
            return self._detect_in_planes(frame, yuv)
        self._set_scale(1)
        image, previous = with_square_pixels(frame.image, aspect), None
        if self._has_flow and frame.previous is not None:
            previous = with_square_pixels(frame.previous, aspect)
        elif self._has_flow and frame.unix_time is not None:
            previous = image  # nothing is known to have moved in the first frame of a connection
        found = self._stream.detect(image, previous=previous)
        observation = self._work.observation(frame, in_stored_pixels(found, aspect, frame.size))
        if camera:
            observation.unexplained = stored_boxes(self._stream.unexplained, aspect)
        return observation

    def _detect_in_planes(self, frame: Frame, yuv: Yuv) -> Observation:
        self._set_scale(scale := 1 << yuv.halvings)
        found = self._stream.detect(yuv)
        observation = self._work.observation(frame, found)
        observation.unexplained = self._stream.unexplained
        if scale > 1:
            observation.detections = replace(found, xyxy=scale * found.xyxy)
            observation.unexplained = scale * observation.unexplained
        return observation

    def _set_scale(self, scale: int) -> None:
        """Starts a new stream if frames are now reduced by another factor, as the heights sought are too."""
        if scale != self._scale:
            options = self._work.options
            low, high = (limit and limit / scale for limit in (options.min_height, options.max_height))
            options = replace(options, min_height=low, max_height=high)
            self._stream, self._scale = self._work.detector.stream(**asdict(options)), scale
