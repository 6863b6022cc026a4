"""Odd boxes are mended or dropped, and listed, so that a few slips don't stop training."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..boxes import Boxes, areas
from .dataset import Dataset, LabelledImage

IMAGES_NAMED = 3


def mended(dataset: Dataset) -> Dataset:
    places: dict[str, list[str]] = defaultdict(list)

    def mend(boxes: Boxes, image: LabelledImage) -> Boxes:
        if not len(boxes):
            return boxes
        ordered = upright(boxes)
        solid = ordered[areas(ordered) > 0]
        inside = solid
        if image.size:
            inside = solid[(solid[:, 2:] > 0).all(axis=1) & (solid[:, :2] < image.size).all(axis=1)]
        distinct = np.reshape(list(dict.fromkeys(map(tuple, inside.tolist()))), (-1, 4))
        counts = {
            "mended {} with swapped corners": int((ordered != boxes).any(axis=1).sum()),
            "dropped {} with no area": len(ordered) - len(solid),
            "dropped {} wholly outside the image": len(solid) - len(inside),
            "dropped {} repeating another": len(inside) - len(distinct),
        }
        for action, count in counts.items():
            if count:
                places[action] += [image.name] * count
        return distinct

    images = [
        replace(image, boxes=mend(image.boxes, image), ignore=mend(image.ignore, image))
        for image in dataset.images
    ]
    notes = [_note(action, names) for action, names in places.items()]
    return replace(dataset, images=images, notes=(*dataset.notes, *notes))


def upright(boxes: Boxes) -> Boxes:
    """`boxes` with the top left corner first."""
    return np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)


def _note(action: str, names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - IMAGES_NAMED} more" if len(distinct) > IMAGES_NAMED else ""
    boxes = "1 box" if len(names) == 1 else f"{len(names)} boxes"
    return f"{action.format(boxes)}, in {', '.join(distinct[:IMAGES_NAMED])}{more}"
