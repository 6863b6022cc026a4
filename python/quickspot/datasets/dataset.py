"""Labelled images, whatever file they came from."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..base.boxes import Boxes
from ..base.image_file import UnreadableImage, read_image
from ..base.images import Image, grey_or_bgr
from ..base.paths import is_image
from ..base.prefetch import prefetch
from ..base.runtime import thread_count
from ..video.clips import clip_files, clips_in
from ..video.file import VideoFile
from .columns import Flags, Indices

# The source of frames whose annotations do not say which video they label.
UNKNOWN_SOURCE = ""
DEFAULT_CLASS = "object"
# The class of a region that is ignored for every class.
ANY_CLASS = -1


def no_boxes() -> Boxes:
    return np.empty((0, 4))


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """One image or video frame with its boxes, in pixel-edge coordinates.

    Args:
        source: The image file, the video or folder of clips that holds `frame`, or the pixels.
        boxes: The objects, shaped (N, 4): x1, y1, x2, y2 in pixels.
        ignore: Regions that are neither object nor background, shaped (M, 4).
        frame: The frame's number, from 0.
        size: (width, height) in pixels, where the labels state it.
        id: What COCO results call the image.
        flow: Your own optical flow, shaped (H, W, 2), or a function that returns it when it is needed.
        mask: A file or an (H, W) array that is 0 on the background, for the shape methods' outlines.
        segmentations: Outlines as COCO writes them, used if there is no `mask`.
        background: A fixed camera's empty scene at that time; by default training takes a median of frames.
        class_id: Each box's index in `Dataset.classes`, shaped (N,). None means that all are 0.
        ignore_class_id: The class for which each region is ignored, shaped (M,). -1 or None means all.
        has_label_file: False if it has no boxes only because its label file is absent. Training checks these.

    >>> LabelledImage("street.jpg", np.array([[10.0, 20, 50, 120]]))
    <LabelledImage street.jpg: 1 boxes, 0 to ignore>
    """

    source: "str | Image"
    boxes: Boxes = field(default_factory=no_boxes)
    ignore: Boxes = field(default_factory=no_boxes)
    frame: int | None = None
    size: tuple[int, int] | None = None
    id: int | str | None = None
    flow: ArrayLike | Callable[[], ArrayLike] | None = None
    # Filled in when a camera's frames are sampled for training.
    prepared_flow: _core.Flow | None = None
    mask: "str | Image | None" = None
    segmentations: tuple[object, ...] = ()
    background: "Image | None" = None
    class_id: Indices | None = None
    ignore_class_id: Indices | None = None
    has_label_file: bool = True

    def __post_init__(self) -> None:
        for ids, boxes in ((self.class_id, self.boxes), (self.ignore_class_id, self.ignore)):
            if ids is not None and len(ids) != len(boxes):
                raise ValueError(f"{self.name} has {len(ids)} class ids for {len(boxes)} boxes")

    def __repr__(self) -> str:
        video = f" of {self.video}" if self.video else ""
        return f"<LabelledImage {self.name}{video}: {len(self.boxes)} boxes, {len(self.ignore)} to ignore>"

    @property
    def file(self) -> str | None:
        """The image file, unless this is a video's frame or an array."""
        if isinstance(self.source, str) and (self.frame is None or is_image(self.source)):
            return self.source
        return None

    @property
    def video(self) -> str | None:
        return self.source if isinstance(self.source, str) and self.file is None else None

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.file or ("an image in memory" if self.frame is None else f"frame {self.frame}")

    @property
    def box_classes(self) -> Indices:
        """`class_id`, but never None."""
        return np.asarray(np.zeros(len(self.boxes)) if self.class_id is None else self.class_id, np.int64)

    @property
    def ignore_classes(self) -> Indices:
        """`ignore_class_id`, but never None."""
        ids = self.ignore_class_id
        return np.asarray(np.full(len(self.ignore), ANY_CLASS) if ids is None else ids, np.int64)

    def keeping(self, chosen: Flags | Indices) -> "LabelledImage":
        """With only the `chosen` boxes, and their classes."""
        class_id = None if self.class_id is None else self.box_classes[chosen]
        return replace(self, boxes=np.reshape(self.boxes, (-1, 4))[chosen], class_id=class_id)

    def ignoring(self, regions: Boxes) -> "LabelledImage":
        """With more regions, shaped (K, 4), to ignore for every class."""
        ids = None
        if self.ignore_class_id is not None:
            ids = np.append(self.ignore_classes, np.full(len(regions), ANY_CLASS))
        return replace(
            self, ignore=np.vstack([np.reshape(self.ignore, (-1, 4)), regions]), ignore_class_id=ids
        )

    def own_flow(self) -> ArrayLike | None:
        return self.flow() if callable(self.flow) else self.flow


@dataclass(frozen=True)
class Scoring:
    """How a benchmark asks to be scored.

    Args:
        rule: The criterion by which a detection matches an object; see docs/reference/evaluation.md.
        aspect: If given, all boxes are set to this width over height before matching.
        min_height: Objects shorter than this, in pixels, are ignored.

    >>> Scoring(aspect=0.41, min_height=50).rule
    'iou'
    """

    rule: str = "iou"
    aspect: float | None = None
    min_height: float = 0


@dataclass(frozen=True, eq=False, init=False)
class Dataset:
    """Images with the boxes of one or more classes.

    Args:
        images: The labelled images or frames.
        label: The class's name, if there is one class.
        in_time_order: Whether neighbouring images look alike, as a video's frames do.
        patches: Whether each image is either one object from edge to edge, or has none.
        notes: What the reader fixed or dropped.
        scoring: How detections on it are to be scored.
        category_id: What COCO results call that class.
        label_files: The files that it was read from.
        full_size: The camera's (width, height) in pixels, if the frames and boxes were scaled down.
        classes: In place of `label`: the names that the images' `class_id` index.
        category_ids: In place of `category_id`: COCO's id for each name, also of classes that were not read.

    >>> Dataset([LabelledImage("street.jpg", np.array([[10.0, 20, 50, 120]]))], label="person")
    <Dataset of 'person': 1 boxes in 1 images>
    """

    images: Sequence[LabelledImage]
    in_time_order: bool
    patches: bool
    notes: Sequence[str]
    scoring: Scoring
    label_files: Sequence[Path]
    full_size: tuple[int, int] | None
    classes: tuple[str, ...]
    category_ids: Mapping[str, int | str]

    def __init__(
        self,
        images: Sequence[LabelledImage],
        label: str | None = None,
        in_time_order: bool = False,
        patches: bool = False,
        notes: Sequence[str] = (),
        scoring: Scoring = Scoring(),
        category_id: int | str | None = None,
        label_files: Sequence[Path] = (),
        full_size: tuple[int, int] | None = None,
        *,
        classes: Sequence[str] = (DEFAULT_CLASS,),
        category_ids: Mapping[str, int | str] | None = None,
    ) -> None:
        names = tuple(classes) if label is None else (label,)
        if isinstance(classes, str) or not names or len(set(names)) < len(names):
            raise ValueError(f"classes must be a list of different names, not {classes!r}")
        given = [image.class_id for image in images if image.class_id is not None and len(image.class_id)]
        if given and not np.isin(np.concatenate(given), range(len(names))).all():
            raise ValueError(f"each class_id must be an index into the classes, which are {list(names)}")
        vars(self).update(
            images=images,
            in_time_order=in_time_order,
            patches=patches,
            notes=notes,
            scoring=scoring,
            label_files=label_files,
            full_size=full_size,
            classes=names,
            category_ids=(category_ids or {}) if category_id is None else {names[0]: category_id},
        )

    def __repr__(self) -> str:
        return f"<Dataset of {self.label!r}: {self.box_counts.sum()} boxes in {len(self.images)} images>"

    @property
    def label(self) -> str:
        """The class's name, or all the names with commas between them."""
        return ", ".join(self.classes)

    @property
    def category_id(self) -> int | str | None:
        """What COCO results call the class, if there is one class."""
        return self.category_ids.get(self.label)

    @property
    def box_counts(self) -> Indices:
        """The number of boxes of each of `classes`."""
        ids = np.concatenate([np.empty(0, np.int64), *(image.box_classes for image in self.images)])
        return np.bincount(ids, minlength=len(self.classes))

    def only(self, *names: str) -> "Dataset":
        """With the classes `names`, in that order. Objects of the other classes become background.

        >>> boxes = np.array([[0.0, 0, 9, 9], [9, 9, 20, 20]])
        >>> image = LabelledImage("a.jpg", boxes, class_id=np.array([0, 1]))
        >>> Dataset([image], classes=["car", "bus"]).only("bus")
        <Dataset of 'bus': 1 boxes in 1 images>
        """
        if unknown := [name for name in names if name not in self.classes]:
            raise ValueError(f"the labels have no class {unknown[0]!r}; they have {self.label}")
        # The last entry is the one that ANY_CLASS indexes.
        is_kept = np.array([*(name in names for name in self.classes), True])
        new_id = np.array([*(names.index(name) if name in names else 0 for name in self.classes), ANY_CLASS])

        def renumbered(image: LabelledImage) -> LabelledImage:
            kept, regions = image.keeping(is_kept[image.box_classes]), is_kept[image.ignore_classes]
            return replace(
                kept,
                class_id=new_id[kept.box_classes] if len(names) > 1 else None,
                ignore=np.reshape(image.ignore, (-1, 4))[regions],
                ignore_class_id=new_id[image.ignore_classes[regions]] if len(names) > 1 else None,
            )

        return replace(self, images=list(map(renumbered, self.images)), classes=names)

    def merged(self, name: str = DEFAULT_CLASS) -> "Dataset":
        """With all boxes in one class, called `name`."""
        images = [replace(image, class_id=None, ignore_class_id=None) for image in self.images]
        return replace(self, images=images, classes=(name,), category_ids={})

    @property
    def files(self) -> set[str]:
        """The image, video and mask files that it reads."""
        paths = (path for image in self.images for path in (image.source, image.mask))
        named = {path for path in paths if isinstance(path, str)} - {UNKNOWN_SOURCE}
        videos = named.intersection(image.video for image in self.images)
        return named | {str(clip) for video in videos for clip in clip_files(video)}

    def pixels(self, indices: Sequence[int]) -> Iterator[Image]:
        """The decoded images at `indices`, which must ascend: grey (H, W) or BGR (H, W, 3)."""
        if any(later < earlier for earlier, later in pairwise(indices)):
            raise ValueError("the indices of the images must ascend")
        return prefetch(_decode([self.images[index] for index in indices]))

    def with_negatives(self, images: Sequence[LabelledImage]) -> "Dataset":
        """With `images` at the end, except those whose files it has already."""
        held = {Path(file).resolve() for file in self.files} if images else set()
        new = [image for image in images if not image.file or Path(image.file).resolve() not in held]
        return replace(self, images=[*self.images, *new])

    @property
    def ignored_remark(self) -> str:
        """What to add to a "no boxes" error if the labels hold regions to ignore."""
        count = sum(len(image.ignore) for image in self.images)
        return f"; {count} are marked difficult, crowd or ignore" if count else ""

    def without_missing_files(self) -> "Dataset":
        """The images whose files exist, with a note on the others: labels often cover a larger set."""
        missing = [image for image in self.images if image.file and not Path(image.file).exists()]
        if not missing:
            return self
        absent = set(missing)
        kept = [image for image in self.images if image not in absent]
        what = f"{len(missing)} of {len(self.images)} images are missing, such as {missing[0].name}"
        if not any(len(image.boxes) for image in kept):
            raise FileNotFoundError(f"{what}, and the rest have no boxes; give their folder with --source")
        return replace(self, images=kept, notes=(*self.notes, f"{what}; they are left out"))

    def without_unreadable_files(self, on_error: Callable[[Exception], None]) -> "Dataset":
        """Decodes every image file, and leaves out those whose error it passes to `on_error`."""

        def is_readable(image: LabelledImage) -> bool:
            try:
                if image.file and Path(image.file).exists():
                    read_image(image.file)
            except UnreadableImage as error:
                on_error(error)
                return False
            return True

        return replace(self, images=list(filter(is_readable, self.images)))


def _decode(images: Sequence[LabelledImage]) -> Generator[Image | None, None, None]:
    for video, group in groupby(images, lambda image: image.video):
        if video is None:
            yield from map(_decode_still, group)
        else:
            yield from _decode_frames(video, list(group))


def _decode_still(image: LabelledImage) -> Image:
    if not isinstance(image.source, str):
        return grey_or_bgr(image.source)
    if not Path(image.source).exists():
        raise FileNotFoundError(f"{image.source} is missing; give the images' folder with --source")
    pixels = read_image(image.source)
    if image.size == (pixels.shape[0], pixels.shape[1]) != _size(pixels):
        # The labelling tool ignored the photo's EXIF rotation, so its boxes fit the pixels as stored.
        pixels = read_image(image.source, upright=False)
    return _of_stated_size(pixels, image)


def _decode_frames(path: str, images: Sequence[LabelledImage]) -> Generator[Image | None, None, None]:
    if path == UNKNOWN_SOURCE:
        raise ValueError("the annotations number frames; give their video or image folder with --source")
    wanted: dict[int, list[LabelledImage]] = {}
    for image in images:
        wanted.setdefault(image.frame or 0, []).append(image)
    if [image.frame for image in images] != sorted(image.frame or 0 for image in images):
        raise ValueError(f"the frames of {path} must be listed in time order")
    first, stop = 0, max(wanted) + 1
    for clip in clips_in(path) or [Path(path)]:
        with VideoFile(clip, threads=thread_count()) as video:
            for frame in video.frames():
                video.check_undamaged()  # the labels might no longer fit
                yield None  # lets the reader stop meanwhile
                yield from (
                    _of_stated_size(frame.image, each) for each in wanted.get(first + frame.number, ())
                )
                if first + video.decoded >= stop:
                    return
        first += video.decoded
    raise ValueError(f"{path} ends after {first} frames, but frame {stop - 1} is labelled")


def _size(pixels: Image) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def _of_stated_size(pixels: Image, image: LabelledImage) -> Image:
    if image.size and image.size != _size(pixels):
        raise ValueError(
            f"{image.name} is {pixels.shape[1]}x{pixels.shape[0]}, but its labels are for "
            f"{image.size[0]}x{image.size[1]}: was it resized or turned after labelling?"
        )
    return pixels
