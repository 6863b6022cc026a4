"""Writing files without harming what is already there."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .paths import PathLike


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields an empty temporary file beside `path`, which takes its place only if the block succeeds."""
    target = Path(path).resolve()  # write through a link, as open() would
    temporary = _create_beside(path)
    try:
        mode = stat.S_IMODE((target if target.exists() else temporary).stat().st_mode)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.chmod(mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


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
