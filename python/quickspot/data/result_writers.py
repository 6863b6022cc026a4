"""Detections as CSV, COCO results or MOT text, written frame by frame."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO, StringIO
from typing import TextIO

from ..detections import Detections
from .atomic import growing
from .paths import PathLike, suffix_of
from .sources import Frame

CSV_COLUMNS = ("source", "frame", "x1", "y1", "x2", "y2", "confidence", "score")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", " ")


class ResultWriter:
    """One format. `write` is called for every frame, also those with no detections."""

    # What closes a file of this format.
    ending = ""

    def __init__(self, file: TextIO) -> None:
        self.file = file

    def write(self, frame: Frame, found: Detections) -> None:
        raise NotImplementedError


class _WholeFrames(StringIO):
    """Text that reaches `file` when it is flushed, whole or not at all, and with `ending` after it. So the
    file is valid after a full disk or a killed process."""

    def __init__(self, file: FileIO, ending: str) -> None:
        super().__init__()
        self._file, self._ending, self._length = file, ending.encode(), 0

    def flush(self) -> None:
        data = self.getvalue().encode(errors="backslashreplace")
        self.seek(0)
        self.truncate()
        try:
            self._put(data + self._ending)
        except BaseException as error:
            self._put(self._ending if self._length else b"")
            self._file.truncate()
            if isinstance(error, OSError):
                raise OSError(f"cannot write {self._file.name}: {error.strerror}") from None
            raise
        self._length += len(data)

    def _put(self, data: bytes) -> None:
        self._file.seek(self._length)
        while data:
            data = data[self._file.write(data) :]


class CsvWriter(ResultWriter):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._rows = csv.writer(file, lineterminator="\n")
        self._rows.writerow(CSV_COLUMNS)

    def write(self, frame: Frame, found: Detections) -> None:
        # A spreadsheet would run a name such as =1+1.jpg. With ./ it is text, and still the same path.
        source = f"./{frame.source}" if frame.source.startswith(FORMULA_STARTS) else frame.source
        self._rows.writerows([source, frame.number, *row] for row in _numbers(found))


class CocoWriter(ResultWriter):
    ending = "\n]\n"

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._images = self._records = 0
        file.write("[")

    def write(self, frame: Frame, found: Detections) -> None:
        self._images += 1
        for x1, y1, x2, y2, confidence, score in _numbers(found):
            self._records += 1
            record = {
                "id": self._records,
                "image_id": self._images,
                "category_id": 1,
                "bbox": [x1, y1, round(x2 - x1, 3), round(y2 - y1, 3)],
                "score": score,
                "confidence": confidence,
                "source": frame.source,
                "frame": frame.number,
            }
            self.file.write(f"{',' if self._records > 1 else ''}\n{json.dumps(record)}")


class MotWriter(ResultWriter):
    def write(self, frame: Frame, found: Detections) -> None:
        for x1, y1, x2, y2, confidence, _ in _numbers(found):
            box = ",".join(str(round(value, 3)) for value in (x1 + 1, y1 + 1, x2 - x1, y2 - y1))
            self.file.write(f"{frame.number + 1},-1,{box},{confidence},-1,-1,-1\n")


WRITERS: dict[str, type[ResultWriter]] = {".csv": CsvWriter, ".json": CocoWriter, ".txt": MotWriter}


def writer_for(path: PathLike) -> type[ResultWriter]:
    if suffix_of(path) not in WRITERS:
        raise ValueError(f"{path} must end in .csv, .json (COCO results) or .txt (MOT)")
    return WRITERS[suffix_of(path)]


@contextmanager
def writing_results(path: PathLike | None) -> Iterator[ResultWriter]:
    """A writer of the format that `path`'s suffix names, or of CSV on standard output."""
    if path is None:
        yield CsvWriter(sys.stdout)
        return
    kind = writer_for(path)
    with growing(path) as place, FileIO(place, "w") as file:
        yield kind(_WholeFrames(file, kind.ending))


def _numbers(found: Detections) -> Iterator[list[float]]:
    for box, confidence, score in zip(found.xyxy.tolist(), found.confidence, found.score, strict=True):
        # str gives the fewest digits that keep a float32, and so the ranking, exact.
        yield [*(round(value, 3) for value in box), float(str(confidence)), float(str(score))]
