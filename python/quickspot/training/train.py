"""From labelled images to a calibrated detector."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..base.image_file import UnreadableImage
from ..base.images import Image
from ..base.progress import Progress, silent
from ..datasets.dataset import Dataset
from ..datasets.discovery import is_footage
from ..detection.detector import Detector
from ..detection.geometry.camera import camera_for, extrapolated
from ..labelling.check import checked
from ..labelling.find import check_fixed_camera, dataset_of, label_movers
from ..labelling.sampling import backgrounds, frame_size, sample_dataset
from ..labelling.teacher import Teacher
from ..model.bundle import ModelBundle
from ..model.camera import Camera
from ..model.settings import ISM, BoostedMethod, Chamfer, Method, Settings, Trees
from ..video.sources import Source
from .boosted import train_boosted
from .common.background_swap import with_swapped_backgrounds
from .common.camera_frames import relit, with_scene
from .common.classes import group_by_shape, without_rare_classes
from .common.context import TrainingContext, generator
from .common.full_size import at_full_size
from .common.geometry import measure_objects
from .common.half_labelled import without_forgotten_images
from .common.mean_object import mean_object
from .common.scenes import Scenes
from .common.split import split
from .common.verdict import weaknesses
from .shape.train import train_shape


def train(
    dataset: Dataset | Source,
    method: Method | None = None,
    *,
    teacher: Teacher | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    on_error: Callable[[Exception], None] | None = None,
) -> Detector:
    """Trains a detector. The same data, settings and seed give the same model at any thread count.

    Args:
        dataset: labelled images, as from `read_dataset`. Trees learn all its classes, and the other methods
            take one. With `fixed_camera=True` in the settings, a video or
            camera will do: `find_movers` then labels what moves in it.
        method: the settings: `Trees` (the default), `Selectors`, `ISM` or `Chamfer`.
        teacher: for such a video, a slow detector or a function that helps to label it, as for `adapt`.
        seed: of every random choice, from 0 up.
        progress: called as `progress(step, done, total)`.
        on_error: gets the error of each image that cannot be decoded, which is then left out. Without it, the
            error is raised.

    Returns:
        The detector. Its `held_out` has its precision and recall, and its `notes` any remarks on the data.

    Example:
        detector = qs.train(qs.read_dataset("labels.json"), qs.Trees(rotate=15))
    """
    settings = Trees() if method is None else method
    if not isinstance(settings, Settings):
        raise TypeError(f"method must be settings such as Trees(), not {method!r}")
    if isinstance(dataset, str | int | os.PathLike) and is_footage(dataset):
        check_fixed_camera(dataset, settings)
        notes: list[str] = []
        labels = label_movers(dataset, settings, notes, teacher=teacher, progress=progress, on_error=on_error)
        detector = train(dataset_of(labels, settings, notes), settings, seed=seed, progress=progress)
        return checked(detector, labels, progress or silent, notes)
    if teacher is not None:
        raise ValueError("a teacher makes labels, so it is for a video that has none")
    if not isinstance(dataset, Dataset):
        raise TypeError(f"train needs a Dataset, as read_dataset gives, not {type(dataset).__name__}")
    learn = partial(at_full_size, partial(_train, seed=seed, progress=progress), settings=settings)
    try:
        return without_forgotten_images(learn, dataset)
    except UnreadableImage:
        if on_error is None:
            raise
    # Files are checked only after a failure, to spare a sound data set one more decoding.
    return without_forgotten_images(learn, dataset.without_unreadable_files(on_error))


def _train(dataset: Dataset, settings: Settings, seed: int, progress: Progress | None) -> Detector:
    """Prepares the data for the method, and trains it."""
    report, random = progress or silent, generator(seed)
    available = dataset.without_missing_files()
    notes = list(available.notes[len(dataset.notes) :])
    if not any(len(image.boxes) for image in available.images):
        raise ValueError(f"there are no boxes to train on{available.ignored_remark}")
    if not isinstance(settings, Trees) and np.count_nonzero(available.box_counts) > 1:
        raise ValueError(
            f"{settings.name} learns one class, and the labels have {available.label}: "
            "choose one with --label, or use trees"
        )
    available = without_rare_classes(available, notes)
    made_with = (*settings.as_text(), f"seed={seed}")
    if isinstance(settings, ISM | Chamfer):
        shapes, held_out = train_shape(available, settings, random, report, notes)
        return Detector(ModelBundle(shapes, available.label, made_with, held_out, tuple(notes)))
    if settings.fixed_camera:
        known = len(available.notes)
        available = sample_dataset(available, report, settings.flow_in_use)
        notes += available.notes[known:]
        available = without_rare_classes(available, notes)
        if settings.flow_in_use and not any(image.prepared_flow for image in available.images):
            raise ValueError(
                "motion features need frames that follow each other in a video or folder, or, with "
                "flow=given, the flow of each LabelledImage"
            )
    groups = group_by_shape(available)
    cameras = [_camera(available, class_ids, settings, notes) for class_ids in groups]
    parts = split(available, settings, random, report)
    images, frame_backgrounds = parts.dataset, list[Image]()
    if settings.fixed_camera:
        frame_backgrounds = backgrounds(images)
        cameras = [camera and with_scene(camera, images, frame_backgrounds) for camera in cameras]
        images, frame_backgrounds = relit(images, frame_backgrounds, parts.training(), random)
        images, frame_backgrounds = with_swapped_backgrounds(
            images, frame_backgrounds, parts.training(), random
        )
    scenes = Scenes.read(images, settings, random, report, frame_backgrounds)
    contexts = {}
    for class_ids, camera in zip(groups, cameras, strict=True):
        own = scenes.of_classes(class_ids)
        try:
            objects = measure_objects(own, settings, any_size=dataset.patches)
        except ValueError as error:
            if len(groups) == 1:
                raise
            names = ", ".join(available.classes[each] for each in class_ids)
            raise ValueError(f"cannot learn {names} (--label picks the classes to learn): {error}") from None
        own = own.with_scan_boxes(objects.as_scanned) if settings.rotate else own
        contexts[class_ids] = TrainingContext(own, objects, random, report, notes, camera=camera)
    model, held_out = train_boosted(contexts, settings, parts)
    if not (dataset.patches or settings.fixed_camera):
        notes += weaknesses([(scene.size, scene.boxes) for scene in scenes.originals().items], held_out)
    if camera := cameras[0]:
        planes = tuple(each.plane for each in cameras if each)
        is_free = not (settings.min_height or settings.max_height)
        branches = (
            extrapolated(each, is_far=True) if is_free and planes[each.group] else each
            for each in model.branches
        )
        camera = replace(camera, group_planes=planes if len(planes) > 1 else ())
        model = replace(model, branches=tuple(branches), camera=camera)
    picture = mean_object(contexts[groups[0]].scenes)
    return Detector(
        ModelBundle(
            model, available.label, made_with, held_out, tuple(dict.fromkeys(notes)), mean_object=picture
        )
    )


def _camera(
    footage: Dataset, class_ids: tuple[int, ...], settings: BoostedMethod, notes: list[str]
) -> Camera | None:
    """A fixed camera for one group of classes. Its ground plane is that of the commonest class, with a band
    that takes in the others."""
    if not settings.fixed_camera:
        return None
    boxes = np.concatenate([image.boxes for image in footage.images])
    ids = np.concatenate([image.box_classes for image in footage.images])
    commonest, *others = sorted(class_ids, key=lambda each: -np.count_nonzero(ids == each))
    camera = camera_for(boxes[ids == commonest], frame_size(footage), notes)
    if plane := camera.plane:
        usual = [1, *(plane.relative_height(boxes[ids == each]) for each in others)]
        plane = replace(plane, low=min(usual) * plane.low, high=max(usual) * plane.high)
    return replace(camera, plane=plane, flow=settings.flow_in_use)
