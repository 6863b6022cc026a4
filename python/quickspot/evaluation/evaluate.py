"""A detector's figures on a data set."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..boxes import Boxes, areas, centres, sizes
from ..data.dataset import Dataset, LabelledImage, Scoring
from ..data.paths import PathLike
from ..data.result_readers import Results, read_results
from .assignment import image_indices
from .curve import Curve
from .matching import IGNORED, checked_rule, match
from .running import run_on

if TYPE_CHECKING:
    from ..detector import Detector

DEFAULT_CONFIDENCE = 0.5
# Detections a little under the least height still count, as they may fit an object just over it.
DETECTION_HEIGHT_SHARE = 0.8


@dataclass(frozen=True)
class Evaluation:
    """The figures of `Curve`, and `precision`, `recall` and `f` at confidence 0.5.

    Those three and `best_confidence`, the least confidence kept at the best F, are None for detections
    that have no confidences.
    """

    rule: str
    images: int
    objects: int
    ap: float
    miss_rate: float
    best_f: float
    eer: float
    max_recall: float
    precision: float | None
    recall: float | None
    f: float | None
    best_confidence: float | None
    curve: Curve = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, str | float | None]:
        """Everything but the curve, ready for JSON."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name != "curve"}

    def __str__(self) -> str:
        figures = {
            "average precision": self.ap,
            "log-average miss rate": self.miss_rate,
            "recall at equal error": self.eer,
            "highest recall": self.max_recall,
            "best F": self.best_f,
            "confidence of the best F": self.best_confidence,
            f"precision at confidence {DEFAULT_CONFIDENCE}": self.precision,
            f"recall at confidence {DEFAULT_CONFIDENCE}": self.recall,
            f"F at confidence {DEFAULT_CONFIDENCE}": self.f,
        }
        rows = (f"{name:29}{value:.3f}" for name, value in figures.items() if value is not None)
        return "\n".join([f"{self.objects} objects in {self.images} images, by the {self.rule} rule", *rows])


def evaluate(
    dataset: Dataset,
    detections: "PathLike | Detector",
    rule: str | None = None,
    *,
    min_height: float | None = None,
    max_height: float | None = None,
) -> Evaluation:
    """Scores a detections file, which needs no images, or a detector, which is run at confidence 0.

    `rule` is "iou", "uiuc" or "ism"; by default, the one in `dataset.scoring`. `min_height` and
    `max_height` are passed to the detector.
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(f"the dataset must come from read_dataset, not be a {type(dataset).__name__}")
    rule = checked_rule(rule or dataset.scoring.rule)
    labels = [_labels(image, dataset.scoring) for image in dataset.images]
    objects = sum(len(truth) for truth, _ in labels)
    if not objects:
        raise ValueError(f"the annotations have no boxes of {dataset.label!r} to score against")
    if isinstance(detections, str | os.PathLike):
        if min_height is not None or max_height is not None:
            raise ValueError("--min-height and --max-height apply to a model, not to a detections file")
        results = read_results(detections)
        indices = image_indices(dataset, results, detections)
    else:
        results, indices = run_on(detections, dataset, min_height, max_height)

    outcomes = np.full(len(results), IGNORED, np.int8)
    for rows, (truth, ignore) in zip(_rows_by_image(results, indices, dataset), labels, strict=True):
        outcomes[rows] = match(_with_aspect(results.xyxy[rows], dataset.scoring.aspect), truth, ignore, rule)
    return _summary(rule, results, outcomes, objects, len(labels))


def _labels(image: LabelledImage, scoring: Scoring) -> tuple[Boxes, Boxes]:
    """The objects to find in `image`, and its regions to ignore."""
    low = sizes(image.boxes)[:, 1] < scoring.min_height - 1e-9  # (y + height) - y may round below height
    return _with_aspect(image.boxes[~low], scoring.aspect), np.vstack([image.ignore, image.boxes[low]])


def _with_aspect(boxes: Boxes, aspect: float | None) -> Boxes:
    if aspect is None:
        return boxes
    reshaped = boxes.astype(np.float64)
    reshaped[:, ::2] = centres(boxes)[:, :1] + sizes(boxes)[:, 1:] * aspect * [-0.5, 0.5]
    return reshaped


def _rows_by_image(
    results: Results, indices: NDArray[np.int64], dataset: Dataset
) -> Iterator[NDArray[np.int64]]:
    """For each image, the rows of `results` that count on it, best first."""
    tall = sizes(results.xyxy)[:, 1] >= DETECTION_HEIGHT_SHARE * dataset.scoring.min_height
    order = np.lexsort((-results.score, indices))
    order = order[(tall & (areas(results.xyxy) > 0))[order]]
    bounds = np.searchsorted(indices[order], np.arange(len(dataset.images) + 1))
    return (order[start:stop] for start, stop in pairwise(bounds))


def _summary(
    rule: str, results: Results, outcomes: NDArray[np.int8], objects: int, images: int
) -> Evaluation:
    curve = Curve.of(results.score, outcomes, objects, images)
    precision = recall = f = best_confidence = None
    if results.confidence is not None:
        precision, recall, f = Curve.of(results.confidence, outcomes, objects, images).at(DEFAULT_CONFIDENCE)
        kept = results.confidence[(results.score >= curve.best_threshold) & (outcomes != IGNORED)]
        best_confidence = float(kept.min()) if len(kept) else None
    return Evaluation(
        rule=rule,
        images=images,
        objects=objects,
        ap=curve.ap,
        miss_rate=curve.miss_rate,
        best_f=curve.best_f,
        eer=curve.eer,
        max_recall=curve.max_recall,
        precision=precision,
        recall=recall,
        f=f,
        best_confidence=best_confidence,
        curve=curve,
    )
