"""Detectors: loading, running and saving."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .data.paths import PathLike
from .detections import Detections
from .images import Image, checked_image
from .model import HeldOut, Record
from .runtime import thread_count

if TYPE_CHECKING:
    from concurrent.futures import Future

DEFAULT_CONFIDENCE = 0.5
BUNDLED = Path(__file__).with_name("models")


class Detector:
    """A trained detector, from `load` or `train`. It never changes, so any number of threads may share it."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._engine = record.model.compile()

    def __reduce__(self) -> tuple[type["Detector"], tuple[Record]]:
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
    def held_out(self) -> HeldOut | None:
        """None if there were too few images to hold any out."""
        return self._record.held_out

    @property
    def notes(self) -> tuple[str, ...]:
        """What training had to say about its data."""
        return self._record.notes

    def detect(
        self,
        image: Image,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
    ) -> Detections:
        """The objects in a uint8 image, grey (H, W) or BGR (H, W, 3), best first.

        `min_height` and `max_height`, in pixels, replace the ends of `heights`. Time goes with the inverse
        square of `min_height`. `min_confidence=0` keeps all that the detector can rank.
        """
        return Stream(self, min_confidence, min_height, max_height).detect(image)

    def detect_many(
        self,
        images: Iterable[Image],
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
    ) -> Iterator[Detections]:
        """`detect` for each image, in order, with a whole image on each core.

        It reads a few images ahead, so each must be its own array, not one buffer filled again.
        """
        return _in_parallel(Stream(self, min_confidence, min_height, max_height), images)

    def stream(
        self,
        *,
        min_confidence: float = DEFAULT_CONFIDENCE,
        min_height: float | None = None,
        max_height: float | None = None,
    ) -> "Stream":
        """A detector for one camera's frames, with these options checked once."""
        return Stream(self, min_confidence, min_height, max_height)

    def save(self, path: PathLike) -> None:
        """Writes the model file. An existing file is replaced only once the new one is whole."""
        from .model_file import write_model

        write_model(path, self._record)


@dataclass(frozen=True)
class Stream:
    """One camera's detector, from `Detector.stream`."""

    detector: Detector
    min_confidence: float
    min_height: float | None
    max_height: float | None

    def __post_init__(self) -> None:
        for name in ("min_confidence", "min_height", "max_height"):
            value = getattr(self, name)
            if not isinstance(value, Real) and (value is not None or name == "min_confidence"):
                raise TypeError(f"{name} must be a number, not {value!r}")
        if not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be 0 to 1, not {self.min_confidence}")
        self.detector._engine.range(self.min_height, self.max_height)

    def detect(self, frame: Image) -> Detections:
        xyxy, score = self.detector._engine.detect(checked_image(frame), self.min_height, self.max_height)
        confidence = np.exp(-np.logaddexp(0, -score))
        count = np.count_nonzero(confidence >= self.min_confidence)
        return Detections(xyxy[:count], confidence[:count], score[:count])


def _in_parallel(stream: Stream, images: Iterable[Image]) -> Iterator[Detections]:
    threads = thread_count()
    if threads == 1:
        yield from map(stream.detect, images)
        return
    from concurrent.futures import ThreadPoolExecutor

    pending: deque[Future[Detections]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for image in images:
            pending.append(pool.submit(stream.detect, image))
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
            f"{model} is neither a model file nor a bundled model ({', '.join(bundled_names())})"
        )
    try:
        return Detector(read_model(path))
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"cannot load {model}: {error}") from None
