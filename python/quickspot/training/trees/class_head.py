"""Training the head that names a box's class: gradient boosting of the softmax loss (Friedman, 2001), with
a value for each class in every leaf.

The split search knows only two sides. So for each tree the classes are dealt at random into two teams, with a
pair that is still confused on opposite sides. The leaves then take a Newton step for every class.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...model.classifiers import Channels, ClassHead
from ...model.settings import Trees
from ..common.context import TrainingContext
from ..common.sampling import Jitter, pick_named_objects, poses_at, read_samples
from .boosting import (
    LEAF_RANGE,
    TREES_PER_POOL,
    BoostingParameters,
    Pairs,
    draw_working_set,
)
from .feature_pool import FeaturePool, channel_names
from .samples import Samples

# Many small steps, each from few candidates, lean on more features and so name new objects better.
BOOSTING = BoostingParameters(1024, 4, 0.1, candidates=96, working_set=1500, target_loss=2e-4)
# In half the time, for heads that are only tested.
QUICK_BOOSTING = replace(BOOSTING, trees=512, shrinkage=0.2, candidates=192)
# About the error of a detector's final boxes.
JITTER = Jitter(0.45, 0.06, 0.04)
MAX_COPIES = 40
# Classes differ in finer detail than objects and background do. Large cells of an enlarged crop keep that
# detail better than small cells do.
CELL, ENLARGEMENT = 4, 1.5
# The cells of context on each side of the object, and the object's greatest area in cells.
MARGIN, MAX_CELLS = 2, 500
# Added to a leaf's curvature, as a share of that of all the samples, to pull light leaves toward 0.
RIDGE = 2e-3


def train_head(
    context: TrainingContext,
    settings: Trees,
    class_ids: Sequence[int],
    boosting: BoostingParameters = BOOSTING,
) -> ClassHead:
    """A head for the classes `class_ids`, ascending, which must include those of all the scenes' boxes."""
    names = channel_names(settings.features, context.scenes.has_colour, cheap=True)
    # Motion and foreground say that something is there, not what it is, and a photo has neither.
    names = tuple(name for name in names if name not in ("foreground", "mbh", "imh")) or names
    height = ENLARGEMENT * context.objects.usual_height
    channels = Channels(context.objects.window(CELL, height, MARGIN, MAX_CELLS), names)
    sampler = channels.compile()
    picks, ids = pick_named_objects(context, settings.positives, MAX_COPIES)
    poses = poses_at(picks, channels.window, JITTER, settings.mirror, context.random)
    samples = Samples(sampler.feature_count + 1, len(picks), 0)
    samples.add(read_samples(context.scenes, picks, poses, sampler))
    parameters = replace(boosting, trees=min(boosting.trees, settings.trees))
    splits, leaves = _boost(
        samples,
        np.equal.outer(class_ids, ids),
        parameters,
        FeaturePool(channels, settings.features, context.random),
        context.random,
        partial(context.report, "Learning the classes"),
    )
    return ClassHead(channels, splits, leaves, parameters.unit, (0.0,) * len(class_ids), settings.mirror)


def _boost(
    samples: Samples,
    is_of_class: NDArray[np.bool_],
    parameters: BoostingParameters,
    draw_pairs: Callable[[int], Pairs],
    random: np.random.Generator,
    report: Callable[[int, int], None],
) -> tuple[NDArray[np.int32], NDArray[np.int8]]:
    """The splits and leaves of a `ClassHead`. `is_of_class` is shaped (classes, samples)."""
    logits = np.zeros(is_of_class.shape)
    residuals, curvatures = _derivatives(logits, is_of_class)
    splits: list[NDArray[np.int32]] = []
    leaves: list[NDArray[np.int8]] = []
    while len(leaves) < parameters.trees:
        errors = np.abs(residuals).sum(axis=0) / 2
        if errors.mean() < parameters.target_loss:
            break
        rows, chances = draw_working_set(errors / errors.sum(), parameters.working_set, random)
        pool = _core.Pool(samples.columns, rows, draw_pairs(parameters.pool_size))
        for _ in range(TREES_PER_POOL):
            blocks = parameters.draw_blocks(random)
            splits.append(pool.grow(_team_weights(residuals[:, rows] / chances, random), blocks))
            reached = _core.route(samples.columns, splits[-1], samples.count).astype(np.intp)
            slope, curvature = (
                np.array([np.bincount(reached, row, 1 << parameters.depth) for row in each])
                for each in (residuals, curvatures)
            )
            step = slope / (curvature + RIDGE * curvature.sum() + 1e-12)
            values = np.round((step / LEAF_RANGE).clip(-1, 1) * _core.MAX_LEAF)
            leaves.append(values.T.astype(np.int8))
            logits += (parameters.unit * values).take(reached, axis=1)
            residuals, curvatures = _derivatives(logits, is_of_class)
        report(min(len(leaves), parameters.trees), parameters.trees)
    report(parameters.trees, parameters.trees)
    return np.concatenate(splits), np.array(leaves)


def _derivatives(
    logits: NDArray[np.float64], is_of_class: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Minus the gradient of the softmax loss, and the diagonal of its Hessian."""
    chances = np.exp(logits - logits.max(axis=0))
    chances /= chances.sum(axis=0)
    return is_of_class - chances, chances * (1 - chances)


def _team_weights(residuals: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int32]:
    """Signed weights for the split search: how much each sample needs one team's logits raised."""
    errors = np.abs(residuals).sum(axis=0) + 1e-300
    confused = residuals[:, random.choice(len(errors), p=errors / errors.sum())]
    teams = random.choice([-1.0, 1.0], len(residuals))
    teams[[confused.argmax(), confused.argmin()]] = 1, -1
    weights = (teams[:, None] * residuals).sum(axis=0)
    return np.asarray(weights * (2**30 / max(np.abs(weights).sum(), 1e-30)), np.int32)
