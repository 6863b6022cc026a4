"""A picture of the scene with nobody in it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes
from ..base.images import Image
from ..base.masked_median import median_without
from ..base.opencv import cv2
from ..jobs.observation import Observation
from ..video.container import FALLBACK_FPS
from ..video.file import VideoFile
from ..video.sources import frames_of, stills_in
from .pipeline import Pipeline
from .store import Store, StoredClip
from .tracks import Floats, Tracks

MAX_WIDTH, SAMPLES = 1280, 15
# The median of fewer views of a pixel than this could show someone whom the detector missed.
MIN_VIEWS = 3
# What was never seen is painted in at this fraction of the size, too coarsely to show anything.
COARSENESS = 8
# A sample is taken without the objects of these seconds around it, since a track begins late and ends early.
AROUND = (-0.5, 0.0, 0.5)
# A live camera is sampled this often, in seconds, until it has enough, and then this often.
FIRST_PERIOD, LATER_PERIOD = 2.0, 600.0
# In a clip of more seconds, only key frames are sampled.
MAX_DECODED = 120.0


class EmptyScene:
    """The median of the last `SAMPLES` frames that it was given, each without the objects in it."""

    def __init__(self) -> None:
        self._samples: list[tuple[Image, Boxes]] = []
        self._size: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._samples)

    def add(self, image: Image, boxes: Boxes) -> None:
        """`boxes` are (N, 4), in the BGR image's pixels."""
        height, width = image.shape[:2]
        scale = min(1, MAX_WIDTH / width)
        self._size = self._size or (round(scale * width), max(1, round(scale * height)))
        small = cv2.resize(image, self._size, interpolation=cv2.INTER_AREA)
        boxes = boxes * _scale(self._size, (width, height))
        # Compressed, since a server keeps samples for every camera.
        self._samples = [*self._samples[1 - SAMPLES :], (cv2.imencode(".jpg", small)[1], boxes)]

    def jpeg(self) -> bytes | None:
        if len(self) < MIN_VIEWS:
            return None
        images = [np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8) for data, _ in self._samples]
        scene, views = median_without(images, [boxes for _, boxes in self._samples])
        if (is_unseen := views < MIN_VIEWS).any():
            scene[is_unseen] = 127
            scene[is_unseen] = _painted_in(scene, is_unseen)[is_unseen]
        return cv2.imencode(".jpg", scene, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


class LiveScene:
    """Keeps the store's picture of a live camera's scene up to date. It needs observations with frames."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._scene, self._due = pipeline, EmptyScene(), -np.inf

    def see(self, observation: Observation) -> None:
        """Call it after the pipeline's `step`."""
        pipeline = self._pipeline
        if observation.frame is None or pipeline.seconds < self._due:
            return
        self._due = pipeline.seconds + (FIRST_PERIOD if len(self._scene) < SAMPLES else LATER_PERIOD)
        # Tracks know of objects that this frame's detections miss.
        tracks, scale = pipeline.unsaved_tracks()[1], _scale(observation.size, pipeline.info.size)
        boxes: list[Boxes] = [
            observation.detections.xyxy,
            observation.unexplained,
            scale * tracks.xyxy[tracks.starts[1:] - 1],
        ]
        self._scene.add(observation.frame.image, np.concatenate(boxes))
        if len(self._scene) in (MIN_VIEWS, SAMPLES // 2, SAMPLES) and (jpeg := self._scene.jpeg()):
            pipeline.store.put_scene(pipeline.info.name, jpeg)


def save_scene(store: Store, name: str, fps: float | None = None) -> None:
    """Gives a tracked recording its picture, from those of its files that are at hand."""
    info, scene = store.recording(name), EmptyScene()
    clips = [clip for clip in store.clips(name) if clip.path.exists()]
    if not (info and clips):
        return
    ends = np.cumsum([clip.stop - clip.start for clip in clips])
    times = (np.arange(SAMPLES) + 0.5) / SAMPLES * ends[-1]
    which = np.searchsorted(ends, times)
    for index in np.unique(which):
        clip = clips[index]
        with suppress(OSError, ValueError):  # damage has been reported
            for seconds, image in _samples(
                clip, times[which == index] - ends[index] + clip.stop - clip.start, fps
            ):
                now, scale = clip.start + seconds, _scale(image.shape[1::-1], info.size)
                # Where nothing was tracked, nothing is known of who is in the picture.
                if store.spans(name, now - 0.01, now + 0.01):
                    tracks = Tracks.concatenate(list(store.tracks(name, now + AROUND[0], now + AROUND[-1])))
                    each = np.arange(len(tracks)).repeat(len(AROUND))
                    scene.add(image, scale * tracks.boxes_at(each, now + np.tile(AROUND, len(tracks))))
    if jpeg := scene.jpeg():
        store.put_scene(name, jpeg)


def _samples(clip: StoredClip, wanted: Floats, fps: float | None) -> Iterator[tuple[float, Image]]:
    """Frames at about the `wanted` seconds of a clip, or spread over a folder of frames, with their own."""
    if clip.path.is_dir():
        step = max(1, len(stills_in(clip.path)) // SAMPLES)
        for frame in frames_of([clip.path], slice(None, None, step), None):
            yield frame.number / (fps or FALLBACK_FPS), frame.image
    elif clip.stop - clip.start <= MAX_DECODED:
        with VideoFile(clip.path, fps=fps) as video:
            frames = video.frames()
            for seconds in wanted:
                if found := next((frame for frame in frames if frame.seconds >= seconds), None):
                    yield found.seconds, found.image
    else:
        for seconds in wanted:
            with VideoFile(clip.path, fps=fps) as video:
                number = video.jump_near(round(seconds * video.fps))
                if found := next(video.frames(), None):
                    yield number / video.fps, found.image


def _scale(size: tuple[int, ...], recorded: tuple[int, int] | None) -> Floats:
    """What takes a recording's boxes to a frame of `size`."""
    return np.tile(np.divide(size, recorded or size), 2)


def _painted_in(scene: Image, is_unseen: NDArray[np.bool_]) -> Image:
    size = scene.shape[1], scene.shape[0]
    coarse = max(1, size[0] // COARSENESS), max(1, size[1] // COARSENESS)
    small, holes = (
        cv2.resize(each, coarse, interpolation=cv2.INTER_AREA) for each in (scene, is_unseen * np.uint8(255))
    )
    return np.asarray(cv2.resize(cv2.inpaint(small, holes, 3, cv2.INPAINT_TELEA), size), np.uint8)
