"""Calibration on held-out images: the choice of NMS rule, and Platt scaling of scores into log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.boxes import Boxes
from ...base.progress import Progress
from ...evaluation.curve import Curve
from ...evaluation.matching import HIT, IGNORED, match
from ...model.boosted import BoostedModel, ScaleBranch, Suppression
from ...model.camera import Camera
from .geometry import ObjectGeometry
from .scenes import Scenes
from .verdict import ImageScore

# In NMS, boxes that score within this of the best one vote on its position.
VOTE_SPAN = 4.0
DEFAULT_SUPPRESSION = Suppression(0.4, 0.7, VOTE_SPAN)
OTHER_SUPPRESSIONS = (
    Suppression(0.2, 0.4, VOTE_SPAN),
    Suppression(0.3, 0.55, VOTE_SPAN),
    Suppression(0.45, 0.85, VOTE_SPAN),
    Suppression(0.55, 1.0, VOTE_SPAN),
)
# So that noise does not choose it, another rule must gain this much F-measure, and this many objects' worth.
# Average precision would not do: it rewards keeping duplicates, and once chose a rule that
# cost the person model four points of miss rate.
MIN_F_GAIN, MIN_OBJECTS_GAINED = 0.02, 1.5
# The held-out F-measure that is given up on a video, to lower the threshold.
VIDEO_ALLOWANCE = 0.02
# However poor the detector, the default confidence keeps no box with less chance than this of being right.
MIN_CHANCE = 0.2
# A Gaussian prior on the slope and shift, which holds them steady when there are few held-out boxes.
PRIOR = np.array([1.0, 0.0])
PRIOR_STRENGTH = np.array([1.0, 0.1])
# With several windows, one that found fewer held-out objects than this gets no scaling of its own.
MIN_HITS = 10

Scaling = tuple[float, float]


@dataclass(frozen=True)
class ScoreCalibration:
    """`slope` and `shift` scale all the scores, after any `scalings`, which are each branch's own."""

    slope: float
    shift: float
    suppression: Suppression
    tallies: Sequence[ImageScore]
    scalings: tuple[Scaling, ...] = ()

    def apply(self, *branches: ScaleBranch) -> BoostedModel:
        if self.scalings:
            branches = tuple(each.rescaled(*own) for each, own in zip(branches, self.scalings, strict=True))
        suppression = replace(self.suppression, vote_span=self.suppression.vote_span * self.slope)
        return BoostedModel(tuple(each.rescaled(self.slope, self.shift) for each in branches), suppression)


class Result(NamedTuple):
    """One scene's boxes before NMS, and what they are scored against."""

    boxes: NDArray[np.float32]
    scores: NDArray[np.float32]
    truth: Boxes
    ignore: Boxes
    image: int

    def without_boxes(self) -> "Result":
        return self._replace(boxes=self.boxes[:0], scores=self.scores[:0])


def calibrate(
    branch: ScaleBranch, scenes: Scenes, objects: ObjectGeometry, camera: Camera | None, report: Progress
) -> ScoreCalibration:
    """Runs `branch` on the held-out `scenes`, picks the NMS rule by F-measure, and fits the score scaling."""
    results = raw_results(branch, scenes, objects, camera, report)
    return calibrate_together([results], [0], scenes.dataset.in_time_order, camera is not None)


def calibrate_together(
    by_branch: Sequence[Sequence[Result]], groups: Sequence[int], is_video: bool, has_camera: bool
) -> ScoreCalibration:
    """`calibrate` from several windows' results on the same scenes. `groups` has each window's group."""
    scalings = tuple(map(_own_scaling, by_branch)) if len(by_branch) > 1 else ()
    if scalings:
        by_branch = [
            [each._replace(scores=slope * each.scores + shift) for each in own]
            for own, (slope, shift) in zip(by_branch, scalings, strict=True)
        ]
    results = [
        _pooled(same_scene)
        for group in sorted(set(groups))
        for same_scene in zip(
            *(own for own, its_group in zip(by_branch, groups, strict=True) if its_group == group),
            strict=True,
        )
    ]
    scenes, count = len(by_branch[0]), max(1, sum(len(each.truth) for each in results))
    copies_per_image = scenes / len({each.image for each in results})
    head_start = max(MIN_F_GAIN, MIN_OBJECTS_GAINED * copies_per_image / count)

    def merit(rule: Suppression) -> float:
        best_f = Curve.of(*_outcomes(results, rule), count, scenes).best_f
        return best_f + head_start * (rule == DEFAULT_SUPPRESSION)

    rule = max((DEFAULT_SUPPRESSION, *OTHER_SUPPRESSIONS), key=merit)
    scores, outcomes = _outcomes(results, rule)
    counted = outcomes != IGNORED
    slope, shift = fit_logistic(scores[counted], outcomes[counted] == HIT)
    if not has_camera:
        curve = Curve.of(slope * scores + shift, outcomes, count, scenes)
        shift -= _lowest_good_threshold(curve) if is_video else _best_threshold(curve)
    tallies = []
    for each in results:
        scores, outcomes = _outcomes([each], rule)
        tallies.append(ImageScore.of(each.image, slope * scores + shift, outcomes, len(each.truth)))
    # Each scene has a tally for each group of classes.
    sums = np.reshape(tallies, (-1, scenes, len(ImageScore._fields))).sum(axis=0)[:, 1:].tolist()
    by_scene = [ImageScore(each.image, *counts) for each, counts in zip(by_branch[0], sums, strict=True)]
    return ScoreCalibration(slope, shift, rule, by_scene, scalings)


def raw_results(
    branch: ScaleBranch,
    scenes: Scenes,
    objects: ObjectGeometry | None,
    camera: Camera | None,
    report: Progress,
) -> list[Result]:
    """What `branch` finds in the held-out `scenes`. With `objects`, boxes that do not suit it are ignored."""
    # Relit copies, and a camera's copies without background or flow, are not typical input.
    chosen = [
        index
        for index, scene in enumerate(scenes.items)
        if scene.augmentation.light is None and not (scene.is_copy and scene.is_from_camera)
    ]
    without_nms = BoostedModel((replace(branch, group=0),), Suppression(1.0))
    results: list[Result] = []
    for scene, boxes, scores in scenes.detections(
        without_nms, camera and camera.for_group(branch.group), chosen
    ):
        sought = objects.suits(scene.boxes) if objects else np.ones(len(scene.boxes), bool)
        ignore = np.vstack([scene.ignore, scene.boxes[~sought]])
        results.append(Result(boxes, scores, scene.boxes[sought], ignore, scene.image))
        report("Scoring held-out images", len(results), len(chosen))
    return results


def _pooled(same_scene: Sequence[Result]) -> Result:
    boxes, scores, *_ = zip(*same_scene, strict=True)
    return same_scene[0]._replace(boxes=np.vstack(boxes), scores=np.hstack(scores))


def _outcomes(results: Sequence[Result], rule: Suppression) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """The score and the outcome of each box that NMS keeps."""
    suppress = rule.compile().apply
    kept = [suppress(each.boxes, each.scores) for each in results]
    outcomes = [match(boxes, each.truth, each.ignore) for (boxes, _), each in zip(kept, results, strict=True)]
    return np.concatenate([scores for _, scores in kept]), np.concatenate(outcomes)


def _own_scaling(results: Sequence[Result]) -> Scaling:
    """Makes one window's scores comparable with the others'."""
    scores, outcomes = _outcomes(results, DEFAULT_SUPPRESSION)
    if np.count_nonzero(outcomes == HIT) < MIN_HITS:
        return 1.0, 0.0
    return fit_logistic(scores[outcomes != IGNORED], outcomes[outcomes != IGNORED] == HIT)


def _best_threshold(curve: Curve) -> float:
    """The log-odds above which a box raises the expected F-measure: those of half the best F (Lipton, Elkan
    and Narayanaswamy, 2014). This is steadier than the peak of a few objects' curve."""
    chance = max(curve.best_f / 2, MIN_CHANCE)
    return float(np.log(chance / (1 - chance)))


def _lowest_good_threshold(curve: Curve) -> float:
    """The lowest threshold whose F-measure is near the best, and at most 0.

    A video's held-out frames show the objects that were trained on, so new objects will score lower, and the
    background no higher. A fixed camera's stream needs no such allowance: it carries scores across frames.
    """
    return float(curve.thresholds[curve.f >= curve.best_f - VIDEO_ALLOWANCE].min(initial=0))


def fit_logistic(scores: NDArray[np.float32], is_hit: NDArray[np.bool_]) -> tuple[float, float]:
    """The slope and shift that turn scores into the log-odds of a hit (Platt, 1999), by Newton's method."""
    inputs = np.stack([scores.astype(float), np.ones(len(scores))])
    hits, misses = is_hit.sum(), (~is_hit).sum()
    targets = np.where(is_hit, (hits + 1) / (hits + 2), 1 / (misses + 2))

    def loss(fit: NDArray[np.float64]) -> float:
        logits = (fit[:, None] * inputs).sum(axis=0)
        return float(
            (np.logaddexp(0, logits) - targets * logits).sum()
            + (PRIOR_STRENGTH * (fit - PRIOR) ** 2).sum() / 2
        )

    fit = PRIOR
    for _ in range(30):
        probabilities = np.exp(-np.logaddexp(0, -(fit[:, None] * inputs).sum(axis=0)))
        gradient = (inputs * (probabilities - targets)).sum(axis=1) + PRIOR_STRENGTH * (fit - PRIOR)
        hessian = (inputs[:, None] * inputs * probabilities * (1 - probabilities)).sum(axis=2) + np.diag(
            PRIOR_STRENGTH
        )
        step = np.linalg.solve(hessian, gradient)
        fit = min((fit - step / 2**halvings for halvings in range(8)), key=loss)
    # A slope of 0 or less would turn the ranking upside down.
    return max(float(fit[0]), 0.05), float(fit[1])
