"""One run at a time for an output. The lock is the system's, so it dies with its process."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base.paths import PathLike

# The thread that holds each lock. The system's locks tell only processes apart.
_holders: dict[Path, tuple[int, int]] = {}
_guard = threading.Lock()


@contextmanager
def locked(output: PathLike) -> Iterator[None]:
    """Raises OSError at once if another process or thread is writing `output`, a file or a folder."""
    target = Path(output).resolve()
    path, me = target.with_name(f".{target.name[-60:]}.lock"), (os.getpid(), threading.get_ident())
    in_use = OSError(f"{output} is being written by another run; wait for that, or choose another name")
    with _guard:
        holder = _holders.get(path)
        is_nested = holder == me
        if not is_nested and holder and holder[0] == me[0]:
            raise in_use
        _holders[path] = me
    if is_nested:
        yield
        return
    try:
        descriptor = _acquire(path, output)
        if descriptor is None:
            raise in_use
        try:
            yield
        finally:
            _release(descriptor, path)
    finally:
        del _holders[path]


def _acquire(path: Path, output: PathLike) -> int | None:
    while True:
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise OSError(f"cannot write {output}: {error.strerror}") from None
        if not _try_lock(descriptor):
            os.close(descriptor)
            return None
        # The last holder may have removed the file between the opening and the locking.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            # Unlike flock's lock, a child process does not inherit this one.
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # some network file systems have no locks, and must still take output
    return True


def _release(descriptor: int, path: Path) -> None:
    if sys.platform == "win32":  # it cannot remove an open file
        os.close(descriptor)
        with suppress(OSError):
            path.unlink()
    else:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)
