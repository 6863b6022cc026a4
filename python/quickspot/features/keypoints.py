"""Interest points, and descriptors of the patches around them, on one Gaussian scale space.

An image is a uint8 array, grey or BGR, or a PIL image. Positions are in pixel-edge coordinates. A point's
scale is the deviation of the Gaussian that it was found with. A response is proportional to contrast, in grey
levels.

>>> image = np.zeros((64, 64), np.uint8)
>>> image[28:37, 28:37] = 200
>>> hessian_laplace(image).xy[0].round(1).tolist()
[32.5, 32.5]
"""

from __future__ import annotations  # or help() spells out NumPy's types

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.images import AnyImage, checked_image

__all__ = [
    "Keypoints",
    "ScaleSpace",
    "chamfer_distances",
    "dog",
    "harris",
    "harris_laplace",
    "hessian_laplace",
]

Floats = NDArray[np.float32]

DETECTORS = ("harris", "dog", "harris-laplace", "hessian-laplace")
DESCRIPTORS = ("shape-context", "local-chamfer", "patch")
THRESHOLD = 2.0
HARRIS_SCALE = 2.0
REACH = 6.0


@dataclass(frozen=True, eq=False)
class Keypoints:
    """Interest points, as parallel arrays that can be indexed and sliced together.

    Attributes:
        xy: (N, 2), in pixels.
        scale: (N,), the Gaussian's standard deviation in pixels.
        response: (N,), in grey levels.
    """

    xy: Floats
    scale: Floats
    response: Floats

    def __repr__(self) -> str:
        scales = f", at scales of {self.scale.min():.1f} to {self.scale.max():.1f} px" if len(self) else ""
        return f"<Keypoints: {len(self)} of xy, scale and response{scales}>"

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> Keypoints:
        rows = np.atleast_1d(np.arange(len(self))[index])
        return Keypoints(self.xy[rows], self.scale[rows], self.response[rows])


class ScaleSpace:
    """An image blurred at three scales an octave, from 1.6 px up. Detectors and descriptors share it.

    Args:
        image: uint8, grey (H, W) or BGR (H, W, 3).

    >>> space = ScaleSpace(np.pad(np.full((9, 9), 200, np.uint8), 28))
    >>> space.describe(space.find()[:1]).shape
    (1, 36)
    """

    def __init__(self, image: AnyImage) -> None:
        self._levels = _core.ScaleSpace(_core.Frame(checked_image(image), False), 1.0)

    def find(
        self,
        detector: str = "hessian-laplace",
        *,
        threshold: float = THRESHOLD,
        scales: tuple[float, float] | None = None,
        tolerance: float = 0.0,
    ) -> Keypoints:
        """Detects interest points.

        Args:
            detector: "hessian-laplace", "harris-laplace", "dog" or "harris".
            threshold: the response that a point must exceed, in grey levels.
            scales: the least and greatest scale in pixels, rounded to the nearest level. By default
                Harris, which selects no scale, uses 2 px and the others every level.
            tolerance: also keep points whose Laplacian, or difference of Gaussians, is this share lower
                than at a neighbouring scale. It does not apply to Harris.

        Returns:
            The points, strongest first.
        """
        _check_name("detector", detector, DETECTORS)
        if scales is None:
            scales = (HARRIS_SCALE, HARRIS_SCALE) if detector == "harris" else (1.0, math.inf)
        return _of_rows(self._levels.find(_core.PointSearch(detector, threshold, tolerance), scales))

    def describe(
        self, points: Keypoints, descriptor: str = "shape-context", *, reach: float = REACH
    ) -> Floats:
        """Describes the patch around each point, resampled to 25x25.

        Args:
            points: from `find`, or from one of this module's detectors.
            descriptor: "shape-context" has 36 values: 9 log-polar bins by 4 edge orientations, of unit
                length. "patch" has the 625 grey levels less their mean, of unit length. "local-chamfer"
                has the 625 pixels of the edge map, which sum to 1, and then those of its distance
                transform.
            reach: the patch's radius, in multiples of the point's scale.

        Returns:
            (N, values). A blank patch gives zeros.
        """
        _check_name("descriptor", descriptor, DESCRIPTORS)
        if not isinstance(points, Keypoints):
            raise TypeError(f"points must be Keypoints, as find gives, not {type(points).__name__}")
        if not 0 < reach < math.inf:
            raise ValueError(f"reach must be above 0 and finite, not {reach}")
        squares = np.column_stack([points.xy, reach * np.asarray(points.scale)]).astype(np.float32)
        return self._levels.describe(squares, descriptor)


def _of_rows(rows: Floats) -> Keypoints:
    return Keypoints(rows[:, :2], rows[:, 2], rows[:, 3])


def _check_name(kind: str, name: str, choices: tuple[str, ...]) -> None:
    if name not in choices:
        raise ValueError(f"the {kind} must be one of {', '.join(choices)}, not {name!r}")


def harris(image: AnyImage, *, threshold: float = THRESHOLD, scale: float = HARRIS_SCALE) -> Keypoints:
    """Corners at one scale (Harris and Stephens, 1988).

    Args:
        image: uint8, grey (H, W) or BGR (H, W, 3).
        threshold: the response that a point must exceed, in grey levels.
        scale: the Gaussian's standard deviation, in pixels.

    Returns:
        The points, strongest first.

    >>> len(harris(np.pad(np.full((20, 20), 200, np.uint8), 20)))
    4
    """
    return _of_rows(_core.harris_corners(_core.Frame(checked_image(image), False), threshold, scale))


def dog(image: AnyImage, *, threshold: float = THRESHOLD) -> Keypoints:
    """Extrema of the difference of Gaussians that are not on edges (Lowe, 2004).

    Args:
        image: uint8, grey (H, W) or BGR (H, W, 3).
        threshold: the response that a point must exceed, in grey levels.

    Returns:
        The points, strongest first.

    >>> dog(np.pad(np.full((9, 9), 200, np.uint8), 28)).xy[0].round(1).tolist()
    [32.5, 32.5]
    """
    return ScaleSpace(image).find("dog", threshold=threshold)


def harris_laplace(image: AnyImage, *, threshold: float = THRESHOLD) -> Keypoints:
    """Corners at the scale where the Laplacian peaks (Mikolajczyk and Schmid, 2001).

    Args:
        image: uint8, grey (H, W) or BGR (H, W, 3).
        threshold: the response that a point must exceed, in grey levels.

    Returns:
        The points, strongest first.

    >>> harris_laplace(np.zeros((64, 64), np.uint8)).xy.shape
    (0, 2)
    """
    return ScaleSpace(image).find("harris-laplace", threshold=threshold)


def hessian_laplace(image: AnyImage, *, threshold: float = THRESHOLD) -> Keypoints:
    """Maxima of the Hessian's determinant at the scale where the Laplacian peaks.

    Args:
        image: uint8, grey (H, W) or BGR (H, W, 3).
        threshold: the response that a point must exceed, in grey levels.

    Returns:
        The points, strongest first.

    >>> hessian_laplace(np.pad(np.full((9, 9), 200, np.uint8), 28)).xy[0].round(1).tolist()
    [32.5, 32.5]
    """
    return ScaleSpace(image).find("hessian-laplace", threshold=threshold)


def chamfer_distances(first: Floats, second: Floats) -> Floats:
    """The symmetric Chamfer distance between every pair of Local Chamfer descriptors.

    Args:
        first, second: (N, 1250) and (M, 1250), from `ScaleSpace.describe` with "local-chamfer".

    Returns:
        (N, M): the mean of the two directed distances, in patch pixels.

    >>> space = ScaleSpace(np.pad(np.full((9, 9), 200, np.uint8), 28))
    >>> values = space.describe(space.find()[:1], "local-chamfer")
    >>> chamfer_distances(values, values).tolist()
    [[0.0]]
    """
    if not (np.ndim(first) == np.ndim(second) == 2 and first.shape[1] == second.shape[1]):
        raise ValueError(
            f"descriptors must be rows of one length, not {np.shape(first)} and {np.shape(second)}"
        )
    return np.asarray(first @ np.roll(second, second.shape[1] // 2, axis=1).T / 2, np.float32)
