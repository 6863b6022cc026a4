"""The training images, ready to scan and sample: kept in memory up to a budget, else decoded again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .. import _core
from ..boxes import Boxes, areas, around, centres, cover, sizes
from ..data.dataset import Dataset, LabelledImage, no_boxes
from ..images import Image
from ..opencv import cv2
from ..settings import MOTION, Boosted
from .train import Progress

CACHE_BYTES = 420 << 20
# Each of an image's turned copies stands for this many degrees of --rotate, up to a limit.
DEGREES_PER_COPY = 15
MOST_COPIES = 8
WITHOUT_BACKGROUND_EVERY = 4
# A box with less than this inside the image is an ignore region.
LEAST_VISIBLE = 0.6
# JPEG leaves about this much colour in a grey picture.
GREY_TOLERANCE = 3


@dataclass(frozen=True, eq=False)
class Scene:
    """One of the data set's images, turned by `angle` degrees. `frame` is None if it was not kept.

    A fixed camera's frames have a `background`, but for some copies that stand for a stream's first frames.
    Those lack the `flow` too, as do others that stand for objects at rest.
    """

    image: int
    angle: float
    size: tuple[int, int]
    boxes: Boxes
    ignore: Boxes
    frame: _core.Frame | None
    is_copy: bool = False
    is_from_camera: bool = False
    background: _core.Frame | None = None
    flow: _core.Flow | None = None
    # A scan's window on a long, turned object overlaps its box little, and is still no negative.
    stand_ins: Boxes = field(default_factory=no_boxes)


@dataclass(frozen=True, eq=False)
class Scenes:
    """Each image and its copies, in the data set's order."""

    dataset: Dataset
    items: Sequence[Scene]
    has_colour: bool

    @classmethod
    def read(
        cls,
        dataset: Dataset,
        settings: Boosted,
        random: np.random.Generator,
        report: Progress,
        backgrounds: Sequence[Image] = (),
    ) -> Self:
        """`backgrounds` belong to the first images, which are a fixed camera's frames."""
        copies = min(int(np.ceil(settings.rotate / DEGREES_PER_COPY)), MOST_COPIES)
        items, kept_bytes, has_colour = [], 0, False
        for index, pixels in enumerate(dataset.pixels(range(len(dataset.images)))):
            has_colour = has_colour or ("colour" in settings.features and _is_colourful(pixels))
            background = _core.Frame(backgrounds[index], True) if index < len(backgrounds) else None
            # One angle from each equal part of the range.
            parts = (np.arange(copies) + random.random(copies)) / max(copies, 1)
            flow = dataset.images[index].prepared_flow
            views = [(0.0, background, flow)]
            views += [(angle, None, None) for angle in (2 * parts - 1) * settings.rotate]
            if background:
                views += [(0.0, behind, None) for behind in _without_flow(index, background, settings)]
            for number, (angle, behind, flow) in enumerate(views):
                frame = _core.Frame(_turned(pixels, angle), True, behind, flow)
                kept_bytes += frame.nbytes + (behind.nbytes if behind else 0)
                boxes, ignore = _turned_labels(dataset.images[index], pixels, angle)
                if flow is None and set(settings.features) <= set(MOTION):
                    boxes, ignore = boxes[:0], np.concatenate([ignore, boxes])  # nothing shows them
                kept = frame if kept_bytes <= CACHE_BYTES else None
                is_from_camera = background is not None and angle == 0
                items.append(
                    Scene(
                        index,
                        angle,
                        frame.size,
                        boxes,
                        ignore,
                        kept,
                        number > 0,
                        is_from_camera,
                        behind,
                        flow,
                    )
                )
            report("Reading images", index + 1, len(dataset.images))
        return cls(dataset, items, has_colour)

    @property
    def object_count(self) -> int:
        """Copies left out."""
        return sum(len(scene.boxes) for scene in self.items if not scene.is_copy)

    def __len__(self) -> int:
        return len(self.items)

    def with_stand_ins(self, of: Callable[[Boxes], Boxes]) -> Self:
        return replace(self, items=[replace(scene, stand_ins=of(scene.boxes)) for scene in self.items])

    def only(self, images: Iterable[int]) -> Self:
        chosen = set(images)
        return replace(self, items=[scene for scene in self.items if scene.image in chosen])

    def boxes(self) -> Boxes:
        return np.concatenate([scene.boxes for scene in self.items])

    def some(self, most_pixels: float, random: np.random.Generator) -> list[int]:
        """The indices, ascending, of random scenes whose areas add up to about `most_pixels`."""
        order = random.permutation(len(self))
        before = np.cumsum([0, *(np.prod(self.items[index].size) for index in order[:-1])])
        return sorted(order[before < most_pixels].tolist())

    def frames(self, indices: Iterable[int]) -> Iterator[tuple[Scene, _core.Frame]]:
        """The scenes at `indices`, which must ascend, each with its pixels."""
        scenes = [self.items[index] for index in indices]
        decoded = self.dataset.pixels(sorted({scene.image for scene in scenes if scene.frame is None}))
        current, pixels = -1, np.empty(0, np.uint8)
        for scene in scenes:
            if scene.frame is None and scene.image != current:
                current, pixels = scene.image, next(decoded)
            yield (
                scene,
                scene.frame or _core.Frame(_turned(pixels, scene.angle), True, scene.background, scene.flow),
            )


def _without_flow(index: int, background: _core.Frame, settings: Boosted) -> list[_core.Frame | None]:
    """The background, or None, of each copy of a camera's frame in which no motion is known."""
    has_background = "background" in settings.features
    can_do_without_motion = settings.flow_in_use and not set(settings.features) <= set(MOTION)
    turn = index % WITHOUT_BACKGROUND_EVERY
    if turn == 0 and (has_background or can_do_without_motion):
        return [None]
    return [background] if turn == 2 and has_background and can_do_without_motion else []


def _is_colourful(pixels: Image) -> bool:
    return pixels.ndim == 3 and bool(np.ptp(pixels[::4, ::4], axis=2).max() > GREY_TOLERANCE)


def _turn(pixels: Image, angle: float) -> tuple[Boxes, Boxes]:
    """The affine map, in pixel-edge coordinates, onto a canvas that holds the turned image, and its size."""
    size = np.array(pixels.shape[1::-1])
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    rotation = np.array([[cos, sin], [-sin, cos]])
    canvas = np.round(np.abs(rotation) @ size)
    return np.column_stack([rotation, (canvas - rotation @ size) / 2]), canvas


def _turned(pixels: Image, angle: float) -> Image:
    if angle == 0:
        return pixels
    matrix, canvas = _turn(pixels, angle)
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixels' centres
    width, height = canvas.astype(int)
    # Reflecting the border would bring in copies of the objects, unlabelled.
    turned = cv2.warpAffine(
        pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(turned, np.uint8)


def turned_sizes(size: Boxes, angle: float) -> Boxes:
    """Of the boxes around turned objects, each taken to fill the ellipse in its own."""
    across, down = np.cos(np.radians(angle)) ** 2, np.sin(np.radians(angle)) ** 2
    return np.asarray(np.sqrt(size**2 @ np.array([[across, down], [down, across]])))


def _turned_labels(image: LabelledImage, pixels: Image, angle: float) -> tuple[Boxes, Boxes]:
    boxes, ignore = (np.asarray(part, float).reshape(-1, 4) for part in (image.boxes, image.ignore))
    if not (np.isfinite(boxes).all() and (sizes(boxes) > 0).all()):
        raise ValueError(f"a box of {image.name} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
    visible = cover(boxes, np.array([[0.0, 0.0, *pixels.shape[1::-1]]]))[:, 0] >= LEAST_VISIBLE
    boxes, ignore = boxes[visible], np.concatenate([ignore[areas(ignore) > 0], boxes[~visible]])
    matrix, _ = _turn(pixels, angle)
    rotation, shift = matrix[:, :2].T, matrix[:, 2]
    return (
        around(centres(boxes) @ rotation + shift, turned_sizes(sizes(boxes), angle)),
        around(centres(ignore) @ rotation + shift, sizes(ignore) @ np.abs(rotation)),
    )
