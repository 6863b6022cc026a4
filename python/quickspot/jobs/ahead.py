"""Pieces that an executor works on before their turn."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from functools import partial
from io import BytesIO
from pathlib import Path

from .._core import __version__
from .executors import outcome, some_finished, submit
from .pieces import Ending, Piece
from .store import Store
from .transcript import replay, run_on_worker, transcript_of
from .work import Item, Work


class Ahead:
    """Results go to the store as they arrive, in any order, so an interruption loses none that is done."""

    def __init__(
        self, executor: Executor, work: Work, store: Store | None, on_done: Callable[[Piece], None]
    ) -> None:
        self._executor, self._work, self._store, self._on_done = executor, work, store, on_done
        self._running: dict[Future[bytes], Piece] = {}
        # By a piece's repr, as a slice has no hash. With a store, the bytes are there.
        self._done: dict[str, bytes] = {}
        self._asked: set[str] = set()

    def ask_for(self, pieces: Iterable[Piece]) -> None:
        """Starts those of `pieces` that are new, and drops any other that is under way."""
        wanted = {repr(piece): piece for piece in pieces}
        for future in [future for future, piece in self._running.items() if repr(piece) not in wanted]:
            del self._running[future]
            future.cancel()
        self._done = {name: content for name, content in self._done.items() if name in wanted}
        self._collect(waits=False)
        for name, piece in wanted.items():
            if name not in self._asked and not (self._store and self._store.has(piece)):
                task = partial(run_on_worker, self._work, piece, str(Path.cwd()), __version__)
                self._running[submit(self._executor, task)] = piece
        self._asked = set(wanted)

    def results(self, piece: Piece) -> Generator[Item, None, None] | None:
        """Waits for the piece. None if it was never started, since the store had it."""
        while piece in self._running.values():
            self._collect(waits=True)
        if (content := self._done.get(repr(piece))) is None:
            return None
        return self._store.replay(piece) if self._store else replay(BytesIO(content))

    def cancel(self) -> None:
        for future in self._running:
            future.cancel()

    def _collect(self, waits: bool) -> None:
        for future in some_finished(self._running, waits):
            piece, content = self._running.pop(future), outcome(future)
            if isinstance(content, Exception):
                error = OSError(f"{piece.name}: {content}")
                content = transcript_of([error, Ending(piece.name, is_damaged=True)])
            if self._store:
                self._store.put(piece, content)
            self._done[repr(piece)] = b"" if self._store else content
            self._on_done(piece)
