"""The units of work: a segment of a video, or a run of images. Each can be done anywhere, in any order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..video.container import skip_deblocking
from ..video.file import Segment, VideoFile
from ..video.frame import Frame
from ..video.selection import NonePicked, Selection, read_stills, read_video
from .observation import ChunkEnd

# None stands for a frame that is passed over, so that the reader can stop meanwhile.
Frames = Generator[Frame | Exception | None, None, None]


@dataclass(frozen=True)
class Reading:
    """How a chunk is decoded. `home` is the folder that relative paths start from, if not the working one.
    `halvings` says how many times frames of a width and height will be halved."""

    selection: Selection
    fps: float | None = None
    threads: int = 1
    home: str = ""
    halvings: Callable[[tuple[int, int]], int] = lambda _: 0


@dataclass(frozen=True)
class VideoChunk:
    """`frames` picks from the segment's own frames, and may miss them all."""

    name: str
    segment: Segment
    frames: slice

    @property
    def files(self) -> Sequence[str]:
        return (self.name,)

    @property
    def size(self) -> int:
        """In bytes."""
        start, stop = self.segment.start, self.segment.stop
        return (stop.position if stop else file_size(self.name)) - (start.position if start else 0)

    def share_done(self, number: int) -> float:
        length = self.segment.length
        return number / min(length, self.frames.stop or length) if length else 0

    def decode(self, reading: Reading, end: ChunkEnd) -> Frames:
        """Fills in `end` when it is through."""
        video, path = None, Path(reading.home, self.name)
        try:
            video = VideoFile(path, self.name, segment=self.segment, fps=reading.fps, threads=reading.threads)
            with video:
                if reading.halvings(video.size):
                    skip_deblocking(video.stream)
                yield from read_video(video, replace(reading.selection, frames=self.frames))
        except NonePicked:
            pass
        except (OSError, ValueError) as error:
            yield error
        if video:
            end.decoded, end.seconds, end.is_short = video.decoded, video.seconds, video.is_short


@dataclass(frozen=True)
class ImageChunk:
    """Image files, numbered from `first`. Those that are each a source of their own are all frame 0."""

    files: Sequence[str]
    first: int
    picked: range
    are_lone: bool = False

    @property
    def name(self) -> str:
        return self.files[0]

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(map(file_size, self.files))

    def share_done(self, number: int) -> float:
        return (number - self.first) / len(self.files)

    def decode(self, reading: Reading, end: ChunkEnd) -> Frames:
        for files in ([file] for file in self.files) if self.are_lone else [self.files]:
            yield from read_stills(files, self.first, self.picked, reading.selection, reading.home)


Chunk = VideoChunk | ImageChunk


def file_size(file: str) -> int:
    with suppress(OSError):
        return Path(file).stat().st_size
    return 0
