"""The median of a fixed camera's frames, leaving out the objects in them."""

from collections.abc import Sequence

import numpy as np

from .boxes import Boxes, around, centres, sizes
from .images import Image
from .opencv import cv2

# Boxes are grown by this factor, to take in limbs and shadows.
MARGIN = 1.4


def median_without(frames: Sequence[Image], boxes: Sequence[Boxes]) -> tuple[Image, Image]:
    """Each pixel's median over the frames in which none of that frame's (N, 4) `boxes` hides it, and how many
    such views it has. Where it has none, it is white."""
    images = np.stack(frames)
    is_hidden = np.zeros(images.shape[:3], bool)
    for image, hidden, own in zip(images, is_hidden, boxes, strict=True):
        for x1, y1, x2, y2 in around(centres(own), MARGIN * sizes(own)).round().clip(0).astype(int).tolist():
            image[y1:y2, x1:x2], hidden[y1:y2, x1:x2] = 255, True  # so that they sort last
    views = len(images) - is_hidden.sum(0, np.uint8)
    # A bubble sort of whole images, up to the middle, is ten times as fast as sorting each pixel.
    median = np.empty_like(images[0])
    for rank in range(len(images) // 2 + 1):
        for other in images[rank + 1 :]:
            images[rank], other[:] = np.minimum(images[rank], other), np.maximum(images[rank], other)
        cv2.copyTo(images[rank], (views // 2 == rank).view(np.uint8), median)
    return median, views
