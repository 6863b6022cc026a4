"""A detector's figures on a data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.text import printable
from ..datasets.columns import Flags
from ..datasets.dataset import Scoring
from .curve import Curve
from .matching import IGNORED, checked_rule
from .verdicts import Verdicts

# With several classes, these are means over the classes.
AVERAGED = (
    *("ap", "coco_ap", "miss_rate", "best_f", "eer", "max_recall"),
    *("precision", "recall", "f", "best_confidence"),
)


@dataclass(frozen=True)
class Evaluation:
    """A detector's figures on a data set, from `evaluate`. It prints as a table.

    Figures run from 0 to 1. The four that need confidences are None for detections that have none.
    With several classes, each figure is the mean of the classes' own.

    Attributes:
        rule: The matching rule: "iou", "uiuc" or "ism".
        images: The number of images scored.
        objects: The number of labelled objects in them.
        ap: Average precision, interpolated at every recall.
        coco_ap: The same, sampled at 101 recalls.
        miss_rate: The log-average miss rate, from 0.01 to 1 false alarms per image. Lower is better.
        best_f: The highest F-measure at any threshold.
        eer: Recall at the equal error point.
        max_recall: Recall with every detection kept.
        confidence: The threshold at which the next three are taken.
        precision: Precision at `confidence`.
        recall: Recall at `confidence`.
        f: The F-measure at `confidence`.
        best_confidence: The lowest confidence kept at the best F.
        curve: The whole precision-recall curve, of all classes together.
        verdicts: The outcome of each detection and each object.
        classes: With several classes, each one's `Evaluation` by name, unless it has no object to find.
        confusion: With several classes, the counts at `confidence`, shaped (C + 1, C + 1) in the order of the
            data set's classes. Rows are what was labelled, and columns what was detected. The last row has
            the false alarms, and the last column the misses.
        notes: Remarks on how the detections' classes were paired with the labels'.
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
    classes: dict[str, "Evaluation"] = field(default_factory=dict, repr=False, compare=False)
    confusion: NDArray[np.int64] | None = field(default=None, repr=False, compare=False)
    notes: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """The figures, with each class's under "classes", ready for JSON."""
        figures = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.repr}
        each = {name: own.as_dict() for name, own in self.classes.items()}
        return figures | {"classes": each} if each else figures

    def named_figures(self) -> dict[str, float]:
        """The figures that are known, by their names in words."""
        curves = [own.curve for own in self.classes.values()] or [self.curve]
        precision, recall, _ = np.mean([curve.at(curve.best_threshold) for curve in curves], axis=0).tolist()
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

    def class_rows(self) -> list[list[str]]:
        """A table of each class's main figures, as text under a header; empty if there is one class."""
        if not self.classes:
            return []
        keys = {"AP": "ap", "miss rate": "miss_rate", "best F": "best_f"}
        if self.f is not None:
            keys |= {"precision": "precision", "recall": "recall", "F": "f"}
        rows = [
            [name, str(own.objects), *(f"{getattr(own, key):.3f}" for key in keys.values())]
            for name, own in self.classes.items()
        ]
        return [["class", "objects", *keys], *rows]

    def __str__(self) -> str:
        lines = [f"{self.objects} objects in {self.images} images, by the {self.rule} rule"]
        if rows := self.class_rows():
            width = max(len(row[0]) for row in rows)
            for name, *cells in rows:
                lines.append(printable(name).ljust(width) + "".join(cell.rjust(11) for cell in cells))
            lines += ["", f"Means over the {len(self.classes)} classes"]
        return "\n".join(lines + [f"{name:28} {value:.3f}" for name, value in self.named_figures().items()])


def checked_scoring(
    default: Scoring, rule: str | None, aspect: float | None, ignore_below: float | None, confidence: float
) -> Scoring:
    """Validate the caller's options, and return the data set's scoring with them applied."""
    if not (isinstance(confidence, Real) and 0 <= confidence <= 1):
        raise ValueError(f"the confidence must be 0 to 1, not {confidence!r}")
    if not (aspect is None or (isinstance(aspect, Real) and 0 < aspect < math.inf)):
        raise ValueError(f"the aspect, width over height, must be above 0, not {aspect!r}")
    if not (ignore_below is None or (isinstance(ignore_below, Real) and 0 <= ignore_below < math.inf)):
        raise ValueError(f"the height to ignore objects below must be 0 or more, not {ignore_below!r}")
    min_height = default.min_height if ignore_below is None else ignore_below
    return Scoring(checked_rule(rule or default.rule), aspect or default.aspect, min_height)


def summarise(
    rule: str, verdicts: Verdicts, images: int, confidence: float, classes: Sequence[str]
) -> Evaluation:
    together = _as_one_class(rule, verdicts, images, confidence)
    if len(classes) == 1:
        return together
    each = {
        classes[index]: _as_one_class(rule, own, images, confidence)
        for index, own in verdicts.by_class().items()
    }
    means: dict[str, Any] = {}
    for key in AVERAGED:
        known = [value for own in each.values() if (value := getattr(own, key)) is not None]
        means[key] = fmean(known) if known else None
    empty = ", ".join(name for name in classes if name not in each)
    notes = (f"the means leave out {empty}, with no object to find",) if empty else ()
    return replace(together, classes=each, notes=notes, **means)


def confident(result: Evaluation) -> Flags:
    """Which detections reach `result.confidence` or, if they have no confidences, the best F's score."""
    found = result.verdicts.results
    if found.confidence is None:
        return found.score >= result.curve.best_threshold
    return found.confidence >= result.confidence


def lowest_confidence(verdicts: Verdicts, threshold: float) -> float | None:
    """The lowest confidence of the detections that count and score at least `threshold`."""
    if (confidence := verdicts.results.confidence) is None:
        return None
    kept = confidence[(verdicts.results.score >= threshold) & (verdicts.outcomes != IGNORED)]
    return float(kept.min()) if len(kept) else None


def _as_one_class(rule: str, verdicts: Verdicts, images: int, confidence: float) -> Evaluation:
    results, outcomes, objects = verdicts.results, verdicts.outcomes, len(verdicts.objects)
    curve = Curve.of(results.score, outcomes, objects, images)
    precision = recall = f = None
    if results.confidence is not None:
        # Scoring kept detections 1 and the rest 0 gives that one point without a full sort.
        precision, recall, f = Curve.of(results.confidence >= confidence, outcomes, objects, images).at(1)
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
        best_confidence=lowest_confidence(verdicts, curve.best_threshold),
        curve=curve,
        verdicts=verdicts,
    )
