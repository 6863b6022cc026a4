"""From labelled images with masks to a calibrated shape model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...base.boxes import Boxes
from ...base.images import Image
from ...base.progress import Progress
from ...datasets.dataset import Dataset
from ...detection.shape.engines import shape_engine
from ...evaluation.matching import HIT, IGNORED, match
from ...features.keypoints import Floats
from ...model.bundle import HeldOut
from ...model.settings import ISM, Chamfer
from ...model.shape import ChamferModel, ISMModel
from ..common.calibration import fit_logistic
from ..common.split import Split, split
from ..common.verdict import ImageScore, held_out_figures, weaknesses
from .chamfer import train_chamfer
from .context import ShapeTraining
from .copy_paste import crowded
from .examples import measure_sizes, read_examples
from .ism import train_ism

HELD_OUT_PIXELS = 20e6
# Raw scores are spread this much less than log-odds, and `fit_logistic` leans toward a slope of 1.
SPREAD = 3.0
# The best boxes are fitted, this many for each object: a long tail of lucky hits would flatten the slope.
FITTED, MIN_FITTED = 2, 40


def train_shape(
    dataset: Dataset, settings: ISM | Chamfer, random: np.random.Generator, report: Progress, notes: list[str]
) -> tuple[ISMModel | ChamferModel, HeldOut | None]:
    def learn(lesson: ShapeTraining) -> ISMModel | ChamferModel:
        return train_ism(lesson, settings) if isinstance(settings, ISM) else train_chamfer(lesson, settings)

    parts = split(dataset, settings, random, report)
    sizes = measure_sizes(dataset, settings)
    examples = read_examples(dataset, sizes, settings, random, report, notes)
    everything = ShapeTraining(dataset, range(len(dataset.images)), examples, sizes, random, report)
    training = set(parts.training())
    some = [example for example in examples if example.image in training]
    if not (parts.folds and some):
        notes.append("no images were held out, so confidences are not calibrated")
        return learn(everything), None
    model = learn(replace(everything, images=parts.training(), examples=some))
    others = [example for example in examples if example.image not in training]
    test = replace(everything, images=parts.folds[0], examples=others)
    calibration, held_out = _calibrate(model, test, parts, notes)
    if settings.refit is not False:
        model = learn(replace(everything, report=lambda step, *done: report(f"On all images: {step}", *done)))
    return replace(model, calibration=calibration), held_out


def _calibrate(
    model: ISMModel | ChamferModel, lesson: ShapeTraining, parts: Split, notes: list[str]
) -> tuple[tuple[float, float], HeldOut]:
    """Confidences are fitted to the images and to crowded copies; the figures are of the images alone."""
    engine, lowest = shape_engine(model), 0.8 * model.sizes.min_height

    def judged(pixels: Image, boxes: Boxes, ignore: Boxes) -> tuple[Floats, NDArray[np.int8], int]:
        found, is_sought = engine.search(pixels), boxes[:, 3] - boxes[:, 1] >= lowest
        xyxy, scores = (found.xyxy, found.scores) if found else (np.empty((0, 4)), np.empty(0, np.float32))
        outcomes = match(
            xyxy, boxes[is_sought], np.vstack([ignore, boxes[~is_sought]]), lesson.dataset.scoring.rule
        )
        return SPREAD * scores[outcomes != IGNORED], outcomes[outcomes != IGNORED], int(is_sought.sum())

    plain, crowds, photos, chosen = [], [], [], lesson.some_images(HELD_OUT_PIXELS)
    for scene in lesson.read("Scoring held-out images", chosen):
        photos.append(((scene[0].shape[1], scene[0].shape[0]), scene[1]))
        plain.append(judged(*scene))
        crowds.append(judged(*crowded(*scene, lesson)))
    scores, outcomes, counts = zip(*plain, *crowds, strict=True)
    best = np.argsort(-np.concatenate(scores), kind="stable")[: max(FITTED * sum(counts), MIN_FITTED)]
    slope, shift = fit_logistic(np.concatenate(scores)[best], np.concatenate(outcomes)[best] == HIT)
    tallies = [
        ImageScore.of(image, slope * scores + shift, outcomes, count)
        for image, (scores, outcomes, count) in zip(chosen, plain, strict=True)
    ]
    held_out = held_out_figures(tallies, parts)
    notes += [] if lesson.dataset.patches else weaknesses(photos, held_out)
    return (SPREAD * slope, shift), held_out
