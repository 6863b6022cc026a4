"""Labels for footage, from all the evidence that there is.

| Evidence | Gives |
|---|---|
| A teacher | The best boxes and classes, in a few frames |
| The base detector | Boxes and classes along its trusted tracks |
| Motion | Boxes of every look, but no class |

Each mover takes the class of the boxes that lie on it, or else of the named movers that it resembles.
One that resembles none is other traffic. Where next to nothing has a name, all that moves is an `object`.
Whatever else may be an object is ignored, so that the scene's objects are never learnt as background.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import Boxes, areas, around, centres, cover, intersections, iou, sizes
from ..base.detections import Detections
from ..base.flow import frame_flow
from ..base.images import Image
from ..datasets.dataset import Dataset, LabelledImage
from ..model.camera import Traffic
from ..outputs.contact_sheet import sample_sheet
from .background import spread
from .coverage import followers_of
from .footage import Footage
from .motion.movers import Motion, Mover
from .motion.parked import LookAlikes
from .pseudo_labels import MOVING, PseudoLabels
from .tracks import Track, by_frame

OBJECT = "object"
# A teacher's box is an object above this confidence. Its others are ignored.
TEACHER_SURE = 0.7
# Two boxes show the same object at this IoU.
SAME_OBJECT = 0.35
# Under this share of the movers' distance, and this many travelling tracks, next to nothing has been named.
MIN_NAMED_SHARE, MIN_NAMED_TRACKS = 0.15, 6
# A mover resembles the named ones if its size and its aspect are within this factor of their range.
RESEMBLES = 1.5
# A wider one must travel this many times its side, which a flickering patch of sunlight does not.
FAR = 6.0
# A mover takes the commonest class among this many named ones, the most alike.
VOTERS = 5
# A blob with less than this share of the movers' contrast is a reflection or a shadow.
REFLECTION = 0.25
# A doubtful box need not be ignored if it overlaps a label by this much.
SETTLED = 0.6
# A mover that is too large to resemble the named ones is of this class, if there is such a class.
LARGEST = "truck"
# Of the frames that are learnt from, this share may have no object.
EMPTY_SHARE = 0.15
# People are a crowd if there are this many tracks of them, and this share of their boxes have this much of
# their area in another's.
CROWD_TRACKS, CROWD_SHARE, CROWD_COVER = 20, 0.45, 0.1
SHEET_FRAMES, SHEET_REJECTS = 48, 24


@dataclass(frozen=True, eq=False)
class Labels:
    """`movers` are taken for objects of `classes`, each of its track's class, and `others` are not.
    `detected` are a detector's tracks and `taught` a teacher's answers, by frame. `possible` boxes are to be
    ignored."""

    footage: Footage
    motion: Motion
    classes: tuple[str, ...]
    movers: list[Mover]
    others: list[Mover] = field(default_factory=list)
    detected: list[Track] = field(default_factory=list)
    taught: Mapping[int, Detections] = field(default_factory=dict)
    possible: list[Boxes] | None = None
    is_named: bool = True

    @property
    def other_share(self) -> float:
        """The share of all the distance travelled that is other traffic's."""
        return _distance(self.others) / (_distance([*self.movers, *self.others]) or 1)

    @cached_property
    def is_crowd(self) -> bool:
        """Whether the first class is people, of whom many hide each other."""
        people = [track for track in self.detected if self.classes[track.class_id] == "person"]
        if self.classes[0] != "person" or sum(track.travels for track in people) < CROWD_TRACKS:
            return False
        frames = (boxes for boxes, _ in by_frame(people, len(self.footage)))
        # Each box covers itself.
        overlapped = np.concatenate([(cover(boxes, boxes) > CROWD_COVER).sum(axis=1) > 1 for boxes in frames])
        return bool(overlapped.mean() >= CROWD_SHARE)

    def dataset(self, most_frames: int, flow: str | None = None, with_masks: bool = False) -> Dataset:
        """Up to `most_frames` frames with their labels and backgrounds, and with `flow` by that method."""
        count = len(self.footage)
        singles = [mover.track[mover.is_single] for mover in self.movers if mover.is_single.any()]
        if self.is_crowd:  # its blobs are limbs and groups, whatever their size
            singles = [track for track in singles if track.class_id]
        sources = [
            (by_frame(tracks, count, fill), tracks) for tracks, fill in ((self.detected, 5), (singles, 0))
        ]
        others = by_frame([mover.track for mover in self.others], count, 0)
        objects = {}
        for index in (index for index in range(count) if self.motion.foregrounds[index]):
            layers = [self._taught_in(index)]
            for boxes, tracks in sources:
                layers.append(
                    (boxes[index][0], np.array([tracks[at].class_id for at in boxes[index][1]], int))
                )
            objects[index] = _first_claims(layers)
        busy = [index for index, (boxes, _) in objects.items() if len(boxes) and index not in self.taught]
        empty = [index for index, (boxes, _) in objects.items() if not len(boxes)]
        chosen = {index for index in self.taught if index in objects}
        chosen |= {
            empty[at] for at in spread(len(empty), int(EMPTY_SHARE * min(most_frames, 2 * len(busy) + 20)))
        }
        chosen |= {busy[at] for at in spread(len(busy), max(0, most_frames - len(chosen)))}
        images = [
            self._image(index, *objects[index], others[index][0], flow, with_masks)
            for index in sorted(chosen)
        ]
        if self.possible is None and self.motion.usual and any(len(image.boxes) for image in images):
            images = _with_parked_ignored(images, self.motion.usual.traffic)
        return Dataset(images, classes=self.classes, in_time_order=True)

    def sheet(self) -> Image | None:
        """A BGR picture of samples and then, in red, of the movers that gave none. None if nothing moved."""
        rejected = self._rejected()
        images = [
            LabelledImage(self.footage.shots[rejected[at][0]].image, rejected[at][1][None])
            for at in spread(len(rejected), SHEET_REJECTS)
        ]
        dataset = self.dataset(SHEET_FRAMES)
        return sample_sheet(dataset, rejected=Dataset(images)) if images or dataset.box_counts.any() else None

    def _rejected(self) -> list[tuple[int, Boxes]]:
        """For each mover that nothing is learnt from, the index of a frame and its box there."""
        found = by_frame(self.detected, len(self.footage))
        unused = [m for m in self.movers if not (m.is_single.any() or followers_of(m.track, found).any())]
        tracks = [mover.track for mover in (*self.others, *unused)]
        return sorted(
            ((int(t.frames[len(t.frames) // 2]), t.boxes[len(t.frames) // 2]) for t in tracks),
            key=itemgetter(0),
        )

    def _taught_in(self, index: int) -> tuple[Boxes, NDArray[np.int64]]:
        found = self.taught.get(index, Detections.empty())
        found = found[(found.confidence > TEACHER_SURE) & (self.motion.share_in(index, found.xyxy) > MOVING)]
        return found.xyxy.astype(float), found.class_id

    def _image(
        self,
        index: int,
        boxes: Boxes,
        class_id: NDArray[np.int64],
        others: Boxes,
        flow: str | None,
        with_masks: bool,
    ) -> LabelledImage:
        shot, foreground = self.footage.shots[index], self.motion.foregrounds[index]
        assert foreground
        # Reflections and other traffic are background, and so is a blob that is part of a labelled object.
        blobs = foreground.boxes[foreground.contrasts >= REFLECTION * self.motion.contrast]
        blobs = blobs[cover(blobs, np.vstack([others, boxes])).max(axis=1, initial=0) < SETTLED]
        unsure = [_completed(blobs, self.motion.usual.traffic) if self.motion.usual else blobs]
        unsure.append(self.possible[index] if self.possible else self.motion.ghosts)
        unsure += [self.taught[index].xyxy] if index in self.taught else []
        ignore = np.vstack(unsure)
        ignore = ignore[iou(ignore, boxes).max(axis=1, initial=0) < SETTLED]
        image, previous = shot.image, shot.previous
        return LabelledImage(
            image,
            boxes,
            ignore,
            shot.number,
            class_id=class_id if len(self.classes) > 1 else None,
            mask=foreground.mask_of(boxes, self.footage.size) if with_masks else None,
            background=self.footage.backgrounds[index],
            prepared_flow=frame_flow(flow, image, previous) if flow and previous is not None else None,
        )


def of_motion(footage: Footage, motion: Motion, name: str = OBJECT) -> Labels:
    """All that moves, as one class."""
    return Labels(footage, motion, (name,), motion.movers, is_named=False)


def weigh(
    footage: Footage,
    motion: Motion,
    classes: tuple[str, ...],
    base: PseudoLabels | None,
    taught: Mapping[int, Detections],
) -> Labels:
    """The labels for `classes`, which the `base`'s tracks and the teacher's answers both index."""
    detected = [_as_taught(track, taught) for track in (base.objects if base else [])]
    boxes = by_frame(detected, len(footage))
    votes = [_votes(mover.track, boxes, detected, taught, len(classes)) for mover in motion.movers]
    named = [
        _as(mover, int(own.argmax())) for mover, own in zip(motion.movers, votes, strict=True) if own.any()
    ]
    unnamed = [mover for mover, own in zip(motion.movers, votes, strict=True) if not own.any()]
    is_little = _distance(named) < MIN_NAMED_SHARE * _distance(motion.movers)
    if is_little and max(len(named), sum(track.travels for track in detected)) < MIN_NAMED_TRACKS:
        return of_motion(footage, motion)
    movers, others = list(named), []
    if motion.usual and named:
        shapes = np.array([_shape(mover, motion.usual.traffic) for mover in named])
        low, high = np.quantile(shapes, [0.1, 0.9], axis=0) + np.log(RESEMBLES) * np.array([[-1], [1]])
        class_ids = np.array([mover.track.class_id for mover in named])
        for mover in unnamed:
            shape = _shape(mover, motion.usual.traffic)
            nearest = np.argsort(np.abs(shapes - shape).sum(axis=1), kind="stable")[:VOTERS]
            class_id = int(np.bincount(class_ids[nearest]).argmax())
            # A car may be far wider than any that was named: from the side, or as a pair of lights by night.
            goes_far = mover.track.speed.sum() > FAR * np.median(mover.track.sides)
            width_fits = shape[1] <= high[1] or (classes[class_id] == "car" and goes_far)
            if (low <= shape).all() and shape[0] <= high[0] and width_fits:
                movers.append(_as(mover, class_id))
            elif shape[0] > high[0] and LARGEST in classes:
                movers.append(_as(mover, classes.index(LARGEST)))
            else:
                others.append(mover)
    return Labels(footage, motion, classes, movers, others, detected, taught, base.possible if base else None)


def _as(mover: Mover, class_id: int) -> Mover:
    return replace(mover, track=replace(mover.track, class_id=class_id))


def _distance(movers: list[Mover]) -> float:
    return float(sum(mover.track.speed.sum() for mover in movers))


def _shape(mover: Mover, traffic: Traffic) -> Boxes:
    """The logs of its side, with the perspective taken out, and of its aspect."""
    boxes = mover.track.boxes if mover.is_cut.all() else mover.track.boxes[~mover.is_cut]
    widths, heights = sizes(boxes).T
    return np.asarray(
        np.median(np.log([np.sqrt(widths * heights) / traffic.sides(boxes), widths / heights]), axis=1)
    )


def _teacher_votes(track: Track, taught: Mapping[int, Detections]) -> list[int]:
    votes = []
    for at, box in zip(track.frames, track.boxes, strict=True):
        if found := taught.get(at):
            is_same = (iou(box[None], found.xyxy)[0] > SAME_OBJECT) & (found.confidence > TEACHER_SURE)
            votes += found.class_id[is_same][:1].tolist()
    return votes


def _as_taught(track: Track, taught: Mapping[int, Detections]) -> Track:
    votes = _teacher_votes(track, taught)
    return replace(track, class_id=int(np.bincount(votes).argmax())) if votes else track


def _votes(
    track: Track,
    boxes: list[tuple[Boxes, NDArray[np.intp]]],
    detected: list[Track],
    taught: Mapping[int, Detections],
    class_count: int,
) -> NDArray[np.int64]:
    """For each class, how often a box of it lay on the mover. All 0 unless that is more than chance."""
    if votes := _teacher_votes(track, taught):
        return np.bincount(votes, minlength=class_count)
    for at, box in zip(track.frames, track.boxes[:, None], strict=True):
        found, owners = boxes[at]
        shared = intersections(box, found)[0]
        # One object, or a group that fills much of the blob. A small box on a large mover is a false alarm.
        is_inside = shared > 0.5 * np.minimum(areas(found), areas(box))
        if shared[is_inside].sum() > SAME_OBJECT * areas(box)[0]:
            votes.append(detected[owners[shared.argmax()]].class_id)
    return np.bincount(
        np.array(
            votes if len(votes) >= np.clip(len(track.frames) / 5, min(3, len(track.frames)), 10) else [], int
        ),
        minlength=class_count,
    )


def _first_claims(layers: list[tuple[Boxes, NDArray[np.int64]]]) -> tuple[Boxes, NDArray[np.int64]]:
    """Each layer's boxes and classes, without those on an object that an earlier layer has."""
    boxes, class_id = layers[0]
    for more, classes in layers[1:]:
        shared = intersections(more, boxes) / np.minimum(areas(more)[:, None], areas(boxes))
        is_new = shared.max(axis=1, initial=0) < 0.5
        boxes, class_id = np.vstack([boxes, more[is_new]]), np.concatenate([class_id, classes[is_new]])
    return boxes, class_id


def _completed(boxes: Boxes, traffic: Traffic) -> Boxes:
    """Each box, grown to where the rest may be if it is only a part of an object."""
    usual, size = traffic.sides(boxes)[:, None], sizes(boxes)
    is_part = size.prod(axis=1, keepdims=True) >= 0.1 * usual**2
    return around(centres(boxes), np.where(is_part, np.maximum(size, 1.5 * usual - 0.5 * size), size))


def _with_parked_ignored(images: list[LabelledImage], traffic: Traffic) -> list[LabelledImage]:
    look_alikes = LookAlikes(images, traffic)
    backgrounds = {id(image.background): np.asarray(image.background) for image in images}
    parked = {key: look_alikes.in_(background) for key, background in backgrounds.items()}
    return [image.ignoring(parked[id(image.background)]) for image in images]
