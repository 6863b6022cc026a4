"""Blurring what was detected, so that nobody can be recognised in a drawing."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes, around, centres, sizes
from ..base.images import Image
from ..base.opencv import cv2

# Detections down to this share of the least confidence are blurred too.
WEAK_SHARE = 0.06
# A box is grown by this factor, and keeps at most so many cells along its longer side: under one a face.
MARGIN, CELLS = 1.3, 6
# A scene keeps so many cells along its longer side.
SCENE_CELLS = 100
# A place stays blurred for so many seconds, since a detector misses an object in some frames.
HOLD_SECONDS = 0.5


def blurred(image: Image, boxes: Boxes) -> Image:
    """A copy of `image` in which the (N, 4) `boxes` show only a few smooth patches of colour."""
    canvas, grown = image.copy(), around(centres(boxes), MARGIN * sizes(boxes))
    corners = np.hstack([np.floor(grown[:, :2]), np.ceil(grown[:, 2:])])
    corners = corners.clip(0, image.shape[1::-1] * 2).astype(int)
    is_in_view = (corners[:, 2:] > corners[:, :2]).all(1)
    # A crowd has hundreds of boxes, so those of about one size share a level of the image's pyramid.
    cells = (sizes(grown[is_in_view]).max(1) / CELLS).clip(2, max(2, *image.shape[:2]))
    corners, levels, small = corners[is_in_view], np.ceil(np.log2(cells)).astype(int), image
    # The largest last, or a small box would put some detail back into it.
    for level in range(1, levels.max(initial=0) + 1):
        small = np.asarray(cv2.resize(small, [(side + 1) // 2 for side in small.shape[1::-1]]), np.uint8)
        if len(own := corners[levels == level]):
            _paste_enlarged(canvas, small, 2**level, own)
    return canvas


def _paste_enlarged(canvas: Image, small: Image, cell: int, corners: NDArray[np.int64]) -> None:
    """Fills each box from `small`, of which a pixel covers `cell` of the canvas's each way."""
    (left, top), (right, bottom) = corners[:, :2].min(0) // cell, -(-corners[:, 2:].max(0) // cell)
    smooth = cv2.resize(small[top:bottom, left:right], None, fx=cell, fy=cell)
    window = canvas[cell * top :, cell * left :]
    for x1, y1, x2, y2 in (corners - cell * np.array([left, top] * 2)).tolist():
        window[y1:y2, x1:x2] = smooth[y1:y2, x1:x2]


def blurred_scene(image: Image) -> Image:
    """An empty scene still shows whoever stood there throughout, with only weak detections."""
    return coarsened(image, max(image.shape[:2]) / SCENE_CELLS)


def coarsened(image: Image, cell: float) -> Image:
    """`image` with no detail finer than `cell` pixels."""
    size = image.shape[1], image.shape[0]
    cells = [max(1, round(side / max(cell, 2))) for side in size]
    return np.asarray(cv2.resize(cv2.resize(image, cells, interpolation=cv2.INTER_AREA), size), np.uint8)


class Blur:
    """Blurs a video's frames in turn, each where it or those just before it had a box."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Boxes]] = deque()

    def __call__(self, image: Image, boxes: Boxes, seconds: float | None) -> Image:
        """`seconds` is None for a still. If they start over with a clip, the last frame's boxes hold."""
        if seconds is None:
            self._recent.clear()
            return blurred(image, boxes)
        while len(self._recent) > 1 and not 0 <= seconds - self._recent[0][0] <= HOLD_SECONDS:
            self._recent.popleft()
        self._recent.append((seconds, boxes))
        return blurred(image, np.concatenate([each for _, each in self._recent]))
