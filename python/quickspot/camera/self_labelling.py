"""Labelling a camera's frames with a detector's own boxes, as far as they can be trusted.

A box is an object if the detector is sure of it, it stands out from the background and it fits the ground
plane. Whatever else may be one is ignored, so that the scene's objects are never learnt as negatives.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..boxes import Boxes, centres, sizes
from ..model import BoostedModel, GroundPlane, Planes, Window
from ..progress import Progress
from ..training.scenes import Scene, Scenes

# Log-odds. Above SURE a moving box is an object, and above POSSIBLE it may be one. A box that is part of the
# background is clutter, unless it is above STANDING: then someone may have stood there all along.
SURE, POSSIBLE, STANDING = 0.5, -4.0, 3.0
# A box's mean foreground, out of 127: above the first if it moves, and under the second if it is clutter.
MOVING, STILL = 24, 12


@dataclass(frozen=True, eq=False)
class Sightings:
    """All that a detector finds in one scene."""

    boxes: Boxes
    scores: NDArray[np.float32]
    foreground: NDArray[np.float64]

    @property
    def is_moving(self) -> NDArray[np.bool_]:
        return self.foreground > MOVING

    @property
    def is_sure(self) -> NDArray[np.bool_]:
        return (self.scores > SURE) & self.is_moving

    def labelled(self, scene: Scene, plane: GroundPlane | None) -> Scene:
        is_object = self.is_sure & (plane.allows(self.boxes) if plane else True)
        may_be = (self.scores > np.where(self.foreground > STILL, POSSIBLE, STANDING)) & ~is_object
        return replace(scene, boxes=self.boxes[is_object], ignore=self.boxes[may_be])


def sightings(model: BoostedModel, scenes: Scenes, report: Progress) -> dict[int, Sightings]:
    """For each of the data set's images, by its index."""
    engine, result = model.compile(), {}
    originals = [index for index, scene in enumerate(scenes.items) if not scene.is_copy]
    for scene, frame in scenes.frames(originals):
        boxes, scores = engine.detect_prepared(frame)
        result[scene.image] = Sightings(boxes.astype(float), scores, _mean_foreground(frame, boxes))
        report("Finding objects", len(result), len(originals))
    return result


def usual_score(seen: Iterable[Sightings]) -> float:
    """The median of the sure boxes' scores."""
    scores = np.concatenate([each.scores[each.is_sure] for each in seen])
    return float(np.median(scores)) if len(scores) else SURE


def _mean_foreground(frame: _core.Frame, boxes: Boxes) -> NDArray[np.float64]:
    cells = 8
    sampler = Planes(Window(2, cells, cells, cells, cells), ("foreground",)).compile()
    samples = sampler.sample(frame, np.hstack([centres(boxes), sizes(boxes) / cells]).astype(np.float32))
    return np.asarray(samples[:, : cells**2].mean(axis=1))
