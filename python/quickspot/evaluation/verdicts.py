"""What became of each detection and each labelled object."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..boxes import Boxes, areas, centres, sizes, stands_in
from ..data.dataset import Dataset, LabelledImage, Scoring
from ..data.image_file import read_image
from ..data.paths import PathLike
from ..data.result_readers import Results
from ..images import Image
from .matching import FALSE_ALARM, HIT, IGNORED, match_objects

# Detections a little under the least height still count, as they may fit an object just over it.
DETECTION_HEIGHT_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Verdicts:
    """`images` and `object_images` index the data set's images. `object_scores` has the score of the
    detection that found each of the `objects`, or minus infinity."""

    results: Results
    images: NDArray[np.int64]
    outcomes: NDArray[np.int8]
    objects: Boxes
    object_images: NDArray[np.int64]
    object_scores: NDArray[np.float64]

    def false_alarms(self) -> NDArray[np.intp]:
        """Rows of `results`, highest score first."""
        rows = np.flatnonzero(self.outcomes == FALSE_ALARM)
        return rows[np.argsort(-self.results.score[rows], kind="stable")]

    def misses(self, threshold: float) -> NDArray[np.intp]:
        """Rows of `objects` not found at the score `threshold`: lowest score first, and then largest."""
        order = np.lexsort((-areas(self.objects), self.object_scores))
        return order[self.object_scores[order] < threshold]


class Judge:
    """A data set's objects and ignore regions, as the way of scoring leaves them."""

    def __init__(self, dataset: Dataset, scoring: Scoring, region: PathLike | Image | None) -> None:
        self._images, self._scoring = dataset.images, scoring
        self._region = None if region is None else _read_region(region, dataset)
        self._labels = [self._labels_of(image) for image in dataset.images]
        if not any(len(truth) for truth, _ in self._labels):
            left = " that are high enough and in the region" * any(len(each.boxes) for each in self._images)
            left = left or dataset.ignored_remark
            raise ValueError(f"the annotations have no boxes of {dataset.label!r} to score against{left}")

    def verdicts(self, results: Results, indices: NDArray[np.int64]) -> Verdicts:
        """`indices` has each detection's image."""
        outcomes, scores = np.full(len(results), IGNORED, np.int8), []
        by_image = zip(self._images, self._labels, self._rows_by_image(results, indices), strict=True)
        for image, (truth, ignore), rows in by_image:
            found = self._reshaped(results.xyxy[rows])
            own, claimed = match_objects(found, truth, ignore, self._scoring.rule)
            if self._region:
                # After matching, since the box of an object inside may end just outside.
                own[(own == FALSE_ALARM) & ~self._is_inside(found, image)] = IGNORED
            outcomes[rows] = own
            scores.append(np.full(len(truth), -np.inf))
            scores[-1][claimed] = results.score[rows[own == HIT]]
        objects = np.vstack([truth for truth, _ in self._labels])
        object_images = np.repeat(np.arange(len(scores)), [len(each) for each in scores])
        return Verdicts(results, indices, outcomes, objects, object_images, np.concatenate(scores))

    def _labels_of(self, image: LabelledImage) -> tuple[Boxes, Boxes]:
        # (y + height) - y may round below height
        is_high = sizes(image.boxes)[:, 1] >= self._scoring.min_height - 1e-9
        counts = is_high & self._is_inside(image.boxes, image)
        return self._reshaped(image.boxes[counts]), np.vstack([image.ignore, image.boxes[~counts]])

    def _is_inside(self, boxes: Boxes, image: LabelledImage) -> NDArray[np.bool_]:
        if self._region is None:
            return np.ones(len(boxes), bool)
        mask, size = self._region
        return stands_in(boxes, mask, image.size or size)

    def _reshaped(self, boxes: Boxes) -> Boxes:
        if self._scoring.aspect is None:
            return boxes
        reshaped = boxes.astype(np.float64)
        reshaped[:, ::2] = centres(boxes)[:, :1] + sizes(boxes)[:, 1:] * self._scoring.aspect * [-0.5, 0.5]
        return reshaped

    def _rows_by_image(self, results: Results, indices: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """For each image, the rows of `results` that count on it, best first."""
        tall = sizes(results.xyxy)[:, 1] >= DETECTION_HEIGHT_SHARE * self._scoring.min_height
        order = np.lexsort((-results.score, indices))
        order = order[(tall & (areas(results.xyxy) > 0))[order]]
        bounds = np.searchsorted(indices[order], np.arange(len(self._images) + 1))
        return (order[start:stop] for start, stop in pairwise(bounds))


def _read_region(region: PathLike | Image, dataset: Dataset) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """The mask, and the images' size: as the labels state it or, failing that, the mask's own."""
    from ..camera.viewing import read_region

    size = next((image.size for image in dataset.images if image.size), None)
    if size is None:
        height, width = (region if isinstance(region, np.ndarray) else read_image(region)).shape[:2]
        size = (width, height)
    return read_region(region, size), size
