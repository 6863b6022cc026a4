"""Training a boosted model on prepared scenes: a branch for each window shape, and a head for each group of
classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..model.boosted import BoostedModel, ClassGroup, ScaleBranch
from ..model.bundle import HeldOut
from ..model.settings import Selectors, Trees
from .common.calibration import DEFAULT_SUPPRESSION, Result, calibrate_together, raw_results
from .common.context import TrainingContext
from .common.geometry import measure_objects
from .common.shapes import aspect_bands
from .common.split import Split
from .common.verdict import held_out_figures
from .selectors.offline import train_selectors
from .trees.class_head import train_head
from .trees.label_check import cross_validated_margins, without_suspect_labels
from .trees.train import train_trees

# With fewer objects than this, training again with the held-out ones is worth its time.
REFIT_BELOW = 400


@dataclass(frozen=True, eq=False)
class BranchTrainer:
    """Trains one branch, on any fold. `context` has all the scenes, with only this window's objects."""

    group: int
    shape: int
    context: TrainingContext

    def learn(self, settings: Trees | Selectors, parts: Split, fold: int | None) -> ScaleBranch:
        context = _on(self.context, parts, fold)
        branch = (
            train_trees(context, settings)
            if isinstance(settings, Trees)
            else train_selectors(context, settings)
        )
        return replace(branch, group=self.group, shape=self.shape)

    def has_objects_in(self, images: Sequence[int]) -> bool:
        return bool(self.context.objects.suits(self.context.scenes.only(images).boxes()).any())


def train_boosted(
    groups: dict[tuple[int, ...], TrainingContext], settings: Trees | Selectors, parts: Split
) -> tuple[BoostedModel, HeldOut | None]:
    """Fits a model for each fold, calibrates on what they held out, and perhaps refits on all the images.

    `groups` has, for the ids of each group's classes, all the scenes with only that group's objects.
    """
    contexts = list(groups.values())
    first, trainers = contexts[0], _trainers(contexts, settings, parts)
    branches = [trainer.learn(settings, parts, 0) for trainer in trainers]
    model, held_out = BoostedModel(tuple(branches), DEFAULT_SUPPRESSION), None
    if parts.folds:
        planes = tuple(each.camera.plane for each in contexts if each.camera)
        camera = first.camera and replace(first.camera, group_planes=planes)
        # A real test counts every box, unless the user has limited the search.
        is_limited = camera or settings.min_height
        results: list[list[Result]] = [[] for _ in trainers]
        for fold, images in enumerate(parts.folds):
            for trainer, branch, own in zip(trainers, branches, results, strict=True):
                group, can_learn = contexts[trainer.group], trainer.has_objects_in(parts.training(fold))
                trial = trainer.learn(settings, parts, fold) if fold and can_learn else branch
                sought = group.objects if is_limited else None
                found = raw_results(trial, group.scenes.only(images), sought, camera, first.progress)
                # If all of a window's objects are in this fold, a model of the others would find none.
                own += found if can_learn else [each.without_boxes() for each in found]
        calibration = calibrate_together(
            results, [each.group for each in trainers], parts.dataset.in_time_order, camera is not None
        )
        branches = [
            trainer.learn(settings, parts, None)
            if _refits(settings, parts, trainer.context.scenes.object_count)
            else branch
            for trainer, branch in zip(trainers, branches, strict=True)
        ]
        model, held_out = calibration.apply(*branches), held_out_figures(calibration.tallies, parts)
    else:
        first.notes.append("no images were held out, so confidences are not calibrated")
    named = [_class_group(context, class_ids, settings, parts) for class_ids, context in groups.items()]
    if held_out and (are_right := [each for _, own in named for each in own]):
        held_out = replace(held_out, named=float(np.mean(are_right)))
    classes = first.scenes.dataset.classes
    return replace(model, classes=classes, groups=tuple(group for group, _ in named)), held_out


def _on(context: TrainingContext, parts: Split, fold: int | None) -> TrainingContext:
    """The context for training without the images of a `fold`, or, with None, for a refit."""
    if fold is None:
        return replace(context, notes=[], prefix=f"{context.prefix}On all images: ")
    if len(parts.folds) > 1:
        prefix = f"{context.prefix}Fold {fold + 1} of {len(parts.folds)}: "
        context = replace(context, notes=[] if fold else context.notes, prefix=prefix)
    return replace(context, scenes=context.scenes.only(parts.training(fold)))


def _refits(settings: Trees | Selectors, parts: Split, objects: int) -> bool:
    return parts.needs_refit or objects < REFIT_BELOW if settings.refit is None else settings.refit


def _trainers(
    groups: Sequence[TrainingContext], settings: Trees | Selectors, parts: Split
) -> list[BranchTrainer]:
    # Rotated copies have every aspect ratio, and patches only one.
    can_vary = isinstance(settings, Trees) and not (settings.rotate or parts.dataset.patches)
    max_shapes = settings.shapes if isinstance(settings, Trees) and can_vary else 1
    trainers = []
    for group, context in enumerate(groups):
        bands = aspect_bands(context.scenes.only(parts.training()), max_shapes)
        for shape, band in enumerate(bands):
            own = context
            if len(bands) > 1:
                objects = measure_objects(band.select(context.scenes), settings, any_size=False)
                own = replace(context, scenes=band.widened().select(context.scenes), objects=objects)
            context.notes.extend(own.objects.notes)
            trainers.append(BranchTrainer(group, shape, own))
    if len(trainers) == 1:
        return trainers
    return [
        replace(each, context=replace(each.context, objects=each.context.objects.aligned(), prefix=prefix))
        for number, each in enumerate(trainers, 1)
        for prefix in [f"Window {number} of {len(trainers)}: "]
    ]


def _class_group(
    context: TrainingContext, class_ids: tuple[int, ...], settings: Trees | Selectors, parts: Split
) -> tuple[ClassGroup, list[bool]]:
    """The group with its head, and whether each object is named rightly in cross-validation."""
    if len(class_ids) == 1 or not isinstance(settings, Trees):
        return ClassGroup(class_ids), []
    scenes, are_right = context.scenes, []
    if parts.folds:
        margins = cross_validated_margins(context, settings, class_ids, parts.groups)
        are_right = (margins[~np.isnan(margins)] == 0).tolist()
        scenes = without_suspect_labels(scenes, margins, context.notes)
    head = train_head(replace(context, scenes=scenes), settings, class_ids)
    heights: tuple[float, ...] = ()
    if context.camera and (plane := context.camera.plane):
        boxes, ids = context.scenes.boxes(), context.scenes.class_ids()
        heights = tuple(plane.relative_height(boxes[ids == each]) for each in class_ids)
    return ClassGroup(class_ids, head, heights), are_right
