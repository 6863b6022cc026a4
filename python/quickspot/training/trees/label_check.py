"""Cross-validating a class head, which scores it and shows which labels are wrong.

Boosting learns every label by heart, so one knight labelled as a rook spoils the knights around it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...model.settings import Trees
from ..common.context import TrainingContext
from ..common.scenes import Scenes
from .class_head import QUICK_BOOSTING, train_head

FOLDS = 3
# A label is suspect if a head that did not see it prefers another class by these log-odds.
SUSPECT_MARGIN = 9.0
# If more than this share of a class is suspect, it is the head that fails, and every label stays.
MAX_SUSPECT = 0.15


def cross_validated_margins(
    context: TrainingContext, settings: Trees, class_ids: Sequence[int], groups: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each of the scenes' boxes, the log-odds by which a head trained on other images prefers another
    class: 0 if it is named rightly, and NaN if no other images have boxes. `groups` are those of `Split`."""
    scenes = context.scenes
    images = sorted({scene.image for scene in scenes.items if context.objects.suits(scene.boxes).any()})
    # A video's neighbouring frames repeat each other, so they stay together.
    order = np.array(images, int) if scenes.dataset.in_time_order else context.random.permutation(images)
    owners = np.repeat([scene.image for scene in scenes.items], [len(scene.boxes) for scene in scenes.items])
    margins = np.full(len(owners), np.nan)
    for number, fold in enumerate(_folds(order, groups), 1):
        others = replace(context, scenes=scenes.only(set(images) - set(fold)), prefix=f"Fold {number}: ")
        head, tests = train_head(others, settings, class_ids, QUICK_BOOSTING).compile(), scenes.only(fold)
        frames = tests.frames(range(len(tests)))
        logits = np.vstack([head.logits(frame, scene.boxes.astype(np.float32)) for scene, frame in frames])
        own = logits[np.arange(len(logits)), np.searchsorted(class_ids, tests.class_ids())]
        margins[np.isin(owners, fold)] = logits.max(axis=1) - own
    return margins


def _folds(images: NDArray[np.int64], groups: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """About equal parts of `images`, in their order, but with each group where its first image is. Otherwise
    a photo's copies would vouch for its labels."""
    if len(images) < FOLDS:
        return []
    _, firsts, group_of = np.unique(groups[images], return_index=True, return_inverse=True)
    places = np.empty(len(images), int)
    places[np.argsort(firsts[group_of], kind="stable")] = np.arange(len(images))
    fold_of = places[firsts[group_of]] * FOLDS // len(images)
    return [images[fold_of == each] for each in np.unique(fold_of)] if np.ptp(fold_of) else []


def without_suspect_labels(scenes: Scenes, margins: NDArray[np.float64], notes: list[str]) -> Scenes:
    """Without the boxes whose `cross_validated_margins` say that they are of another class."""
    ids, is_suspect = scenes.class_ids(), margins > SUSPECT_MARGIN
    is_suspect &= (np.bincount(ids, is_suspect) <= MAX_SUSPECT * np.bincount(ids))[ids]
    by_scene = np.split(is_suspect, np.cumsum([len(scene.boxes) for scene in scenes.items[:-1]]))
    pairs = list(zip(scenes.items, by_scene, strict=True))
    suspects = [(scene, index) for scene, own in pairs if not scene.is_copy for index in np.flatnonzero(own)]
    if suspects:
        scene, index = suspects[0]
        assert scene.class_id is not None
        x, y = scene.boxes[index, :2]
        notes.append(
            f"boxes that look like another class than their label were left out of learning the classes: "
            f"{len(suspects)}, such as the {scenes.dataset.classes[scene.class_id[index]]!r} "
            f"at {x:.0f},{y:.0f} in {scenes.name_of(scene)}"
        )
    return replace(scenes, items=[scene.keeping(~own) for scene, own in pairs])
