"""A camera's lens and pose. The ground is the world's plane z = 0, and up is the camera's side of it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..base.boxes import Boxes

Lens = Literal["pinhole", "fisheye", "tsai"]

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001}
COEFFICIENTS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (4,), "tsai": (1,)}


@dataclass(frozen=True)
class CameraCalibration:
    """A world point p is at `rotation` p + `translation` for the camera. `rotation` and the camera `matrix`
    are 3x3, row by row. `size` is that of the frames it was made for, if known.

    `distortion` has OpenCV's coefficients for a pinhole or a fisheye `lens`. For Tsai's it has kappa times
    the squared focal length.
    """

    lens: Lens
    matrix: tuple[float, ...]
    distortion: tuple[float, ...]
    rotation: tuple[float, ...]
    translation: tuple[float, ...]
    size: tuple[float, float] | None

    def __post_init__(self) -> None:
        if len(self.distortion) not in (counts := COEFFICIENTS[self.lens]):
            raise ValueError(
                f"a {self.lens} lens has {' or '.join(map(str, counts))} distortion coefficients"
            )
        if (len(self.matrix), len(self.rotation), len(self.translation)) != (9, 9, 3):
            raise ValueError("a calibration has two 3x3 matrices and a translation of 3 numbers")
        if not (self.matrix[0] and self.matrix[4]):
            raise ValueError("its focal length is 0")

    @property
    def position(self) -> Boxes:
        return np.asarray(-np.reshape(self.rotation, (3, 3)).T @ self.translation)

    def in_metres(self, unit: float) -> "CameraCalibration":
        """For a calibration whose unit of length is `unit` metres."""
        return replace(self, translation=tuple(unit * each for each in self.translation))

    def undistort(self, pixels: Boxes) -> Boxes:
        """From (N, 2) pixels to x / z and y / z for the camera; NaN for what is not in front of it."""
        matrix, distortion = np.reshape(self.matrix, (3, 3)), np.array(self.distortion)
        if self.lens == "tsai" or not len(pixels):
            flat = (pixels - matrix[:2, 2]) / matrix.diagonal()[:2]
            return np.asarray(flat * (1 + distortion.sum() * (flat**2).sum(axis=1, keepdims=True)))
        undistort = _undistort_pinhole if self.lens == "pinhole" else _undistort_fisheye
        return undistort(np.ascontiguousarray(pixels[:, None], float), matrix, distortion)

    def on_ground(self, pixels: Boxes) -> Boxes:
        """The world's x and y at each of the (N, 2) `pixels`; NaN above the horizon."""
        rays = np.column_stack([self.undistort(pixels), np.ones(len(pixels))]) @ np.reshape(
            self.rotation, (3, 3)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            depths = -self.position[2] / rays[:, 2:]
            return np.asarray(self.position[:2] + np.where(depths > 0, depths, np.nan) * rays[:, :2])

    def heights(self, pixels: Boxes, object_height: float) -> Boxes:
        """In pixels, of an upright object with its feet at each of `pixels`; NaN above the horizon."""
        up = np.full(len(pixels), object_height * np.sign(self.position[2]))
        heads = np.column_stack([self.on_ground(pixels), up]) @ np.reshape(self.rotation, (3, 3)).T
        heads += self.translation
        half = np.array([0, 0.5])
        per_pixel = self.undistort(pixels + half) - self.undistort(pixels - half)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray((self.undistort(pixels)[:, 1] - heads[:, 1] / heads[:, 2]) / per_pixel[:, 1])


def _undistort_pinhole(points: Boxes, matrix: Boxes, distortion: Boxes) -> Boxes:
    from ..base.opencv import cv2

    # OpenCV 5 merged the two functions.
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    # The default of five steps leaves a wide lens's corners metres off.
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
    flat = undistort(points, matrix, distortion, R=np.eye(3), P=np.eye(3), criteria=criteria)
    return np.asarray(flat, float).reshape(-1, 2)


def _undistort_fisheye(points: Boxes, matrix: Boxes, distortion: Boxes) -> Boxes:
    from ..base.opencv import cv2

    flat = np.asarray(cv2.fisheye.undistortPoints(points, matrix, distortion), float).reshape(-1, 2)
    # Beyond about 84 degrees from the axis, where OpenCV clips or gives up.
    return np.where(np.hypot(*flat.T)[:, None] < 10, flat, np.nan)
