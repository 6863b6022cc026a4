"""Folders of cut-out examples: pos/ with one object an image, edge to edge, and neg/ with none."""

from pathlib import Path

import numpy as np

from .dataset import Dataset, LabelledImage
from .image_file import read_image
from .paths import PathLike, images_in, is_image, visible_entries


def subfolder(folder: Path, name: str) -> Path | None:
    return next(
        (path for path in visible_entries(folder) if path.name.lower() == name and path.is_dir()), None
    )


def read_patches(positives: Path, label: str | None) -> Dataset:
    images = [_whole_image(path) for path in images_in(positives)]
    negatives = subfolder(positives.parent, "neg")
    if negatives and any(map(is_image, visible_entries(negatives))):
        images += object_free_images(negatives)
    return Dataset(images, label or "object", patches=True)


def object_free_images(folder: PathLike) -> list[LabelledImage]:
    return [LabelledImage(str(path)) for path in images_in(folder)]


def _whole_image(path: Path) -> LabelledImage:
    height, width = read_image(path).shape[:2]
    return LabelledImage(str(path), np.array([[0, 0, width, height]], float), size=(width, height))
