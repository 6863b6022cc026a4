"""Learning to move a window's box onto its object, by ridge regression on jittered objects."""

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..boxes import Boxes, iou
from ..model import BoostedModel, Planes, Refiner, Window
from .candidates import plane_range
from .job import Job
from .picks import Jitter, pick_objects, poses_at, read_samples

MOST_INPUTS = 768
SAMPLES, MOST_COPIES = 5000, 60
# In units of the inputs' mean variance, for each input.
RIDGE = 0.5
SAME_OBJECT_IOU = 0.35
WEIGHT_UNIT, MAX_WEIGHT = 2.0**-20, 4096


def train_refiner(job: Job, planes: Planes, jitter: Jitter, mirror: bool) -> Refiner:
    inputs = _inputs(planes)
    picks = pick_objects(job, SAMPLES, MOST_COPIES)
    poses = poses_at(picks, planes.window, jitter, mirror, job.random)
    batches = read_samples(job.scenes, picks, poses, planes.compile())
    values = np.concatenate([batch.take(inputs, axis=1) for batch in batches]).astype(np.float64)
    shifts = _true_shifts(picks.boxes, poses, planes.window)

    # Whole numbers make these sums exact, in whatever order BLAS's threads take them.
    targets = np.round(shifts * 4096)
    means = values.mean(axis=0)
    scatter = values.T @ values - len(values) * np.outer(means, means)
    cross = values.T @ targets - np.outer(means, targets.sum(axis=0))
    ridge = RIDGE * np.trace(scatter) / len(values) + 1
    solution = np.linalg.solve(scatter + ridge * np.eye(len(inputs)), cross) / 4096
    weights = np.round(solution / WEIGHT_UNIT).clip(-MAX_WEIGHT, MAX_WEIGHT)
    x1, y1, x2, y2 = (shifts - values @ weights * WEIGHT_UNIT).mean(axis=0).tolist()
    return Refiner(inputs, np.ascontiguousarray(weights.T, np.int16), (x1, y1, x2, y2))


def habit_of_labels(job: Job, model: BoostedModel, window: Window) -> Refiner:
    """The constant shift from a model's boxes to the scenes' own, for labellers who draw them differently."""
    engine, shifts = model.compile(), [np.empty((0, 4))]
    camera = job.camera.compile() if job.camera else None
    for scene, frame in job.scenes.frames(range(len(job.scenes))):
        found, scores = engine.detect_prepared(frame, camera if scene.is_from_camera else None)
        found = found[scores > 0]
        pairs = _core.match_greedily(np.asarray(iou(found, scene.boxes) - SAME_OBJECT_IOU, float))
        poses = window.compile().fit(found[pairs >= 0])
        shifts.append(np.asarray(_true_shifts(scene.boxes[pairs[pairs >= 0]], poses, window), float))
    matched = np.concatenate(shifts)
    x1, y1, x2, y2 = (matched.sum(axis=0) / max(1, len(matched))).tolist()
    return Refiner(bias=(x1, y1, x2, y2))


def _inputs(planes: Planes) -> NDArray[np.uint32]:
    """Every other cell of the fine planes, and only of the gradients if it has them."""
    family = "gradients" if "gradients" in planes.names else planes.names[-1]
    rows, columns = planes.window.rows, planes.window.columns
    cells = (np.arange(0, rows, 2)[:, None] * columns + np.arange(0, columns, 2)).ravel()
    numbers = np.array(plane_range(planes, family)[::2])[: max(1, MOST_INPUTS // len(cells))]
    return np.asarray(numbers[:, None] * rows * columns + cells, np.uint32).ravel()


def _true_shifts(boxes: Boxes, poses: NDArray[np.float32], window: Window) -> Boxes:
    """From the edges of each window's own box to those of its object, as the window sees them."""
    seen = (boxes - np.tile(poses[:, :2], 2)) / np.tile(poses[:, 2:], 2)
    seen[:, ::2] = np.sort(seen[:, ::2], axis=1)
    half = np.array([window.object_width, window.object_height]) / 2
    return np.asarray((seen - np.concatenate([-half, half])) / window.object_height)
