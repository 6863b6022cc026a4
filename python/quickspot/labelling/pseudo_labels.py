"""Pseudo-labels: a detector's own boxes on some footage, as far as they can be trusted.

A box is sure if the detector is confident of it and it moves: it stands out from the background, or its track
travels. The second is all there is to go by where a crowd or a swaying camera spoils the background. A track
with enough sure boxes is an object, and carries that label to the frames in which the detector was unsure of
it or missed it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes
from ..base.detections import Detections, confidence_of
from ..base.progress import Progress
from ..detection.detector import Detector
from ..model.boosted import BoostedModel
from ..model.bundle import ModelBundle
from .background import thumbnail_of
from .footage import PAUSE, Footage
from .motion.movers import Motion
from .tracks import Track, by_frame, link

# Log-odds in a stream. Above SURE a moving box is an object, and above POSSIBLE it may be one. A box that is
# part of the background is clutter, unless it is above STANDING: then someone may have stood there all along.
SURE, POSSIBLE, STANDING = 2.0, -3.5, 5.0
# The share of a box that is foreground: above the first if it moves, and under the second if it is clutter.
MOVING, STILL = 0.2, 0.1
# A track is an object if this many of its boxes are sure, and this share of them.
MIN_SURE, MIN_SURE_SHARE = 3, 0.25
# Where tracks hold less than this share of the sure boxes, tracking has failed.
MIN_TRACKED_SHARE = 0.5
# The most that moving adds to a box's log-odds.
MAX_BONUS = 4.0


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """`objects` are the trusted tracks. `possible` has each frame's boxes that are not to be learnt as
    background."""

    objects: list[Track]
    possible: list[Boxes]


def detect_in(
    footage: Footage,
    model: BoostedModel,
    report: Progress,
    step: str,
    is_wanted: NDArray[np.bool_] | None = None,
) -> list[Detections]:
    """What a stream of `model`, which has a camera, finds in each frame, unsure boxes too. A frame that is
    not wanted gets none."""
    assert model.camera
    found: list[Detections] = []
    for indices, background in footage.by_segment():
        camera = replace(model.camera, scene=thumbnail_of(background))
        detector, last = Detector(ModelBundle(replace(model, camera=camera), "object")), -np.inf
        for index in indices:
            if is_wanted is not None and not is_wanted[index]:
                found.append(Detections.empty(detector.classes))
                last = -np.inf
                continue
            shot = footage.shots[index]
            if shot.seconds - last >= PAUSE:
                stream = detector.stream(
                    min_confidence=float(confidence_of(np.array([POSSIBLE], np.float32))[0])
                )
            found.append(stream.detect(shot.image, previous=shot.previous))
            last = shot.seconds
            report(step, len(found), len(footage))
    report(step, len(found), len(footage))
    return found


def pseudo_labels(
    found: list[Detections], footage: Footage, motion: Motion, is_timid: bool = False
) -> PseudoLabels:
    """`is_timid` is for selectors, which seldom reach that confidence unaided: their moving boxes are raised
    until half of the frames that have any have a sure one."""
    shares = [motion.share_in(index, each.xyxy) for index, each in enumerate(found)]
    if is_timid:
        found = _with_motion_bonus(found, shares)
    pairs = list(zip(found, shares, strict=True))
    tracks = link(found, footage.seconds)
    objects = [part for track in tracks if (part := _trusted(track, motion))]
    sure = [each[(each.score > SURE) & (share > MOVING)] for each, share in pairs]
    if sum(len(track.frames) for track in objects) < MIN_TRACKED_SHARE * sum(map(len, sure)) and not any(
        mover.track.travels for mover in motion.movers
    ):
        # The frames are too far apart to track through, so each sure box stands by itself.
        objects = [
            Track(
                np.array([index]),
                each.xyxy[[row]].astype(float),
                each.confidence[[row]],
                int(each.class_id[row]),
            )
            for index, each in enumerate(sure)
            for row in range(len(each))
        ]
    possible = [each.xyxy[each.score > np.where(share > STILL, POSSIBLE, STANDING)] for each, share in pairs]
    travellers = by_frame([track for track in tracks if track.travels], len(found))
    return PseudoLabels(
        objects, [np.vstack([own, boxes]) for own, (boxes, _) in zip(possible, travellers, strict=True)]
    )


def _trusted(track: Track, motion: Motion) -> Track | None:
    """The moving boxes from the track's first sure one to its last, if enough are sure."""
    boxes = zip(track.frames, track.boxes[:, None], strict=True)
    moves = np.array([track.travels or motion.share_in(index, box)[0] > MOVING for index, box in boxes])
    sure = track.frames[moves & (track.confidence > 1 / (1 + np.exp(-SURE)))]
    if len(sure) < max(MIN_SURE, MIN_SURE_SHARE * moves.sum()):
        return None
    return track[moves & (track.frames >= sure[0]) & (track.frames <= sure[-1])]


def _with_motion_bonus(found: list[Detections], shares: list[Boxes]) -> list[Detections]:
    moving = [share > MOVING for share in shares]
    best = [each.score[moves].max() for each, moves in zip(found, moving, strict=True) if moves.any()]
    bonus = np.clip(SURE - np.median(best), 0, MAX_BONUS) if best else 0
    scores = [
        (each.score + bonus * moves).astype(np.float32) for each, moves in zip(found, moving, strict=True)
    ]
    return [
        replace(each, score=new, confidence=confidence_of(new))
        for each, new in zip(found, scores, strict=True)
    ]
