"""The few numbers about a frame from which `health` tells whether the picture is usable.

Measuring needs pixels and no history, so it runs where frames are decoded. The result is bytes, to be stored
or sent with the frame's detections.
"""

import math
import struct
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..base.opencv import cv2

Grey = NDArray[np.uint8]

# In seconds, between measures and between those that have an overview.
MEASURE_PERIOD, OVERVIEW_PERIOD = 0.5, 2.0
# Both as (columns, rows), whatever the frame's shape.
SAMPLES, OVERVIEW = (24, 12), (48, 30)
# Each cell of the overview averages a square of pixels with this side.
CELL = 4
# Clocks and names are burnt into this share of the picture at its top and bottom.
CAPTION_BAND = 1 / 6
# Averaged over about two cells, noise and compression change less than this many grey levels.
MIN_MOTION = 16
HEAD = struct.Struct("<B2f")
# The bits of its first byte.
HAS_MOTION, IS_PREDICTED = 1, 2


class PictureMeasure(NamedTuple):
    """`has_motion` is whether anything has moved since the meter's first frame. It `is_predicted` if there
    has been no key frame since the last measure, so that the encoder may just have repeated its picture.

    `detail` is the root mean square of the scene's edges without the sensor's noise, and `shading` the
    deviation of its large areas, both in grey levels. `samples` are single pixels, noise and all.
    `overview` is the averaged picture."""

    has_motion: bool
    is_predicted: bool
    detail: float
    shading: float
    samples: Grey
    overview: Grey | None

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        levels, count = np.frombuffer(data, np.uint8, offset=HEAD.size), math.prod(SAMPLES)
        samples, overview = levels[:count], levels[count:]
        bits, detail, shading = HEAD.unpack_from(data)
        return cls(
            bool(bits & HAS_MOTION),
            bool(bits & IS_PREDICTED),
            detail,
            shading,
            samples.reshape(SAMPLES[::-1]),
            overview.reshape(OVERVIEW[::-1]) if overview.size else None,
        )


class PictureMeter:
    """Measures the frames of one run of video, in order.

    >>> meter, black = PictureMeter(), np.zeros((90, 160), np.uint8)
    >>> [len(meter.measure(black, seconds)) for seconds in (0, 0.1, 0.5)]
    [1737, 0, 297]
    """

    def __init__(self) -> None:
        self._last = -math.inf
        self._first: Grey | None = None
        self._has_motion = False
        self._key_frames: int | None = None

    def measure(self, thumbnail: Grey, seconds: float, key_frames: int | None = None) -> bytes:
        """`thumbnail` is (H, W), subsampled and not averaged. `key_frames` is a video's count of them so far.
        Most frames need no measure, and get b""."""
        last, self._last = self._last, seconds
        is_wanted = is_due(last, seconds, MEASURE_PERIOD)
        if self._has_motion and not is_wanted:
            return b""
        pixels = _picked(thumbnail, (CELL * OVERVIEW[0], CELL * OVERVIEW[1]))
        quarters = np.asarray(
            cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8
        )
        if not self._has_motion:
            smooth = np.asarray(cv2.blur(quarters, (3, 3))[1:-1, 1:-1], np.uint8)
            self._first = smooth if self._first is None else self._first
            self._has_motion = cv2.norm(smooth, self._first, cv2.NORM_INF) > MIN_MOTION
        if not (is_wanted or self._has_motion):
            return b""
        is_predicted = key_frames is not None and key_frames == self._key_frames
        bits, self._key_frames = HAS_MOTION * self._has_motion + IS_PREDICTED * is_predicted, key_frames
        data = HEAD.pack(bits, _detail(quarters), _shading(pixels)) + _picked(pixels, SAMPLES).tobytes()
        return data + overview_of(pixels).tobytes() if is_due(last, seconds, OVERVIEW_PERIOD) else data


def is_due(last: float, seconds: float, period: float) -> bool:
    """Whether a frame is the first of its period. That does not depend on where a job was split."""
    return last == -math.inf or last // period != seconds // period


def overview_of(grey: Grey) -> Grey:
    return np.asarray(cv2.resize(grey, OVERVIEW, interpolation=cv2.INTER_AREA), np.uint8)


def middle_rows(rows: int) -> slice:
    """Those between the bands where captions are."""
    return slice(band := round(CAPTION_BAND * rows), rows - band)


def _picked(grey: Grey, size: tuple[int, int]) -> Grey:
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def _shading(pixels: Grey) -> float:
    areas = cv2.resize(pixels[middle_rows(len(pixels))], (12, 5), interpolation=cv2.INTER_AREA)
    return float(cv2.meanStdDev(areas)[1][0, 0])


def _detail(quarters: Grey) -> float:
    """Opposite quarters of each cell share the scene but not the noise, so their covariance is the
    scene's alone. In the caption bands the median is taken, which a line of text does not move."""
    one, other = (quarters[start::2, start::2].astype(np.float32) for start in (0, 1))
    products = np.multiply(one - cv2.blur(one, (5, 5)), other - cv2.blur(other, (5, 5)))[:, 2:-2]
    middle = middle_rows(len(products))
    # The blur spreads a caption by two cells.
    inside = products[middle.start + 2 : middle.stop - 2].mean()
    bands = np.sort(np.concatenate([products[: middle.start], products[middle.stop :]]), axis=None)
    return math.sqrt(max(float(inside), float(bands[len(bands) // 2]), 0))
