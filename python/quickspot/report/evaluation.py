"""An evaluation's page: figures, curves, a threshold, and the worst mistakes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..base.boxes import Boxes, iou
from ..base.images import Image
from ..base.paths import PathLike
from ..datasets.dataset import Dataset
from ..evaluation.curve import Curve
from ..evaluation.evaluate import Evaluation, lowest_confidence
from ..evaluation.matching import IGNORED
from ..outputs.contact_sheet import close_up
from . import plots
from .page import jpeg_url, plotted, write_page

MAX_TILES = 24
# With more classes than these, the title counts them and the plots pool them.
MAX_TITLED, MAX_CURVES = 4, 12
TILE_SIDE, CONTEXT = 160, 1.7
# Boxes that overlap this much show the same mistake, if they are at most SAME_FRAMES apart.
SAME_IOU, SAME_FRAMES = 0.3, 100
MAX_CANDIDATES = 2000
MISTAKE, LABELLED, DETECTED = (40, 40, 235), (80, 200, 60), (235, 170, 40)  # BGR


@dataclass(eq=False)
class Tile:
    """One mistake in a gallery. `image` indexes the data set, and `picture` is a data URL."""

    image: int
    box: Boxes
    caption: str
    name: str = ""
    picture: str = ""


def write_evaluation(result: Evaluation, dataset: Dataset, path: PathLike) -> None:
    verdicts, threshold = result.verdicts, result.curve.best_threshold
    found, false_alarms, misses = verdicts.results, verdicts.false_alarms(), verdicts.misses(threshold)
    unit, values = ("score", found.score) if found.confidence is None else ("confidence", found.confidence)
    has_classes = len(dataset.classes) > 1
    names = [f"{name}, " * has_classes for name in dataset.classes]
    alarm_tiles = (
        Tile(
            int(verdicts.images[row]),
            found.xyxy[row],
            f"{names[verdicts.classes[row]]}{unit} {values[row]:.3g}",
        )
        for row in false_alarms[:MAX_CANDIDATES]
    )
    miss_tiles = (
        Tile(
            int(verdicts.object_images[row]),
            verdicts.objects[row],
            names[verdicts.object_classes[row]] + _miss_caption(verdicts.object_scores[row]),
        )
        for row in misses[:MAX_CANDIDATES]
    )
    galleries = {
        f"False alarms: {np.count_nonzero(found.score[false_alarms] >= threshold)} at the threshold": (
            _distinct(alarm_tiles, dataset)
        ),
        f"Misses: {len(misses)} at the threshold": _distinct(miss_tiles, dataset),
    }
    problem = _add_pictures([tile for tiles in galleries.values() for tile in tiles], result, dataset)
    by_value = Curve.of(values, verdicts.outcomes, result.objects, result.images)
    each = {name: own.curve for name, own in result.classes.items()}
    shown = each if 0 < len(each) <= MAX_CURVES else result.curve
    curves = {
        "Recall and precision": partial(plots.recall_precision, shown),
        "Miss rate": partial(plots.miss_rate, shown),
        f"By {unit}" + ", all classes together" * has_classes: partial(plots.thresholds, by_value),
    }
    write_page(
        path,
        "evaluation.html",
        title="Evaluation: " + (dataset.label if len(names) <= MAX_TITLED else f"{len(names)} classes"),
        result=result,
        class_names=dataset.classes,
        advice=_threshold_advice(result),
        curves={name: plotted(plot, (3.9, 3.2)) for name, plot in curves.items()},
        galleries=galleries,
        notes=[*dataset.notes, *result.notes, *problem],
    )


def _miss_caption(score: float) -> str:
    return "never found" if score == -math.inf else "found below the threshold"


def _threshold_advice(result: Evaluation) -> str:
    if not result.best_f:
        return "No detection is right, so there is no threshold to suggest."
    # One threshold serves all classes, so it comes from their pooled curve and not from the mean of theirs.
    if (confidence := lowest_confidence(result.verdicts, result.curve.best_threshold)) is None:
        return f"Suggested threshold: keep scores of {result.curve.best_threshold:.6g} and more."
    # Rounded down, or the threshold would drop the lowest-scoring box of the best F.
    return f"Suggested threshold: --min-confidence {math.floor(confidence * 1e4) / 1e4:g}"


def _distinct(tiles: Iterable[Tile], dataset: Dataset) -> list[Tile]:
    """The first tiles that show different mistakes. In a video, one lamp post would fill the gallery."""
    kept: list[Tile] = []
    for tile in tiles:
        frame = dataset.images[tile.image].frame
        near = [
            other.box
            for other in kept
            if frame is not None and abs((dataset.images[other.image].frame or 0) - frame) <= SAME_FRAMES
        ]
        if not (near and iou(tile.box[None], np.array(near)).max() >= SAME_IOU):
            kept.append(tile)
        if len(kept) == MAX_TILES:
            break
    return kept


def _add_pictures(tiles: Sequence[Tile], result: Evaluation, dataset: Dataset) -> list[str]:
    """Fill in each tile's name and crop. Returns notes on images that are missing or unreadable."""
    for tile in tiles:
        image = dataset.images[tile.image]
        tile.name = Path(image.file).name if image.file else image.name
    files = {tile.image: dataset.images[tile.image].file for tile in tiles}
    absent = {index for index, file in files.items() if file and not Path(file).exists()}
    indices, verdicts = sorted(files.keys() - absent), result.verdicts
    is_kept = (verdicts.results.score >= result.curve.best_threshold) & (verdicts.outcomes != IGNORED)
    try:
        for index, pixels in zip(indices, dataset.pixels(indices), strict=True):
            others = {
                LABELLED: verdicts.objects[verdicts.object_images == index],
                DETECTED: verdicts.results.xyxy[is_kept & (verdicts.images == index)],
            }
            for tile in (tile for tile in tiles if tile.image == index):
                tile.picture = _crop(pixels, tile.box, others | {MISTAKE: tile.box[None]})
    except (ValueError, OSError) as error:
        return [f"Some pictures are left out: {error}"]
    return [f"{len(absent)} images are missing; give their folder with --source"] if absent else []


def _crop(pixels: Image, box: Boxes, outlines: dict[tuple[int, int, int], Boxes]) -> str:
    lines = [(boxes, colour, 2 if colour == MISTAKE else 1) for colour, boxes in outlines.items()]
    return jpeg_url(close_up(pixels, box, TILE_SIDE, CONTEXT, lines), quality=90)
