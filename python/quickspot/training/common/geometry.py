"""The objects' shape and range of sizes, and the windows that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...base.boxes import Boxes, around, centres, sizes
from ...model.classifiers import Window
from ...model.settings import BoostedMethod
from .augmentation import rotated_sizes
from .classes import MIN_BOXES
from .scenes import Scenes

LEVELS_PER_OCTAVE = 4
# An object's area in cells: as many as its pixels fill, within these bounds.
MIN_CELLS, MAX_CELLS = 64, 200
MAX_ELONGATED = 16
SMALLEST_SIDE = 4
# Boxes this many times wider or narrower than the median do not fit the window, and are not sampled.
MAX_ASPECT_FACTOR = 2.5
# The heights to seek run from BELOW times the least usual height to ABOVE times the largest.
BELOW, ABOVE = 0.85, 1.5


@dataclass(frozen=True)
class ObjectGeometry:
    """The objects' geometry. `aspect` is the median width over height. Heights are in pixels, after fitting
    each box to that aspect. `has_context` is false for patches, which show nothing around the object.
    """

    aspect: float
    usual_height: float
    min_height: float
    max_height: float | None
    has_context: bool
    # The least and greatest aspect of the median box under rotation.
    aspects: tuple[float, float]
    notes: tuple[str, ...] = ()
    # Whether windows' heights are rounded to `LEVELS_PER_OCTAVE` steps, so that they share pyramid levels.
    is_aligned: bool = False

    def aligned(self) -> "ObjectGeometry":
        """For one of a model's several windows, which compute their channels together."""
        lowest = _on_level(_smallest_height(self.aspect), np.ceil) * 2 ** (1 / LEVELS_PER_OCTAVE)
        low = max(_on_level(self.min_height, np.floor), lowest)
        return replace(
            self, min_height=low, max_height=self.max_height and max(self.max_height, low), is_aligned=True
        )

    def suits(self, boxes: Boxes) -> NDArray[np.bool_]:
        """Which boxes are large enough, and near enough to the usual aspect, to be positives."""
        widths, heights = sizes(boxes).T
        narrowest, widest = self.aspects
        has_shape = (widths >= heights * narrowest / MAX_ASPECT_FACTOR) & (
            widths <= heights * widest * MAX_ASPECT_FACTOR
        )
        return np.asarray(has_shape & (_heights(boxes, self.aspect) >= 0.7 * self.min_height))

    def as_scanned(self, boxes: Boxes) -> Boxes:
        """The nearest boxes of the usual aspect, which is how a scan would report them."""
        return around(centres(boxes), _heights(boxes, self.aspect)[:, None] * [self.aspect, 1])

    def window(self, cell: int, height: float, margin: float, max_cells: float = MAX_CELLS) -> Window:
        """A window of `cell`-pixel cells, as fine as an object `height` pixels high allows, with `margin`
        cells of context on each side.
        """
        cells = np.clip(height**2 * self.aspect / cell**2, MIN_CELLS, max_cells)
        rows = float(np.sqrt(cells / self.aspect))
        rows = _on_level(rows, np.round) if self.is_aligned else rows
        columns = rows * self.aspect
        # A patch has nothing real around it.
        context = 2 * margin if self.has_context else 0
        return Window(cell, round(columns + context), round(rows + context), columns, rows)


def measure_objects(scenes: Scenes, settings: BoostedMethod, any_size: bool) -> ObjectGeometry:
    """With `any_size`, as for patches, the boxes' sizes say nothing of how large objects can be."""
    boxes = scenes.boxes()
    is_usable = sizes(boxes).min(axis=1) >= SMALLEST_SIDE
    usable = boxes[is_usable]
    if not len(usable):
        raise ValueError(
            f"no box is inside its image and at least {SMALLEST_SIDE} px a side: are the labels in pixels?"
        )
    widths, heights = sizes(usable).T
    aspect = float(np.clip(np.median(widths / heights), 1 / MAX_ELONGATED, MAX_ELONGATED))
    heights = _heights(usable, aspect)
    low = settings.min_height or BELOW * _least_usual(heights, scenes.class_ids()[is_usable])
    high = settings.max_height or (None if any_size else max(ABOVE * float(heights.max()), 2 * low))
    if high and high < BELOW * heights.min():
        raise ValueError(
            f"max_height ({high:.0f}) is below every box: the smallest is {heights.min():.0f} px"
        )
    low = min(low, high or low)
    smallest = _smallest_height(aspect)
    if settings.min_height and low < smallest:
        raise ValueError(f"min_height must be at least {np.ceil(smallest):.0f} px for objects of this shape")
    low = max(low, smallest * 1.01)
    aspects = _rotated_aspects(scenes, settings.rotate) if settings.rotate else (aspect, aspect)
    objects = ObjectGeometry(
        aspect, float(np.median(heights)), low, high and max(high, low), not any_size, aspects
    )
    if not objects.suits(boxes).any():
        raise ValueError(f"no box is near the heights to seek, from {low:.0f} px up, and of the usual shape")
    originals = (scene for scene in scenes.items if not scene.is_copy)
    odd = [(scene, box) for scene in originals for box in scene.boxes[~objects.suits(scene.boxes)]]
    if not odd:
        return objects
    scene, (x1, y1, x2, y2) = odd[0]
    note = (
        f"{len(odd)} boxes are too small or of too odd a shape to learn from, "
        f"such as the {x2 - x1:.0f}x{y2 - y1:.0f} one in {scenes.name_of(scene)}"
    )
    return replace(objects, notes=(note,))


def _least_usual(heights: Boxes, class_ids: NDArray[np.int64]) -> float:
    """The 3rd percentile, or a class's lower quartile: all of a rare class may be among the lowest 3%."""
    classes = np.flatnonzero(np.bincount(class_ids) >= MIN_BOXES)
    quartiles = (np.quantile(heights[class_ids == each], 0.25) for each in classes)
    return float(min([np.quantile(heights, 0.03), *quartiles]))


def _smallest_height(aspect: float) -> float:
    """The height at which the coarsest window's cells are half a pixel."""
    return float(np.sqrt(MIN_CELLS / aspect)) / 2


def _on_level(height: float, rounded: Callable[[float], float]) -> float:
    return float(2 ** (rounded(LEVELS_PER_OCTAVE * np.log2(height)) / LEVELS_PER_OCTAVE))


def _heights(boxes: Boxes, aspect: float) -> Boxes:
    """The height of the least-squares nearest box of that aspect."""
    widths, heights = sizes(boxes).T
    return np.asarray((widths * aspect + heights) / (1 + aspect**2))


def _rotated_aspects(scenes: Scenes, degrees: float) -> tuple[float, float]:
    widths, heights = sizes(np.concatenate([scene.boxes for scene in scenes.items if not scene.is_copy])).T
    usual = np.array([[np.median(widths / heights), 1]])
    rotated = np.concatenate([rotated_sizes(usual, angle) for angle in (0, min(degrees, 90))])
    narrowest, widest = sorted(rotated[:, 0] / rotated[:, 1])
    return float(narrowest), float(widest)
