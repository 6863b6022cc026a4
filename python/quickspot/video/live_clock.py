"""When a live stream's frames were taken, by this machine's clock.

The stream's own timestamps space the frames, since the network delivers them in bursts. Their offset from the
machine's clock is that of the packet which arrived with the least delay.
"""

import time

# The least delay is sought over one to two windows of this many seconds, so that it follows a drifting clock.
WINDOW = 20.0
# A change of offset is eased in over about this many seconds, unless it is beyond these limits.
EASING, MAX_FORWARD, MAX_BACK = 30.0, 10.0, 60.0
# A stream may open with its last few seconds. That backlog is over once none has come for so many seconds,
# or at the latest after so many.
SETTLED_AFTER, MAX_SETTLING = 1.0, 5.0
# A smaller fall in the delay, in seconds, is jitter and not backlog.
JITTER = 0.2


class LiveClock:
    """The reading thread reports arrivals, and the decoding thread asks for times. `delay` is how many
    seconds later than the promptest packet the last one came."""

    def __init__(self) -> None:
        self._least = self._least_before = self._backlog_offset = float("inf")
        self._opened = self._window_start = self._last_backlog = time.monotonic()
        self._offset: float | None = None
        self._last = self.delay = 0.0

    def note_arrival(self, seconds: float) -> None:
        now, offset = time.monotonic(), time.time() - seconds
        if now - self._window_start > WINDOW:
            self._window_start, self._least_before, self._least = now, self._least, offset
        if offset < self._backlog_offset - JITTER:
            self._backlog_offset, self._last_backlog = offset, now
        self._least = min(self._least, offset)
        self.delay = offset - min(self._least, self._least_before)

    @property
    def is_settled(self) -> bool:
        """Whether the first frames can be timed yet."""
        now = time.monotonic()
        is_over = now - self._last_backlog > SETTLED_AFTER or now - self._opened > MAX_SETTLING
        return self._offset is not None or is_over

    def unix_time(self, seconds: float) -> float:
        """Call it for each frame in turn."""
        target = min(self._least, self._least_before)
        if self._offset is None or not -MAX_BACK < target - self._offset < MAX_FORWARD:
            self._offset = target
        else:
            elapsed = min(seconds - self._last, EASING)
            self._offset += max((target - self._offset) / EASING, -0.9) * elapsed  # time never runs back
        self._last = seconds
        return seconds + self._offset
