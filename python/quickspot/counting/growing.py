"""A table on disk that a live count adds to, and that a later run can take up."""

import csv
import os
import zlib
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from io import StringIO
from itertools import pairwise, product
from pathlib import Path
from typing import NoReturn

from ..base.text import read_text
from ..outputs.csv_cells import csv_row, text_cell
from .clock import Clock
from .csv_tables import COLUMNS, encoded, header
from .rules import Rules
from .times import time_text


@dataclass
class GrowingFile:
    """A file's final bytes, by their `length` and `checksum`, and the `tail` that is to follow them.

    The first `final` bytes of the tail stay too, and the next write replaces the rest. This record is saved
    before the file is written, so after a crash the file ends in some of `tail` or of the `old_tail`.
    """

    length: int = 0
    checksum: int = 0
    tail: bytes = b""
    final: int = 0
    old_tail: bytes = b""

    @classmethod
    def of(cls, final: bytes, tail: bytes = b"", old_tail: bytes = b"") -> "GrowingFile":
        ending = b"\n" if final and not final.endswith(b"\n") else b""
        return cls(len(final), zlib.crc32(final), ending + tail, len(ending), old_tail)

    def followed_by(self, name: str, rows: str, provisional_rows: str = "") -> "GrowingFile":
        kept, replaced = self.tail[: self.final], self.tail[self.final :]
        length = self.length + len(kept)
        final = encoded(header(name) * (not length) + rows)
        checksum = zlib.crc32(kept, self.checksum)
        return GrowingFile(length, checksum, final + encoded(provisional_rows), len(final), replaced)

    def as_found(self, path: Path) -> "GrowingFile":
        """This record; or if the file was moved away or edited meanwhile, one that adds to what is there."""
        if (path.stat().st_size if path.exists() else 0) == self.length + len(self.tail):
            return self
        found = GrowingFile.of(path.read_bytes() if path.exists() else b"")
        if found.tail:
            found.write(path)
        return found

    def describes(self, path: Path) -> bool:
        if not path.exists():
            return not (self.length or self.tail)
        data = path.read_bytes()
        head, rest = data[: self.length], data[self.length :]
        is_tail = self.tail.startswith(rest) or self.old_tail.startswith(rest)
        return is_tail and len(head) == self.length and zlib.crc32(head) == self.checksum

    def write(self, path: Path) -> None:
        try:
            with path.open("rb+", buffering=0) as file:
                file.truncate(self.length)
                file.seek(self.length)
                data = self.tail
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                os.truncate(path, self.length)  # half a row could pass for a smaller count
            raise OSError(f"cannot write {path}: {error.strerror}") from None


def refuse(path: Path, what: str) -> NoReturn:
    raise ValueError(
        f"{path} has other {what}, so this count cannot go on in it; move it, or name another output"
    )


def taken_up(name: str, path: Path, rules: Rules, classes: list[str], clock: Clock) -> GrowingFile:
    """The record of a table of which none was kept. Counts of the interval that holds second 0 are its
    provisional tail. Refuses a table that does not fit."""
    data = path.read_bytes() if path.exists() else b""
    if not data:
        return GrowingFile()
    try:
        columns, *rows = [row for row in csv.reader(StringIO(read_text(path))) if row] or [[]]
    except csv.Error:
        refuse(path, "columns")
    if tuple(columns) != COLUMNS[name] or any(len(row) != len(columns) for row in rows):
        refuse(path, "columns")
    tail = b""
    if name == "zones" and rows:
        _check_names(
            path,
            "zones or classes",
            {(*row[2:4],) for row in rows},
            {*product((z.name for z in rules.zones), classes)},
        )
    if name == "counts" and rows:
        names = {(line.name, *rest) for line in rules.lines for rest in product(line.directions, classes)}
        _check_names(path, "lines or classes", {(*row[2:4], row[5]) for row in rows}, names)
        starts, now = _starts(path, rows, clock), clock.floor(0)
        current = [row for row, start in zip(rows, starts, strict=True) if start + 1 > now]
        # They are merged with new rows by their text, and an editor may have spelt their times otherwise.
        respelt = ([row[0], time_text(datetime.fromisoformat(row[1])), *row[2:]] for row in current)
        tail = encoded("".join(map(csv_row, respelt)))
        # They are cut off by their number of lines, since an editor may have changed quotes and line ends.
        lines = data.rstrip().splitlines(keepends=True)
        kept = len(lines) - tail.count(b"\n")
        if list(csv.reader(line.decode() for line in lines[kept:])) != current:
            refuse(path, "rows at its end than the latest")
        data = b"".join(lines[:kept]) if current else data
    return GrowingFile.of(data, tail, path.read_bytes()[len(data) :])


def merged_counts(earlier: str, later: str) -> str:
    """Rows of counts, with those of the same cells but for count, coverage and doubt made one."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for row in csv.reader(StringIO(earlier + later)):
        if old := rows.get(key := (*row[:4], row[5], row[8])):
            row[4], row[6] = str(int(old[4]) + int(row[4])), f"{min(float(old[6]) + float(row[6]), 1):.3g}"
            row[7] = " ".join(dict.fromkeys(f"{old[7]} {row[7]}".split()))
        rows[key] = row
    return "".join(map(csv_row, rows.values()))


def _check_names(path: Path, what: str, cells: Set[tuple[str, ...]], names: Set[tuple[str, ...]]) -> None:
    if cells != {tuple(map(text_cell, each)) for each in names}:
        refuse(path, what)


def _starts(path: Path, rows: list[list[str]], clock: Clock) -> list[float]:
    """Each row's seconds in the recording. They must be those of its intervals."""
    try:
        starts = [datetime.fromisoformat(row[1] + row[8]).timestamp() - (clock.start or 0) for row in rows]
        is_full = {
            start: int(row[4]) >= 0 and float(row[6]) == 1 for start, row in zip(starts, rows, strict=True)
        }
    except ValueError:
        refuse(path, "times or numbers")
    # Shorter intervals start on the starts of longer ones too, but a full one is then not followed at once.
    steps = [later - start for start, later in pairwise(sorted(is_full)) if is_full[start]]
    is_aligned = all(abs(clock.floor(start + 0.5) - start) < 0.5 for start in sorted(is_full)[-20:])
    if not is_aligned or min(steps, default=0) > 1.5 * clock.every:
        refuse(path, "intervals")
    return starts
