"""Reading a video file, or one segment of it, in order."""

import logging
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Self

from ..base.paths import PathLike
from .container import has_flag, nominal_fps, open_file, video_stream
from .decoder import Decoded, Decoder
from .frame import Frame
from .timestamps import PacketClock

if TYPE_CHECKING:
    from av import Packet
    from av.container import InputContainer

# A video that gives less than this share of the frames that it claims gets a note.
MIN_OF_STATED = 0.9
# Times are rounded to this many decimals, so that a segment's are the same as the whole file's.
TIME_DECIMALS = 6
SAME_TIME = 1e-4

log = logging.getLogger("quickspot")


class CutOff(ValueError):
    """A video ended early. Its frames up to there were read."""


@dataclass(frozen=True)
class KeyFrame:
    """Where decoding can start: the packet's `index` in its stream, its `position` in bytes, its `timestamp`
    for seeking, and its `seconds` from the file's first frame."""

    index: int
    position: int
    timestamp: int | None
    seconds: float


@dataclass(frozen=True)
class Segment:
    """The frames from the key frame `start` to before `stop`; None is the file's own end. `length` is about
    their number, or 0 if that is unknown."""

    start: KeyFrame | None = None
    stop: KeyFrame | None = None
    length: int = 0


WHOLE = Segment()


class VideoFile:
    """An open video, to be read once inside a `with` block. Frames are numbered from the segment's first.

    `fps` replaces the file's timestamps by an even rate. `container` is for a file that is open already.
    """

    def __init__(
        self,
        path: PathLike,
        name: str | None = None,
        *,
        segment: Segment = WHOLE,
        fps: float | None = None,
        threads: int = 1,
        container: "InputContainer | None" = None,
    ) -> None:
        self._path, self.name, self._segment = path, name or str(path), segment
        self.container = container or open_file(path, name)
        self.stream, self._fixed_fps, self._threads = video_stream(self.container), fps, threads
        self._decoder: Decoder | None = None
        self._end_of_streams = 0.0
        self._breaks_off = False
        self.fps = fps or nominal_fps(self.stream)
        # How many frames there were so far, damaged ones included, and the time at which the last ends.
        self.decoded, self.seconds = 0, segment.start.seconds if segment.start else 0.0
        self.has_ended = self.is_short = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height that it states, before any rotation."""
        return self.stream.codec_context.width, self.stream.codec_context.height

    @property
    def origin(self) -> float:
        """The first frame's time on the packets' clock, once it is decoded."""
        return (self._decoder.first or 0.0) if self._decoder and not self._segment.start else 0.0

    @property
    def may_start_over(self) -> bool:
        """Whether its format lets timestamps jump back, as MPEG streams do. They are no use for seeking."""
        return has_flag(self.container, "ts_discont")

    def frames(self) -> Iterator[Frame]:
        """Every frame. Call `check_whole` afterwards."""
        return (Frame(self.name, each.number, each.pixels, self.fps, seconds=each.seconds) for each in self)

    def __iter__(self) -> Generator[Decoded, None, None]:
        start, stop, early = self._segment.start, self._segment.stop, 0
        for number, time, pixels in self._decode():
            assert self._decoder
            seconds = round(time - self.origin, TIME_DECIMALS)
            if start and seconds < start.seconds - SAME_TIME:
                early += 1
                continue
            if stop and seconds > stop.seconds - SAME_TIME:
                self.decoded, self.seconds = number - early, stop.seconds
                return
            self.decoded, self.seconds = number - early + 1, seconds + self._decoder.interval
            yield Decoded(number - early, seconds, pixels)
        self.decoded, self.has_ended = self._decoder.count - early if self._decoder else 0, True

    @property
    def lost(self) -> int:
        """How many frames the decoder has rejected."""
        return self._decoder.lost if self._decoder else 0

    def check_undamaged(self) -> None:
        if self.lost:
            raise ValueError(f"{self.name} is damaged: about {self.lost} of its frames cannot be decoded")

    def check_whole(self) -> None:
        """Raises ValueError if any of what was read was damaged, or if the file was cut off."""
        if self.has_ended and (self._decoder is None or self._decoder.first is None):
            raise ValueError(f"{self.name} has no frame that can be decoded")
        if self.has_ended and self._is_cut_off():
            length = f"{self.seconds:.0f} s" if self._segment.start else f"{self.decoded} frames"
            raise CutOff(f"{self.name} is cut off: it ends after {length}")
        self.check_undamaged()
        stream = self.stream
        # An AVI counts the frames that it skips, and an MP4 those that its edit list hides.
        if self.has_ended and not (self._fixed_fps or self._segment.start) and stream.frames:
            stated = float((stream.duration or 0) * (stream.time_base or 0))
            if self.seconds < MIN_OF_STATED * stated - 1 and self.decoded < MIN_OF_STATED * stream.frames:
                self.is_short = True
                text = "note: %s ends after %d of the %d frames that it claims"
                log.warning(text, self.name, self.decoded, stream.frames)

    def jump_near(self, number: int) -> int:
        """For sampling only, before reading: goes to a key frame near frame `number`, and returns about
        which frame that is."""
        from av import FFmpegError

        stream, unit = self.stream, float(self.stream.time_base or 0)
        if not (number and unit):
            return 0
        rate, first = float(stream.average_rate or self.fps), stream.start_time or 0
        try:
            self.container.seek(first + round(number / rate / unit), stream=stream)
        except FFmpegError:
            return 0
        entries = stream.index_entries
        index = entries.search_timestamp(first + round(number / rate / unit)) if len(entries) else -1
        return max(0, round((entries[index].timestamp - first) * unit * rate)) if index >= 0 else number

    def _decode(self) -> Iterator[Decoded]:
        start = self._segment.start
        packets = self._packets_from(start) if start else self.packets()
        clock = PacketClock(self.stream, self._fixed_fps, start.seconds if start else 0.0)
        self._decoder = Decoder(self.stream, self.name, self._threads, starts_midway=start is not None)
        for packet in packets:
            yield from self._decoder.decode(packet, clock.seconds(packet))
        yield from self._decoder.decode(None)

    def packets(self) -> Generator["Packet[Any]", None, None]:
        """The video's packets from where the file is, without decoding them."""
        from av import FFmpegError

        own, is_matroska = self.stream.index, self.container.format.name.startswith("matroska")
        try:
            for packet in self.container.demux():
                if is_matroska and packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._end_of_streams = max(self._end_of_streams, end)
                if packet.size and packet.stream_index == own:
                    self._breaks_off = packet.is_corrupt
                    yield packet
        except FFmpegError:
            self._breaks_off = True

    def _packets_from(self, key: KeyFrame) -> Iterator["Packet[Any]"]:
        from av import FFmpegError

        with suppress(FFmpegError):
            if key.timestamp is None or self.may_start_over:
                self.container.seek(key.position, unsupported_byte_offset=True)
            else:
                self.container.seek(key.timestamp, stream=self.stream)
            packets = self.packets()
            first = next((packet for packet in packets if (packet.pos or 0) >= key.position), None)
            if first is not None and first.pos == key.position and first.is_keyframe:
                return chain([first], packets)
            packets.close()
        # Seeking missed, as it does in many files. Counting packets from the start is slower, but exact.
        self.container.close()
        self.container = open_file(self._path, self.name)
        self.stream = video_stream(self.container)
        return islice(self.packets(), key.index, None)

    def _is_cut_off(self) -> bool:
        container, stream = self.container, self.stream
        if self._breaks_off:
            return True
        if container.format.name == "avi":
            # FFmpeg shortens the duration, which is in frames, by the share of the bytes that are missing.
            return (stream.duration or 0) < stream.frames and self.seconds * self.fps < stream.frames - 1
        if container.format.name.startswith("matroska") and container.duration and self._decoder:
            return container.duration / 1e6 > self._end_of_streams + 1.5 * self._decoder.interval
        entries, size = stream.index_entries, container.size or 0
        return bool(len(entries) and size) and entries[-1].pos + entries[-1].size > size
