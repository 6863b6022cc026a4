"""White boxes that cross a picture, and stand-in detectors that can be sent to another process."""

import os
import signal
from pathlib import Path

from made_files import WhiteBoxFinder, picture

LINE = (48, 0, 48, 96)


def traffic(length=120):
    """At 10 frames a second, a box crosses LINE rightward at 1.5 s and every 3 s after, and another
    leftward at 2.25 s and every 6 s after."""
    pictures = []
    for frame in range(length):
        right, left = 3 + 3 * (frame % 30), 93 - 2 * (frame % 60)
        boxes = [[max(right - 7, 0), 8, right + 7, 40], [max(left - 7, 0), 52, max(left + 7, 0), 84]]
        pictures.append(picture(*boxes, size=(96, 96)))
    return pictures


class Watched(WhiteBoxFinder):
    """Adds a byte to `log` for each frame. At byte `fatal` it kills its process."""

    def __init__(self, log, fatal=None):
        self.log, self.fatal = Path(log).absolute(), fatal

    @property
    def frames(self):
        return self.log.stat().st_size if self.log.exists() else 0

    def detect(self, image, **options):
        with self.log.open("ab", buffering=0) as file:
            file.write(b".")
            if file.tell() == self.fatal:
                os.kill(os.getpid(), signal.SIGKILL)
        return super().detect(image, **options)
