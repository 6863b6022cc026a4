"""Detectors: loading, running and saving."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from .background import Task, Workers, interruptibly
from .camera.flow import RunningFlow
from .data.paths import PathLike, public_name
from .detections import Detections, confidence_of
from .images import AnyImage, Image, grey_or_bgr
from .model import BoostedModel, Camera, HeldOut, Record
from .runtime import thread_count

DEFAULT_CONFIDENCE = 0.5
# A boosted model on more than full HD may take so long that Ctrl-C must be able to stop the wait.
BRIEF_PIXELS = 1 << 21
BUNDLED = Path(__file__).with_name("models")


class Detector:
    """A trained detector, from `load` or `train`. It never changes, so any number of threads may share it."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._engine = record.model.compile()
        self._camera = self.camera.compile() if self.camera else None

    def __reduce__(self) -> tuple[type[Detector], tuple[Record]]:
        return Detector, (self._record,)

    def __repr__(self) -> str:
        low, high = self.heights
        return f"<Detector of {self.label!r}, {low:.0f} to {high:.0f} px high>"

    @property
    def record(self) -> Record:
        """The model and how it was made, as plain data."""
        return self._record

    @property
    def label(self) -> str:
        return self._record.label

    @property
    def heights(self) -> tuple[float, float]:
        """The object heights, in pixels, that it seeks unless told otherwise."""
        low, high = self._engine.range(None, None)
        return low, high

    @property
    def camera(self) -> Camera | None:
        """The fixed camera that it was adapted to or trained for."""
        model = self._record.model
        return model.camera if isinstance(model, BoostedModel) else None

    @property
    def gives_masks(self) -> bool:
        return not isinstance(self._record.model, BoostedModel)

    @property
    def held_out(self) -> HeldOut | None:
        """None if there were too few images to hold any out."""
        return self._record.held_out

    @property
    def notes(self) -> tuple[str, ...]:
        """What training had to say about its data."""
        return self._record.notes

    def detect(
        self,
        image: AnyImage,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
        rgb: bool = False,
    ) -> Detections:
        """The objects in a uint8 image, grey (H, W) or BGR (H, W, 3), best first.

        `rgb` says that an array's channels are in that order. Alpha, uint16 and PIL images are converted.

        `min_height` and `max_height`, in pixels, replace the ends of `heights`. Time goes with the inverse
        square of `min_height`. `min_confidence=0` keeps all that the detector can rank.
        """
        return Stream(self, min_confidence, min_height, max_height, rgb).detect(image)

    def detect_many(
        self,
        images: Iterable[AnyImage],
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
        rgb: bool = False,
    ) -> Iterator[Detections]:
        """`detect` for each image, in order, with a whole image on each core.

        It reads a few images ahead, so each must be its own array, not one buffer filled again.
        """
        options = (min_confidence, min_height, max_height, rgb)
        stream = Stream(self, *options)  # wrong options are an error now, not at the first image
        if self.camera is None:
            return _in_parallel(stream.detect, images)
        return _in_parallel(lambda image: Stream(self, *options).detect(image), images)

    def stream(
        self,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
        rgb: bool = False,
    ) -> Stream:
        """A detector for one camera's frames, in order. `detect` is a fresh stream's first frame."""
        return Stream(self, min_confidence, min_height, max_height, rgb)

    def save(self, path: PathLike) -> None:
        """Writes the model file. An existing file is replaced only once the new one is whole."""
        from .model_file import write_model

        write_model(path, self._record)


class Stream:
    """One camera's detector, from `Detector.stream`. With a fixed camera's model it keeps a background and
    the objects just seen, in constant memory; with any other it keeps nothing."""

    def __init__(
        self,
        detector: Detector,
        min_confidence: float,
        min_height: float | None,
        max_height: float | None,
        rgb: bool = False,
    ) -> None:
        self._rgb = rgb
        given = {"min_height": min_height, "max_height": max_height}
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in (given | {"min_confidence": min_confidence}).items():
            if not isinstance(value, Real):
                raise TypeError(f"{name} must be a number, not {value!r}")
        if not 0 <= min_confidence <= 1:
            raise ValueError(f"min_confidence must be 0 to 1, not {min_confidence}")
        engine, camera = detector._engine, detector._camera
        engine.range(min_height, max_height)
        self._find_shapes: Callable[[Image], Detections] | None = None
        if not isinstance(engine, _core.Model):
            self._find_shapes = lambda image: engine.detect(image, min_confidence, min_height, max_height)
            return
        self._min_confidence = min_confidence
        method = detector.camera.flow if detector.camera else None
        self._flow = RunningFlow(method) if method else None
        self._find = (
            _core.Watch(engine, camera, min_height, max_height).detect
            if camera
            else lambda image, _: engine.detect(image, min_height, max_height)
        )

    def detect(
        self, frame: AnyImage, *, flow: ArrayLike | None = None, previous: AnyImage | None = None
    ) -> Detections:
        """The objects in the camera's next frame, whose array may be reused afterwards.

        A model with motion features measures the flow from the last frame that it was given or, if you
        dropped some, from the `previous` one. Your own `flow`, as `optical_flow` defines it, replaces that.
        """
        pixels = grey_or_bgr(frame, self._rgb)
        work = partial(
            self._detect, pixels, flow, None if previous is None else grey_or_bgr(previous, self._rgb)
        )
        is_brief = not self._find_shapes and pixels.shape[0] * pixels.shape[1] <= BRIEF_PIXELS
        return work() if is_brief else interruptibly(work)

    def _detect(self, frame: Image, flow: ArrayLike | None, previous: Image | None) -> Detections:
        if self._find_shapes:
            return self._find_shapes(frame)
        xyxy, score = self._find(frame, self._flow.advance(frame, previous, flow) if self._flow else None)
        confidence = confidence_of(score)
        count = np.count_nonzero(confidence >= self._min_confidence)
        return Detections(xyxy[:count], confidence[:count], score[:count])


def _in_parallel(
    detect: Callable[[AnyImage], Detections], images: Iterable[AnyImage]
) -> Iterator[Detections]:
    threads = thread_count()
    if threads == 1:
        yield from map(detect, images)
        return
    pending: deque[Task[Detections]] = deque()
    with Workers(threads) as workers:
        for image in images:
            pending.append(workers.submit(partial(detect, image)))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.qs"))


def load(model: PathLike) -> Detector:
    """A bundled detector, by its name ("person" or "car-side"), or the one in a model file."""
    from .model_file import read_model

    path = BUNDLED / f"{model}.qs" if model in bundled_names() else Path(model)
    if not path.is_file():
        raise FileNotFoundError(
            f"{public_name(model)} is neither a model file nor a bundled model ({', '.join(bundled_names())})"
        )
    try:
        return Detector(read_model(path))
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"cannot load {model}: {error}") from None
