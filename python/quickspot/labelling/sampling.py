"""A bounded sample of a fixed camera's frames, far apart, to train on where the labels are given."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..base.images import Image
from ..base.progress import Progress
from ..datasets.dataset import Dataset
from ..video.frame_range import FrameRange, frame_slice
from ..video.sources import Source, frames_of, is_live
from .background import background_of, spread
from .labelled_flow import pixels_and_flow

MAX_FRAMES = 160
EMPTY_SHARE = 0.2
MAX_NOTES = 5
MAX_BYTES = 400 << 20
# A live source has no end, so this is as much of it as is watched unless frames are given.
LIVE_FRAMES = 3000
# One background is the median of this many samples, and serves at least this many frames: long enough for
# most who stand still to have moved on, and short enough to follow the daylight.
MEDIAN_OF = 11
BACKGROUND_FRAMES = 4000


def sample_source(source: Source, frames: FrameRange, report: Progress) -> list[Image]:
    """As many frames as memory allows, evenly across `source`, whose length need not be known."""
    errors: list[Exception] = []
    kept: list[Image] = []
    step = 1
    for index, frame in enumerate(frames_of([source], watched(source, frames), errors.append)):
        if index % step == 0:
            kept.append(frame.image)
            if len(kept) > most_frames(frame.image.nbytes):
                kept, step = kept[::2], 2 * step
        report("Watching", index + 1, 0)
    if not kept:
        raise errors[0]
    return kept


def watched(source: Source, frames: FrameRange) -> slice:
    """`frames`, with an end if the source has none."""
    chosen = frame_slice(frames)
    if is_live(source) and chosen.stop is None:
        logging.getLogger("quickspot").warning(
            "note: watching the next %d frames, or 2 minutes at 25 a second; --frames :N changes that",
            LIVE_FRAMES,
        )
        return slice(chosen.start, (chosen.start or 0) + LIVE_FRAMES, chosen.step)
    return chosen


def sample_dataset(dataset: Dataset, report: Progress, flow: str | None = None) -> Dataset:
    """The data set with at most so many of its frames, evenly spread, in memory. Other negatives stay."""
    if dataset.patches:
        raise ValueError("a fixed camera needs whole frames with boxes, not patches")
    count = (
        max(
            index for index, image in enumerate(dataset.images) if image.frame is not None or len(image.boxes)
        )
        + 1
    )
    most = most_frames(next(dataset.pixels([0])).nbytes)
    has_boxes = np.array([len(image.boxes) > 0 for image in dataset.images[:count]])
    labelled, empty = np.flatnonzero(has_boxes), np.flatnonzero(~has_boxes)
    # Frames with boxes come first, however rare they are.
    with_boxes = min(len(labelled), most - min(len(empty), int(EMPTY_SHARE * most)))
    chosen = labelled[spread(len(labelled), with_boxes)], empty[spread(len(empty), most - with_boxes)]
    indices = sorted(np.concatenate(chosen).tolist())
    if with_boxes < min(len(labelled), MAX_FRAMES // 2):
        note = f"memory holds only {with_boxes} of the {len(labelled)} frames with boxes, at this size"
        dataset = replace(dataset, notes=(*dataset.notes, note))
    frames = []
    for index, (pixels, motion) in zip(indices, pixels_and_flow(dataset, indices, flow), strict=True):
        image = dataset.images[index]
        number = index if image.frame is None else image.frame
        frames.append(
            replace(image, source=pixels, frame=number, prepared_flow=motion or image.prepared_flow)
        )
        report("Reading frames", len(frames), len(indices))
    return replace(dataset, images=[*frames, *dataset.images[count:]], in_time_order=True)


def frame_size(footage: Dataset) -> tuple[int, int]:
    """The width and height that all of a camera's frames must have."""
    return one_size((pixels.shape[1], pixels.shape[0]) for pixels in _frames(footage))


def one_size(sizes: Iterable[tuple[int, int]]) -> tuple[int, int]:
    (width, height), *others = sorted(set(sizes))
    if others:
        raise ValueError(
            f"a camera's frames have one size, not {width}x{height} and {others[0][0]}x{others[0][1]}"
        )
    return width, height


def backgrounds(footage: Dataset) -> list[Image]:
    """For each frame, the median of those around it, unless they bring their own."""
    frames = _frames(footage)
    own = [image.background for image in footage.images if image.background is not None]
    if len(own) == len(frames):
        return own
    span = (footage.images[len(frames) - 1].frame or 0) - (footage.images[0].frame or 0)
    parts = max(1, min(span // BACKGROUND_FRAMES, len(frames) // MEDIAN_OF))
    result = []
    for part in np.array_split(np.arange(len(frames)), parts):
        result += [background_of([frames[index] for index in part], MEDIAN_OF)] * len(part)
    return result


def _frames(footage: Dataset) -> list[Image]:
    return [
        image.source
        for image in footage.images
        if image.frame is not None and not isinstance(image.source, str)
    ]


def most_frames(bytes_each: int) -> int:
    return max(MEDIAN_OF, min(MAX_FRAMES, MAX_BYTES // bytes_each))
