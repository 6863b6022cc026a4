"""Finished chunks, kept beside a job's output until the job is done."""

import hashlib
import pickle
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from .._core import __version__
from ..base.atomic import replacing
from ..base.paths import PathLike
from .chunks import Chunk
from .observation import ChunkEnd, Item
from .serialisation import replay, serialised
from .work import Work

FOLDER_SUFFIX = ".unfinished"
# All that a job leaves there: chunks, and files that a killed one was writing.
OWN_FILES = ("*.chunk", "partial-????????????.*", ".quickspot-*")
CHECKSUM_BYTES = hashlib.sha256().digest_size
BLOCK_BYTES = 1 << 20


class Checkpoints:
    """A chunk's file is named by all that decides its content, so nothing stale is ever found. It ends with
    a checksum of its name and content, so nothing damaged is used.

    A chunk that had an error is not kept: its disk may be back the next time.
    """

    def __init__(self, output: PathLike, work: Work) -> None:
        target = Path(output).resolve()
        self.folder, self._work = target.with_name(target.name + FOLDER_SUFFIX), work
        self._paths: dict[str, Path] = {}
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise OSError(f"cannot make {self.folder} for the finished parts: {error.strerror}") from None

    def has(self, chunk: Chunk) -> bool:
        path = self._path(chunk)
        checksum = hashlib.sha256(path.name.encode())
        with suppress(OSError), path.open("rb") as file:
            length = path.stat().st_size - CHECKSUM_BYTES
            for start in range(0, length, BLOCK_BYTES):
                checksum.update(file.read(min(BLOCK_BYTES, length - start)))
            return length > 0 and file.read() == checksum.digest()
        return False

    def replay(self, chunk: Chunk) -> Generator[Item, None, None]:
        return replay(self._path(chunk).open("rb"))

    def put(self, chunk: Chunk, content: bytes) -> None:
        path = self._path(chunk)
        with replacing(path) as temporary:
            temporary.write_bytes(content + hashlib.sha256(path.name.encode() + content).digest())

    def keeping(self, chunk: Chunk, items: Iterable[Item]) -> Generator[Item, None, None]:
        """`items`, which are kept once the last has passed."""
        path, has_failed = self._path(chunk), False
        checksum = hashlib.sha256(path.name.encode())
        with replacing(path) as temporary, temporary.open("wb") as file:
            for item in items:
                file.write(content := serialised(item, self._work.keeps_masks))
                checksum.update(content)
                has_failed = isinstance(item, ChunkEnd) and item.has_failed
                yield item
            file.write(b"" if has_failed else checksum.digest())
        if has_failed:
            path.unlink()

    @property
    def is_worth_keeping(self) -> bool:
        return any(self.folder.glob("[!.]*.chunk"))

    def remove(self) -> None:
        for pattern in OWN_FILES:
            for file in self.folder.glob(pattern):
                file.unlink(missing_ok=True)
        with suppress(OSError):  # it holds something of the user's
            self.folder.rmdir()

    @cached_property
    def _job(self) -> str:
        # A chunk has its own frames, so a job with other frames may still share it.
        work = replace(self._work, frames=slice(self._work.frames.step))
        settings = [value for name, value in vars(work).items() if name != "detector"]
        return hashlib.sha256(
            repr((__version__, settings)).encode() + pickle.dumps(work.detector)
        ).hexdigest()

    def _path(self, chunk: Chunk) -> Path:
        # Files are stamped once, before they are read: one that grows meanwhile is then done again.
        if (name := repr(chunk)) not in self._paths:
            key = repr((self._job, name, [_stamp(Path(file)) for file in chunk.files]))
            self._paths[name] = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.chunk"
        return self._paths[name]


def _stamp(file: Path) -> tuple[str, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return str(file.resolve()), status.st_size, status.st_mtime_ns
