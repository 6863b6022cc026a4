"""Frames' pictures, saved as an image, a folder of images or a video."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, count
from pathlib import Path

import numpy as np

from ..base.atomic import check_not_an_input, check_output, growing
from ..base.image_file import write_image
from ..base.images import Image
from ..base.paths import PathLike, is_image, suffix_of
from ..video.clips import clip_files
from ..video.container import FALLBACK_FPS
from ..video.encoder import CODECS, Encoder
from ..video.frame_range import ENDLESS
from ..video.sources import Frame, Source, check_outside_recordings, files_of

Saver = Callable[[Frame, Image], None]


def names_folder(path: PathLike) -> bool:
    """Whether pictures saved to `path` go into a folder, rather than one image or video file."""
    if Path(path).is_dir() or not suffix_of(path) or os.fspath(path).endswith(("/", os.sep)):
        return True
    if is_image(path) or suffix_of(path) in CODECS:
        return False
    raise ValueError(f"{path} must be an image, a video ({', '.join(CODECS)}) or a folder (end it with /)")


def check_picture_folder(path: PathLike, sources: Sequence[Source]) -> None:
    if Path(path).is_file():
        raise NotADirectoryError(f"cannot draw into {path}: it is a file, not a folder")
    # Pictures take their sources' names.
    check_not_an_input(path, {file.resolve().parent for file in files_of(sources) if is_image(file)})
    if clip_files(path) and any(Path(str(source)).resolve() == Path(path).resolve() for source in sources):
        raise ValueError(f"pictures would swamp the clips in {path}; draw into another folder")


def check_drawing(path: PathLike, sources: Sequence[Source], frames: slice) -> None:
    """Fails before the work if `saving_pictures` could not hold these frames, or would harm a source."""
    if names_folder(path):
        check_picture_folder(path, sources)
        return
    check_output(path, files_of(sources))
    check_outside_recordings(path, sources)
    one_frame = len(sources) == 1 and (is_image(str(sources[0])) or len(range(ENDLESS)[frames]) == 1)
    if is_image(path) and not one_frame:
        raise ValueError(f"{path} can hold one frame only; draw to a folder or a video, or pick one frame")


@contextmanager
def saving_pictures(path: PathLike, partial_folder: Path | None = None) -> Iterator[Saver]:
    """A function that saves a frame's picture to the image, folder or video `path`.

    If the disk fills up, saving stops, and the error is raised only when the block ends. So results that are
    written inside the block are not lost.
    """
    if names_folder(path):
        with _holding_errors(folder_saver(Path(path))) as save:
            yield save
    elif is_image(path):
        yield lambda _, picture: write_image(path, picture)
    else:
        with growing(path, partial_folder) as place, closing(_VideoSaver(place, path)) as save:
            yield save


@contextmanager
def _holding_errors(save: Saver) -> Iterator[Saver]:
    errors: list[OSError] = []

    def save_unless_failed(frame: Frame, picture: Image) -> None:
        try:
            if not errors:
                save(frame, picture)
        except OSError as error:
            errors.append(error)

    yield save_unless_failed
    if errors:
        raise errors[0]


def folder_saver(folder: Path, lossless: bool = False) -> Saver:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()

    def save(frame: Frame, picture: Image) -> None:
        source = Path(frame.source.replace(":", "-"))
        stem = source.stem if frame.fps is None else f"{source.stem}-{frame.number - frame.clip_start:06}"
        # Lossless stills stay so; not every format that is read can hold colour or be written.
        kept = source.suffix.lower() in (".jpg", ".jpeg", ".png")
        suffix = source.suffix if kept else ".png" if frame.fps is None else ".jpg"
        suffix = ".png" if lossless else suffix
        names = chain([stem + suffix], (f"{stem}-{copy}{suffix}" for copy in count(2)))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        write_image(folder / name, picture)

    return save


class _VideoSaver:
    """An error ends the drawing and not the work: it is raised by `close`."""

    def __init__(self, path: Path, name: PathLike) -> None:
        self._path, self._name = path, name
        self._encoder: Encoder | None = None
        self._error: OSError | None = None
        self._size, self._source = (0, 0), ""
        # What is added to a frame's seconds, so that clips follow each other, and when the last frame ends.
        self._offset = self._end = 0.0

    def __call__(self, frame: Frame, picture: Image) -> None:
        if self._error:
            return
        fps = frame.fps or FALLBACK_FPS
        if frame.source != self._source or frame.fps is None:
            self._source, self._offset = frame.source, self._end - frame.seconds
        seconds = frame.seconds + self._offset if frame.seconds else self._end
        self._end = seconds + 1 / fps
        try:
            if self._encoder is None:
                self._size = picture.shape[1] + picture.shape[1] % 2, picture.shape[0] + picture.shape[0] % 2
                self._encoder = Encoder(self._path, self._size, fps, frame.pixel_aspect)
            self._encoder.write(_fitted(picture, self._size), seconds)
        except OSError as error:
            self._error = error
            self._finish()

    def close(self) -> None:
        self._finish()
        if self._error:
            raise OSError(f"cannot write {self._name}: {self._error}")

    def _finish(self) -> None:
        encoder, self._encoder = self._encoder, None
        try:
            if encoder:
                encoder.close()
        except OSError as error:
            self._error = self._error or error
        if self._error:
            self._path.unlink(missing_ok=True)  # it would not play, and the results need its room


def _fitted(picture: Image, size: tuple[int, int]) -> Image:
    """`picture` shrunk and padded to `size`: a video has only one."""
    height, width = picture.shape[:2]
    if (width, height) == size:
        return picture
    from ..base.opencv import cv2

    scale = min(size[0] / width, size[1] / height, 1)
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    canvas = np.zeros((size[1], size[0], 3), np.uint8)
    canvas[:height, :width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return canvas
