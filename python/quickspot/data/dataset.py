"""Labelled images, whatever file they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..boxes import Boxes
from ..images import Image


def no_boxes() -> Boxes:
    return np.empty((0, 4))


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """One image or video frame with its boxes, in pixel-edge coordinates.

    `source` is the image file, the video that holds `frame`, or the pixels themselves. `ignore` marks
    regions that are neither object nor background. `size` is (width, height) where the labels state it.
    """

    source: "str | Image"
    boxes: Boxes = field(default_factory=no_boxes)
    ignore: Boxes = field(default_factory=no_boxes)
    frame: int | None = None
    size: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with the boxes of one class.

    `in_time_order` says that neighbours look alike, as a video's frames do. With `patches`, each image
    is either one object from edge to edge or has none. `notes` lists what the reader mended or dropped.
    """

    images: Sequence[LabelledImage]
    label: str = "object"
    in_time_order: bool = False
    patches: bool = False
    notes: Sequence[str] = ()

    def pixels(self, indices: Sequence[int]) -> Iterator[Image]:
        """The decoded images at `indices`, which must ascend: grey (H, W) or BGR (H, W, 3)."""
        raise NotImplementedError
