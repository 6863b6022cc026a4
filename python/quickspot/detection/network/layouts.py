"""What an ONNX detector's outputs mean.

ONNX does not say, so the layout is worked out from the metadata and from the answer to a blank picture. What
fits no known layout is refused, since a wrong guess would give plausible boxes.
docs/reference/networks.md lists them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from ..suppression import nms_by_class
from .inputs import Size
from .names import literal
from .runner import Array, Predictions, corners, from_queries

Outputs = Mapping[str, Array]

# Ultralytics' own settings for validation.
NMS_IOU, MIN_CONFIDENCE = 0.7, 0.001
TASKS_WITH_BOXES = ("detect", "segment", "pose")
LOGITS_NAMES, BOXES_NAMES = ("logits", "pred_logits", "labels"), ("pred_boxes", "boxes", "dets")
# A box in fractions of the picture may reach past it, but one in pixels goes far beyond this.
MAX_FRACTION = 2
# Without names, a list of finished boxes does not show how many classes there are.
USUAL_CLASS_COUNT = 80


@dataclass(frozen=True)
class Layout:
    """`decode` gives boxes in fractions of the input if `is_relative`, and otherwise in its pixels. `family`
    decides how pictures are prepared."""

    description: str
    family: Literal["YOLO", "DETR", "RT-DETR"]
    class_count: int
    is_relative: bool
    decode: Callable[[Outputs], Predictions]


def layout_of(
    blank: Outputs, metadata: Mapping[str, str], class_count: int | None, size: Size
) -> Layout | None:
    """The layout of a network that gave `blank` for a blank input of `size`, or None if it is not known."""
    if {"labels", "boxes", "scores"} <= blank.keys():
        return _three_lists(blank, class_count)
    tables = {name: output[0] for name, output in blank.items() if output.ndim == 3}
    if len(tables) > 1:
        return _queries(tables, class_count)
    if not tables:
        return None
    ((name, table),) = tables.items()
    if (extra := _extra_columns(blank, metadata)) and class_count is None:
        return None
    is_rt_detr = "rtdetr" in (metadata.get("head", "") + metadata.get("description", "")).lower().replace(
        "-", ""
    )
    if table.shape[1] == 6 + extra and len(table) != _anchor_count(size) and _is_finished(table, class_count):
        return _finished(name, table, class_count or USUAL_CLASS_COUNT, is_rt_detr)
    return _candidates(name, table, class_count, extra, size)


def _extra_columns(blank: Outputs, metadata: Mapping[str, str]) -> int:
    """How many values follow a box's own: the coefficients of its mask, or its keypoints."""
    if isinstance(shape := literal(metadata.get("kpt_shape", "")), list | tuple):
        return int(prod(map(int, shape)))
    prototypes = [output for output in blank.values() if output.ndim == 4]
    return int(prototypes[0].shape[1]) if len(prototypes) == 1 else 0


def _anchor_count(size: Size) -> int:
    """YOLOv5 has three anchors in each cell of three grids."""
    return 3 * sum((size[0] // stride) * (size[1] // stride) for stride in (8, 16, 32))


def _are_chances(values: Array) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())


def _are_fractions(boxes: Array) -> bool:
    return bool(boxes.any() and np.abs(boxes).max() <= MAX_FRACTION)


def _is_finished(table: Array, class_count: int | None) -> bool:
    ids = table[:, 5]
    return _are_chances(table[:, 4]) and bool(((ids == ids.round()) & (ids < (class_count or np.inf))).all())


def _finished(name: str, blank: Array, class_count: int, is_rt_detr: bool) -> Layout | None:
    """A row for each object: its box, its confidence and its class id."""

    def decode(outputs: Outputs) -> Predictions:
        rows = outputs[name][0]
        return Predictions(corners(rows) if is_rt_detr else rows[:, :4], rows[:, 4], rows[:, 5])

    if is_rt_detr:
        return Layout("RT-DETR, finished boxes", "RT-DETR", class_count, True, decode)
    if _are_fractions(blank[:, :4]):
        return None  # they could be corners, or centres and sizes
    return Layout("YOLO, end to end or with NMS", "YOLO", class_count, False, decode)


def _candidates(name: str, blank: Array, class_count: int | None, extra: int, size: Size) -> Layout | None:
    """A row or a column for each candidate: its centre and size, perhaps its objectness, and class scores."""
    in_columns = len(blank) < blank.shape[1] if class_count is None else len(blank) == 4 + class_count + extra
    rows = blank.T if in_columns else blank
    score_count, is_relative = rows.shape[1] - 4 - extra, _are_fractions(rows[:, :4])
    if class_count is None:
        has_objectness = not (in_columns or is_relative)
        if has_objectness and len(rows) != _anchor_count(size):
            return None
        class_count = score_count - has_objectness
    else:
        has_objectness = score_count == class_count + 1
    if class_count < 1 or score_count != class_count + has_objectness:
        return None
    # YOLOX has YOLOv5's columns, but its boxes are offsets from their cells, some of them negative.
    if not _are_chances(rows[:, 4 : 4 + score_count]) or (rows[:, 2:4] < 0).any():
        return None
    if is_relative and (in_columns or has_objectness):
        return None

    def decode(outputs: Outputs) -> Predictions:
        rows = outputs[name][0].T if in_columns else outputs[name][0]
        scores = rows[:, 4 + has_objectness : 4 + score_count]
        confidence = scores.max(axis=1) * (rows[:, 4] if has_objectness else 1)
        likely = ~(confidence < MIN_CONFIDENCE)  # a NaN stays, to be reported
        found = Predictions(corners(rows[likely, :4]), confidence[likely], scores[likely].argmax(axis=1))
        return found if is_relative else _suppressed(found)

    if is_relative:
        return Layout("RT-DETR, class scores", "RT-DETR", class_count, True, decode)
    return Layout(
        "YOLO without NMS" + ", with objectness" * has_objectness, "YOLO", class_count, False, decode
    )


def _suppressed(found: Predictions) -> Predictions:
    if not (np.isfinite(found.xyxy).all() and np.isfinite(found.confidence).all()):
        return found
    kept = nms_by_class(NMS_IOU, found.xyxy.astype(np.float32), found.confidence, found.class_id)
    return Predictions(*(part[kept] for part in found))


def _queries(tables: Outputs, class_count: int | None) -> Layout | None:
    """DETR's two outputs: each query's logits, and its centre and size in fractions of the picture."""
    by_width = sorted(tables, key=lambda name: tables[name].shape[1] != 4) if len(tables) == 2 else ["", ""]
    boxes_name = next((name for name in BOXES_NAMES if name in tables), by_width[0])
    logits_name = next((name for name in LOGITS_NAMES if name in tables), by_width[1])
    if not (boxes_name and logits_name) or boxes_name == logits_name:
        return None
    boxes, logits = tables[boxes_name], tables[logits_name]
    if not logits.size or boxes.shape != (len(logits), 4) or np.abs(boxes).max() > MAX_FRACTION:
        return None
    if logits_name not in LOGITS_NAMES and _are_chances(logits):
        return None
    if is_rf_detr := boxes_name == "dets":
        # Each logit has its own sigmoid, even the spare one that follows the named classes.
        class_count = logits.shape[1] if (class_count or 0) <= logits.shape[1] else 0
    elif class_count is None:
        # In a blank picture, a softmax is sure of "no object", and sigmoids are sure of nothing.
        class_count = logits.shape[1] - bool(np.median(logits.max(axis=1)) > 0)
    if class_count < 1 or logits.shape[1] - class_count not in (0, 1):
        return None
    has_no_object = logits.shape[1] > class_count

    def decode(outputs: Outputs) -> Predictions:
        return from_queries(outputs[logits_name][0], outputs[boxes_name][0], has_no_object)

    # Of the networks with sigmoids, RF-DETR and those with COCO's 91 ids normalise as DETR does.
    is_like_detr = has_no_object or is_rf_detr or class_count == 91
    description = "DETR-style, " + ("softmax with a no-object class" if has_no_object else "sigmoids")
    return Layout(description, "DETR" if is_like_detr else "RT-DETR", class_count, True, decode)


def _three_lists(blank: Outputs, class_count: int | None) -> Layout | None:
    """RT-DETR's and D-FINE's own exports, which finish their boxes."""
    labels, boxes, scores = blank["labels"], blank["boxes"], blank["scores"]
    if not (labels.ndim == 2 and scores.shape == labels.shape and boxes.shape == (*labels.shape, 4)):
        return None
    if not _are_chances(scores) or _are_fractions(boxes):
        return None

    def decode(outputs: Outputs) -> Predictions:
        return Predictions(outputs["boxes"][0], outputs["scores"][0], outputs["labels"][0])

    return Layout("RT-DETR, finished boxes", "RT-DETR", class_count or USUAL_CLASS_COUNT, False, decode)
