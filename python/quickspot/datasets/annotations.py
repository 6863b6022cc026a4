"""Building a `Dataset` from the formats that list objects image by image."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from os import sep
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from ..base.paths import natural_order
from ..base.text import to_number
from .classes import UNWANTED, Labels, boxes_by_image, choose_classes, class_key, unnamed_note
from .columns import first_of
from .dataset import ANY_CLASS, Dataset, LabelledImage
from .shapes import bounding_box, turned_corners


class Annotation(NamedTuple):
    """One object. `name` is its class, if it has one. `polygons` are as COCO writes them."""

    xyxy: Sequence[float]
    name: str | None = None
    is_ignored: bool = False
    polygons: Sequence[list[float]] = ()


AnnotatedImage = tuple[LabelledImage, list[Annotation]]


def outlined(points: list[float], name: str | None = None) -> Annotation:
    """The object inside the polygon x, y, x, y, ..."""
    return Annotation(bounding_box(points), name, polygons=[points])


def rectangle(
    xyxy: Sequence[float], name: str | None, degrees: float | None, about: Sequence[float] | None = None
) -> Annotation:
    """A box that may be turned clockwise, by default about its centre. It is then the object's outline."""
    return outlined(turned_corners(xyxy, degrees, about), name) if degrees else Annotation(xyxy, name)


def stated_degrees(path: Path, rotation: object) -> float:
    """The turn that CVAT's attribute `rotation` states; 0 if it is absent or empty."""
    degrees = 0.0 if rotation in (None, "") else to_number(rotation)
    if degrees is None:
        raise ValueError(f"{path}: a box's rotation must be a number of degrees, not {rotation!r:.40}")
    return degrees


def stated_size(width: object, height: object) -> tuple[int, int] | None:
    """An image's size as its labels give it; None if they give none, or zeros as some tools do."""
    if type(width) is int and type(height) is int:
        return (width, height) if 0 < width < 2**53 and 0 < height < 2**53 else None
    across, down = to_number(width), to_number(height)
    return (round(across), round(down)) if across and down and min(across, down) > 0 else None


def dataset_of(
    path: Path, annotated: Sequence[AnnotatedImage], labels: Labels, classes: Iterable[str] = ()
) -> Dataset:
    """The annotations of the classes `labels`. An image that is listed twice gets those of both entries."""
    # People type class names, so "Car" and "car" are one class, under its first spelling.
    names = Counter(dict.fromkeys(classes, 0))
    names.update(
        annotation.name for _, annotations in annotated for annotation in annotations if annotation.name
    )
    spelling: dict[str, str] = {}
    boxes_of: Counter[str] = Counter()
    for name, count in names.items():
        boxes_of[spelling.setdefault(class_key(name), normalize("NFC", name.strip()))] += count
    chosen = choose_classes(path, boxes_of, labels)
    ids = {name: chosen.index(own) for name in names if (own := spelling[class_key(name)]) in chosen}

    has_classes = boxes_of.total() > 0

    def id_of(annotation: Annotation) -> int:
        if annotation.name:
            return ids.get(annotation.name, UNWANTED)
        return ANY_CLASS if annotation.is_ignored else 0

    merged: dict[tuple[int, str], AnnotatedImage] = {}
    unnamed = 0
    for image, annotations in annotated:
        kept = merged.setdefault((image.frame or 0, str(image.source)), (image, []))[1]
        if has_classes:
            unnamed += sum(not (each.name or each.is_ignored) for each in annotations)
            annotations = [each if each.name else each._replace(is_ignored=True) for each in annotations]
        kept += [annotation for annotation in annotations if id_of(annotation) != UNWANTED]
    every = [annotation for _, annotations in merged.values() for annotation in annotations]
    xyxy = np.fromiter(chain.from_iterable(annotation.xyxy for annotation in every), float).reshape(-1, 4)
    if (row := first_of(~np.isfinite(xyxy).all(axis=1))) is not None:
        raise ValueError(f"{path}: a box's corners must be numbers, not {xyxy[row].tolist()}")
    is_ignored = np.array([annotation.is_ignored for annotation in every], bool)
    indices = np.repeat(np.arange(len(merged)), [len(annotations) for _, annotations in merged.values()])
    fields = boxes_by_image(
        xyxy, indices, np.array(list(map(id_of, every)), np.int64), is_ignored, len(merged)
    )
    return Dataset(
        in_order(list(map(_with_annotations, merged.values(), fields))),
        notes=unnamed_note(unnamed),
        classes=chosen,
    )


def in_order(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    """By frame, and then in the natural order of their files."""
    # Their common folder decides nothing, and takes long to compare.
    start = commonprefix([str(image.source) for image in images]).rfind(sep) + 1  # noqa: RUF071
    return sorted(images, key=lambda image: (image.frame or 0, natural_order(str(image.source)[start:])))


def _with_annotations(annotated: AnnotatedImage, boxes: dict[str, Any]) -> LabelledImage:
    image, annotations = annotated
    outlines = tuple(
        [
            list(annotation.polygons)
            for annotation in annotations
            if annotation.polygons and not annotation.is_ignored
        ]
    )
    return LabelledImage(
        image.source,
        frame=image.frame,
        size=image.size,
        id=image.id,
        segmentations=outlines,
        has_label_file=image.has_label_file,
        **boxes,
    )
