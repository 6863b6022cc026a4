"""Adapting a detector to one fixed camera."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...base.images import Image
from ...base.paths import PathLike
from ...base.progress import Progress, silent
from ...datasets.dataset import Dataset
from ...datasets.read import read_dataset
from ...detection.detector import Detector
from ...detection.geometry.calibration_file import read_calibration
from ...detection.geometry.camera import read_region
from ...labelling.footage import watch
from ...labelling.labels import Labels
from ...labelling.sampling import frame_size, sample_dataset
from ...labelling.teacher import Teacher, for_classes
from ...model.boosted import BoostedModel
from ...model.camera import Camera
from ...video.frame_range import FrameRange
from ...video.sources import Source, check_source, is_live
from ..common.context import generator
from ..selectors.online import selectors_of
from . import unlabelled
from .geometry import Geometry
from .lesson import Lesson


def adapt(
    detector: Detector,
    source: Source,
    *,
    frames: FrameRange = None,
    annotations: PathLike | Dataset | None = None,
    teacher: Teacher | None = None,
    label: str | Sequence[str] | None = None,
    calibration: PathLike | None = None,
    object_height: float | None = None,
    region: PathLike | Image | None = None,
    negatives_only: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
    on_labels: Callable[[Labels], None] | None = None,
) -> Detector:
    """Adapts a boosted detector to one fixed camera, where it becomes faster and as a rule better.

    It needs no labels. It makes its own from the detector's boxes, from what moves and from any teacher,
    trains a few candidates, and keeps the one that best follows the scene's motion. The result's `notes` say
    how well. If the detector finds next to nothing of what moves, the result's only class is "object".

    Args:
        detector: trees or selectors. It is left unchanged.
        source: a video, a folder of clips or frames, or a live camera.
        frames: the range of frames to learn from; by default all.
        annotations: a file or data set of labels for `source`, to use in place of pseudo-labels.
        teacher: a slower, better detector, or a function from a BGR image to detections or (N, 4) boxes. It
            is asked about a few dozen frames, and the result does not need it.
        label: the classes to ask the teacher for, by default the detector's; or to take from `annotations`.
        calibration: a Tsai or OpenCV camera calibration to take the ground plane from.
        object_height: in the calibration's units; by default it is measured.
        region: a mask or its file, light where objects' feet may be.
        negatives_only: selectors learn from the scene's false alarms alone, and not from its objects.
        seed: of every random choice, from 0 up.
        progress: called as `progress(step, done, total)`.
        on_labels: called with the labels that were made, whose `sheet()` is a picture of them.

    Returns:
        A new detector, with a `camera`.

    Example:
        qs.adapt(qs.load("person"), "door.mp4").save("door.qs")
    """
    if not isinstance(detector, Detector):
        raise TypeError(f"adapt needs a Detector, as load gives, not {type(detector).__name__}")
    base, current = detector.record.base, detector.record.model
    if not (isinstance(base, BoostedModel) and isinstance(current, BoostedModel)):
        raise ValueError("only boosted detectors adapt; train a shape model on the camera's video instead")
    selectors = selectors_of(current)
    if negatives_only and not selectors:
        raise ValueError("negatives_only is for selectors, and this detector has trees")
    check_source(source)
    names = (label,) if isinstance(label, str) else tuple(label or ())
    if names and annotations is None and teacher is None:
        raise ValueError("label picks a class of the annotations or of a teacher, and there are none")
    if annotations is not None and teacher is not None:
        raise ValueError("a teacher makes labels, so it cannot be used with annotations")
    if annotations is not None and is_live(source):
        raise ValueError("annotations need the video file or the folder that they label, not a live source")
    if object_height is not None and not (calibration and 0 < object_height < np.inf):
        raise ValueError("object_height must be above 0, and needs a calibration for its units")
    report, random = progress or silent, generator(seed)
    lens = None if calibration is None else read_calibration(calibration)
    flow, record = detector.camera.flow if detector.camera else None, detector.record
    notes: list[str] = []

    def lesson_for(size: tuple[int, int]) -> Lesson:
        camera = replace(
            current.for_frames_of(size).camera or Camera(*size), flow=flow, scene=None, traffic=None
        )
        camera = camera if region is None else replace(camera, region=read_region(region, size))
        start, mirror = (
            (current if selectors else base).for_frames_of(size),
            "mirror=false" not in record.settings,
        )
        return Lesson(
            start, Geometry(camera, lens, object_height), mirror, negatives_only, random, report, notes
        )

    own = base.classes or (record.label,)
    if annotations is None:
        classes = tuple(dict.fromkeys(names)) or (
            own if detector.classes == record.classes else detector.classes
        )
        taught = None if teacher is None else for_classes(teacher, classes)
        footage = watch(source, frames, report, notes, with_previous=flow is not None)
        lesson = lesson_for(footage.full_size)
        labels = unlabelled.label(lesson, footage, own, classes, taught)
        if on_labels:
            on_labels(labels)
        adaptation = unlabelled.best_adaptation(lesson, labels, own).resized(footage.full_size)
    else:
        if not isinstance(annotations, Dataset):
            annotations = read_dataset(annotations, source=str(source), label=names, frames=frames)
        elif names or frames is not None:
            raise ValueError("a Dataset is used whole: give label and frames to read_dataset")
        dataset = sample_dataset(_with_classes(annotations, own), report, flow)
        notes += dataset.notes
        lesson = lesson_for(frame_size(dataset))
        camera = lesson.geometry.fitted(dataset, 1, lesson.start.groups, notes)
        adaptation = lesson.improved(lesson.context(dataset, camera), is_annotated=True)
    return Detector(replace(record, adaptation=adaptation, held_out=None, notes=tuple(dict.fromkeys(notes))))


def _with_classes(dataset: Dataset, classes: tuple[str, ...]) -> Dataset:
    """The annotations with the model's classes. Where each has one class, names do not matter."""
    if len(classes) == len(dataset.classes) == 1:
        return dataset.merged(classes[0])
    if not set(classes) & set(dataset.classes):
        raise ValueError(
            f"the model has {', '.join(classes)} and the annotations {dataset.label}: choose with --label"
        )
    absent = [name for name in classes if name not in dataset.classes]
    return replace(dataset, classes=(*dataset.classes, *absent)).only(*classes)
