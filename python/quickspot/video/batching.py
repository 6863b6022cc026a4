"""Letting a stream's packets gather, so that they are read, decoded and searched in batches.

A thread that wakes for each frame finds the CPU's caches cold, which adds about a tenth to its time.
"""

import threading
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from .frame import Frame
from .live_clock import JITTER, LiveClock

# A rest lasts at most so many seconds, and only as long as about so many bytes take to come. A socket's
# buffer holds several times that, so the camera is not held up and no datagram is lost.
MAX_REST, MAX_BYTES = 0.6, 48 << 10
# The reader has caught up if it had to wait for a packet for this share of a frame's time.
MIN_WAIT = 0.25
# Frames of so many pixels in all are decoded in one run, while the consumer takes under so many seconds each.
MAX_PIXELS, QUICK_SECONDS = 3 << 20, 0.02

T = TypeVar("T")


class Batching:
    """For the thread that reads a stream of `fps` frames a second, whose packets carry their own times."""

    def __init__(self, fps: float) -> None:
        self._period, self._size, self._asked = 1 / fps, float(MAX_BYTES), time.monotonic()

    def rest(self, size: int, clock: LiveClock, stopped: threading.Event) -> None:
        """Call it after each packet, of `size` bytes. It returns at once while there is a backlog."""
        self._size += (size - self._size) * min(self._period, 1.0)  # the mean of about a second
        had_to_wait = time.monotonic() - self._asked > MIN_WAIT * self._period
        # A busy machine makes it wait too, and then packets are late.
        if had_to_wait and clock.is_settled and clock.delay < JITTER:
            seconds = min(MAX_REST, self._period * MAX_BYTES / max(self._size, 1))
            if seconds > 2 * self._period:
                stopped.wait(seconds)
        self._asked = time.monotonic()


def decoded_ahead(items: Iterable[Frame | T], packets: Sized) -> Iterator[Frame | T]:
    """`items`, which are decoded from `packets` as they are asked for. Those that are at hand are all decoded
    first, since alternating with the detector costs a fifteenth more."""
    run: list[Frame | T] = []
    is_quick = False
    for item in items:
        run.append(item)
        has_room = isinstance(item, Frame) and (len(run) + 1) * item.size[0] * item.size[1] <= MAX_PIXELS
        if not (is_quick and has_room and len(packets)):
            began = time.monotonic()
            yield from run
            is_quick, run = time.monotonic() - began < QUICK_SECONDS * len(run), []
    yield from run
