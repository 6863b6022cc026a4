"""Counting the objects in photos."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.paths import PathLike, existing, is_image
from ..counting.rows import PhotoCount
from ..detection.detector import Detector
from ..detection.engine import DetectionOptions
from ..jobs.job import Job
from ..jobs.work import Work
from ..outputs import pictures
from ..outputs.blurring import WEAK_SHARE, blurred
from ..video.clips import clip_files
from ..video.sources import Source, is_live

A_LINE = "a line or a zone: give --line X1,Y1,X2,Y2 in pixels, which --preview scene.jpg helps to find"


def count_photos(
    detector: Detector,
    sources: Sequence[Source],
    frames: slice,
    options: DetectionOptions,
    draw: PathLike | None,
    blur: bool,
    **job_options: Any,
) -> tuple[PhotoCount, ...]:
    """A row for each photo and class, zeros too."""
    if not sources or not all(map(_holds_photos, sources)):
        raise ValueError(f"counting a video needs {A_LINE}")
    weakest = options.min_confidence * (WEAK_SHARE if blur and draw is not None else 1)
    work = Work(detector, frames, replace(options, min_confidence=weakest))
    job = Job(work, sources, needs_pixels=draw is not None, **job_options)
    if draw is not None:
        from ..outputs import drawing

        pictures.check_drawing(draw, sources, frames)
    rows = []
    with job, nullcontext() if draw is None else pictures.saving_pictures(draw, job.partial_folder) as save:
        for photo in job.observations():
            found = photo.detections[photo.detections.confidence >= options.min_confidence]
            counts = np.bincount(found.class_id, minlength=len(detector.classes)).tolist()
            rows += [PhotoCount(photo.source, *each) for each in zip(detector.classes, counts, strict=True)]
            if save and photo.frame:
                image = blurred(photo.frame.image, photo.detections.xyxy) if blur else photo.frame.image
                save(photo.frame, drawing.draw(image, found))
    return tuple(rows)


def _holds_photos(source: Source) -> bool:
    if is_live(source):
        return False
    path = existing(str(source))
    return not clip_files(path) if path.is_dir() else is_image(path)
