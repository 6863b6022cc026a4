"""Which detections of one image are right.

Detections claim objects greedily, best first, and each object once. A rule gives the quality of every
pair of a detection and an object, shaped (N, M), negative where it refuses the pair.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..boxes import Boxes, centres, cover, iou, sizes

HIT, FALSE_ALARM, IGNORED = 1, 0, -1


def _iou_rule(found: Boxes, truth: Boxes) -> Boxes:
    """Pascal VOC's: intersection over union of at least a half."""
    return iou(found, truth) - 0.5


def _uiuc_rule(found: Boxes, truth: Boxes) -> Boxes:
    """Agarwal, Awan and Roth's: the errors in x, y and width lie in an ellipsoid a quarter of the size."""
    widths = sizes(truth)[:, 0]
    width_errors = (sizes(found)[:, :1] - widths) / widths
    squared_offsets: Boxes = (_offsets(found, truth) ** 2).sum(axis=2)
    return 1 - 16 * squared_offsets - 16 * width_errors**2


def _ism_rule(found: Boxes, truth: Boxes) -> Boxes:
    """Leibe, Seemann and Schiele's: each covers over half of the other, and the centres are close."""
    offsets = _offsets(found, truth)
    slack = 0.25 - np.hypot(offsets[..., 0], offsets[..., 1])
    mutual_cover = np.minimum(cover(found, truth), cover(truth, found).T)
    return np.where((mutual_cover > 0.5) & (slack > 0), slack, -1.0)


def _offsets(found: Boxes, truth: Boxes) -> Boxes:
    """From each object's centre to each detection's, in the object's widths and heights: (N, M, 2)."""
    return (centres(found)[:, None] - centres(truth)) / sizes(truth)


RULES: dict[str, Callable[[Boxes, Boxes], Boxes]] = {"iou": _iou_rule, "uiuc": _uiuc_rule, "ism": _ism_rule}


def checked_rule(rule: str) -> str:
    if rule.lower() not in RULES:
        raise ValueError(f"the rule must be one of {', '.join(RULES)}, not {rule!r}")
    return rule.lower()


def match(xyxy_best_first: Boxes, truth: Boxes, ignore: Boxes, rule: str = "iou") -> NDArray[np.int8]:
    """Each detection's outcome: `HIT`, `FALSE_ALARM`, or `IGNORED` if it claims no object and at least
    half of it lies in one `ignore` region."""
    return match_objects(xyxy_best_first, truth, ignore, rule)[0]


def match_objects(
    xyxy_best_first: Boxes, truth: Boxes, ignore: Boxes, rule: str
) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    """`match`, and for each hit, in order, the index of its object."""
    quality_of = RULES[checked_rule(rule)]
    found = np.asarray(xyxy_best_first, np.float64)
    outcomes, claims = np.full(len(found), FALSE_ALARM, np.int8), np.empty(0, np.int64)
    if len(found) and len(ignore):
        outcomes[(cover(found, ignore) >= 0.5).any(axis=1)] = IGNORED
    if len(found) and len(truth):
        quality = quality_of(found, np.asarray(truth, np.float64))
        claims = _core.match_greedily(np.ascontiguousarray(quality, np.float64))
        outcomes[claims >= 0] = HIT
    return outcomes, claims[claims >= 0]
