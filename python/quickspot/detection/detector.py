"""Detectors: loading, running and saving."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.detections import DEFAULT_CONFIDENCE, Detections
from ..base.images import AnyImage, Yuv, grey_or_bgr
from ..base.interrupts import Task, Workers, interruptibly
from ..base.paths import PathLike
from ..base.runtime import thread_count
from ..base.urls import public_name
from ..model.boosted import BoostedModel
from ..model.bundle import HeldOut, Model, ModelBundle
from ..model.bundled import bundled_names, read_bundled
from ..model.camera import Camera
from ..model.file import read_model, write_model
from .boosted import BoostedEngine, CameraStream
from .class_choice import ClassChoice, members
from .engine import DetectionOptions, Engine
from .network.engine import Network, NetworkEngine, open_network
from .network.runner import HUB_PREFIX

log = logging.getLogger("quickspot")


def engine_of(model: Model) -> Engine:
    if isinstance(model, BoostedModel):
        return BoostedEngine(model)
    from .shape.engines import shape_engine  # only shape models pay for this import

    return shape_engine(model)


class Detector:
    """A trained detector, from `load`, `train` or `adapt`. It never changes, so threads may share it."""

    def __init__(self, record: ModelBundle | Network, choice: ClassChoice | None = None) -> None:
        self._record, self._choice = record, choice or ClassChoice.of_all(record.classes)
        self._model = record.model if isinstance(record, ModelBundle) else None
        self._engine = engine_of(record.model) if isinstance(record, ModelBundle) else NetworkEngine(record)

    def __reduce__(self) -> tuple[type[Detector], tuple[ModelBundle | Network, ClassChoice]]:
        return Detector, (self._record, self._choice)

    def __repr__(self) -> str:
        low, high = self.heights
        return f"<Detector of {self.label!r}, {low:.0f} to {high:.0f} px high>"

    @property
    def record(self) -> ModelBundle:
        """The model and how it was made, as plain data, with all its classes. A network has none."""
        if isinstance(self._record, Network):
            raise ValueError(
                f"{self._record.name} is a neural network, which quickspot runs but cannot change or save. "
                f"It can teach a quick model: quickspot adapt street VIDEO --teacher {self._record.name}"
            )
        return self._record

    @property
    def network(self) -> Network | None:
        """The neural network that it runs, if it came from an .onnx file or an hf: name."""
        return self._record if isinstance(self._record, Network) else None

    @property
    def label(self) -> str:
        """The name of what it finds: its classes, joined by commas."""
        return ", ".join(self.classes)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that its detections' `class_id` index."""
        return self._choice.names

    @property
    def heights(self) -> tuple[float, float]:
        """The object heights, in pixels, that it seeks unless told otherwise."""
        low, high = self._engine.height_range(None, None)
        return low, high

    @property
    def camera(self) -> Camera | None:
        """The fixed camera that it was adapted to or trained for."""
        return self._model.camera if isinstance(self._model, BoostedModel) else None

    @property
    def gives_masks(self) -> bool:
        """Whether its detections have `masks`, as a shape model's do."""
        return not isinstance(self._model, BoostedModel | None)

    @property
    def held_out(self) -> HeldOut | None:
        """Its precision and recall on images kept out of training; None if there were too few."""
        return None if self.network else self.record.held_out

    @property
    def notes(self) -> tuple[str, ...]:
        """What training had to say about its data, or what had to be assumed about a network."""
        return self._record.notes

    def can_find(self, label: str) -> bool:
        """Whether `only` takes this name."""
        return bool(members(label, self.classes))

    def only(self, *labels: str) -> Detector:
        """A detector of just these classes, in this order. With no labels it has them all.

        A model with COCO's classes also takes "two-wheeler", which merges its bicycles and motorcycles.

        >>> load("person").only("person").classes
        ('person',)
        """
        return Detector(self._record, self._choice.only(labels)) if labels else self

    def with_model(self, model: Model) -> Detector:
        """A detector that runs `model`, a variant of this one's own, and keeps the same classes."""
        return Detector(self.record.with_model(model), self._choice)

    def detect(
        self,
        image: AnyImage,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
        rgb: bool = False,
    ) -> Detections:
        """Finds the objects in one image.

        Args:
            image: uint8, grey (H, W) or BGR (H, W, 3). Alpha, uint16 and PIL images are converted.
            min_confidence: from 0 to 1. At 0 it keeps all that the detector can rank.
            min_height, max_height: in pixels, in place of the ends of `heights`. Time goes with the inverse
                square of `min_height`.
            rgb: an array's channels are in that order, not BGR.

        Returns:
            The detections, best first, in the image's pixels.

        >>> import numpy as np
        >>> load("person").detect(np.zeros((240, 320), np.uint8), min_height=100).xyxy.shape
        (0, 4)
        """
        return Stream(self, DetectionOptions(min_confidence, min_height, max_height, rgb)).detect(image)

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

        >>> import numpy as np
        >>> [len(found) for found in load("person").detect_many(np.zeros((2, 240, 320), np.uint8))]
        [0, 0]
        """
        options = DetectionOptions(min_confidence, min_height, max_height, rgb)
        stream = Stream(self, options)  # wrong options are an error now, not at the first image
        if self.network:  # its runtime spreads each image over the cores
            return map(stream.detect, images)
        if self.camera is None:  # only a fixed camera's stream has any state
            return _in_parallel(stream.detect, images)
        return _in_parallel(lambda image: Stream(self, options).detect(image), images)

    def stream(
        self,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
        rgb: bool = False,
    ) -> Stream:
        """A `Stream` for one camera's frames, in order, with the options of `detect`.

        >>> import numpy as np
        >>> stream = load("person").stream(min_height=100)
        >>> [len(stream.detect(frame)) for frame in np.zeros((2, 240, 320), np.uint8)]
        [0, 0]
        """
        return Stream(self, DetectionOptions(min_confidence, min_height, max_height, rgb))

    def save(self, path: PathLike) -> None:
        """Writes the model file. An existing file is replaced only once the new one is whole."""
        if self.classes != self.record.classes:
            raise ValueError(
                "a model file holds all of a model's classes: save the detector from before `only`"
            )
        write_model(path, self.record)


class Stream:
    """One camera's detector, from `Detector.stream`. With a fixed camera's model it keeps a background and
    the objects just seen, in constant memory; with any other it keeps nothing."""

    def __init__(self, detector: Detector, options: DetectionOptions) -> None:
        engine = detector._engine
        engine.height_range(options.min_height, options.max_height)
        self._detect = engine.start(options, detector._record.classes)
        self._choice = detector._choice
        self._quick_pixels, self._rgb = engine.quick_pixels, options.rgb
        # Whether jobs may give it a decoder's planes in place of an image.
        self.takes_yuv = isinstance(engine, BoostedEngine) and not (detector.camera and detector.camera.flow)

    @property
    def unexplained(self) -> NDArray[np.float32]:
        """(N, 4) boxes of what moved in the last frame and was not detected, though it is as large as the
        scene's objects. Only a model that was adapted to, or trained for, a fixed camera gives any."""
        if isinstance(self._detect, CameraStream):
            return self._detect.unexplained
        return np.empty((0, 4), np.float32)

    def detect(
        self, frame: AnyImage | Yuv, *, flow: ArrayLike | None = None, previous: AnyImage | None = None
    ) -> Detections:
        """Finds the objects in the camera's next frame.

        Args:
            frame: as for `Detector.detect`. Its array may be reused afterwards.
            previous: the frame just before, if you dropped some. A model with motion features measures the
                optical flow from it, and otherwise from the last frame that it was given.
            flow: your own flow in place of that: (H, W, 2) in pixels, as `optical_flow` defines it.
        """
        pixels: Any = frame if isinstance(frame, Yuv) and self.takes_yuv else grey_or_bgr(frame, self._rgb)
        before = None if previous is None else grey_or_bgr(previous, self._rgb)
        work = partial(self._detect, pixels, before, flow)
        found = work() if pixels.shape[0] * pixels.shape[1] <= self._quick_pixels else interruptibly(work)
        return self._choice.apply(found)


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


def load(model: PathLike) -> Detector:
    """Opens a detector.

    Args:
        model: a bundled model's name, such as "person"; the path of a model file or an .onnx file; or
            "hf:OWNER/NAME", which downloads that detector from the Hugging Face Hub.

    Raises:
        FileNotFoundError: it is none of these.
        ImportError: it is a network, and its runtime is not installed.
        ValueError: the file is damaged, is no model, or is from a newer quickspot.

    >>> load("person")
    <Detector of 'person', 50 to inf px high>
    """
    if model in bundled_names():
        return Detector(read_bundled(str(model)))
    path = Path(model)
    is_on_hub = str(model).startswith(HUB_PREFIX)
    if not (is_on_hub or path.is_file()):
        raise FileNotFoundError(
            f"{public_name(model)} is neither a model file nor a bundled model ({', '.join(bundled_names())})"
        )
    try:
        if not (is_on_hub or path.suffix.lower() == ".onnx"):
            return Detector(read_model(path))
        network = open_network(str(model))
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        raise ValueError(f"cannot load {public_name(model)}: {error}") from None
    for note in network.notes:
        log.warning("note: %s", note)
    return Detector(network)
