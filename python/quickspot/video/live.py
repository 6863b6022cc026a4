"""Cameras and streams: frames as they come, through bursts, stalls and lost connections."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.prefetch import prefetch
from .batching import MAX_REST, Batching, decoded_ahead
from .connection import Connection, DeviceConnection, StreamConnection, is_served_file
from .container import Unreachable, is_http, open_url, skip_deblocking, video_stream
from .decoder import MIN_INTERVAL, Decoded
from .file import VideoFile
from .frame import Frame
from .frame_range import counts_from_end
from .live_clock import LiveClock
from .packet_queue import PacketQueue, Queued
from .selection import Selection, read_video
from .source import Source, camera_number, source_name

if TYPE_CHECKING:
    from av.container import InputContainer

# Seconds between attempts to connect, which double from the first to the longest.
FIRST_WAIT, LONGEST_WAIT = 0.5, 15.0
# A consumer gets a frame or a tick at least this often, in seconds. One that takes batches waits longer by a
# rest, so that it is not woken between them.
TICK_SECONDS = 0.2
# No frame arrives more seconds than this after it was taken.
MAX_LATENCY = 60.0
# A consumer that is behind skips frames for at most so many seconds on end. If decoding alone is too slow to
# catch up, it would otherwise never get one.
MAX_SKIPPING = 0.5
# The frames that it gets are this share of its excess delay apart, so that a stall leaves no hole.
THINNING = 0.25
# A consumer that may be so many seconds behind gets a stream's frames in batches.
MIN_BATCHED_DELAY = 3.0

log = logging.getLogger("quickspot")


@dataclass(frozen=True)
class Tick:
    """Stands in for a frame while none comes. No later frame was taken before `unix_time`, which follows the
    clock while the camera is down."""

    unix_time: float


class LiveSource:
    """A camera or a stream, to be read once. One thread receives its packets, and the consumer decodes them.

    Args:
        source: a camera's number or a URL.
        waits: one that is down at the start is waited for. A wrong password is an error all the same.
        max_delay: a consumer that is this many seconds behind loses frames. At 0 it always gets the newest.
            A burst, such as an HLS segment, does not put it behind.

    Attributes:
        trouble: why there is no connection, or None. It holds no password.
        skipped: how many frames the consumer has lost by being behind.
    """

    def __init__(self, source: Source, waits: bool = False, max_delay: float = 2.0) -> None:
        self._source, self._waits, self._max_delay = source, waits, max_delay
        self.name, self._is_batched = source_name(source), max_delay >= MIN_BATCHED_DELAY
        self.trouble: str | None = None
        self.skipped = 0
        self._queue = PacketQueue()
        self._stopped, self._finished = threading.Event(), threading.Event()
        # What the receiving thread leaves when it finishes: an error, or a URL that proved to be a file's.
        self._error: Exception | None = None
        self._file: InputContainer | None = None
        self._down_until = self._watermark = self._hurried_until = 0.0

    def stop(self) -> None:
        """Ends `frames` within a tick. Any thread may call it."""
        self._stopped.set()

    def hurry(self, seconds: float) -> None:
        """For so long, frames are given as they come, and not in batches. Any thread may call it."""
        self._hurried_until = time.monotonic() + seconds

    def frames(
        self, selection: Selection | None = None, halvings: Callable[[tuple[int, int]], int] = lambda _: 0
    ) -> Generator[Frame | Tick, None, None]:
        """Numbers count on through dropped frames and lost connections. `halvings` says how many times the
        consumer will halve frames of a width and height."""
        selection, self._halvings = selection or Selection(slice(None)), halvings
        if counts_from_end(selection.frames):
            raise ValueError(f"{self.name} is live, so frames cannot count from its end")
        picked = selection.picked(self.name)
        receiver = threading.Thread(target=self._receive, name="quickspot-receive", daemon=True)
        receiver.start()
        try:
            frames = self._live_frames(replace(selection, with_lead_in=False), picked)
            yield from decoded_ahead(frames, self._queue) if self._is_batched else frames
            if self._error:
                raise self._error
            if self._file:
                yield from prefetch(self._file_frames(self._file, selection))
        finally:
            self.stop()
            receiver.join(TICK_SECONDS)  # no longer, as it may be waiting for a silent camera

    def _live_frames(self, selection: Selection, picked: range) -> Iterator[Frame | Tick]:
        patience = TICK_SECONDS + MAX_REST * self._is_batched
        number, first_time, tick_due = 0, None, time.monotonic() + patience
        previous: Decoded | None = None
        skips_until, last_given = None, 0.0
        while not self._stopped.is_set() and (self._queue or not self._finished.is_set()):
            item = self._queue.get(max(0, tick_due - time.monotonic()))
            if item and item.dropped:
                number, self.skipped = number + item.dropped, self.skipped + item.dropped
            for unix_time, decoded in self._timed_frames(item) if item else ():
                assert item
                first_time = first_time or unix_time
                has_newer = len(self._queue) > picked.step and number + picked.step in picked
                now = time.monotonic()
                is_behind = has_newer and self._is_overdue(now - item.due, unix_time - last_given)
                if is_behind and now < (skips_until := skips_until or now + MAX_SKIPPING):
                    self.skipped += 1
                elif number in picked:
                    before = previous.pixels if previous and selection.with_previous else None
                    yield Frame(
                        self.name,
                        number,
                        decoded.pixels,
                        item.connection.fps / picked.step,
                        seconds=unix_time - first_time,
                        unix_time=unix_time,
                        previous_pixels=before,
                    )
                    tick_due, skips_until, last_given = time.monotonic() + patience, None, unix_time
                number, previous = number + 1, decoded
            if item and (item.packet is None or item.dropped):
                previous = None
            if number > picked[-1]:
                return
            if time.monotonic() >= tick_due:
                down_until = self._down_until  # read first: it moves on only after packets are queued
                if not self._queue:
                    self._watermark = max(self._watermark, down_until, time.time() - MAX_LATENCY)
                if not self._finished.is_set() and self._watermark:
                    yield Tick(self._watermark)
                tick_due = time.monotonic() + patience

    def _is_overdue(self, delay: float, since_last: float) -> bool:
        excess = delay - self._max_delay
        return excess > 0 and (not self._max_delay or since_last < THINNING * excess)

    def _timed_frames(self, item: Queued) -> Iterator[tuple[float, Decoded]]:
        for decoded in item.connection.decode(item.packet):
            if item.clock is None:
                unix_time = max(decoded.seconds, self._watermark + MIN_INTERVAL)
            elif (unix_time := item.clock.unix_time(decoded.seconds)) <= self._watermark:
                continue  # a new connection may open with seconds that have been accounted for
            self._watermark = unix_time
            yield unix_time, decoded

    def _file_frames(
        self, container: "InputContainer", selection: Selection
    ) -> Generator[Frame | None, None, None]:
        url = str(self._source)
        with VideoFile(self.name, container=container) as video:
            needs_seeking = container.format.name.startswith("mov") and is_http(url)
            try:
                yield from read_video(video, selection)
                return
            except ValueError:
                if video.decoded > video.lost or not needs_seeking:
                    raise
        # An MP4 with its index at the end cannot be read straight from a server that cannot seek.
        from tempfile import TemporaryDirectory

        from .download import download

        with TemporaryDirectory(prefix="quickspot-") as folder:
            yield from download(url, copy := Path(folder, "video.mp4"))
            with VideoFile(copy, self.name) as video:
                yield from read_video(video, selection)

    def _receive(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:
            self._error = error
        finally:
            self._finished.set()

    def _keep_connected(self) -> None:
        wait, received, opening = FIRST_WAIT, 0, None
        while not self._stopped.is_set():
            try:
                if (connection := self._connect(is_first=not received)) is None:
                    return
            except (OSError, ValueError) as error:
                if not received and not (self._waits and isinstance(error, Unreachable)):
                    raise
                self.trouble = str(error)
            else:
                with closing(connection):
                    count, opening = self._queue_packets(connection, opening)
                if count is None:
                    log.warning("note: %s starts over, so it is a file and has ended", self.name)
                    return
                received, wait = received + count, FIRST_WAIT if count else wait
                self.trouble = f"{self.name} was lost after {received} frames"
            if not self._stopped.is_set():
                log.warning("note: %s; trying again in %g s", self.trouble, wait)
            self._wait_while_down(wait)
            wait = min(2 * wait, LONGEST_WAIT)

    def _connect(self, is_first: bool) -> Connection | None:
        """None if the URL is a file's."""
        if (number := camera_number(self._source)) is not None:
            return DeviceConnection(number)
        container = open_url(str(self._source))
        if is_first and is_served_file(container):
            self._file = container
            return None
        connection, stream = StreamConnection(container, self.name), video_stream(container)
        if all(size := (stream.codec_context.width, stream.codec_context.height)) and self._halvings(size):
            skip_deblocking(stream)
        return connection

    def _queue_packets(
        self, connection: Connection, opening: bytes | None
    ) -> tuple[int | None, bytes | None]:
        """Returns how many came, and the first one's bytes. A file that is served with no length shows
        itself by starting with the same `opening` again, and gives None. (A JPEG camera that sees no
        change repeats itself too.)"""
        may_replay = isinstance(connection, StreamConnection) and not connection.is_jpeg
        clock, count = LiveClock() if connection.has_clock else None, 0
        batching = Batching(connection.fps) if clock and self._is_batched else None
        for packet in connection.packets():
            if not count and may_replay and is_http(str(self._source)):
                earlier, opening = opening, bytes(packet.content)
                if opening == earlier:
                    return None, opening
            if clock:
                clock.note_arrival(packet.seconds)
            self._queue.put(connection, clock, packet)
            count, self.trouble = count + 1, None
            if batching and clock and time.monotonic() > self._hurried_until:
                batching.rest(packet.size, clock, self._stopped)
            if self._stopped.is_set():
                break
        if count:
            self._queue.put(connection, clock, None)
        return count, opening

    def _wait_while_down(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self._stopped.wait(min(left, TICK_SECONDS)):
            self._down_until = time.time()
