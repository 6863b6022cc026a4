"""COCO results as programs write them, read a column at a time, since they can run to millions of rows."""

import gc
from itertools import chain
from operator import itemgetter
from pathlib import Path

import numpy as np

from ..data.paths import PathLike, suffix_of
from ..data.result_readers import Results, read_results
from ..data.text import read_json

KEYS = ("bbox", "score", "image_id", "category_id")


def read_quickly(path: PathLike) -> Results:
    """`read_results`, which still takes any file that is not plain, and says what is wrong with a bad one."""
    if suffix_of(path) != ".json":
        return read_results(path)
    # The collector would go through all of the rows again and again as they are made.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _plain(Path(path)) or read_results(path)
    finally:
        if was_collecting:
            gc.enable()


def _plain(path: Path) -> Results | None:
    rows = read_json(path)
    try:
        if set(map(len, rows)) != {len(KEYS)}:
            return None
        boxes, scores, image_ids, category_ids = (list(map(itemgetter(key), rows)) for key in KEYS)
        if set(map(type, boxes)) != {list} or set(map(len, boxes)) != {4}:
            return None
        xywh = np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)
        score = np.fromiter(scores, np.float64, len(scores))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    if {*map(type, image_ids), *map(type, category_ids)} != {int}:
        return None
    if not (np.isfinite(xywh).all() and np.isfinite(score).all() and (xywh[:, 2:] >= 0).all()):
        return None
    xywh[:, 2:] += xywh[:, :2]
    confidence = score if score.min() >= 0 and score.max() <= 1 else None
    return Results(xywh, score, confidence, image_ids=image_ids, category_ids=category_ids)
