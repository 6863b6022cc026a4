"""How much of a job is done. The unit is a byte of its files: that is known without opening them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..progress import Progress
from .pieces import Piece


class Meter:
    def __init__(self, pieces: Iterable[Piece], progress: Progress | None) -> None:
        self._progress = progress
        self._sizes = {piece.name: _size(piece) for piece in pieces} if progress else {}
        self._done, self._total = 0, sum(self._sizes.values())

    def within(self, piece: Piece, step: str, share: float) -> None:
        if self._progress:
            size = self._sizes.get(piece.name, 0)
            self._progress(step, self._done + int(min(share, 1) * size), self._total if piece.files else 0)

    def finish(self, piece: Piece) -> None:
        self._done += self._sizes.pop(piece.name, 0)
        if piece.files:
            self.within(piece, piece.name, 0)

    def leave_out(self, piece: Piece) -> None:
        """What takes no time must not count toward the pace."""
        self._total -= self._sizes.pop(piece.name, 0)


def _size(piece: Piece) -> int:
    size = 0
    for file in piece.files:
        with suppress(OSError):
            size += Path(file).stat().st_size
    return size
