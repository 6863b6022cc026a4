"""What the formats that list objects image by image have in common."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .classes import choose_class
from .dataset import Dataset, LabelledImage
from .paths import natural_order
from .text import to_number

UNNAMED = "unnamed"


class Mark(NamedTuple):
    """One object. `name` is its class; None is whichever is read. `polygons` are as COCO writes them."""

    xyxy: Sequence[float]
    name: str | None = None
    is_ignored: bool = False
    polygons: Sequence[list[float]] = ()


MarkedImage = tuple[LabelledImage, list[Mark]]


def around(points: Sequence[float]) -> list[float]:
    """The box around x, y, x, y, ..."""
    xs, ys = points[::2], points[1::2]
    return [min(xs), min(ys), max(xs), max(ys)]


def centred(x: float, y: float, width: float, height: float) -> list[float]:
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def stated_size(width: object, height: object) -> tuple[int, int] | None:
    """None also for the zeros that some tools write."""
    across, down = to_number(width), to_number(height)
    return (round(across), round(down)) if across and down and min(across, down) > 0 else None


def dataset_of(
    path: Path, marked: Sequence[MarkedImage], label: str | None, classes: Iterable[str] = ()
) -> Dataset:
    """The marks of one class. An image that is listed twice gets the marks of both entries."""
    # People type class names, so "Car" and "car" are one class, under its first spelling.
    spelling: dict[str, str] = {}
    boxes_of = Counter({spelling.setdefault(name.casefold(), name): 0 for name in classes})
    boxes_of.update(
        spelling.setdefault(m.name.casefold(), m.name) for _, marks in marked for m in marks if m.name
    )
    label = choose_class(path, boxes_of, label)

    merged: dict[tuple[int, str], MarkedImage] = {}
    for image, marks in marked:
        wanted = [mark for mark in marks if not mark.name or spelling[mark.name.casefold()] == label]
        merged.setdefault((image.frame or 0, str(image.source)), (image, []))[1].extend(wanted)
    order = sorted(merged, key=lambda key: (key[0], natural_order(key[1])))
    return Dataset([_with_marks(*merged[key]) for key in order], label)


def _with_marks(image: LabelledImage, marks: list[Mark]) -> LabelledImage:
    objects = [mark for mark in marks if not mark.is_ignored]
    return replace(
        image,
        boxes=np.array([mark.xyxy for mark in objects], float).reshape(-1, 4),
        ignore=np.array([mark.xyxy for mark in marks if mark.is_ignored], float).reshape(-1, 4),
        segmentations=tuple(list(mark.polygons) for mark in objects if mark.polygons),
    )
