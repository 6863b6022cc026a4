"""Where a fixed camera's objects can be: its ground plane and its region, as a model's `Camera`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..boxes import Boxes
from ..data.image_file import read_image
from ..data.paths import PathLike
from ..images import Image, checked_image
from ..model import BoostedModel, Camera, Member
from ..opencv import cv2
from .calibration_file import Calibration, plane_from_calibration
from .ground_plane import NoPlane, fit_ground_plane, have_one_shape

REGION_SIDE = 512
# With a ground plane, a scan goes down to this share of the model's smallest height: objects appear further
# off than any did in training, and only few places need the small windows.
EXTRAPOLATION = 0.8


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
    calibration: Calibration | None = None,
    object_height: float | None = None,
    known: Camera | None = None,
) -> Camera:
    """A camera with the plane of `calibration` or else of `boxes`. Or `notes` says why not.

    It keeps what else is `known` of it.
    """
    camera = known or Camera(*size)
    if calibration:
        return replace(camera, plane=plane_from_calibration(calibration, size, boxes, object_height))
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


def extrapolated(member: Member) -> Member:
    """A ground plane sets the sizes to seek, so the range seen in training need not."""
    return replace(
        member, min_height=max(_lowest(member), EXTRAPOLATION * member.min_height), max_height=None
    )


def for_frames_of(model: BoostedModel, size: tuple[int, int]) -> BoostedModel:
    """A camera's model in the pixels of another size. Frames of another shape are another camera's."""
    camera = model.camera
    if camera is None or not have_one_shape((camera.width, camera.height), size):
        return replace(model, camera=None)
    scale = size[1] / camera.height
    plane = camera.plane and camera.plane.scaled(scale)
    camera = replace(camera, width=size[0], height=size[1], plane=plane)
    return replace(with_scaled_heights(model, scale), camera=camera)


def with_scaled_heights(model: BoostedModel, scale: float) -> BoostedModel:
    # Members hand over at heights that suit their windows, so only the ends of the range move.
    members = list(model.members)
    members[-1] = replace(members[-1], max_height=members[-1].max_height and scale * members[-1].max_height)
    low, high = members[0].heights
    members[0] = replace(members[0], min_height=min(high, max(_lowest(members[0]), scale * low)))
    return replace(model, members=tuple(members))


def _lowest(member: Member) -> float:
    return member.stages[0].classifier.window.object_height / 2 + 0.01
