"""Labelling a fixed camera's footage with no base detector: the objects are what moves by itself."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.boxes import sizes
from ..base.progress import Progress, silent
from ..base.urls import public_name
from ..datasets.dataset import Dataset
from ..model.settings import BoostedMethod, Method, Trees
from ..video.frame_range import FrameRange
from ..video.sources import ErrorHandler, Source, check_source
from .footage import watch
from .labels import OBJECT, Labels, of_motion, weigh
from .motion.movers import find_motion
from .sampling import most_frames
from .teacher import Teacher, ask, for_classes, usual_classes

MIN_FRAMES, MIN_OBJECTS = 6, 12


def find_movers(
    source: Source,
    method: Method | None = None,
    *,
    frames: FrameRange = None,
    label: str | Sequence[str] | None = None,
    teacher: Teacher | None = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
) -> Dataset:
    """Frames of the fixed camera that made `source`, in memory, with boxes on what travels through them.

    Only whole, isolated objects of the usual size for their lane get a box and a mask. All else that may be
    an object is an ignore region. Large frames are shrunk, and `full_size` is then the camera's.

    Args:
        source: a video, a folder of clips or frames, or a live camera.
        method: the settings to be trained with, if they have motion features or limits on the height.
        frames: the range of frames to look at; by default all.
        label: the name for what moves. With a teacher, the classes to ask it for.
        teacher: a slow detector or a function that names the movers and adds boxes, as for `adapt`.
        progress: called as `progress(step, done, total)`.
        on_error: gets the error of what cannot be read, which is otherwise noted. The rest goes on.
    """
    if not isinstance(method, Method | None):
        raise TypeError(f"method must be settings such as Trees(), not {method!r}")
    method, notes = method or Trees(), list[str]()
    labels = label_movers(
        source,
        method,
        notes,
        frames=frames,
        label=label,
        teacher=teacher,
        progress=progress,
        on_error=on_error,
    )
    return dataset_of(labels, method, notes)


def label_movers(
    source: Source,
    method: Method,
    notes: list[str],
    *,
    frames: FrameRange = None,
    label: str | Sequence[str] | None = None,
    teacher: Teacher | None = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
) -> Labels:
    """The first half of `find_movers`. Raises `ValueError` if there is nothing to learn."""
    check_source(source)
    names = (label,) if isinstance(label, str) else tuple(dict.fromkeys(label or ()))
    if teacher is None and len(names) > 1:
        raise ValueError(
            "what moves is learnt as one class, so without a teacher --label can give only one name"
        )
    names = names or ((OBJECT,) if teacher is None else usual_classes(teacher))
    taught = None if teacher is None else for_classes(teacher, names)
    name, report, is_boosted = public_name(str(source)), progress or silent, isinstance(method, BoostedMethod)
    limits = method.min_height, method.max_height
    with_previous = _flow(method) is not None
    footage = watch(
        source, frames, report, notes, with_previous=with_previous, min_height=limits[0], on_error=on_error
    )
    if len(footage) < MIN_FRAMES:
        raise ValueError(f"{name} has too few frames to tell what moves: about a second of video is needed")
    motion = find_motion(footage, report, in_detail=not is_boosted or limits[0] is not None)
    if motion.is_unsteady:
        raise ValueError(f"most of the picture changes in {name}, so is the camera fixed?")
    if not motion.movers:
        changes = any(each and each.blobs for each in motion.foregrounds)
        raise ValueError(
            f"nothing travels through {name}: what changes only blinks, stirs or stays in its place"
            if changes
            else f"nothing moves in {name}, so there is nothing to learn"
        )
    labels = of_motion(footage, motion, names[0])
    if taught:
        labels = weigh(footage, motion, names, None, ask(taught, footage, motion, report))
        notes += (
            []
            if labels.is_named
            else [f"the teacher found next to nothing that moves, so all of it is `{OBJECT}`"]
        )
    return _within(labels, *(limit and limit * footage.scale for limit in limits))


def dataset_of(labels: Labels, method: Method, notes: list[str]) -> Dataset:
    """The second half of `find_movers`."""
    footage = labels.footage
    dataset = labels.dataset(
        most_frames(3 * footage.size[0] * footage.size[1]), _flow(method), with_masks=True
    )
    if (count := dataset.box_counts.sum()) < MIN_OBJECTS:
        raise ValueError(
            f"things move, but only {count} whole, isolated objects were seen, and {MIN_OBJECTS} are needed: "
            "give a longer recording, or adapt a bundled model"
        )
    notes.append(f"took {count} samples of {len(labels.movers)} movers from {len(dataset.images)} frames")
    if footage.scale < 1:
        notes.append("the frames were shrunk to {}x{} to learn from".format(*footage.size))
    return replace(dataset, notes=tuple(notes), full_size=footage.full_size if footage.scale < 1 else None)


def check_fixed_camera(source: Source, method: Method) -> None:
    """Footage without labels can be learnt from only if its camera is known not to move."""
    if not method.fixed_camera:
        raise ValueError(
            f"{public_name(str(source))} has no labels. If its camera does not move, add --fixed-camera "
            "(fixed_camera=True in the settings) to learn what moves; else give annotations, and this as "
            "--source"
        )


def _flow(method: Method) -> str | None:
    return method.flow_in_use if isinstance(method, BoostedMethod) else None


def _within(labels: Labels, low: float | None, high: float | None) -> Labels:
    """With samples only of these heights. Movers that never have one are other traffic."""
    movers, others = [], list(labels.others)
    for mover in labels.movers:
        heights = sizes(mover.track.boxes)[:, 1]
        fits = (heights >= (low or 0)) & (heights <= (high or np.inf))
        if fits.any():
            movers.append(replace(mover, is_single=mover.is_single & fits))
        else:
            others.append(mover)
    if not movers:
        raise ValueError("nothing that moves is between min_height and max_height")
    return replace(labels, movers=movers, others=others)
