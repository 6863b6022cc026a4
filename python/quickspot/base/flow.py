"""Optical flow. `flow[y, x]` is how far, in pixels right and down, what a frame shows at (x, y) has moved
since the frame before. It thus lies on the later frame, where the objects are sought."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .images import Image, grey_of

Flow = NDArray[np.float32]

# The method of a model whose flow is the user's own.
GIVEN = "given"
# DIS refuses or misreads images with a side much under this.
DIS_MIN_SIDE = 64
# It runs at half size, or smaller by halves until there are at most this many pixels.
DIS_MAX_PIXELS = 150_000


def _dis(frame: Image, previous: Image) -> Flow:
    from .opencv import cv2

    height, width = frame.shape
    extra = max(0, DIS_MIN_SIDE - height), max(0, DIS_MIN_SIDE - width)
    pair = [
        cv2.copyMakeBorder(grey, 0, extra[0], 0, extra[1], cv2.BORDER_REPLICATE) for grey in (frame, previous)
    ]
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(max(1, math.ceil(math.log(pair[0].size / DIS_MAX_PIXELS, 4))))
    return cast(Flow, estimator.calc(pair[0], pair[1], None))[:height, :width]  # type: ignore[call-overload]


def _farneback(frame: Image, previous: Image) -> Flow:
    from .opencv import cv2

    estimator = cv2.FarnebackOpticalFlow.create(numLevels=4, winSize=11, numIters=3)
    return cast(Flow, estimator.calc(frame, previous, None))  # type: ignore[call-overload]


def _huber_l1(frame: Image, previous: Image) -> Flow:
    return _core.huber_l1(frame, previous, data_weight=24, warps=5, steps=20)


# Each gives the displacement from a pixel of its first image to the same point in its second.
ESTIMATORS: dict[str, Callable[[Image, Image], Flow]] = {
    "dis": _dis,
    "farneback": _farneback,
    "huber_l1": _huber_l1,
}
FLOW_METHODS = (*ESTIMATORS, GIVEN)


def optical_flow(previous: Image, frame: Image, method: str = "dis") -> Flow:
    """Dense optical flow between two frames.

    Args:
        previous, frame: uint8 images of one size, grey (H, W) or BGR (H, W, 3).
        method: "dis", "farneback" or "huber_l1".

    Returns:
        float32 (H, W, 2): how far each pixel of `frame` has moved since `previous`, in pixels right and down.

    >>> still = np.zeros((48, 64), np.uint8)
    >>> optical_flow(still, still).shape
    (48, 64, 2)
    """
    check_method(method, tuple(ESTIMATORS))
    previous, frame = grey_of(previous), grey_of(frame)
    if previous.shape != frame.shape:
        raise ValueError(f"the two frames must have one size, not {_size(previous)} and {_size(frame)}")
    return np.negative(ESTIMATORS[method](frame, previous))


def check_method(method: str, methods: tuple[str, ...] = FLOW_METHODS) -> None:
    if method not in methods:
        raise ValueError(f"flow must be one of {', '.join(methods)}, not {method!r}")


def checked_flow(flow: ArrayLike, name: str = "flow") -> Flow:
    """`flow` as float32, shaped (H, W, 2). The core checks that it is finite."""
    vectors = np.asarray(flow)
    if vectors.dtype.kind not in "fiu":
        raise TypeError(f"the {name} must be an array of numbers, not of {vectors.dtype}")
    if vectors.ndim != 3 or vectors.shape[2] != 2 or not vectors.size:
        raise ValueError(f"the {name} must be shaped (H, W, 2) and not empty, not {vectors.shape}")
    with np.errstate(over="ignore"):
        return np.require(vectors, np.float32, ["C", "A"])


def frame_flow(
    method: str, frame: Image, previous: Image | None, given: ArrayLike | None = None
) -> _core.Flow | None:
    """The flow that a model of this `method` sees in `frame`, as the core holds it; None if unknown."""
    if given is not None:
        vectors = checked_flow(given)
        if vectors.shape[:2] != frame.shape[:2]:
            raise ValueError(f"the flow is {_size(vectors)}, but its frame is {_size(frame)}")
        return _core.Flow(vectors)
    if method == GIVEN or previous is None or previous.shape[:2] != frame.shape[:2]:
        return None
    return _core.Flow(optical_flow(previous, frame, method))


class RunningFlow:
    """The flow of a stream's frames, one after another."""

    def __init__(self, method: str) -> None:
        self._method = method
        self._last: Image | None = None

    def advance(self, frame: Image, previous: Image | None, given: ArrayLike | None) -> _core.Flow | None:
        if self._method == GIVEN:
            return frame_flow(GIVEN, frame, None, given)
        grey = grey_of(frame)
        flow = frame_flow(self._method, grey, self._last if previous is None else grey_of(previous), given)
        self._last = grey.copy()  # the caller may fill its buffer again
        return flow


def _size(array: Image | Flow) -> str:
    return f"{array.shape[1]}x{array.shape[0]}"
