"""A detector's figures on a data set."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import TYPE_CHECKING

from ..data.dataset import Dataset, Scoring
from ..data.paths import PathLike
from ..data.result_readers import read_results
from ..images import Image
from ..report.extra import check_page
from .assignment import image_indices
from .curve import Curve
from .matching import IGNORED, checked_rule
from .verdicts import Judge, Verdicts

if TYPE_CHECKING:
    from ..detector import Detector

DEFAULT_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Evaluation:
    """The figures of `Curve`, and `precision`, `recall` and `f` at `confidence`.

    Those three and `best_confidence`, the least confidence kept at the best F, are None for detections
    that have no confidences.
    """

    rule: str
    images: int
    objects: int
    ap: float
    coco_ap: float
    miss_rate: float
    best_f: float
    eer: float
    max_recall: float
    confidence: float
    precision: float | None
    recall: float | None
    f: float | None
    best_confidence: float | None
    curve: Curve = field(repr=False, compare=False)
    verdicts: Verdicts = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, str | float | None]:
        """Everything but the curve and the verdicts, ready for JSON."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.repr}

    def named_figures(self) -> dict[str, float]:
        """The figures that are known, by their names in words."""
        precision, recall, _ = self.curve.at(self.curve.best_threshold)
        figures = {
            "average precision": self.ap,
            "log-average miss rate": self.miss_rate,
            "recall at equal error": self.eer,
            "highest recall": self.max_recall,
            "best F": self.best_f,
            "precision at the best F": precision,
            "recall at the best F": recall,
            "confidence of the best F": self.best_confidence,
            f"precision at confidence {self.confidence:g}": self.precision,
            f"recall at confidence {self.confidence:g}": self.recall,
            f"F at confidence {self.confidence:g}": self.f,
        }
        return {name: value for name, value in figures.items() if value is not None}

    def __str__(self) -> str:
        rows = (f"{name:28} {value:.3f}" for name, value in self.named_figures().items())
        return "\n".join([f"{self.objects} objects in {self.images} images, by the {self.rule} rule", *rows])


def evaluate(
    dataset: Dataset,
    detections: "PathLike | Detector",
    rule: str | None = None,
    *,
    min_height: float | None = None,
    max_height: float | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    aspect: float | None = None,
    ignore_below: float | None = None,
    region: PathLike | Image | None = None,
    report: PathLike | None = None,
    on_error: Callable[[Exception], None] | None = None,
) -> Evaluation:
    """Scores a detections file, which needs no images, or a detector, which is run at confidence 0.

    `rule` ("iou", "uiuc" or "ism"), `aspect` and `ignore_below`, the least height of an object, replace those
    of `dataset.scoring`. `min_height` and `max_height` are passed to the detector. `confidence` is the
    threshold of `precision`, `recall` and `f`. Only what stands where the mask `region` is light counts.
    `report` is an HTML page to write, with the curves and the worst mistakes.
    An image that cannot be decoded raises its error; or, with `on_error`, is passed to that and not scored.
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(f"the dataset must come from read_dataset, not be a {type(dataset).__name__}")
    _check_numbers(confidence, aspect, ignore_below)
    own = dataset.scoring
    least_height = own.min_height if ignore_below is None else ignore_below
    scoring = Scoring(checked_rule(rule or own.rule), aspect or own.aspect, least_height)
    judge = Judge(dataset, scoring, region)
    if report is not None:
        named = [path for path in (detections, region) if isinstance(path, str | os.PathLike)]
        check_page(report, [*named, *dataset.files])
    if isinstance(detections, str | os.PathLike):
        if min_height is not None or max_height is not None:
            raise ValueError("--min-height and --max-height apply to a model, not to a detections file")
        results = read_results(detections)
        indices, left_out = image_indices(dataset, results, detections), list[int]()
    else:
        from .running import run_on

        results, indices, left_out = run_on(detections, dataset, min_height, max_height, on_error)
    verdicts = judge.verdicts(results, indices, left_out)
    result = _summary(scoring.rule, verdicts, len(dataset.images) - len(left_out), confidence)
    if report is not None:
        from ..report.evaluation import write_evaluation

        write_evaluation(result, dataset, report)
    return result


def _check_numbers(confidence: float, aspect: float | None, ignore_below: float | None) -> None:
    if not (isinstance(confidence, Real) and 0 <= confidence <= 1):
        raise ValueError(f"the confidence must be 0 to 1, not {confidence!r}")
    if not (aspect is None or (isinstance(aspect, Real) and 0 < aspect < math.inf)):
        raise ValueError(f"the aspect, width over height, must be above 0, not {aspect!r}")
    if not (ignore_below is None or (isinstance(ignore_below, Real) and 0 <= ignore_below < math.inf)):
        raise ValueError(f"the height to ignore objects below must be 0 or more, not {ignore_below!r}")


def _summary(rule: str, verdicts: Verdicts, images: int, confidence: float) -> Evaluation:
    results, outcomes, objects = verdicts.results, verdicts.outcomes, len(verdicts.objects)
    curve = Curve.of(results.score, outcomes, objects, images)
    precision = recall = f = best_confidence = None
    if results.confidence is not None:
        # The curve of whether a detection is kept has that one point, and needs no long sort.
        precision, recall, f = Curve.of(results.confidence >= confidence, outcomes, objects, images).at(1)
        kept = results.confidence[(results.score >= curve.best_threshold) & (outcomes != IGNORED)]
        best_confidence = float(kept.min()) if len(kept) else None
    return Evaluation(
        rule=rule,
        images=images,
        objects=objects,
        ap=curve.ap,
        coco_ap=curve.coco_ap,
        miss_rate=curve.miss_rate,
        best_f=curve.best_f,
        eer=curve.eer,
        max_recall=curve.max_recall,
        confidence=float(confidence),
        precision=precision,
        recall=recall,
        f=f,
        best_confidence=best_confidence,
        curve=curve,
        verdicts=verdicts,
    )
