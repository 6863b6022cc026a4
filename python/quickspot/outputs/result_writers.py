"""Detections as CSV, COCO results or MOT text, written frame by frame."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ..base.atomic import growing_text
from ..base.detections import Detections
from ..base.paths import PathLike, suffix_of
from ..video.sources import Frame
from .csv_cells import csv_row, source_cell, text_cell

if TYPE_CHECKING:
    from .coco_ids import CocoIds

CSV_COLUMNS = ("source", "frame", "x1", "y1", "x2", "y2", "confidence", "score", "class")


class ResultWriter:
    """Writes detections in one format.

    `write` is called for every frame, even an empty one. It makes one write to the file, so that Ctrl-C
    leaves no frame half written.
    """

    # What closes a file of this format.
    ending = ""

    def __init__(self, file: TextIO) -> None:
        self.file = file

    def write(self, frame: Frame, found: Detections) -> None:
        raise NotImplementedError


class CsvWriter(ResultWriter):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._source = self._cell = ""
        file.write(csv_row(CSV_COLUMNS))

    def write(self, frame: Frame, found: Detections) -> None:
        if frame.source != self._source:
            self._source, self._cell = frame.source, csv_row([source_cell(frame.source)])[:-1]
        start = f"{self._cell},{frame.number - frame.clip_start}"
        cells = _class_cells(found.class_names)
        rows = (
            f"{start},{x1},{y1},{x2},{y2},{confidence},{score},{cells[class_id]}\n"
            for (x1, y1, x2, y2), confidence, score, class_id in _numbers(found)
        )
        self.file.write("".join(rows))


class CocoWriter(ResultWriter):
    ending = "\n]\n"

    def __init__(self, file: TextIO, ids: "CocoIds | None" = None) -> None:
        super().__init__(file)
        self._ids = ids
        self._images = self._records = 0
        file.write("[")

    def write(self, frame: Frame, found: Detections) -> None:
        self._images += 1
        image_id = self._ids.image_id(frame) if self._ids else self._images
        rows = []
        for (x1, y1, x2, y2), confidence, score, class_id in _numbers(found):
            category_id = self._ids.category_ids[class_id] if self._ids else class_id + 1
            if image_id is None or category_id is None:
                continue
            self._records += 1
            record = {
                "id": self._records,
                "image_id": image_id,
                "category_id": category_id,
                "bbox": [x1, y1, round(x2 - x1, 3), round(y2 - y1, 3)],
                "score": float(score),
                "confidence": float(confidence),
                "source": frame.source,
                "frame": frame.number - frame.clip_start,
                "class": found.class_names[class_id],
            }
            rows.append(f"{',' if self._records > 1 else ''}\n{json.dumps(record)}")
        self.file.write("".join(rows))


class MotWriter(ResultWriter):
    def write(self, frame: Frame, found: Detections) -> None:
        rows, names = [], found.class_names
        # Classes that were learnt from numbered labels keep their numbers.
        numbers = names if all(map(str.isdecimal, names)) else range(1, len(names) + 1)
        for (x1, y1, x2, y2), confidence, _, class_id in _numbers(found):
            box = ",".join(str(round(value, 3)) for value in (x1 + 1, y1 + 1, x2 - x1, y2 - y1))
            # MOT16's nine columns end in class and visibility, and MOT15's ten in world coordinates.
            ending = f"{numbers[class_id]},-1" if len(names) > 1 else "-1,-1,-1"
            rows.append(f"{frame.number + 1},-1,{box},{confidence},{ending}\n")
        self.file.write("".join(rows))


WRITERS: dict[str, type[ResultWriter]] = {".csv": CsvWriter, ".json": CocoWriter, ".txt": MotWriter}


def writer_for(path: PathLike) -> type[ResultWriter]:
    if suffix_of(path) not in WRITERS:
        raise ValueError(f"{path} must end in .csv, .json (COCO results) or .txt (MOT)")
    return WRITERS[suffix_of(path)]


@contextmanager
def writing_results(
    path: PathLike | None, partial_folder: Path | None = None, ids: "CocoIds | None" = None
) -> Iterator[ResultWriter]:
    """A writer of the format that `path`'s suffix names, or of CSV on standard output."""
    if path is None:
        yield CsvWriter(sys.stdout)
        sys.stdout.flush()
        return
    kind = writer_for(path)
    with growing_text(path, kind.ending, partial_folder) as file:
        yield CocoWriter(file, ids) if ids else kind(file)
    if ids:
        ids.report_unknown()


@lru_cache(maxsize=8)
def _class_cells(names: tuple[str, ...]) -> list[str]:
    return [csv_row([text_cell(name)])[:-1] for name in names]


def _numbers(found: Detections) -> Iterator[tuple[list[float], str, str, int]]:
    # str gives the fewest digits that keep a float32, and so the ranking, exact.
    boxes = found.xyxy.astype(float).round(3).tolist()
    return zip(boxes, map(str, found.confidence), map(str, found.score), found.class_id.tolist(), strict=True)
