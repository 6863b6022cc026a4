"""Letting a stream's packets gather, so that they are read, decoded and searched in batches.

A thread that wakes for each frame finds the CPU's caches cold, which adds about a tenth to its time.
"""

import threading
import time

from .live_clock import JITTER, LiveClock

# A rest lasts at most so many seconds, and only as long as about so many bytes take to come. A socket's
# buffer holds several times that, so the camera is not held up and no datagram is lost.
MAX_REST, MAX_BYTES = 0.6, 48 << 10
# The reader has caught up if it had to wait for a packet for this share of a frame's time.
MIN_WAIT = 0.25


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
