"""Integral images, and Haar, LBP, covariance, HOG and motion descriptors.
docs/features.md defines them.

An image is uint8, grey (H, W) or BGR (H, W, 3). A region is (x1, y1, x2, y2) in pixel-edge coordinates,
rounded to whole pixels. `regions` is one region, an (N, 4) batch, or None for the whole image; a batch
adds a first axis of length N to the result. Filters see the image beyond a region, and mirror it at its
own border.
"""

from __future__ import annotations  # or help() spells out NumPy's types

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .camera.flow import checked_flow
from .images import Image, checked_image

__all__ = [
    "Integrals",
    "covariance",
    "haar",
    "hog",
    "hog_of_field",
    "imh",
    "integral",
    "integrals",
    "lbp",
    "lbp_histogram",
    "mbh",
    "region_sums",
]

HaarKind = Literal[
    "edge_x",
    "edge_y",
    "line_x",
    "line_y",
    "checker",
    "edge_falling",
    "edge_rising",
    "line_falling",
    "line_rising",
]
LbpMapping = Literal["plain", "uniform", "rotation_invariant"]
BlockNorm = Literal["l2_hys", "l2", "l1", "l1_sqrt", "none"]

_MBH_PAIRS = {"concatenate": ("of_u", "of_v"), "winner": ("winner",)}
_Value = TypeVar("_Value", bound=np.generic)


class Integrals(NamedTuple):
    """Three tables shaped (H + 1, W + 1), with the values of `cv2.integral3`."""

    upright: NDArray[np.uint32]
    squared: NDArray[np.uint64]
    rotated: NDArray[np.uint32]


def integral(image: Image) -> NDArray[np.uint32]:
    """The sum of the grey values above and left of each pixel corner, shaped (H + 1, W + 1).

    The image may have up to 16,843,009 pixels, so that no sum overflows.

    >>> integral(np.ones((2, 3), np.uint8))[-1].tolist()
    [0, 2, 4, 6]
    """
    return _core.upright_integral(checked_image(image))


def integrals(image: Image) -> Integrals:
    """The table of `integral`, that of the squared values, and Lienhart's 45° rotated one.

    >>> [int(table[2, 2]) for table in integrals(np.full((2, 3), 3, np.uint8))]
    [12, 36, 12]
    """
    (upright, rotated), squared = _core.integrals(checked_image(image))
    return Integrals(upright, squared, rotated)


def region_sums(image: Image, regions: ArrayLike | None = None) -> NDArray[np.uint64]:
    """The sum of a region's grey values and the sum of their squares, shaped (2,).

    >>> region_sums(np.full((4, 4), 3, np.uint8), (0, 0, 2, 2)).tolist()
    [12, 36]
    """
    image = checked_image(image)
    return _describe(image, regions, lambda batch: _core.region_sums(image, batch))


def haar(
    image: Image,
    regions: ArrayLike | None = None,
    kind: HaarKind = "edge_x",
    *,
    contrast: bool | ArrayLike = True,
    slant: float = 0.5,
) -> NDArray[np.float32]:
    """The mean of a Haar feature's white part less that of its black part: a scalar for each region.

    It is divided by the standard deviation, taken as at least 1, of the region itself or of the windows
    given as `contrast` (one, or one for each region); False leaves it in grey levels. A rotated kind is
    inscribed in the largest square at the region's centre, and its falling side spans `slant` of that.

    >>> step = np.array([[30, 30, 10, 10]], np.uint8)
    >>> float(haar(step, contrast=False)), float(haar(step))
    (20.0, 2.0)
    """
    image = checked_image(image)

    def values(batch: NDArray[np.int64]) -> NDArray[np.float32]:
        if isinstance(contrast, bool | np.bool_):
            return _core.haar_values(image, batch, kind, slant, batch if contrast else None)
        return _core.haar_values(image, batch, kind, slant, _corners(contrast, "contrast").reshape(-1, 4))

    return _describe(image, regions, values)


def lbp(
    image: Image, *, points: int = 8, radius: float | None = None, mapping: LbpMapping = "plain"
) -> NDArray[np.uint8 | np.uint16 | np.uint32]:
    """Each pixel's local binary pattern, shaped (H, W), in the narrowest type that holds every label.

    The neighbours are the 3x3 square or, given a `radius`, 2 to 32 `points` on a circle, anticlockwise
    from the right. The mappings are scikit-image's "default", "nri_uniform" and "uniform".

    >>> int(lbp(np.array([[0, 9, 0], [0, 5, 5], [0, 0, 0]], np.uint8))[1, 1])
    5
    """
    return _core.lbp_labels(checked_image(image), _whole(points, "points"), radius, mapping)


def lbp_histogram(
    image: Image,
    regions: ArrayLike | None = None,
    *,
    points: int = 8,
    radius: float | None = None,
    mapping: LbpMapping = "plain",
) -> NDArray[np.uint32]:
    """How many of a region's pixels have each label of `lbp`.

    With P points there are 2**P plain labels (for P up to 16), P (P - 1) + 3 uniform ones and P + 2
    rotation-invariant ones.

    >>> lbp_histogram(np.zeros((4, 4), np.uint8), (0, 0, 3, 2), mapping="rotation_invariant").tolist()
    [0, 0, 0, 0, 0, 0, 0, 0, 6, 0]
    """
    image, points = checked_image(image), _whole(points, "points")
    return _describe(
        image, regions, lambda batch: _core.lbp_histograms(image, batch, points, radius, mapping)
    )


def covariance(
    image: Image,
    regions: ArrayLike | None = None,
    *,
    cues: Literal["gradients", "tuzel"] = "gradients",
    form: Literal["kluckner", "sigma_set", "matrix"] = "kluckner",
    epsilon: float = 1e-3,
) -> NDArray[np.float32]:
    """A region's covariance, as points shaped (2d + 1, d) or (2d, d), or as the (d, d) matrix.

    The d cues are x, y, |Ix|, |Iy|, or Tuzel's x, y, R, G, B, |Ix|, |Iy|, |Ixx|, |Iyy|. The points come
    from the Cholesky factor of the matrix with `epsilon` added to its diagonal. Flattened, they are
    Kluckner's vector or Hong's sigma set, and can be compared by Euclidean distance.

    >>> covariance(np.zeros((3, 3), np.uint8), form="matrix").diagonal().tolist()
    [0.75, 0.75, 0.0, 0.0]
    """
    image = checked_image(image)
    return _describe(image, regions, lambda batch: _core.covariances(image, batch, cues, form, epsilon))


def hog(
    image: Image,
    regions: ArrayLike | None = None,
    *,
    bins: int = 9,
    signed: bool = False,
    cell: int = 8,
    block: int = 2,
    sigma: float = 0.5,
    norm: BlockNorm = "l2_hys",
    gamma: bool = True,
) -> NDArray[np.float32]:
    """Dalal and Triggs's descriptor, shaped (block rows, block columns, block, block, bins).

    `cell` is in pixels and `block` in cells; a block starts at every cell. `sigma` is the Gaussian
    window's, as a share of the block's side (`math.inf` for none). `gamma` takes the pixels' square roots
    first. The regions of a batch must span the same number of whole cells.

    >>> hog(np.zeros((128, 64), np.uint8)).shape
    (15, 7, 2, 2, 9)
    """
    image, layout = checked_image(image), _hog_layout(bins, signed, cell, block, sigma, norm)
    return _describe(image, regions, lambda batch: layout.of_image(image, batch, gamma))


def hog_of_field(
    field: ArrayLike,
    regions: ArrayLike | None = None,
    *,
    bins: int = 9,
    signed: bool = False,
    cell: int = 8,
    block: int = 2,
    sigma: float = 0.5,
    norm: BlockNorm = "l2_hys",
) -> NDArray[np.float32]:
    """`hog` with any (x, y) vectors, shaped (H, W, 2), in place of an image's gradients.

    >>> downwards = np.tile([0.0, 1.0], (16, 16, 1))
    >>> int(hog_of_field(downwards)[0, 0, 0, 0].argmax())
    4
    """
    vectors, layout = checked_flow(field, "field"), _hog_layout(bins, signed, cell, block, sigma, norm)
    return _describe(vectors, regions, lambda batch: layout.of_field(vectors, batch, None))


def mbh(
    flow: ArrayLike,
    regions: ArrayLike | None = None,
    *,
    combine: Literal["concatenate", "winner"] = "concatenate",
    bins: int = 9,
    signed: bool = False,
    cell: int = 8,
    block: int = 2,
    sigma: float = 0.5,
    norm: BlockNorm = "l2_hys",
) -> NDArray[np.float32]:
    """Motion boundary histograms of a flow (u, v) shaped (H, W, 2): `hog` of u, then `hog` of v.

    With `combine="winner"` the first axis has one descriptor, in which each pixel votes with the steeper
    of its two gradients.

    >>> mbh(np.zeros((128, 64, 2))).shape
    (2, 15, 7, 2, 2, 9)
    """
    if combine not in _MBH_PAIRS:
        raise ValueError(f"combine must be one of {', '.join(_MBH_PAIRS)}, not {combine!r}")
    layout = _hog_layout(bins, signed, cell, block, sigma, norm)
    return _describe_motion(flow, regions, layout, _MBH_PAIRS[combine])


def imh(
    flow: ArrayLike,
    regions: ArrayLike | None = None,
    *,
    bins: int = 9,
    signed: bool = False,
    cell: int = 8,
    block: int = 2,
    sigma: float = 0.5,
    norm: BlockNorm = "l2_hys",
) -> NDArray[np.float32]:
    """IMHdiff of a flow (u, v): `hog_of_field` of (du/dx, dv/dx), then of (du/dy, dv/dy).

    >>> imh(np.zeros((16, 16, 2)), bins=6).shape
    (2, 1, 1, 2, 2, 6)
    """
    layout = _hog_layout(bins, signed, cell, block, sigma, norm)
    return _describe_motion(flow, regions, layout, ("along_x", "along_y"))


def _describe_motion(
    flow: ArrayLike, regions: ArrayLike | None, layout: _core.HogLayout, pairs: tuple[str, ...]
) -> NDArray[np.float32]:
    vectors = checked_flow(flow)
    return _describe(
        vectors, regions, lambda batch: np.stack([layout.of_field(vectors, batch, pair) for pair in pairs], 1)
    )


def _hog_layout(bins: int, signed: bool, cell: int, block: int, sigma: float, norm: str) -> _core.HogLayout:
    return _core.HogLayout(
        _whole(bins, "bins"), signed, _whole(cell, "cell"), _whole(block, "block"), sigma, norm
    )


def _whole(number: int, name: str) -> int:
    """`number`, if it can reach the core, which checks its range."""
    if not isinstance(number, int | np.integer):
        raise TypeError(f"{name} must be an integer, not {number!r}")
    if abs(int(number)) >= 2**63:
        raise ValueError(f"{name} is out of range: {number}")
    return number


def _corners(regions: ArrayLike, name: str) -> NDArray[np.int64]:
    corners = np.asarray(regions)
    if corners.shape == (0,):
        corners = corners.reshape(0, 4)
    if corners.ndim > 2 or corners.shape[-1:] != (4,):
        raise ValueError(f"{name} must be shaped (4,) or (N, 4), not {corners.shape}")
    if corners.dtype.kind != "i":
        corners = np.floor(corners.astype(np.float64) + 0.5)
        if not (usable := (np.abs(corners) < 2**63).all(axis=-1)).all():
            raise ValueError(f"region {corners[~usable][0].tolist()} is not in the image")
    return np.require(corners, np.int64, ["C", "A"])


def _describe(
    image: NDArray[Any], regions: ArrayLike | None, describe: Callable[[NDArray[np.int64]], NDArray[_Value]]
) -> NDArray[_Value]:
    corners = _corners((0, 0, image.shape[1], image.shape[0]) if regions is None else regions, "regions")
    descriptors = describe(corners.reshape(-1, 4))
    return descriptors if corners.ndim == 2 else descriptors[0]
