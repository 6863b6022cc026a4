"""Deciding which labelled class each detection is scored as."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..datasets.classes import class_key
from ..datasets.columns import Coded, Indices
from ..datasets.dataset import DEFAULT_CLASS, Dataset
from ..datasets.formats.mot import CLASS_LIST
from ..datasets.results import Results
from ..detection.class_choice import members

UNSCORED = -1
MAX_LISTED = 12
# Labels whose only class is "car" usually give that name to all of these.
CALLED_CAR = ("car", "van", "truck", "bus")


class Pairing(NamedTuple):
    """For each name that detections have, its index in the data set's classes, or `UNSCORED`."""

    class_ids: dict[str, int]
    notes: tuple[str, ...] = ()


def with_labels(dataset: Dataset, labels: Sequence[str]) -> Dataset:
    """With the classes that `labels` name. One class stays as it is: `labels` then pick among detections."""
    # A COCO file may list categories that it has no box of. Its one class does not stand for those.
    listed = [name for label in labels for name in _members(label, list(dataset.category_ids))]
    if listed and not set(listed) & set(dataset.classes):
        raise ValueError(f"the annotations have no boxes of {listed[0]!r} to score against")
    if not labels or len(dataset.classes) == 1:
        return dataset
    spelling = {_key(name): name for name in dataset.classes}
    own = (label if label in dataset.classes else spelling.get(_key(label), label) for label in labels)
    return dataset.only(*dict.fromkeys(own))


def check_labels(dataset: Dataset, names: Sequence[str], labels: Sequence[str], needs_all: bool) -> None:
    """Refuses labels that are neither the data set's nor among the detections' `names`: any such label if it
    `needs_all`, and otherwise only if none is known."""
    if dataset.classes == (DEFAULT_CLASS,) and len(names) <= 1 and len(labels) == 1:
        return  # the label only gives the one class a name
    unknown = [label for label in labels if not (_members(label, dataset.classes) or _members(label, names))]
    if unknown and (needs_all or len(unknown) == len(labels)):
        theirs = f", and the detections have {_listed(names)}" * bool(names)
        raise ValueError(f"there is no class {unknown[0]!r}: the annotations have {dataset.label}{theirs}")


def pairing(whole: Dataset, classes: Sequence[str], names: Sequence[str], labels: Sequence[str]) -> Pairing:
    """Pairs the detections' `names` with `classes`, which `labels` chose from the `whole` data set."""
    if len(classes) > 1:
        return _by_name(classes, names)
    if picked := [name for label in labels for name in _members(label, names)]:
        return Pairing({name: 0 if name in picked else UNSCORED for name in names})
    if not labels and len(names) > 1 and _members(classes[0], names):
        kinds = CALLED_CAR if _key(classes[0]) == "car" else classes
        scored = [name for kind in kinds for name in _members(kind, names)]
        note = f"only detections of {_listed(scored)} are scored, as {classes[0]}"
        return Pairing({name: 0 if name in scored else UNSCORED for name in names}, (note,))
    shares_names = bool(labels) and any(_members(other, names) for other in whole.classes)
    if len(names) > 1 and shares_names:
        return _by_name(classes, names)  # both sides name things alike, so these are other classes
    if len(names) <= 1 and not shares_names:
        return Pairing(dict.fromkeys(names, 0))
    note = f"detections of {_listed(names)} are all scored as {classes[0]}"
    return Pairing(dict.fromkeys(names, 0), (note,))


def class_names(results: Results, dataset: Dataset) -> Coded[str] | None:
    """Each detection's class by name, if its file says. Other tools' COCO results give only an id."""
    if results.classes or not results.category_ids or len(dataset.classes) == 1:
        return results.classes
    name_of = {own: name for name, own in dataset.category_ids.items()}
    ids = results.category_ids
    return Coded([name_of.get(own, f"category {own}") for own in ids.values], ids.codes)


def class_indices(names: Coded[str] | None, paired: Pairing, count: int) -> Indices:
    """Each of `count` detections' index in the data set's classes, or `UNSCORED`."""
    return names.map(paired.class_ids.__getitem__, np.int64) if names else np.zeros(count, np.int64)


def _by_name(classes: Sequence[str], names: Sequence[str]) -> Pairing:
    found = [_members(name, names) for name in classes]
    if not any(found):
        theirs = f"have {_listed(names)}" if names else "name no class"
        advice = ". To score all detections against one class, pick it with --label" * (len(classes) > 1)
        if names and all(map(str.isdecimal, names)):
            advice = f". MOT text takes its classes' names from a {CLASS_LIST} beside it, one a line from 1"
        raise ValueError(
            f"no class name is in common: the annotations have {_listed(classes)}, and the detections "
            f"{theirs}{advice}"
        )
    class_ids = dict.fromkeys(names, UNSCORED)
    class_ids |= {name: index for index, own in enumerate(found) for name in own}
    # An exact name wins, where the annotations have both "Car" and "car", or "bicycle" and "two-wheeler".
    class_ids |= {name: index for index, name in enumerate(classes) if name in class_ids}
    notes = []
    if absent := [name for name, own in zip(classes, found, strict=True) if not own]:
        notes.append(f"no detection is named {_listed(absent)}, which lowers the means")
    if unscored := [name for name, index in class_ids.items() if index == UNSCORED]:
        notes.append(f"detections of {_listed(unscored)} are not scored")
    return Pairing(class_ids, tuple(notes))


def _members(label: str, names: Sequence[str]) -> list[str]:
    return [names[index] for index in members(_key(label), list(map(_key, names)))]


def _key(name: str) -> str:
    # In a CSV file, an apostrophe keeps a name such as "=" from being a formula.
    return class_key(name.removeprefix("'"))


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MAX_LISTED
    return ", ".join(names[:MAX_LISTED]) + f" and {more} more" * (more > 0)
