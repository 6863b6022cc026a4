"""Where a fixed camera's objects can be: its ground plane and its region, as a model's `Camera`."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..boxes import Boxes
from ..data.image_file import read_image
from ..data.paths import PathLike
from ..images import Image, checked_image
from ..model import Camera, Member
from .calibration_file import Calibration, plane_from_calibration
from .ground_plane import NoPlane, fit_ground_plane

REGION_SIDE = 512
# With a ground plane, a scan goes down to this share of the model's smallest height: objects appear further
# off than any did in training, and only few places need the small windows.
EXTRAPOLATION = 0.8


def read_region(mask: PathLike | Image, size: tuple[int, int]) -> NDArray[np.uint8]:
    """A mask of the frames' shape, light where objects' feet may be, at a size that suits a model file."""
    name = "the region" if isinstance(mask, np.ndarray) else str(mask)
    pixels = (
        checked_image(mask.astype(bool).view(np.uint8)) if isinstance(mask, np.ndarray) else read_image(mask)
    )
    height, width = pixels.shape[:2]
    if abs(width / height * size[1] / size[0] - 1) > 0.02:
        raise ValueError(
            f"{name} is {width}x{height}, which is not the shape of the frames, {size[0]}x{size[1]}"
        )
    brightness = np.atleast_3d(pixels).max(axis=2)
    if not brightness.any():
        raise ValueError(f"{name} is all black: paint white where objects may stand")
    inside = (brightness > brightness.max() // 2).astype(np.float32)
    shrink = min(1, REGION_SIDE / max(width, height))
    small = cv2.resize(inside, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return np.asarray(small > 0, np.uint8)


def camera_for(
    boxes: Boxes,
    size: tuple[int, int],
    notes: list[str],
    calibration: Calibration | None = None,
    object_height: float | None = None,
) -> Camera:
    """A camera with the plane of `calibration` or else of `boxes`. Or `notes` says why not."""
    if calibration:
        return Camera(*size, plane_from_calibration(calibration, size, boxes, object_height))
    try:
        return Camera(*size, fit_ground_plane(boxes, size))
    except NoPlane as reason:
        notes.append(f"there is no ground plane, so every size is sought everywhere: {reason}")
        return Camera(*size)


def extrapolated(member: Member) -> Member:
    """A ground plane sets the sizes to seek, so the range of those seen in training need not."""
    lowest = member.stages[0].classifier.window.object_height / 2 + 0.01
    return replace(member, min_height=max(lowest, EXTRAPOLATION * member.min_height), max_height=None)
