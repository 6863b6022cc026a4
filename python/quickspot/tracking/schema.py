"""The store's tables, and how tracks are packed into them. docs/reference/store.md describes the format."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .tracks import Tracks, offsets

# SQLite's header has a place for both: "qspt", and the format.
APPLICATION_ID = 0x71737074
FORMAT = 1

TABLES = """
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    info TEXT NOT NULL,                   -- RecordingInfo, as JSON
    longest REAL NOT NULL DEFAULT 0,      -- its longest track's seconds, which bound a search by time
    last_id INTEGER NOT NULL DEFAULT 0,
    kept_from REAL,                       -- what came before has been deleted
    scene BLOB,                           -- JPEG
    tail BLOB                             -- what the next run goes on from
);
CREATE TABLE tracks (
    recording INTEGER NOT NULL REFERENCES recordings,
    id INTEGER NOT NULL,
    class INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    start REAL NOT NULL,
    stop REAL NOT NULL,
    confidence REAL NOT NULL,
    points BLOB NOT NULL
);
CREATE INDEX tracks_by_time ON tracks (recording, stop, start);
CREATE INDEX open_tracks ON tracks (recording) WHERE is_open;
CREATE TABLE spans (
    recording INTEGER NOT NULL REFERENCES recordings,
    start REAL NOT NULL,
    kind TEXT NOT NULL,
    stop REAL NOT NULL,
    PRIMARY KEY (recording, start, kind)
) WITHOUT ROWID;
CREATE TABLE clips (
    recording INTEGER NOT NULL REFERENCES recordings,
    path BLOB NOT NULL,
    bytes INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    start REAL NOT NULL,
    stop REAL NOT NULL,
    is_whole INTEGER NOT NULL,
    PRIMARY KEY (recording, path)
) WITHOUT ROWID;
CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB NOT NULL)
"""

# Seconds from the track's start, and the box in units of the frame's longer side over `STEPS`.
POINT = np.dtype([("seconds", "<f4"), ("xyxy", "<i2", 4)])
STEPS = 8192


def packed(tracks: Tracks, size: tuple[int, int]) -> Iterator[tuple[Any, ...]]:
    """For each track: its id, class, start, stop, mean confidence and points."""
    points = np.empty(len(tracks.seconds), POINT)
    points["seconds"] = tracks.seconds - tracks.first[tracks.owner]
    points["xyxy"] = (tracks.xyxy * (STEPS / max(size))).round().clip(-(2**15), 2**15 - 1)
    data, places = points.tobytes(), (tracks.starts * POINT.itemsize).tolist()
    confidence = np.bincount(tracks.owner, tracks.confidence) / tracks.lengths
    columns = (tracks.ids, tracks.class_id, tracks.first, tracks.last, confidence)
    blobs = (data[places[index] : places[index + 1]] for index in range(len(tracks)))
    return zip(*(column.tolist() for column in columns), blobs, strict=True)


def unpacked(rows: Sequence[tuple[Any, ...]], size: tuple[int, int]) -> Tracks:
    """From rows of id, class, start, confidence and points."""
    ids, classes, starts, confidence, blobs = zip(*rows, strict=True)
    lengths = np.fromiter(map(len, blobs), np.int64, len(rows)) // POINT.itemsize
    points = np.frombuffer(b"".join(blobs), POINT)
    seconds = np.repeat(starts, lengths) + points["seconds"]
    boxes = points["xyxy"] * np.float32(max(size) / STEPS)
    confidences = np.array(confidence, np.float32).repeat(lengths)
    return Tracks(np.array(ids), np.array(classes), offsets(lengths), seconds, boxes, confidences)
