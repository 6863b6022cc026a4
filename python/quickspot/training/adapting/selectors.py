"""Adapting selectors to one scene: online feature selection on its false alarms, mixed with its objects."""

import numpy as np

from ...model.boosted import BoostedModel
from ...model.classifiers import SelectorClassifier
from ..common.calibration import calibrate
from ..common.context import TrainingContext
from ..common.sampling import Jitter, Placements, pick_objects, poses_at, read_samples
from ..selectors.bootstrap import Bootstrap
from ..selectors.online import boost_online, with_selectors
from ..selectors.samples import Crops, SelectorSamples
from ..selectors.scanning import hard_negatives, jitter_of, with_rejection_thresholds

# Each round mines with what the rounds before it have learnt.
ROUNDS, NEGATIVES_EACH = 12, 300
MAX_COPIES = 20
POSITIVES = 1000


def with_online_updates(
    model: BoostedModel,
    classifier: SelectorClassifier,
    context: TrainingContext,
    mirror: bool,
    negatives_only: bool,
) -> BoostedModel:
    """The model after rounds of mining and online boosting, recalibrated. `negatives_only` updates on false
    alarms alone, as in Possegger's thesis (2011).
    """
    sampler, jitter = classifier.features.compile(), jitter_of(classifier.window, classifier.overlap)

    def crops_at(picks: Placements, jitter: Jitter) -> Crops:
        poses = poses_at(picks, classifier.window, jitter, mirror, context.random)
        none = np.empty((0, sampler.crop_length), np.uint8)
        return np.concatenate([none, *read_samples(context.scenes, picks, poses, sampler)])

    object_crops = crops_at(pick_objects(context, POSITIVES, MAX_COPIES), jitter)
    objects = SelectorSamples(classifier.features, len(object_crops), 0)
    objects.put(np.arange(len(object_crops)), [object_crops])
    bootstrap = Bootstrap(classifier, object_crops) if negatives_only else None
    for number in range(1, ROUNDS + 1):
        negatives = crops_at(hard_negatives(context, classifier, NEGATIVES_EACH), Jitter())
        if bootstrap:
            classifier = bootstrap.update(classifier, negatives, context.random)
        else:
            positives = object_crops[context.random.choice(len(object_crops), len(negatives))]
            order = context.random.permutation(2 * len(negatives))
            mixed = np.concatenate([positives, negatives])[order]
            classifier = boost_online(classifier, mixed, order < len(positives))
        # Rejection thresholds only save time, so they follow the scene's objects even with `negatives_only`.
        classifier = with_rejection_thresholds(classifier, objects.traces(classifier))
        context.report("Selecting features online", number, ROUNDS)
    (branch, *_) = with_selectors(model, classifier).branches
    calibration = calibrate(branch, context.scenes, context.objects, context.camera, context.report)
    return calibration.apply(branch)
