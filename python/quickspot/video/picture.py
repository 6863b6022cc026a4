"""A decoded picture, kept in the decoder's own format until its pixels are asked for."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..base.images import Image, Yuv

if TYPE_CHECKING:
    import av

# Formats whose first plane is 8-bit luma.
LUMA_FORMATS = frozenset(
    {"gray", "nv12", "nv21", *(f"yuv{j}{kind}p" for j in ("", "j") for kind in (411, 420, 422, 440, 444))}
)

# The weights of red and blue in luma, by FFmpeg's number for the standard. BT.601's are the default.
BT601 = (0.299, 0.114)
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
FULL_RANGE = 2

# A converter is costly to set up, and threads cannot share one.
_converters = threading.local()


class Picture:
    """`size` (width, height) and `pixel_aspect` (a pixel's width over its height) are those of the upright
    picture. `key_frames` is how many its decoder has given, up to and with this one."""

    def __init__(self, decoded: "av.VideoFrame", pixel_aspect: float, key_frames: int = 0) -> None:
        self._decoded, self.key_frames = decoded, key_frames
        self._turns = round(decoded.rotation / 90) % 4
        is_sideways = self._turns % 2
        self.size = (decoded.height, decoded.width) if is_sideways else (decoded.width, decoded.height)
        self.pixel_aspect = 1 / pixel_aspect if is_sideways else pixel_aspect

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.bgr,)

    @cached_property
    def bgr(self) -> Image:
        """(H, W, 3), upright and deinterlaced."""
        pixels = self._converted("bgr24")
        if self._decoded.interlaced_frame:
            pixels = top_field(pixels)
        return np.ascontiguousarray(np.rot90(pixels, self._turns) if self._turns else pixels)

    @property
    def luma(self) -> Image:
        """(H, W), upright, in the video's own range of values. In the usual formats it is not a copy."""
        has_plane = self._decoded.format.name in LUMA_FORMATS
        luma = self._rows[0][:, : self._decoded.width] if has_plane else self._converted("gray")
        return np.rot90(luma, self._turns) if self._turns else luma

    def yuv(self, halvings: int = 0) -> Yuv | None:
        """The decoder's own planes, if the core can take them as they are."""
        decoded, format = self._decoded, self._decoded.format.name
        if format not in ("yuv420p", "yuvj420p") or self._turns or decoded.interlaced_frame:
            return None
        is_full_range = format == "yuvj420p" or decoded.color_range == FULL_RANGE
        weights = LUMA_WEIGHTS.get(decoded.colorspace, BT601)
        luma, blue, red = self._rows
        return Yuv((luma, blue, red), decoded.width, weights, is_full_range, halvings)

    @cached_property
    def _rows(self) -> list[Image]:
        """The planes, with the padding of their rows."""
        planes: Any = self._decoded.planes  # the stubs do not say that they are buffers
        return [np.ndarray((plane.height, plane.line_size), np.uint8, plane) for plane in planes]

    def _converted(self, format: str) -> Image:
        if not hasattr(_converters, format):
            from av.video.reformatter import VideoReformatter

            setattr(_converters, format, VideoReformatter())
        converted = getattr(_converters, format).reformat(self._decoded, format=format, threads=1)
        return cast(Image, converted.to_ndarray())


def top_field(pixels: Image) -> Image:
    """An interlaced picture with its odd rows, which show another moment, interpolated from the even ones.

    >>> top_field(np.array([[0], [99], [10], [99]], np.uint8)).ravel().tolist()
    [0, 5, 10, 10]
    """
    field = pixels[::2]
    whole = field.repeat(2, axis=0)[: len(pixels)]
    above, below = field[:-1], field[1:]
    whole[1:-1:2] = (above & below) + ((above ^ below) >> 1)  # their mean, without overflow
    return whole
