"""From labelled images with masks to a calibrated shape model."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..evaluation.curve import Curve
from ..evaluation.matching import HIT, IGNORED, match
from ..model import HeldOut
from ..settings import ISM, Chamfer
from ..training.calibration import fit_logistic
from ..training.split import split
from ..training.train import REFIT_BELOW, Progress
from .examples import measure_sizes, read_examples
from .lesson import Lesson
from .model import ChamferModel, ISMModel
from .train_chamfer import train_chamfer
from .train_ism import train_ism

HELD_OUT_PIXELS = 40e6
# Raw scores are spread this much less than log-odds, and `fit_logistic` leans toward a slope of 1.
SPREAD = 3.0


def train_shape(
    dataset: Dataset, settings: ISM | Chamfer, random: np.random.Generator, report: Progress, notes: list[str]
) -> tuple[ISMModel | ChamferModel, HeldOut | None]:
    def learn(lesson: Lesson) -> ISMModel | ChamferModel:
        return train_ism(lesson, settings) if isinstance(settings, ISM) else train_chamfer(lesson, settings)

    # Patches stay as they are: mosaics of them would lose their masks.
    parts = split(replace(dataset, patches=False), settings.held_out, random)
    sizes = measure_sizes(dataset, settings)
    examples = read_examples(dataset, sizes, settings, random, report, notes)
    everything = Lesson(dataset, range(len(dataset.images)), examples, sizes, random, report)
    training = set(parts.training)
    some = [example for example in examples if example.image in training]
    if not (parts.held_out and some):
        notes.append("no images were held out, so confidences are not calibrated")
        return learn(everything), None
    model = learn(replace(everything, images=parts.training, examples=some))
    calibration, held_out = _calibrate(model, replace(everything, images=parts.held_out))
    is_small = sum(len(image.boxes) for image in dataset.images) < REFIT_BELOW
    if is_small if settings.refit is None else settings.refit:
        model = learn(replace(everything, report=lambda step, *done: report(f"On all images: {step}", *done)))
    return replace(model, calibration=calibration), held_out


def _calibrate(model: ISMModel | ChamferModel, lesson: Lesson) -> tuple[tuple[float, float], HeldOut]:
    engine, objects, images = model.compile(), 0, 0
    all_scores, all_outcomes = [np.empty(0, np.float32)], [np.empty(0, np.int8)]
    for pixels, boxes, ignore in lesson.scenes("Scoring held-out images", HELD_OUT_PIXELS):
        is_sought = boxes[:, 3] - boxes[:, 1] >= 0.8 * model.sizes.min_height
        objects, images = objects + int(is_sought.sum()), images + 1
        if found := engine.search(pixels):
            all_scores.append(found.scores)
            ignore = np.vstack([ignore, boxes[~is_sought]])
            all_outcomes.append(match(found.xyxy, boxes[is_sought], ignore, lesson.dataset.scoring.rule))
    scores, outcomes = SPREAD * np.concatenate(all_scores), np.concatenate(all_outcomes)
    slope, shift = fit_logistic(scores[outcomes != IGNORED], outcomes[outcomes != IGNORED] == HIT)
    precision, recall, _ = Curve.of(slope * scores + shift, outcomes, max(objects, 1), images).at(0)
    return (SPREAD * slope, shift), HeldOut(precision, recall, objects, images)
