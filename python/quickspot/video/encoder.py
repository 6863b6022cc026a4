"""Writing a video file. H.264 and VP8 are written as browsers play them."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.images import Image
from ..base.paths import suffix_of

if TYPE_CHECKING:
    from av import VideoFrame

H264 = ("libx264", "yuv420p", {"preset": "veryfast", "crf": "20"})
# Each suffix's encoder, pixel format and options.
CODECS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), H264),
    ".avi": ("mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}),
    ".webm": ("libvpx", "yuv420p", {"deadline": "realtime", "cpu-used": "8", "crf": "10", "b": "20M"}),
}
TIME_BASE = Fraction(1, 90_000)
# A browser can start playing at each key frame.
KEY_FRAME_SECONDS = 2


class Encoder:
    """`size` is the even width and height of every picture. Errors are OSError, and name only the cause."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float, pixel_aspect: float = 1.0) -> None:
        from .pyav import av

        codec, self._format, options = CODECS[suffix_of(path)]
        rate = Fraction(fps).limit_denominator(1001)
        is_mp4 = suffix_of(path) in (".mp4", ".m4v", ".mov")
        # With its index at the front, an MP4 plays before it has all arrived.
        flags = {"movflags": "+faststart"} if is_mp4 else {}
        self._container = av.open(str(path.absolute()), "w", "mp4" if path.suffix == ".m4v" else None, flags)
        stream = self._container.add_stream(codec, rate, options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.pix_fmt = self._format
        # An AVI has one fixed rate.
        self._unit = 1 / rate if suffix_of(path) == ".avi" else TIME_BASE
        stream.codec_context.time_base = self._unit
        stream.codec_context.gop_size = max(1, round(KEY_FRAME_SECONDS * fps))
        stream.codec_context.colorspace = 6  # BT.601, as converted below; a player would guess by the size
        if pixel_aspect != 1:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        self._stream, self._converter, self._last = stream, av.video.reformatter.VideoReformatter(), -1
        self._period = max(1, round(1 / rate / self._unit))

    def write(self, picture: Image, seconds: float) -> None:
        """Adds a BGR picture, to be shown at `seconds`."""
        from .pyav import av

        frame = av.VideoFrame.from_ndarray(picture, "bgr24" if picture.ndim == 3 else "gray")
        scale = "JPEG" if self._format.startswith("yuvj") else "MPEG"
        frame = self._converter.reformat(
            frame,
            format=self._format,
            dst_colorspace=av.video.reformatter.Colorspace.ITU601,
            dst_color_range=scale,
            threads=1,
        )
        frame.pts = self._last = max(self._last + 1, round(seconds / self._unit))
        frame.time_base = self._unit
        try:
            self._mux(frame)
        except av.FFmpegError as error:
            raise OSError(error.strerror) from None

    def close(self) -> None:
        from .pyav import av

        try:
            self._mux(None)
            self._container.close()
        except av.FFmpegError as error:
            with suppress(av.FFmpegError):
                self._container.close()
            raise OSError(error.strerror) from None

    def _mux(self, frame: "VideoFrame | None") -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._period  # or the last frame would last no time, and be left out
            self._container.mux(packet)
