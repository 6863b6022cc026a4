"""Reading annotations of any format into a `Dataset`."""

from dataclasses import replace
from pathlib import Path

from .coco import read_coco
from .dataset import Dataset
from .frame_range import FrameRange, frame_slice, slice_text
from .masks import with_mask_files
from .mending import mended
from .mot import read_mot
from .patches import object_free_images, read_patches, subfolder
from .paths import PathLike, existing, suffix_of, visible_entries

READERS = {".json": read_coco, ".txt": read_mot, ".csv": read_mot}
FORMATS = "a COCO .json file, a MOT .txt file, or a folder that holds pos/ and neg/"


def read_dataset(
    path: PathLike,
    *,
    source: PathLike | None = None,
    label: str | None = None,
    frames: FrameRange = None,
    negatives: PathLike | None = None,
    masks: PathLike | None = None,
) -> Dataset:
    """The boxes of one class, from COCO JSON, MOT text or a folder that holds pos/ and neg/ patches.

    `source` is the video or the folder of images, where the annotations don't say. `label` picks a class
    among several. `frames` is a slice, or text such as "0:400:2", over frame numbers or else over the
    images in natural order. `negatives` is a folder of images without the object, which go at the end.
    `masks` is a folder with a mask of the same stem for each image, for the shape methods.
    """
    chosen = frame_slice(frames)
    place = existing(path)
    if place.is_dir() and (positives := subfolder(place, "pos")):
        if source is not None or frames is not None:
            raise ValueError(f"{path} holds patches, to which --source and --frames do not apply")
        dataset = read_patches(positives, label)
    else:
        file = _annotations_in(place) if place.is_dir() else place
        if suffix_of(file) not in READERS:
            raise ValueError(f"{path} is not annotations that quickspot reads: give {FORMATS}")
        dataset = READERS[suffix_of(file)](file, None if source is None else existing(source), label)
        dataset = mended(_select(file, dataset, chosen))
    if masks is not None:
        dataset = with_mask_files(dataset, masks)
    if negatives is not None:
        dataset = replace(dataset, images=[*dataset.images, *object_free_images(negatives)])
    return dataset


def _annotations_in(folder: Path) -> Path:
    files = [file for file in visible_entries(folder) if suffix_of(file) == ".json"]
    files += [file for file in (folder / "gt" / "gt.txt", folder / "gt.txt") if file.is_file()]
    if not files:
        raise ValueError(f"{folder} holds no annotations: give {FORMATS}")
    if len(files) > 1:
        names = ", ".join(str(file.relative_to(folder)) for file in files[:5])
        raise ValueError(f"{folder} holds {len(files)} annotation files; name one, such as {names}")
    return files[0]


def _select(path: Path, dataset: Dataset, frames: slice) -> Dataset:
    numbers = [index if image.frame is None else image.frame for index, image in enumerate(dataset.images)]
    if not numbers:
        raise ValueError(f"{path} lists no images")
    wanted = range(numbers[-1] + 1)[frames]
    images = [image for number, image in zip(numbers, dataset.images, strict=True) if number in wanted]
    if not images:
        raise ValueError(f"{path} labels frames {numbers[0]} to {numbers[-1]}, none in {slice_text(frames)}")
    return replace(dataset, images=images)
