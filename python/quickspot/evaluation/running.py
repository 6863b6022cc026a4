"""Running a detector on a data set, as it would run on the images' source."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..data.dataset import Dataset
from ..data.result_readers import Results
from ..running import detect_sources

if TYPE_CHECKING:
    from ..detector import Detector


def run_on(
    detector: "Detector", dataset: Dataset, min_height: float | None, max_height: float | None
) -> tuple[Results, NDArray[np.int64]]:
    indices = range(len(dataset.images))
    options: dict[str, Any] = {"min_confidence": 0, "min_height": min_height, "max_height": max_height}
    has_flow = any(image.flow is not None for image in dataset.images)
    if detector.camera and not has_flow and (source := one_sequence(dataset)):
        numbers = [image.frame or 0 for image in dataset.images]
        results_by_frame = detect_sources(
            detector, source, frames=slice(min(numbers), max(numbers) + 1), **options
        )
        by_frame = {frame.number: each for frame, each in results_by_frame}
        if max(numbers) not in by_frame:
            raise ValueError(f"{source} ends before frame {max(numbers)}, which is labelled")
        found = [by_frame[number] for number in numbers]
    elif detector.camera and (has_flow or dataset.in_time_order):
        stream, frames = detector.stream(**options), zip(dataset.images, dataset.pixels(indices), strict=True)
        found = [stream.detect(pixels, flow=image.own_flow()) for image, pixels in frames]
    else:
        found = list(detector.detect_many(dataset.pixels(indices), **options))

    def joined(arrays: Iterable[NDArray[np.float32]]) -> NDArray[np.float64]:
        return np.concatenate(list(arrays), dtype=np.float64)

    results = Results(
        joined(each.xyxy for each in found),
        joined(each.score for each in found),
        joined(each.confidence for each in found),
    )
    return results, np.repeat(indices, [len(each) for each in found])


def one_sequence(dataset: Dataset) -> str | None:
    """The video or folder whose frames the images are, if there is one."""
    if any(image.frame is None for image in dataset.images):
        return None
    source, *others = {
        image.video or (image.file and str(Path(image.file).parent)) for image in dataset.images
    }
    return None if others else source
