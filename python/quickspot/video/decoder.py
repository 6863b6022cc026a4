"""Packets in; numbered and timed pictures out. Files and live streams share it.

Frames are numbered by decoding in order, since files misstate their length and their rate.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _core
from ..base.images import Image, check_size
from .container import nominal_fps
from .picture import Picture
from .timestamps import PendingTimes

if TYPE_CHECKING:
    from av import Packet, VideoStream

# More threads than this gain little, and each holds frames.
MAX_THREADS = 4
# Seconds between frames that a file gives the same time.
MIN_INTERVAL = 0.001
# A longer wait for the next frame is a pause, and says nothing of the rate.
MAX_INTERVAL = 2.0
# A stated pixel aspect beyond this, either way, is a mistake.
MAX_PIXEL_ASPECT = 4


class Decoded(NamedTuple):
    number: int
    seconds: float
    pixels: Image | Picture


class Decoder:
    """Damage does not stop it: `lost` counts the frames that were rejected, and `count` includes them, so
    that later frames keep their numbers.

    `starts_midway` is for a start at a later key frame, after which may come B-frames that are shown before
    it and cannot be decoded.
    """

    def __init__(self, stream: "VideoStream", name: str, threads: int = 1, starts_midway: bool = False):
        from av import FFmpegError

        self._codec, self._name, self._rejection = stream.codec_context, name, FFmpegError
        self._codec.thread_count, self._codec.thread_type = min(threads, MAX_THREADS), "AUTO"
        aspect = float(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1.0
        self._pending = PendingTimes()
        self._starts_midway, self._has_key_frame = starts_midway, False
        self._packets = self._unnumbered = self._key_frames = 0
        self.count = self.lost = 0
        # The times of the first and the latest frame, and how long a frame lasts.
        self.first: float | None = None
        self.latest = float("-inf")
        self.interval = 1 / nominal_fps(stream)

    def decode(self, packet: "Packet[Any] | None", seconds: float = 0.0) -> list[Decoded]:
        """The frames that `packet`, whose time is `seconds`, completes. None gives the last ones."""
        if packet is not None:
            self._packets += 1
            self._has_key_frame |= packet.is_keyframe
            packet.pts = self._packets  # the decoder hands this on to the packet's frame
            if not packet.is_discard:  # hidden by an edit list
                self._pending.add(self._packets, seconds)
        try:
            # The core's helper threads would only take the CPU from a decoder that they wait for.
            frames = _core.with_own_core(lambda: self._codec.decode(packet))
        except self._rejection:
            frames = []
            # A stream that is joined between key frames cannot be decoded at first, and is not damaged.
            if self._has_key_frame and (self.count or not self._starts_midway):
                self.lost += 1
                self._unnumbered += 1
        decoded = []
        for frame in frames:
            check_size(self._name, frame.width, frame.height)
            shown = self._time_of(frame.pts or 0)
            self._key_frames += frame.key_frame
            decoded.append(Decoded(self.count, shown, Picture(frame, self._pixel_aspect, self._key_frames)))
            self.count += 1
        if packet is None:
            self.count, self._unnumbered = self.count + self._unnumbered, 0
        return decoded

    def _time_of(self, index: int) -> float:
        seconds, missed = self._pending.take(index, self._codec.has_b_frames)
        rejected = min(len(missed), self._unnumbered)
        self.count, self._unnumbered = self.count + rejected, self._unnumbered - rejected
        if self.first is None:
            self.latest = seconds or 0.0
            self.first = min(missed) if rejected else self.latest
            return self.latest
        if seconds is None:
            seconds = self.latest + self.interval
        if MIN_INTERVAL < seconds - self.latest <= MAX_INTERVAL and not missed:
            self.interval = seconds - self.latest
        self.latest = max(seconds, self.latest + MIN_INTERVAL)
        return self.latest
