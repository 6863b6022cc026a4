"""Training, adapting and scoring one trial, with a cache so that no work is done twice."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from .. import _core
from ..base.atomic import replacing
from ..detection.detector import Detector, engine_of, load
from ..detection.geometry.grid import grid_boxes
from ..detection.shape.ism import ISMEngine
from ..evaluation.curve import Curve
from ..model.boosted import BoostedModel
from ..model.shape import ISMModel
from ..tasks.evaluate import evaluate
from ..training.adapting.adapt import adapt
from ..training.train import train
from .plan import Trial
from .sets import StudySet


@dataclass(frozen=True)
class Run:
    """The result of one trial with one seed.

    `model` is the trained detector's file, before any adapting. `fps` is frames per second of CPU time.
    `places` is the mean number of windows in a frame or, for an ISM, of interest points. `notes` come from
    adapting.
    """

    trial: Trial
    seed: int
    curve: Curve
    model: Path
    training_seconds: float
    fps: float
    places: float | None
    notes: Sequence[str]


class Runner:
    """Cache files are named by a hash of their inputs, so an edited study reuses what it can."""

    def __init__(self, sets: Mapping[str, StudySet], cache: Path) -> None:
        self._sets, self._cache = sets, cache

    def cached(self, trial: Trial, seed: int) -> Run | None:
        model, result = self.files(trial, seed)
        try:
            figures = json.loads(result.read_bytes())
            parts: dict[str, Any] = {
                key: np.array(v) if isinstance(v, list) else v for key, v in figures.pop("curve").items()
            }
            return Run(trial, seed, Curve(**parts), model, **figures)
        except (FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
            return None  # not made yet, or damaged since

    def run(self, trial: Trial, seed: int) -> Run:
        model, result = self.files(trial, seed)
        detector, seconds = self._trained(trial, seed, model)
        test = self._sets[trial.test]
        notes: Sequence[str] = ()
        detector = _with_ground_plane(detector, test)
        if trial.adapt != "none":
            adapted = _adapted(detector, test, trial.adapt == "negatives", seed)
            # Keep the test set's ground plane, so that the comparison measures only what adapting learnt.
            detector, notes = _with_ground_plane(adapted, test), adapted.notes
        rule, low, high = test.spec.rule, test.spec.min_height, test.spec.max_height
        dataset = test.with_flow(detector.camera.flow if detector.camera else None)
        curve = evaluate(dataset, detector, rule, min_height=low, max_height=high).curve
        run = Run(
            trial,
            seed,
            curve,
            model,
            seconds,
            _frame_rate(detector, test),
            _search_size(detector, test),
            notes,
        )
        figures = {key: getattr(run, key) for key in ("training_seconds", "fps", "places", "notes")}
        _write_json(result, figures | {"curve": asdict(curve)})
        return run

    def _trained(self, trial: Trial, seed: int, file: Path) -> tuple[Detector, float]:
        try:
            return load(file), float(file.with_suffix(".seconds").read_bytes())
        except (FileNotFoundError, ValueError):
            dataset = self._sets[trial.train].dataset
        start = time.process_time()
        detector = train(dataset, trial.settings, seed=seed)
        seconds = time.process_time() - start
        _write_json(file.with_suffix(".seconds"), seconds)
        detector.save(file)
        return detector, seconds

    def files(self, trial: Trial, seed: int) -> tuple[Path, Path]:
        """Where the run's model and its result are kept."""
        model = _digest(
            _core.__version__, self._sets[trial.train].fingerprint, trial.settings.as_text(), seed
        )
        result = _digest(model, self._sets[trial.test].fingerprint, trial.adapt)
        return self._cache / f"{model}.qs", self._cache / f"{result}.json"


def _adapted(detector: Detector, test: StudySet, negatives_only: bool, seed: int) -> Detector:
    labelled = test.labelled_clip
    clip, frames = (str(labelled.images[0].source), None) if labelled else test.clip
    adapted = adapt(
        detector, clip, frames=frames, annotations=labelled, negatives_only=negatives_only, seed=seed
    )
    if negatives_only and adapted.classes != detector.classes:
        raise ValueError(
            "the selectors found too little in the clip to adapt: give its labels, or a clip_model"
        )
    return adapted


def _with_ground_plane(detector: Detector, test: StudySet) -> Detector:
    """The detector with the test set's ground plane, if that has one, in place of its own."""
    model = detector.record.model
    if not (test.spec.ground_plane and isinstance(model, BoostedModel)):
        return detector
    camera = replace(test.camera, flow=model.camera.flow if model.camera else None)
    # The plane bounds the sizes now, and this scene's objects may be larger than any in training.
    branches = (*model.branches[:-1], replace(model.branches[-1], max_height=None))
    return Detector(detector.record.with_model(replace(model, branches=branches, camera=camera)))


def _frame_rate(detector: Detector, test: StudySet) -> float:
    """Frames per second, from the median CPU time, which load and the thread count disturb least."""
    stream = detector.stream(min_height=test.spec.min_height, max_height=test.spec.max_height)
    seconds = []
    for frame in test.first_frames:
        start = time.process_time()
        stream.detect(frame)
        seconds.append(time.process_time() - start)
    return 1 / max(median(seconds), time.get_clock_info("process_time").resolution)


def _search_size(detector: Detector, test: StudySet) -> float | None:
    model = detector.record.model
    low, high = engine_of(model).height_range(test.spec.min_height, test.spec.max_height)
    if isinstance(model, BoostedModel):
        sizes = [(frame.shape[1], frame.shape[0]) for frame in test.first_frames]
        counts = {size: sum(map(len, grid_boxes(model, size, (low, high)))) for size in set(sizes)}
        return mean(counts[size] for size in sizes)
    if isinstance(model, ISMModel):
        engine = ISMEngine(model)
        frames = (_core.Frame(frame, False) for frame in test.first_frames)
        return mean(len(engine.features(each, low, min(high, max(low, *each.size)))[2]) for each in frames)
    return None


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _write_json(path: Path, content: Any) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, default=np.ndarray.tolist), encoding="utf-8")
