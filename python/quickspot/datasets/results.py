"""Reading any detector's output: CSV, COCO results or MOT text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..base.boxes import Boxes
from ..base.paths import PathLike, suffix_of
from ..base.text import gc_paused
from .columns import Coded, Indices, Numbers, coded, first_of
from .formats.mot import NO_CLASS, listed_classes, mot_rows
from .records import BoxRecords, Id
from .table import Table

CORNERS, SCORES, PLACES = ("x1", "y1", "x2", "y2"), ("score", "confidence"), ("frame", "source")


@dataclass(frozen=True, eq=False)
class Results:
    """A detections file as parallel columns. Those that the file lacks are None. Frames count from 0."""

    xyxy: Boxes
    score: Numbers
    confidence: Numbers | None
    sources: Coded[str] | None = None
    frames: Indices | None = None
    image_ids: Coded[Id] | None = None
    category_ids: Coded[Id] | None = None
    classes: Coded[str] | None = None

    def __len__(self) -> int:
        return len(self.xyxy)


def read_results(path: PathLike) -> Results:
    """The detections in a .csv, .json (COCO results) or .txt (MOT) file.

    In a file with no confidences, scores that all lie in 0..1 serve as such.
    """
    if suffix_of(path) not in READERS:
        hint = f"; to score a model, pass quickspot.load({str(path)!r})" * (suffix_of(path) in (".qs", ""))
        raise ValueError(
            f"{path} is not detections, which end in .csv, .json (COCO results) or .txt (MOT){hint}"
        )
    with gc_paused():
        results = READERS[suffix_of(path)](Path(path))
    x1, y1, x2, y2 = results.xyxy.T
    if (row := first_of((x2 < x1) | (y2 < y1))) is not None:
        raise ValueError(f"{path}: the box {results.xyxy[row].tolist()} has a negative width or height")
    return results


def _read_csv(path: Path) -> Results:
    table = Table(path, lambda cells: set(CORNERS) <= {cell.lower() for cell in cells}, has_header=True)
    header = [cell.lower() for cell in table.first]
    at = {name: header.index(name) for name in (*CORNERS, *SCORES, *PLACES, "class") if name in header}
    if not (at.keys() & PLACES and at.keys() & SCORES):
        raise ValueError(
            f"{path} needs a header with source or frame, x1, y1, x2, y2, and score or confidence"
        )
    if repeated := [name for name in at if header.count(name) > 1]:
        raise table.error(table.first_line, f"the header has {repeated[0]} twice")
    text = [name for name in at if name in ("source", "class")]
    numeric = [name for name in at if name not in text]
    lengths, numbers, texts = table.columns([at[name] for name in numeric], [at[name] for name in text])
    named = dict(zip(text, texts, strict=True))
    table.refuse(
        (lengths <= max(at.values())) | (lengths > len(header)),
        lambda cells: f"the header has {len(header)} cells, but this row has {len(cells)}",
    )
    for name, values in zip(numeric, numbers.T, strict=True):
        table.check_numbers(values, at[name], name, least=0 if name == "frame" else None)

    scores = [numbers[:, numeric.index(name)].copy() for name in SCORES if name in at]
    return Results(
        numbers[:, :4].copy(),
        scores[0],
        _as_confidence(scores[-1]),
        named.get("source"),
        numbers[:, -1].astype(np.int64) if "frame" in at else None,
        classes=named.get("class"),
    )


def _read_coco(path: Path) -> Results:
    rows = BoxRecords(path, "COCO results, which are a list")
    xyxy, score = rows.boxes(), rows.numbers("score")
    confidence = _as_confidence(rows.numbers("confidence") if rows.all_have("confidence") else score)
    classes = rows.texts("class_") if rows.all_have("class_") else None
    sources = rows.texts("source") if rows.all_have("source") else None
    if sources and rows.all_have("frame"):  # quickspot's own, whose ids only count the images
        return Results(xyxy, score, confidence, sources, rows.frames(), classes=classes)
    category_ids = rows.ids("category_id") if rows.all_have("category_id") else None
    return Results(
        xyxy, score, confidence, image_ids=rows.ids("image_id"), category_ids=category_ids, classes=classes
    )


def _read_mot(path: Path) -> Results:
    rows = mot_rows(path)
    ids: Coded[int] = coded(rows.class_ids)
    listed = listed_classes(path)
    names = [listed.get(own, str(own)) for own in ids.values]
    classes = None if ids.values == [NO_CLASS] else Coded(names, ids.codes)
    return Results(rows.xyxy, rows.values, _as_confidence(rows.values), frames=rows.frames, classes=classes)


def _as_confidence(values: Numbers) -> Numbers | None:
    return values if ((values >= 0) & (values <= 1)).all() else None


READERS = {".csv": _read_csv, ".json": _read_coco, ".txt": _read_mot}
