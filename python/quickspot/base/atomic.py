"""Writing files without harming what is already there."""

import logging
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import FileIO, StringIO
from itertools import count
from pathlib import Path
from typing import TextIO

from .paths import PathLike

log = logging.getLogger("quickspot")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields an empty temporary file beside `path`, which takes its place only if the block succeeds."""
    target = Path(path).resolve()  # write through a link, as open() would
    temporary = _create_beside(path)
    try:
        mode = (target if target.exists() else temporary).stat().st_mode
        yield temporary
        _move_over(temporary, target, mode)
    except OSError as error:
        if not error.errno:
            raise
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def growing(path: PathLike, partial_folder: Path | None = None) -> Iterator[Path]:
    """Yields where to write a file that is worth keeping even if it is left unfinished.

    That is `path`, unless it exists. Then it is a new file beside it, which takes its place only at the end.
    A resumable job passes a `partial_folder` for that new file, so that failed runs leave no clutter.
    """
    target = Path(path).resolve()
    if not target.is_file():
        yield target
        return
    mode = target.stat().st_mode
    names = (f"{target.stem}.partial{f'-{copy}' if copy > 1 else ''}{target.suffix}" for copy in count(1))
    places = (place for place in map(target.with_name, names) if not place.exists())
    partial = (
        partial_folder / f"partial-{os.urandom(6).hex()}{target.suffix}" if partial_folder else next(places)
    )
    try:
        yield partial
    except BaseException:
        if not partial_folder and partial.exists() and partial.stat().st_size:
            log.warning("note: %s is unchanged; what was done is in %s", path, partial.name)
        else:
            partial.unlink(missing_ok=True)
        raise
    if partial.exists():
        _move_over(partial, target, mode)


@contextmanager
def growing_text(path: PathLike, ending: str = "", partial_folder: Path | None = None) -> Iterator[TextIO]:
    """Open a `growing` text file that is valid after each flush. It is flushed on errors too."""
    with growing(path, partial_folder) as place, FileIO(place, "w") as file:
        text = _AtomicAppender(file, ending)
        try:
            yield text
        finally:
            text.flush()


class _AtomicAppender(StringIO):
    """A text buffer whose `flush` appends to `file` all or nothing, followed by the format's `ending`.

    The next flush overwrites the ending, so the file stays valid after a full disk or a killed process.
    """

    def __init__(self, file: FileIO, ending: str) -> None:
        super().__init__()
        self._file, self._ending, self._length = file, ending.encode(), 0

    def flush(self) -> None:
        data = self.getvalue().encode(errors="backslashreplace")
        self.seek(0)
        self.truncate()
        try:
            self._put(data + self._ending)
        except BaseException as error:
            self._put(self._ending if self._length else b"")
            self._file.truncate()
            if isinstance(error, OSError):
                raise OSError(f"cannot write {self._file.name}: {error.strerror}") from None
            raise
        self._length += len(data)

    def _put(self, data: bytes) -> None:
        self._file.seek(self._length)
        while data:
            data = data[self._file.write(data) :]


def _move_over(file: Path, target: Path, mode: int) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
    file.chmod(stat.S_IMODE(mode))
    file.replace(target)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Fails before a long job, not after it, if the file `path` is an input or cannot be written."""
    check_not_an_input(path, inputs)
    _create_beside(path).unlink()


def check_not_an_input(path: PathLike, inputs: Iterable[PathLike]) -> None:
    output = Path(path)
    if output.exists() and any(Path(other).exists() and output.samefile(other) for other in inputs):
        raise ValueError(f"writing to {path} would overwrite an input; choose another name")


def _create_beside(path: PathLike) -> Path:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a plain file'}")
    # Not tempfile, whose files only their owner may read.
    temporary = target.with_name(f".quickspot-{os.urandom(6).hex()}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise type(error)(f"cannot write {path}: {cause}") from None
    return temporary
