"""The store: tracks, and what was and was not seen, in one SQLite file."""

import os
import sqlite3
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from ..base.paths import PathLike, existing
from . import schema
from .spans import Span
from .tracks import Tracks

SUFFIXES = (".db", ".sqlite", ".sqlite3")
# Tracks are read so many at a time, which keeps their arrays in the CPU's cache.
BATCH = 4096
BUSY_SECONDS = 30


class StoreError(OSError):
    """The store cannot be used now, as when its disk is full."""


@dataclass(frozen=True)
class RecordingInfo:
    """One camera's recording in a store.

    `start` is the Unix time of its second 0, if known, and `timezone` the name of the zone that it is shown
    in. `size` is the width and height that boxes are in; it is None until a frame has come. `calibration` is
    the camera model's, as plain data. `fps` is the rate that replaced the files' own times, if one did.
    `address` is the `address_checksum` of a URL. It `is_still` if nothing has moved in any of its files.
    """

    name: str
    classes: tuple[str, ...]
    start: float | None = None
    timezone: str | None = None
    size: tuple[int, int] | None = None
    calibration: dict[str, Any] | None = None
    fps: float | None = None
    address: int | None = None
    is_still: bool = False


class StoredClip(NamedTuple):
    """A file that has been tracked, from `start` to `stop` in its recording. Unless it `is_whole`, some of
    it was damaged or left out."""

    path: Path
    size: int
    checksum: int
    start: float
    stop: float
    is_whole: bool


class Store:
    """A store at `path`, or with None a temporary one. It is made if it is `writable` and does not exist.

    Threads may share it, and take turns. To read without holding up a writer, open a second `Store`.
    Times are in seconds of a recording, unless they are called Unix times.
    """

    def __init__(self, path: PathLike | None = None, writable: bool = False) -> None:
        self.path, self._lock = path, threading.RLock()
        self._name = "the temporary store" if path is None else os.fspath(path)
        if path is not None and not writable:
            existing(path)
        with self._explaining():
            place = "" if path is None else Path(path).absolute()
            self._db = sqlite3.connect(place, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self._is_writable = False
        try:
            self._open(writable or path is None)
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._is_writable:
                # At rest it is one plain file, which can be read from a read-only disk. This fails, and
                # need not be waited for, while another connection is open.
                with suppress(sqlite3.Error):
                    self._db.execute("PRAGMA busy_timeout = 0")
                    self._db.execute("PRAGMA journal_mode = DELETE")
            self._db.close()

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        """All that is written inside is kept, or none of it; all that is read is of one moment."""
        with self._lock, self._explaining():
            if self._db.in_transaction:
                yield
                return
            try:
                self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    def recordings(self) -> list[RecordingInfo]:
        rows = self._rows("SELECT info FROM recordings ORDER BY id")
        with self._explaining():
            return [msgspec.json.decode(info, type=RecordingInfo) for (info,) in rows]

    def recording(self, name: str) -> RecordingInfo | None:
        text = name.encode(errors="surrogatepass")  # a path need not be Unicode
        rows = self._rows("SELECT info FROM recordings WHERE name = CAST(? AS TEXT)", text)
        with self._explaining():
            return msgspec.json.decode(rows[0][0], type=RecordingInfo) if rows else None

    def extent(self, name: str) -> tuple[float, float] | None:
        """The first and last moments of which something is known, if only that there was no video."""
        key, kept_from = self._fields(name, "id, kept_from")
        [(start, stop)] = self._rows("SELECT min(start), max(stop) FROM spans WHERE recording = ?", key)
        return None if start is None else (start if kept_from is None else max(start, kept_from), stop)

    def spans(self, name: str, start: float = -np.inf, stop: float = np.inf) -> list[Span]:
        """Those that reach into the time from `start` to `stop`."""
        key, kept_from = self._fields(name, "id, coalesce(kept_from, -9e999)")
        query = "SELECT max(start, ?), stop, kind FROM spans WHERE recording = ? AND stop > ? AND start < ?"
        return [Span(*row) for row in self._rows(query, kept_from, key, max(start, kept_from), stop)]

    def tracks(self, name: str, start: float = -np.inf, stop: float = np.inf) -> Generator[Tracks]:
        """The whole tracks that reach into that time, in batches, in the order in which they end. Those in
        progress are among them, as far as they have got."""
        key, longest = self._fields(name, "id, longest")
        clause = "WHERE recording = ? AND stop BETWEEN ? AND ? AND start < ? ORDER BY stop"
        yield from self._tracks(name, clause, key, start, stop + longest + 1, stop)

    def last_row(self, name: str) -> int:
        """A number that is below those of the finished tracks that are added from now on."""
        query = "SELECT rowid FROM tracks NOT INDEXED WHERE recording = ? AND NOT is_open ORDER BY rowid DESC"
        return next((int(row) for (row,) in self._rows(f"{query} LIMIT 1", self._key(name))), 0)

    def tracks_added(self, name: str, last_row: int, before: float) -> Generator[Tracks]:
        """The finished tracks that have been added since that `last_row`, and end `before` some seconds."""
        clause = "NOT INDEXED WHERE rowid > ? AND recording = ? AND NOT is_open AND stop < ? ORDER BY stop"
        yield from self._tracks(name, clause, last_row, self._key(name), before)

    def unfinished(self, name: str) -> Tracks:
        """The tracks in progress."""
        clause = "INDEXED BY open_tracks WHERE recording = ? AND is_open"
        return Tracks.concatenate(list(self._tracks(name, clause, self._key(name))))

    def open_tracks(self, name: str) -> dict[int, float]:
        """The start of each track in progress, by its id."""
        query = "SELECT id, start FROM tracks INDEXED BY open_tracks WHERE recording = ? AND is_open"
        return dict(self._rows(query, self._key(name)))

    def track_count(self) -> int:
        """Of objects, in all recordings."""
        return int(self._rows("SELECT count(*) FROM tracks WHERE id > 0")[0][0])

    def tracks_between(self, name: str, start: float, stop: float) -> int:
        """How many end in that time."""
        query = "SELECT count(*) FROM tracks WHERE recording = ? AND stop BETWEEN ? AND ?"
        return int(self._rows(query, self._key(name), start, stop)[0][0])

    def last_id(self, name: str) -> int:
        return int(self._fields(name, "last_id")[0])

    def clips(self, name: str) -> list[StoredClip]:
        query = "SELECT path, bytes, checksum, start, stop, is_whole FROM clips WHERE recording = ?"
        rows = self._rows(f"{query} ORDER BY start", self._key(name))
        return [StoredClip(Path(os.fsdecode(path)), *rest) for path, *rest in rows]

    def scene(self, name: str) -> bytes | None:
        """A JPEG of the scene with nobody in it. It may be smaller than the recording's `size`."""
        return self._fields(name, "scene")[0]  # type: ignore[no-any-return]

    def tail(self, name: str) -> bytes:
        """What the last run left for the next to go on from: a `Tail`, or nothing."""
        return self._fields(name, "tail")[0] or b""

    def state(self, key: str) -> bytes | None:
        """What a program has noted with `put_state`, such as how much it has reported."""
        return next((value for (value,) in self._rows("SELECT value FROM state WHERE key = ?", key)), None)

    def continued(self, info: RecordingInfo) -> RecordingInfo:
        """Adds the recording, or returns it with the start and size that it has in the store."""
        with self.transaction():
            old = self.recording(info.name) or info
            if old.classes != info.classes:
                raise ValueError(
                    f"{self._name} has {info.name} as tracked with the classes {', '.join(old.classes)}, "
                    f"and this model has {', '.join(info.classes)}; use the same model, or another store"
                )
            if (old.start is None) != (info.start is None):
                then = "without" if old.start is None else "with"
                raise ValueError(
                    f"{self._name} has {info.name} {then} the time of day; give the same --start as then, or "
                    "use another store"
                )
            if old.fps != info.fps:
                then = f"with --fps {old.fps:g}" if old.fps else "without --fps"
                raise ValueError(
                    f"{self._name} has {info.name} as tracked {then}; do the same, or use another store"
                )
            self.put_recording(info := replace(info, start=old.start, size=old.size, is_still=old.is_still))
        return info

    def put_recording(self, info: RecordingInfo) -> None:
        self._write(
            "INSERT INTO recordings (name, info) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET info = ?2",
            (info.name, msgspec.json.encode(info).decode()),
        )

    def put_tracks(
        self, info: RecordingInfo, finished: Tracks, unfinished: Tracks, tail: bytes = b""
    ) -> None:
        """Adds the `finished` tracks, and replaces those in progress."""
        with self.transaction():
            key = self._key(info.name)
            self._write("DELETE FROM tracks INDEXED BY open_tracks WHERE recording = ? AND is_open", (key,))
            self._write("UPDATE recordings SET tail = ? WHERE id = ?", (tail, key))
            for is_open, tracks in enumerate((finished, unfinished)):
                if len(tracks) and info.size:
                    self._db.executemany(
                        f"INSERT INTO tracks VALUES ({key}, ?, ?, {is_open}, ?, ?, ?, ?)",
                        schema.packed(tracks, info.size),
                    )
                    self._write(
                        "UPDATE recordings SET longest = max(longest, ?), last_id = max(last_id, ?) "
                        "WHERE id = ?",
                        (float((tracks.last - tracks.first).max()), int(abs(tracks.ids).max()), key),
                    )

    def end_open_tracks(self, name: str) -> None:
        """The tracks that an earlier run left in progress end where they had got to."""
        query = "UPDATE tracks INDEXED BY open_tracks SET is_open = 0 WHERE recording = ? AND is_open"
        self._write(query, (self._key(name),))

    def put_spans(self, name: str, spans: Iterable[Span]) -> None:
        """A span replaces a shorter one of its kind and start."""
        key = self._key(name)
        self._write(
            "INSERT INTO spans VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (recording, start, kind) DO UPDATE SET stop = max(stop, ?4)",
            *((key, float(span.start), span.kind, float(span.stop)) for span in spans),
        )

    def put_clips(self, name: str, clips: Iterable[StoredClip], moved: Iterable[Path] = ()) -> None:
        """`moved` are the paths that some of them had before."""
        with self.transaction():
            key = self._key(name)
            gone = ((key, os.fsencode(path)) for path in moved)
            self._write("DELETE FROM clips WHERE recording = ? AND path = ?", *gone)
            rows = ((key, os.fsencode(clip.path), *clip[1:]) for clip in clips)
            self._write("INSERT OR REPLACE INTO clips VALUES (?, ?, ?, ?, ?, ?, ?)", *rows)

    def put_scene(self, name: str, jpeg: bytes) -> None:
        self._write("UPDATE recordings SET scene = ? WHERE name = ?", (jpeg, name))

    def put_state(self, key: str, value: bytes) -> None:
        self._write("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))

    def delete_before(self, unix_time: float) -> None:
        """Forgets what came before, in every recording whose time is known. That time then has no rows,
        and its space is used again."""
        with self.transaction():
            for info in self.recordings():
                if info.start is not None:
                    values = (self._key(info.name), unix_time - info.start)
                    self._write("DELETE FROM tracks WHERE recording = ? AND stop < ?", values)
                    self._write("DELETE FROM spans WHERE recording = ? AND stop < ?", values)
                    self._write(
                        "UPDATE recordings SET kept_from = max(coalesce(kept_from, ?2), ?2) WHERE id = ?1",
                        values,
                    )

    def _open(self, writable: bool) -> None:
        with self.transaction(writes=False):
            [(application,)], [(version,)] = map(self._rows, ("PRAGMA application_id", "PRAGMA user_version"))
            is_new = writable and not application and not self._rows("SELECT 1 FROM sqlite_master")
        if not is_new and application != schema.APPLICATION_ID:
            raise ValueError(f"{self._name} is not a store of tracks; `quickspot track` makes one")
        if not is_new and version != schema.FORMAT:
            raise ValueError(f"{self._name} is a store of format {version}, which needs a newer quickspot")
        if is_new:
            with self.transaction():
                for statement in schema.TABLES.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {schema.FORMAT}")
        if writable:
            # With a write-ahead log, readers and the writer do not wait for each other.
            self._rows("PRAGMA journal_mode = WAL")
            self._rows("PRAGMA secure_delete = ON")
            self._is_writable = True

    def _tracks(self, name: str, clause: str, *values: float) -> Iterator[Tracks]:
        info, query = (
            self.recording(name),
            f"SELECT id, class, start, confidence, points FROM tracks {clause}",
        )
        with self._lock, self._explaining():
            cursor = self._db.execute(query, values)
            while info and info.size and (rows := cursor.fetchmany(BATCH)):
                yield schema.unpacked(rows, info.size)

    def _key(self, name: str) -> int:
        return int(self._fields(name, "id")[0])

    def _fields(self, name: str, columns: str) -> tuple[Any, ...]:
        if not (rows := self._rows(f"SELECT {columns} FROM recordings WHERE name = ?", name)):
            raise ValueError(f"{self._name} has no recording named {name}")
        return tuple(rows[0])

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._explaining():
            return self._db.execute(query, values).fetchall()

    def _write(self, statement: str, *rows: tuple[object, ...]) -> None:
        with self.transaction():
            self._db.executemany(statement, rows)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # a full disk, a lock, a missing folder
            raise StoreError(f"cannot use {self._name}: {error}") from None
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise ValueError(f"{self._name} is damaged, or is not a store of tracks: {error}") from None
