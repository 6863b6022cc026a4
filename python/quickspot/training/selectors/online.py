"""Online feature selection (Grabner and Bischof, 2006): selectors that go on learning, a sample at a time."""

from __future__ import annotations  # or help() spells out NumPy's types

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _core
from ...base.flow import GIVEN, frame_flow
from ...base.images import AnyImage, grey_or_bgr
from ...detection.detector import Detector
from ...model.boosted import BoostedModel
from ...model.classifiers import SelectorClassifier

# Samples are evaluated this many at a time, which bounds the memory of their integral tables.
BATCH = 256
# Each weak classifier's answer for each sample, shaped (weak classifiers, samples).
Votes = NDArray[np.bool_]


def selectors_of(model: BoostedModel) -> SelectorClassifier | None:
    """The classifier of a model that `Selectors` trained. Its stages all share it."""
    classifier = model.branches[0].stages[0].classifier
    return classifier if isinstance(classifier, SelectorClassifier) else None


def with_selectors(model: BoostedModel, classifier: SelectorClassifier) -> BoostedModel:
    first, *others = model.branches
    stages = tuple(replace(stage, classifier=classifier) for stage in first.stages)
    return replace(model, branches=(replace(first, stages=stages), *others))


def boost_online(
    classifier: SelectorClassifier, crops: NDArray[np.uint8], is_object: NDArray[np.bool_]
) -> SelectorClassifier:
    """The classifier after online boosting on these samples, in order."""
    return learnt(classifier, votes_on(classifier, crops) == is_object)


def votes_on(classifier: SelectorClassifier, crops: NDArray[np.uint8]) -> Votes:
    reader, weak_classifiers = classifier.features.compile(), classifier.weak_classifiers
    votes = [np.empty((len(weak_classifiers.rows), 0), bool)]
    for start in range(0, len(crops), BATCH):
        batch = crops[start : start + BATCH]
        tables = _core.SelectorSamples(reader, len(batch))
        tables.put(list(range(len(batch))), batch)
        votes.append(tables.votes((weak_classifiers.rows, weak_classifiers.parameters)))
    return np.hstack(votes)


def learnt(classifier: SelectorClassifier, are_right: Votes) -> SelectorClassifier:
    """The classifier after online boosting on samples that each weak classifier got right or wrong."""
    tallies = _core.Tallies(classifier.tallies)
    if are_right.size:
        tallies.learn(np.ascontiguousarray(are_right.T))
    return replace(classifier, tallies=tallies.counts.reshape(classifier.tallies.shape))


class OnlineSelectors:
    """Online boosting for a detector that `Selectors` trained.

    It keeps no samples, only each weak classifier's tally of right and wrong answers. Each selector
    switches to whichever of its weak classifiers has the lowest error, offline and online together.

    Args:
        detector: the detector to start from. It is not changed.

    Example:
        learner = qs.OnlineSelectors(detector)
        learner.update(image, [310, 80, 350, 180], False)
        detector = learner.detector()
    """

    def __init__(self, detector: Detector) -> None:
        if not isinstance(detector, Detector):
            raise TypeError(f"OnlineSelectors needs a Detector, not {type(detector).__name__}")
        model = detector.record.model
        if not isinstance(model, BoostedModel) or (classifier := selectors_of(model)) is None:
            raise ValueError("only selectors learn online: train the detector with Selectors()")
        self._bundle, self._model, self._classifier = detector.record, model, classifier

    def update(
        self,
        image: AnyImage,
        box: ArrayLike,
        is_object: bool,
        *,
        background: AnyImage | None = None,
        flow: ArrayLike | None = None,
    ) -> None:
        """Learns from one labelled box.

        Args:
            image: uint8, grey (H, W) or BGR (H, W, 3).
            box: x1, y1, x2, y2 in pixels.
            is_object: True for a positive, False for a negative.
            background: the empty scene, of the image's size, for the `background` family.
            flow: the image's optical flow, (H, W, 2) in pixels, for the `mbh` and `imh` families. Without
                it or `background`, those families see what they would in a stream's first frame.
        """
        corners = np.asarray(box, np.float32)
        if corners.shape != (4,) or not np.isfinite(corners).all() or (corners[:2] >= corners[2:]).any():
            raise ValueError(f"box must be x1, y1, x2, y2 with x1 < x2 and y1 < y2, not {box!r}")
        if not isinstance(is_object, bool | np.bool_):
            raise TypeError(f"is_object must be True or False, not {is_object!r}")
        image = grey_or_bgr(image)
        if (corners[2:] <= 0).any() or (corners[:2] >= image.shape[1::-1]).any():
            raise ValueError(f"box {corners.tolist()} is outside the {image.shape[1]}x{image.shape[0]} image")
        background_frame = None if background is None else _core.Frame(grey_or_bgr(background), True)
        frame = _core.Frame(image, True, background_frame, frame_flow(GIVEN, image, None, flow))
        pose = self._classifier.window.compile().fit(corners[None])
        crop = self._classifier.features.compile().sample(frame, pose)
        self._classifier = boost_online(self._classifier, crop, np.array([is_object]))

    def detector(self) -> Detector:
        """A new detector with all updates so far. Its calibration is the original's."""
        model = with_selectors(self._model, self._classifier)
        return Detector(replace(self._bundle.with_model(model), held_out=None))
