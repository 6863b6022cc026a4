"""Scoring a detector on a data set, with or without a report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..base.detections import DEFAULT_CONFIDENCE
from ..base.images import Image
from ..base.paths import PathLike
from ..datasets.dataset import Dataset
from ..datasets.results import read_results
from ..evaluation.assignment import image_indices
from ..evaluation.classes import Pairing, check_labels, class_indices, class_names, pairing, with_labels
from ..evaluation.evaluate import Evaluation, checked_scoring, confident, summarise
from ..evaluation.verdicts import GroundTruth
from ..report.checks import check_page

if TYPE_CHECKING:
    from ..detection.detector import Detector

CUT_CURVE = (
    f"the detections stop at confidence {DEFAULT_CONFIDENCE}, so the average precision and the miss rate "
    "look worse than they are; write them with --min-confidence 0"
)


def evaluate(
    dataset: Dataset,
    detections: "PathLike | Detector",
    rule: str | None = None,
    *,
    label: str | Sequence[str] | None = None,
    min_height: float | None = None,
    max_height: float | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    aspect: float | None = None,
    ignore_below: float | None = None,
    region: PathLike | Image | None = None,
    report: PathLike | None = None,
    on_error: Callable[[Exception], None] | None = None,
) -> Evaluation:
    """Score a detector, or a file of detections, against labelled boxes.

    Classes match by name. Labels of one class whose name no detection has are scored against all detections.

    Args:
        dataset: The ground truth, from `read_dataset`.
        detections: A CSV, COCO or MOT file, which needs no images; or a detector, run at confidence 0.
        rule: The matching rule, "iou", "uiuc" or "ism". By default that of `dataset.scoring`.
        label: The class to score, or a list of them. It picks among both labels and detections.
        min_height: The smallest object that a detector looks for, in pixels.
        max_height: The largest, in pixels.
        confidence: The threshold, 0 to 1, at which `precision`, `recall` and `f` are taken.
        aspect: Set every box to this width over height before matching. By default as `dataset.scoring`.
        ignore_below: Objects under this height in pixels are ignored. By default as `dataset.scoring`.
        region: A mask, as a file or an (H, W) array. Only boxes whose feet are on white count.
        report: An HTML page to write, with the curves and the worst mistakes.
        on_error: Gets the error of an image that cannot be decoded, which is then not scored. Without it,
            the error is raised.

    Returns:
        The figures, the curve, and each detection's outcome.

    Example:
        result = qs.evaluate(qs.read_dataset("test.json"), qs.load("person"))
        print(result.ap, result.best_f)
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(f"the dataset must come from read_dataset, not be a {type(dataset).__name__}")
    scoring = checked_scoring(dataset.scoring, rule, aspect, ignore_below, confidence)
    labels = [label] if isinstance(label, str) else list(label or ())
    whole, dataset = dataset, with_labels(dataset, labels)
    truth = GroundTruth(dataset, scoring, region)
    if report is not None:
        named = [path for path in (detections, region) if isinstance(path, str | os.PathLike)]
        check_page(report, [*named, *whole.files])
    if isinstance(detections, str | os.PathLike):
        if min_height is not None or max_height is not None:
            raise ValueError("--min-height and --max-height apply to a model, not to a detections file")
        results = read_results(detections)
        indices, left_out = image_indices(dataset, results, detections), list[int]()
        classes = class_names(results, dataset)
        names = list(classes.values) if classes else []
        # A file has no row of a class that was never found, so only one label need be known.
        check_labels(dataset, names, labels if len(results) else (), needs_all=False)
        paired = pairing(whole, dataset.classes, names, labels) if len(results) else Pairing({})
    else:
        from ..evaluation.running import run_on

        check_labels(dataset, detections.classes, labels, needs_all=True)
        detector = detections.only(*filter(detections.can_find, labels)) if labels else detections
        paired = pairing(whole, dataset.classes, detector.classes, labels)  # refuses before any detecting
        results, indices, left_out = run_on(detector, dataset, min_height, max_height, on_error)
        classes = results.classes
    verdicts = truth.verdicts(results, indices, class_indices(classes, paired, len(results)), left_out)
    images = len(dataset.images) - len(left_out)
    result = summarise(scoring.rule, verdicts, images, confidence, dataset.classes)
    confusion = truth.confusion(verdicts, confident(result)) if len(dataset.classes) > 1 else None
    result = replace(result, confusion=confusion, notes=paired.notes + result.notes)
    is_file = isinstance(detections, str | os.PathLike)
    lowest = 0 if results.confidence is None or not len(results) else results.confidence.min()
    if is_file and DEFAULT_CONFIDENCE <= lowest < DEFAULT_CONFIDENCE + 0.1 and result.max_recall < 1:
        result = replace(result, notes=(*result.notes, CUT_CURVE))
    if report is not None:
        from ..report.evaluation import write_evaluation

        write_evaluation(result, dataset, report)
    return result
