"""Tracks as CSV or MOT text, with a row for each frame of each track."""

from typing import TextIO

import numpy as np

from ..jobs.observation import Observation
from ..outputs.csv_cells import csv_row, source_cell, text_cell
from .tracks import MOTION, Tracks, ranges

COLUMNS = ("source", "frame", "seconds", "track", "class", "x1", "y1", "x2", "y2", "confidence")
# A frame's rows wait for its tracks to be confirmed, for the first number of seconds, and then for them to
# end, which settles their classes, for up to the second.
MIN_WAIT, MAX_WAIT = 5.0, 300.0


class TrackTable:
    """Writes in the order of the frames. Where an object was hidden, its box is interpolated, and has the
    confidence of its last detection. Ids are not used twice in a file."""

    def __init__(self, file: TextIO, classes: tuple[str, ...], is_mot: bool) -> None:
        self._file, self._is_mot = file, is_mot
        self._classes = [csv_row([text_cell(name)])[:-1] for name in classes]
        # Frames that are not yet written: their seconds, and the start of their rows.
        self._seconds: list[float] = []
        self._cells: list[str] = []
        self._finished = Tracks.empty()
        self._source = self._source_cell = ""
        self._base_id = self._last_id = 0
        if not is_mot:
            file.write(csv_row(COLUMNS))

    def add_frame(self, observation: Observation, seconds: float) -> None:
        if observation.source != self._source:
            self._source = observation.source
            self._source_cell = csv_row([source_cell(observation.source)])[:-1]
        in_clip = f"{self._source_cell},{observation.number - observation.clip_start},{round(seconds, 3)}"
        self._seconds.append(seconds)
        self._cells.append(str(observation.number + 1) if self._is_mot else in_clip)

    def add_tracks(self, finished: Tracks, unfinished: Tracks, is_last: bool) -> None:
        """`is_last` ends a recording."""
        self._finished = Tracks.concatenate([self._finished, finished])
        if is_last:
            self._write(np.inf, unfinished)
            self._base_id = self._last_id
        elif self._seconds:
            now = self._seconds[-1]
            self._write(max(unfinished.first.min(initial=now - MIN_WAIT), now - MAX_WAIT), unfinished)

    def _write(self, before: float, unfinished: Tracks) -> None:
        seconds = np.array(self._seconds)
        seconds = seconds[seconds < before]
        tracks = Tracks.concatenate([self._finished, unfinished])
        tracks = tracks[tracks.class_id != MOTION]
        first = np.searchsorted(seconds, tracks.first)
        counts = np.searchsorted(seconds, tracks.last, "right") - first
        index, frames = np.repeat(np.arange(len(tracks)), counts), ranges(first, counts)
        order = np.lexsort((tracks.ids[index], frames))
        index, frames = index[order], frames[order]
        boxes, ids = tracks.boxes_at(index, seconds[frames]), tracks.ids[index] + self._base_id
        if self._is_mot:
            boxes = np.hstack([boxes[:, :2] + 1, boxes[:, 2:] - boxes[:, :2]])
        confidence = tracks.confidence[tracks.points_at(index, seconds[frames])].astype(float).round(4)
        columns = frames, ids, tracks.class_id[index], boxes.round(2), confidence
        rows = []
        for frame, track, class_id, box, sure in zip(*(each.tolist() for each in columns), strict=True):
            numbers = ",".join(map(str, (*box, sure)))
            rest = f"{numbers},-1,-1,-1" if self._is_mot else f"{self._classes[class_id]},{numbers}"
            rows.append(f"{self._cells[frame]},{track},{rest}\n")
        self._file.write("".join(rows))
        self._file.flush()
        del self._seconds[: len(seconds)], self._cells[: len(seconds)]
        self._finished = self._finished[self._finished.last >= before]
        self._last_id = int(ids.max(initial=self._last_id))
