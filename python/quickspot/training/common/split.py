"""Which images train a detector, and which are held out to calibrate and score it.

Images that look alike are held out together. Where one part of the data would say too little, further folds
are held out in turn, each from a model of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...base.progress import Progress
from ...datasets.columns import Flags, Indices
from ...datasets.dataset import Dataset
from ...model.bundle import Novelty
from ...model.settings import Method, ShapeMethod
from .duplicates import Likeness
from .mosaics import mosaics

USUAL_SHARE = 0.2
# More held-out objects than this calibrate little better, and are missed in training.
ENOUGH_OBJECTS = 150
MIN_LABELLED_IMAGES = 5
# The data's thirds are held out in turn until they have this many objects and scenes.
FOLDS, MIN_OBJECTS, MIN_SCENES = 3, 100, 6
# A group is passed over if it would make the held-out part this many times as large as wanted.
MAX_EXCESS = 1.5
# No more than this share of a class's objects is held out at once.
MAX_CLASS_SHARE = 0.6
# A video is cut into this many segments, which count as independent of each other.
SEGMENTS = 25


@dataclass(frozen=True, eq=False)
class Split:
    """`folds` are the held-out images of each trial. `groups` has a number for each image, which those that
    look alike share. `needs_refit` says that a trial leaves out too much to be the final model."""

    dataset: Dataset
    folds: list[list[int]]
    groups: Indices
    novelty: Novelty = "images"
    needs_refit: bool = False

    def training(self, fold: int = 0) -> list[int]:
        """The images that are not in that fold."""
        return sorted(set(range(len(self.dataset.images))).difference(*self.folds[fold : fold + 1]))


def split(dataset: Dataset, settings: Method, random: np.random.Generator, report: Progress) -> Split:
    """Holds out the end of a video, or groups of photos. Patches become mosaics after they are split."""
    counts = np.array([len(image.boxes) for image in dataset.images], int)
    is_shape = isinstance(settings, ShapeMethod)
    parts = Split(dataset, [], np.arange(len(counts)))
    if settings.held_out != 0 and np.count_nonzero(counts) >= MIN_LABELLED_IMAGES:
        groups, novelty = _groups(dataset, counts > 0, report)
        # Shape models remember each object, and neighbouring files are often one object's frames.
        from_end = is_shape or novelty == "frames"
        units = np.arange(len(counts)) if novelty == "frames" else groups
        folds = [_one_part(units, counts, settings.held_out, from_end, random)]
        # A camera's training frames are altered for one split, and shape models take long to train.
        is_fixed = is_shape or settings.fixed_camera or settings.held_out or settings.refit is False
        needs_refit = not is_fixed and (
            counts[folds[0]].sum() < MIN_OBJECTS
            or folds[0].mean() > 1 / FOLDS
            or (novelty == "scenes" and USUAL_SHARE * effective_count(groups[counts > 0]) < MIN_SCENES)
        )
        if needs_refit:
            folds = _thirds(groups, counts, novelty, random)
        folds = [_sparing_rare_classes(fold, dataset, units) for fold in folds]
        if novelty in ("objects", "images"):
            folds.sort(key=lambda fold: -counts[fold].sum())  # so that fewer are needed
        held_out = [np.flatnonzero(fold).tolist() for fold in _as_needed(folds, groups, counts, novelty)]
        parts = Split(dataset, held_out, groups, novelty, needs_refit)
    # Mosaics would lose the masks that shape models need.
    return _as_mosaics(parts, random) if dataset.patches and not is_shape else parts


def effective_count(groups: Indices, weights: NDArray[np.floating] | None = None) -> float:
    """How many groups of equal size would say as much as these (Kish, 1965)."""
    sizes = np.bincount(groups, weights)
    return float(sizes.sum() ** 2 / max(1, (sizes**2).sum()))


def _groups(dataset: Dataset, is_labelled: Flags, report: Progress) -> tuple[Indices, Novelty]:
    """The widest grouping that leaves enough groups to split, and what is then new in a held-out image."""
    if dataset.patches and not dataset.in_time_order:
        # Patches of one class all look like one scene, so only copies of an object are sought.
        objects = replace(dataset, images=[image for image in dataset.images if len(image.boxes)])
        copies = np.arange(len(is_labelled))
        copies[is_labelled] = copies[is_labelled][Likeness.of(objects, report).copies()]
        if effective_count(copies[is_labelled]) >= FOLDS:
            return copies, "images"
    elif not dataset.in_time_order:
        likeness = Likeness.of(dataset, report)
        for scenes in likeness.scenes():
            # If each class was photographed in a scene of its own, no scene can be spared.
            if effective_count(scenes[is_labelled]) >= FOLDS and _can_spare_any(scenes, dataset):
                return scenes, "scenes"
        if effective_count((copies := likeness.copies())[is_labelled]) >= FOLDS:
            return copies, "objects"
    # A video, or photos so alike that they may be one's frames.
    segments = (np.cumsum(is_labelled) - 1) * SEGMENTS // is_labelled.sum()
    return np.where(is_labelled, segments, SEGMENTS + np.arange(len(segments))), "frames"


def _one_part(
    groups: Indices, counts: Indices, share: float | None, from_end: bool, random: np.random.Generator
) -> Flags:
    """Whole groups, with about `share` of the images; by default, of the objects."""
    is_labelled = counts > 0
    weights = counts if share is None and not from_end else is_labelled
    if share is None:
        # Neighbouring frames repeat each other, so their boxes say less than their number.
        share = USUAL_SHARE if from_end else min(USUAL_SHARE, ENOUGH_OBJECTS / counts.sum())
    labelled, empty = np.unique(groups[is_labelled]), np.setdiff1d(groups, groups[is_labelled])
    sizes, images = np.bincount(groups, weights), np.bincount(groups)
    order = labelled[::-1] if from_end else random.permutation(labelled)
    chosen = _filled(order, sizes, max(1, round(share * sizes.sum()))) or [order[sizes[order].argmin()]]
    chosen += _filled(random.permutation(empty), images, round(share * images[empty].sum()))
    return np.isin(groups, chosen)


def _filled(order: Indices, sizes: NDArray[np.generic], wanted: int) -> list[int]:
    """The first groups in `order` whose sizes add up to about `wanted`."""
    chosen, total = [], 0
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if total < wanted and total + size <= MAX_EXCESS * wanted:
            chosen.append(group)
            total += size
    return chosen


def _as_needed(folds: list[Flags], groups: Indices, counts: Indices, novelty: Novelty) -> Iterator[Flags]:
    """The folds that have objects, until there are enough objects and scenes in them."""
    so_far = np.zeros(len(counts), bool)
    for fold in folds:
        if counts[fold].any():
            yield fold
        so_far |= fold & (counts > 0)
        is_varied = novelty != "scenes" or effective_count(groups[so_far]) >= MIN_SCENES
        if is_varied and counts[so_far].sum() >= MIN_OBJECTS:
            return


def _thirds(groups: Indices, counts: Indices, novelty: Novelty, random: np.random.Generator) -> list[Flags]:
    """Whole groups, with about as many labelled images in each fold."""
    fold_of = np.zeros(groups.max() + 1, int)
    labelled, empty = np.unique(groups[counts > 0]), np.setdiff1d(groups, groups[counts > 0])
    fold_of[random.permutation(empty)] = np.arange(len(empty)) % FOLDS
    if novelty == "frames":
        fold_of[labelled[::-1]] = np.arange(len(labelled)) * FOLDS // len(labelled)
    else:
        sizes, totals = np.bincount(groups, counts > 0), np.zeros(FOLDS)
        for group in sorted(random.permutation(labelled), key=lambda group: -sizes[group]):
            fold_of[group] = totals.argmin()
            totals[fold_of[group]] += sizes[group]
    return [fold_of[groups] == number for number in range(FOLDS)]


def _class_counts(dataset: Dataset) -> Indices:
    """The number of boxes, shaped (images, classes)."""
    return np.array(
        [np.bincount(each.box_classes, minlength=len(dataset.classes)) for each in dataset.images]
    )


def _can_spare_any(groups: Indices, dataset: Dataset) -> bool:
    """Whether some group with objects can be held out, and leave enough of every class to train on."""
    by_group = np.zeros((groups.max() + 1, len(dataset.classes)))
    np.add.at(by_group, groups, _class_counts(dataset))
    leaves_enough = (by_group <= MAX_CLASS_SHARE * by_group.sum(axis=0)).all(axis=1)
    return bool(by_group[leaves_enough].any())


def _sparing_rare_classes(is_held_out: Flags, dataset: Dataset, groups: Indices) -> Flags:
    """A rare class may be in only a few images, and training needs them more."""
    for own in _class_counts(dataset).T if len(dataset.classes) > 1 else ():
        for group in np.unique(groups[is_held_out & (own > 0)]):
            if own[is_held_out].sum() > MAX_CLASS_SHARE * own.sum():
                is_held_out = is_held_out & (groups != group)
    return is_held_out


def _as_mosaics(parts: Split, random: np.random.Generator) -> Split:
    never_held_out = sorted(set(parts.training()).difference(*parts.folds))
    made = mosaics(parts.dataset, [never_held_out, *parts.folds], random)
    ends = np.cumsum([len(images) for images in made]).tolist()
    return replace(
        parts,
        dataset=replace(parts.dataset, images=[image for images in made for image in images]),
        folds=[list(range(start, stop)) for start, stop in pairwise(ends)],
        groups=np.arange(ends[-1]),
    )
