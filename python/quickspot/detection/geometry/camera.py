"""Where a fixed camera's objects can be: its ground plane and its region, as a model's `Camera`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...base.boxes import Boxes
from ...base.image_file import read_image
from ...base.images import Image, checked_image, have_one_shape
from ...base.opencv import cv2
from ...base.paths import PathLike
from ...model.boosted import ScaleBranch
from ...model.camera import Camera
from ...model.camera_calibration import CameraCalibration
from .calibration_file import in_metres, plane_from_calibration
from .ground_plane import NoPlane, fit_ground_plane

REGION_SIDE = 512
# With a ground plane, a scan goes down to this share of the model's smallest height: objects appear further
# off than any did in training, and only few places need the small windows.
EXTRAPOLATION = 0.8
# Training may have seen only the nearest objects, so it goes on to this share while they have so many pixels.
FAR_EXTRAPOLATION, FAR_HEIGHT = 0.5, 40


def read_region(mask: PathLike | Image, size: tuple[int, int]) -> NDArray[np.uint8]:
    """A mask of the frames' shape, light where objects' feet may be, at a size that suits a model file."""
    name = "the region" if isinstance(mask, np.ndarray) else str(mask)
    if isinstance(mask, np.ndarray):
        pixels = checked_image(
            mask if mask.dtype == np.uint8 else (mask > mask.max(initial=0) / 2).view(np.uint8)
        )
    else:
        pixels = read_image(mask)
    height, width = pixels.shape[:2]
    if not have_one_shape((width, height), size):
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
    calibration: CameraCalibration | None = None,
    object_height: float | None = None,
    known: Camera | None = None,
) -> Camera:
    """The `known` camera, or a new one, with a ground plane from `calibration` or else fitted to `boxes`.

    If no plane fits, the reason is added to `notes`.
    """
    camera = known or Camera(*size)
    if calibration:
        plane = plane_from_calibration(calibration, size, boxes, object_height)
        if not (metric := in_metres(calibration, size, boxes, object_height)):
            notes.append(
                "the calibration gives no speeds: the objects' height in it fits neither m, cm nor mm"
            )
        return replace(camera, plane=plane, calibration=metric)
    try:
        return replace(camera, plane=fit_ground_plane(boxes, size))
    except NoPlane as reason:
        outcome = (
            "the ground plane stays as it was"
            if camera.plane
            else "there is no ground plane, so every size is sought everywhere"
        )
        notes.append(f"{outcome}: {reason}")
        return camera


def extrapolated(branch: ScaleBranch, is_far: bool = False) -> ScaleBranch:
    """The branch with a wider range of heights than training saw, for when a ground plane limits them."""
    low = EXTRAPOLATION * branch.min_height
    if is_far:
        low = min(low, max(FAR_EXTRAPOLATION * branch.min_height, FAR_HEIGHT))
    return replace(branch, min_height=max(branch.lowest_height, low), max_height=None)
