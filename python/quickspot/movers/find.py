"""Labelling a fixed camera's footage with no detector: the objects are what moves by itself."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..camera.footage import MOST_NOTES, most_frames, one_size
from ..camera.stretches import stretches
from ..data.dataset import Dataset, LabelledImage
from ..data.frame_range import FrameRange
from ..data.paths import public_name
from ..data.sources import ErrorHandler, Source, check_source
from ..images import Image
from ..opencv import cv2
from ..settings import Boosted, Method, Trees
from ..training.train import Progress
from .blobs import subtract
from .sifting import Sample, labelled
from .steadiness import pans

# Larger frames are halved until they fit, but not so far that `min_height` falls below this.
MOST_PIXELS, LEAST_MIN_HEIGHT = 1_000_000, 20
FEWEST_FRAMES = 12
# This many frames with movers are kept for each one without.
EMPTY_COST = 8
# A long recording is watched further until the frames kept hold this many.
ENOUGH_OBJECTS = 300


@dataclass
class _Shrinker:
    min_height: float | None
    full_sizes: list[tuple[int, int]] = field(default_factory=list)

    def __call__(self, image: Image) -> Image:
        height, width = image.shape[:2]
        if (width, height) not in self.full_sizes:
            self.full_sizes.append((width, height))
            one_size(self.full_sizes)
        lowest = self.min_height or np.inf
        while image.shape[0] * image.shape[1] > MOST_PIXELS and (lowest := lowest / 2) >= LEAST_MIN_HEIGHT:
            half = image.shape[1] // 2, image.shape[0] // 2
            image = np.asarray(cv2.resize(image, half, interpolation=cv2.INTER_AREA), np.uint8)
        return image


def find_movers(
    source: Source,
    method: Method | None = None,
    *,
    frames: FrameRange = None,
    label: str | None = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
) -> Dataset:
    """Frames of the fixed camera that made `source`, in memory, with boxes on the commonest kind of mover.

    Only whole, isolated objects of the usual size and shape get a box and a mask. All else that may be an
    object is an ignore region. Frames above a megapixel are shrunk, and `full_size` is then the camera's.

    `method` is the settings to be trained with, if they have motion features or limits on the height.
    What cannot be read is passed to `on_error`, or else noted, while the rest goes on.
    """
    check_source(source)
    if not isinstance(method, Method | None):
        raise TypeError(f"method must be settings such as Trees(), not {method!r}")
    method, name = method or Trees(), public_name(str(source))
    report, shrink = progress or (lambda step, done, total: None), _Shrinker(method.min_height)
    errors: list[Exception] = []
    notes: list[str] = []
    groups: list[list[Sample]] = []
    looked_at = unsteady = 0
    for images in stretches(
        source,
        frames,
        report,
        errors.append,
        flow=method.flow_in_use if isinstance(method, Boosted) else None,
        prepare=shrink,
        has_enough=lambda: sum(len(each.candidates) for group in groups for each in group) >= ENOUGH_OBJECTS,
        notes=notes,
    ):
        if len(images) >= FEWEST_FRAMES:
            samples = _subtracted(images)
            looked_at, unsteady = looked_at + len(images), unsteady + len(images) - len(samples)
            groups[:] = _thinned([*groups, samples], most_frames(_pixels(images[0]).nbytes))
            samples.clear()
        images.clear()  # before the next stretch is read
    if errors and not looked_at:
        raise errors[0]
    if not looked_at:
        raise ValueError(f"{name} has too few frames to tell what moves: at least {FEWEST_FRAMES} are needed")
    if on_error:
        for error in errors:
            on_error(error)
    else:
        notes += map(str, errors[:MOST_NOTES])
    if unsteady > looked_at / 2:
        raise ValueError(
            f"nothing moves by itself in {name}: most of the picture changes, so is the camera fixed?"
        )
    samples = sorted((each for group in groups for each in group), key=lambda each: each.image.frame or 0)
    scale = samples[0].size[1] / shrink.full_sizes[0][1]
    images = labelled(samples, name, [h and h * scale for h in (method.min_height, method.max_height)], notes)
    if scale < 1:
        notes.append("the frames were shrunk to {}x{} to learn from".format(*samples[0].size))
    full_size = shrink.full_sizes[0] if scale < 1 else None
    return Dataset(images, label or "object", in_time_order=True, notes=notes, full_size=full_size)


def check_fixed_camera(source: Source, method: Method) -> None:
    """Footage without labels can be learnt from only if its camera is known not to move."""
    if not method.fixed_camera:
        raise ValueError(
            f"{public_name(str(source))} has no labels. If its camera does not move, add --fixed-camera "
            "(fixed_camera=True in the settings) to learn what moves; else give annotations, and this as "
            "--source"
        )


def _pixels(image: LabelledImage) -> Image:
    return np.asarray(image.source, np.uint8)


def _subtracted(images: list[LabelledImage]) -> list[Sample]:
    """Those of one stretch's frames that can be compared with its background."""
    frames = [_pixels(image) for image in images]
    if len({frame.ndim for frame in frames}) > 1:
        frames = [np.dstack([frame] * 3) if frame.ndim == 2 else frame for frame in frames]
    if pans(frames):
        return []
    found = subtract(frames)
    return [
        Sample(replace(image, background=found.background, ignore=found.ghosts), blobs, frame.shape[1::-1])
        for image, frame, blobs in zip(images, frames, found.blobs, strict=True)
        if blobs is not None
    ]


def _thinned(groups: list[list[Sample]], most: int) -> list[list[Sample]]:
    """At most `most` samples. Those with movers come first, and each stretch has an equal claim."""
    ranked = []
    for group in groups:
        for is_empty in (False, True):
            alike = [each for each in group if is_empty != bool(each.candidates)]
            # Bits in reverse order rank them so that any first few are evenly spread.
            order = sorted(range(len(alike)), key=lambda index: f"{index:016b}"[::-1])
            ranked += [(rank * (1, EMPTY_COST)[is_empty], alike[index]) for rank, index in enumerate(order)]
    kept = {each for _, each in sorted(ranked, key=lambda pair: pair[0])[:most]}
    return [[each for each in group if each in kept] for group in groups]
