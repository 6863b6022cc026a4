"""What a job yields: plain data, which is the same whether it was made here, on a worker or in a past run."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..base.detections import Detections
from ..video.frame import Frame


@dataclass(eq=False, slots=True)
class Observation:
    """What was found in one frame.

    Attributes:
        source, number, clip_start, fps, unix_time: as in `Frame`.
        seconds: since the recording's first frame. In a job for tracking, each is later than the last.
        size: the frame's width and height.
        measure: the picture's, for a `PictureJudge`; empty unless the job is for tracking.
        unexplained: (N, 4) boxes of motion that no detection explains.
        is_repeat: the picture is the same as the last one that was detected in, and so are the detections.
            A tracker must not take it, or objects would seem to stop and jump.
        frame: None unless the job was asked for pixels.
        frozen_before: the length in seconds of a short freeze that ends with this frame.
    """

    source: str
    number: int
    seconds: float
    size: tuple[int, int]
    detections: Detections
    measure: bytes = b""
    unexplained: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    clip_start: int = 0
    is_repeat: bool = False
    fps: float | None = None
    unix_time: float | None = None
    frame: Frame | None = None
    frozen_before: float = 0.0

    def as_frame(self) -> Frame:
        """`frame`, or else a black one that takes no memory, for what needs only its name and number."""
        if self.frame:
            return self.frame
        black = np.ndarray(self.size[::-1], np.uint8, b"\0", strides=(0, 0))
        return Frame(self.source, self.number, black, self.fps, clip_start=self.clip_start)


@dataclass(frozen=True)
class ClipEnd:
    """Follows each video file's observations, also those of one that cannot be read.

    Its frames last from `start` to `stop`, in the recording's seconds, and from there to `missing_until` they
    were lost to damage. Its first frame is at `offset`, before `start` if an earlier clip overlaps it.
    """

    source: str
    start: float
    stop: float
    missing_until: float
    offset: float = 0.0
    has_failed: bool = False


@dataclass
class ChunkEnd:
    """What a chunk turned out to hold: how many frames, and when in its clip the last one ends.

    One that `has_failed` had an error. One that `is_short` ended well before its stated length. After one
    that `is_refused`, by a detector that cannot take its frames, the rest of its clip is left out.
    """

    decoded: int = 0
    seconds: float = 0.0
    has_failed: bool = False
    is_short: bool = False
    is_refused: bool = False


# What a chunk gives: observations and errors as they come, and last its end.
Item = Observation | Exception | ChunkEnd
