"""A study's data sets, and their grey or rescaled copies."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..base.boxes import sizes
from ..base.detections import DEFAULT_CONFIDENCE
from ..base.flow import ESTIMATORS, optical_flow
from ..base.images import Image, grey_of
from ..base.opencv import cv2
from ..base.paths import PathLike, existing, is_image
from ..datasets.dataset import UNKNOWN_SOURCE, Dataset, LabelledImage
from ..datasets.read import read_dataset
from ..detection.detector import Detector, load
from ..detection.geometry.camera import camera_for
from ..evaluation.running import one_sequence
from ..model.camera import Camera
from ..video.frame_range import frame_slice
from ..video.sources import files_of, read_frames
from .plan import SetSpec, Study, Trial

TIMED_FRAMES = 9
# The most optical flow of one set to keep in the temporary folder.
MAX_FLOW_BYTES = 2 << 30
# From this confidence up, a model's box may be an object, and is not to be learnt as background.
DOUBTFUL = 0.1


class StudySet:
    """One data set of a study. Labels are read at once, to catch a wrong path; pixels only when needed."""

    def __init__(self, spec: SetSpec, data: Path, scratch: Path) -> None:
        self.spec, self._scratch = spec, scratch
        source, negatives, masks, self._clip, clip_annotations = (
            None if name is None else existing(data / name)
            for name in (spec.source, spec.negatives, spec.masks, spec.clip, spec.clip_annotations)
        )
        self._labelled = labelled = read_dataset(
            data / spec.annotations,
            source=source,
            label=spec.label,
            frames=spec.frames,
            negatives=negatives,
            masks=masks,
        )
        if any(image.video == UNKNOWN_SOURCE for image in labelled.images):
            raise ValueError(f"{spec.annotations} numbers frames, so the set needs a source")
        if not any(len(image.boxes) for image in labelled.images):
            raise ValueError(f"{spec.annotations} has no boxes")
        if spec.object_height and any(image.mask or image.segmentations for image in labelled.images):
            raise ValueError("object_height cannot rescale masks; the shape methods do that themselves")
        self._clip_frames = frame_slice(spec.clip_frames)
        self._clip_annotations = clip_annotations and read_dataset(
            clip_annotations, source=self._clip, label=spec.label, frames=spec.clip_frames
        )
        model = spec.clip_model
        model_file = data / model if model and (data / model).exists() else None
        self._labeller = load(model_file or model) if model else None
        self.fingerprint = self._fingerprint([file for file in (clip_annotations, model_file) if file])

    def _fingerprint(self, clip_label_files: list[Path]) -> str:
        """A hash of the set's keys, labels and files, which does not depend on where the folder is."""
        files: list[PathLike] = [
            *sorted(self._labelled.files),
            *(files_of([self._clip]) if self._clip else []),
            *clip_label_files,
        ]
        stamps = [
            (path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in map(existing, files)
        ]
        labels = [
            (image.frame, image.boxes.tolist(), image.box_classes.tolist(), image.ignore.tolist())
            for image in self._labelled.images
        ]
        outlines = [image.segmentations for image in self._labelled.images]
        content = [
            asdict(self.spec),
            asdict(self._labelled.scoring),
            stamps,
            self._labelled.classes,
            labels,
            outlines,
        ]
        return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()

    @cached_property
    def dataset(self) -> Dataset:
        return self._converted(self._labelled, "frames")

    def _converted(self, labelled: Dataset, folder: str) -> Dataset:
        if not self._is_converted:
            return labelled
        if source := one_sequence(labelled):
            # Unlabelled frames are copied too: streams and optical flow need them.
            first, last = (labelled.images[end].frame or 0 for end in (0, -1))
            scale = self._scale(self._labelled.images)
            files = self._copy_frames(source, slice(first, last + 1), folder)
            if len(files) <= last - first:
                raise ValueError(f"{source} ends before frame {last}, which is labelled")
            numbers = [(image.frame or 0) - first for image in labelled.images]
            images = [
                replace(_rescaled(image, files[number], scale), frame=number)
                for image, number in zip(labelled.images, numbers, strict=True)
            ]
        else:
            images = []
            for number, pixels in enumerate(labelled.pixels(range(len(labelled.images)))):
                image = labelled.images[number]
                scale = self._scale([image] if len(image.boxes) else labelled.images)
                images.append(_rescaled(image, self._copy(pixels, scale, folder, number), scale))
        return replace(labelled, images=images)

    def with_flow(self, method: str | None) -> Dataset:
        """`dataset` with each frame's optical flow, which costs more than a scan, stored for all runs."""
        dataset, (height, width) = self.dataset, self.first_frames[0].shape[:2]
        numbers = [image.frame or 0 for image in dataset.images]
        is_unbroken = one_sequence(dataset) and (np.diff(numbers) == 1).all()
        if method not in ESTIMATORS or not is_unbroken or 8 * height * width * len(numbers) > MAX_FLOW_BYTES:
            return dataset
        files = [self._scratch / method / f"{number}.npy" for number in numbers[1:]]
        if files and not files[-1].exists():
            files[-1].parent.mkdir(parents=True, exist_ok=True)
            for file, pair in zip(files, pairwise(dataset.pixels(range(len(numbers)))), strict=True):
                np.save(file, optical_flow(*pair, method))
        first, *others = dataset.images
        flows = (partial(np.load, file, "r") for file in files)
        later = [replace(image, flow=flow) for image, flow in zip(others, flows, strict=True)]
        return replace(dataset, images=[first, *later])

    @cached_property
    def labelled_clip(self) -> Dataset | None:
        """The clip's frames with their annotations, or with a model's boxes."""
        labelled = self._clip_annotations
        if self._labeller and self._clip:
            labelled = _labelled_by(self._labeller, self._clip, self._clip_frames, self.spec.label)
        return self._converted(labelled, "labelled") if labelled else None

    @cached_property
    def clip(self) -> tuple[Path, slice]:
        """The footage to adapt to, and the frames of it."""
        assert self._clip
        frames = self._clip_frames
        if not self._is_converted:
            return self._clip, frames
        self._copy_frames(self._clip, slice(frames.start, frames.stop), "clip")
        return self._scratch / "clip", slice(None, None, frames.step)

    @cached_property
    def first_frames(self) -> list[Image]:
        """The frames to time: consecutive ones if possible, since a stream's speed depends on motion."""
        if source := one_sequence(self.dataset):
            first = self.dataset.images[0].frame or 0
            return [frame.image for frame in read_frames(source, slice(first, first + TIMED_FRAMES))]
        return list(self.dataset.pixels(range(min(TIMED_FRAMES, len(self.dataset.images)))))

    @cached_property
    def camera(self) -> Camera:
        """A camera with the ground plane of the set's boxes or its clip's, in place of a calibration."""
        notes: list[str] = []
        height, width = self.first_frames[0].shape[:2]
        clip = self.labelled_clip if self.spec.ground_plane == "clip" else None
        boxes = np.vstack([image.boxes for image in (clip or self.dataset).images])
        camera = camera_for(boxes, (width, height), notes)
        if camera.plane is None:
            raise ValueError(f"{self.spec.clip if clip else self.spec.annotations}: {notes[0]}")
        return camera

    @property
    def _is_converted(self) -> bool:
        return self.spec.grey or self.spec.object_height is not None

    def _scale(self, images: Iterable[LabelledImage]) -> float:
        heights = sizes(np.vstack([image.boxes for image in images]))[:, 1]
        return self.spec.object_height / float(np.median(heights)) if self.spec.object_height else 1.0

    def _copy_frames(self, source: str | Path, frames: slice, folder: str) -> list[str]:
        scale, decoded = self._scale(self._labelled.images), read_frames(source, frames)
        return [self._copy(frame.image, scale, folder, number) for number, frame in enumerate(decoded)]

    def _copy(self, image: Image, scale: float, folder: str, number: int) -> str:
        pixels = grey_of(image) if self.spec.grey else image
        if scale != 1:
            method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            pixels = np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=method), np.uint8)
        file = self._scratch / folder / f"{number}.pnm"  # lossless, and the quickest to read
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(cv2.imencode(file.suffix, pixels)[1].tobytes())
        return str(file)


def read_sets(plan: Study, trials: Iterable[Trial], scratch: Path) -> dict[str, StudySet]:
    """The sets that `trials` use, by name."""
    sets = {}
    used = dict.fromkeys(name for trial in trials for name in (trial.train, trial.test))
    for number, name in enumerate(used):
        try:
            sets[name] = StudySet(plan.sets[name], plan.data, scratch / str(number))
        except (ValueError, OSError) as error:
            raise type(error)(f"[sets.{name}]: {error}") from None
    return sets


def _labelled_by(detector: Detector, clip: Path, frames: slice, label: str | None) -> Dataset:
    """The detector's confident boxes as objects, and its doubtful ones as regions to ignore."""
    detector = detector.only(label) if label and detector.can_find(label) else detector
    images = []
    for frame in read_frames(clip, frames):
        found = detector.detect(frame.image, min_confidence=DOUBTFUL)
        boxes, is_sure = found.xyxy.astype(float), found.confidence >= DEFAULT_CONFIDENCE
        source = frame.source if is_image(frame.source) else str(clip)
        images.append(LabelledImage(source, boxes[is_sure], boxes[~is_sure], frame.number))
    if not any(len(image.boxes) for image in images):
        raise ValueError(f"the clip_model finds nothing in {clip}")
    return Dataset(images, in_time_order=True)


def _rescaled(image: LabelledImage, file: str, scale: float) -> LabelledImage:
    return replace(image, source=file, boxes=image.boxes * scale, ignore=image.ignore * scale, size=None)
