"""Reading any detector's output: CSV, COCO results or MOT text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..boxes import Boxes, sizes
from .coco import bad_field, corners, frame_number, identifier, records
from .mot import mot_rows
from .paths import PathLike, suffix_of
from .result_writers import CSV_COLUMNS
from .text import Table, read_json, to_number

CORNERS = ("x1", "y1", "x2", "y2")


@dataclass(frozen=True, eq=False)
class Results:
    """A detections file as parallel columns. Those that the file lacks are None. Frames count from 0."""

    xyxy: Boxes
    score: NDArray[np.float64]
    confidence: NDArray[np.float64] | None
    sources: Sequence[str] | None = None
    frames: Sequence[int] | None = None
    image_ids: Sequence[int | str] | None = None
    category_ids: Sequence[int | str] | None = None

    def __len__(self) -> int:
        return len(self.xyxy)


def read_results(path: PathLike) -> Results:
    """The detections in a .csv, .json (COCO results) or .txt (MOT) file.

    In a file with no confidences, scores that all lie in 0..1 serve as such.
    """
    if suffix_of(path) not in READERS:
        raise ValueError(f"{path} is not detections, which end in .csv, .json (COCO results) or .txt (MOT)")
    results = READERS[suffix_of(path)](Path(path))
    for row in np.flatnonzero((sizes(results.xyxy) < 0).any(axis=1))[:1]:
        raise ValueError(f"{path}: the box {results.xyxy[row].tolist()} has a negative width or height")
    return results


def _read_csv(path: Path) -> Results:
    table = Table(path, lambda cells: set(CORNERS) <= {cell.lower() for cell in cells})
    rows = iter(table)
    header = [cell.lower() for cell in next(rows, [])]
    at = {name: header.index(name) for name in CSV_COLUMNS if name in header}
    if not (at.keys() & {"source", "frame"} and at.keys() & {"confidence", "score"}):
        raise ValueError(
            f"{path} needs a header with source or frame, x1, y1, x2, y2, and score or confidence"
        )
    if repeated := [name for name in at if header.count(name) > 1]:
        raise table.error(f"the header has {repeated[0]} twice")
    numeric = [*CORNERS, *(name for name in ("score", "confidence") if name in at)]
    needed = max(at.values()) + 1
    numbers, sources, frames = [], [], []
    for cells in rows:
        if [cell.lower() for cell in cells] == header:  # files joined end to end
            continue
        if not needed <= len(cells) <= len(header):
            raise table.error(f"the header has {len(header)} cells, but this row has {len(cells)}")
        numbers.append([table.number(cells[at[name]], name) for name in numeric])
        if "source" in at:
            sources.append(cells[at["source"]])
        if "frame" in at:
            frames.append(table.whole_number(cells[at["frame"]], "frame", least=0))
    values = np.reshape(numbers, (-1, len(numeric)))
    return Results(
        values[:, :4], values[:, 4], _as_confidence(values[:, -1]), sources or None, frames or None
    )


def _read_coco(path: Path) -> Results:
    document = read_json(path)
    rows = records(path, document.get("annotations") if isinstance(document, dict) else document, "results")

    def has(key: str) -> bool:
        return all(key in row for row in rows)

    def column(key: str) -> NDArray[np.float64]:
        values = [to_number(row.get(key)) for row in rows]
        if None in values:
            raise bad_field(path, rows[values.index(None)], key, "a number")
        return np.array(values, np.float64)

    xyxy, score = np.reshape([corners(path, row) for row in rows], (-1, 4)), column("score")
    confidence = _as_confidence(column("confidence") if has("confidence") else score)
    if has("source") and has("frame"):  # quickspot's own, whose ids only count the images
        frames = [frame_number(path, row) for row in rows]
        return Results(xyxy, score, confidence, [str(row["source"]) for row in rows], frames)
    image_ids = [identifier(path, row, "image_id") for row in rows]
    category_ids = [identifier(path, row, "category_id") for row in rows] if has("category_id") else None
    return Results(xyxy, score, confidence, image_ids=image_ids, category_ids=category_ids)


def _read_mot(path: Path) -> Results:
    rows = list(mot_rows(path))
    xyxy, score = (
        np.reshape([row.xyxy for row in rows], (-1, 4)),
        np.array([row.value for row in rows], float),
    )
    return Results(xyxy, score, _as_confidence(score), frames=[row.frame for row in rows])


def _as_confidence(values: NDArray[np.float64]) -> NDArray[np.float64] | None:
    return values if ((values >= 0) & (values <= 1)).all() else None


READERS = {".csv": _read_csv, ".json": _read_coco, ".txt": _read_mot}
