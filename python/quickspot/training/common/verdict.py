"""What the held-out images say of a detector: its figures, how sure they are, and whether it learnt much."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.boxes import Boxes, areas, iou
from ...evaluation.matching import FALSE_ALARM, HIT
from ...model.bundle import HeldOut
from .split import MIN_LABELLED_IMAGES, Split, effective_count

# The normal quantile of a 95% interval, and the terms in 1/n and 1/n² that make it about Student's.
Z, STUDENT_TERMS = 1.96, (2.4, 3.0)
POOR_F = 0.5
# A constant box scores "as well" within this much F. So many of the labelled boxes are tried as that box.
CONSTANT_MARGIN, CONSTANT_TRIES = 0.05, 100
# Beside an object with this share of its photo there is no room for another window of its size.
FILLING_SHARE = 0.4
# The least share of the photos that should have such room.
MIN_ROOMY = 0.1


class ImageScore(NamedTuple):
    """One held-out image, or a copy of it, at the default confidence."""

    image: int
    hits: int
    false_alarms: int
    objects: int

    @classmethod
    def of(
        cls, image: int, log_odds: NDArray[np.floating], outcomes: NDArray[np.int8], objects: int
    ) -> "ImageScore":
        kept = outcomes[log_odds >= 0]
        return cls(image, int((kept == HIT).sum()), int((kept == FALSE_ALARM).sum()), objects)


def held_out_figures(tallies: Sequence[ImageScore], parts: Split) -> HeldOut:
    images, hits, false_alarms, objects = np.array(tallies).T
    distinct = len(np.unique(images))
    copies = len(images) / distinct
    _, groups = np.unique(parts.groups[images], return_inverse=True)
    successes, trials = (np.bincount(groups, each) / copies for each in (hits, objects + false_alarms))
    # The patches in a mosaic have nothing to do with each other.
    interval = f_interval(successes, trials, is_clustered=not parts.dataset.patches)
    return HeldOut(
        precision=float(hits.sum() / max(1, hits.sum() + false_alarms.sum())),
        recall=float(hits.sum() / max(1, objects.sum())),
        objects=round(objects.sum() / copies),
        images=distinct,
        f_interval=interval,
        novelty=parts.novelty,
        groups=round(effective_count(groups)),
    )


def f_interval(
    hits: NDArray[np.floating], trials: NDArray[np.floating], is_clustered: bool = True
) -> tuple[float, float]:
    """A 95% interval for F, from each group's hits, and its objects plus false alarms.

    F is 2p / (1 + p), where p is hits over trials. p gets Wilson's interval, with the number of trials cut by
    as much as the groups differ beyond chance (Korn and Graubard, 1998).
    """
    count, groups, z = float(trials.sum()), np.count_nonzero(trials), Z
    if not count:
        return 0.0, 1.0
    share = float(hits.sum()) / count
    if is_clustered and groups > 1:
        variance = groups / (groups - 1) * float(((hits - share * trials) ** 2).sum()) / count**2
        count = min(count, share * (1 - share) / variance) if variance else count
        freedom = max(1, effective_count(np.arange(len(trials)), trials) - 1)
        z += STUDENT_TERMS[0] / freedom + STUDENT_TERMS[1] / freedom**2
    middle, reach = (
        share + z**2 / (2 * count),
        z * np.sqrt(share * (1 - share) / count + (z / count) ** 2 / 4),
    )
    low, high = (np.array([middle - reach, middle + reach]) / (1 + z**2 / count)).clip(0, 1).tolist()
    return 2 * low / (1 + low), 2 * high / (1 + high)


def weaknesses(photos: Sequence[tuple[tuple[int, int], Boxes]], held_out: HeldOut | None) -> list[str]:
    """Notes on why the model may have learnt little, from each photo's (width, height) and boxes."""
    relative = [boxes / np.tile(size, 2) for size, boxes in photos]
    notes = []
    if np.mean([areas(boxes).max(initial=0) < FILLING_SHARE for boxes in relative]) < MIN_ROOMY:
        notes.append(
            "the objects fill their photos, so there was almost no background to learn from, and the model "
            "may fire on anything: add photos without the object (--negatives), and some from further away"
        )
    if held_out is None:
        return notes
    constant = constant_box_f(relative) if len(relative) >= MIN_LABELLED_IMAGES else 0
    if constant >= max(held_out.f - CONSTANT_MARGIN, POOR_F):
        notes.append(
            f"the same box in every photo would score F {constant:.2f}, so the model's {held_out.f:.2f} does "
            "not show that it can find the object: add photos with it in other places and sizes"
        )
    if held_out.f < POOR_F:
        what = "photos from more scenes" if held_out.novelty == "scenes" else "more labelled images"
        notes.append(
            f"the model has learnt little (F {held_out.f:.2f} on held-out images): add {what}, and check "
            "that every object has a box, since one without is learnt as background"
        )
    return notes


def constant_box_f(photos: Sequence[Boxes]) -> float:
    """The F-measure of the best single box, given as the answer for every photo."""
    boxes = np.concatenate(photos)
    tried = boxes[:: max(1, len(boxes) // CONSTANT_TRIES)]
    hits = np.sum([(iou(tried, truth) >= 0.5).any(axis=1) for truth in photos], axis=0)
    return float(2 * hits.max(initial=0) / (len(photos) + len(boxes)))
