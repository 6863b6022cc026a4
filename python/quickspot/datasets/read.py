"""Reading annotations of any format into a `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import dirname
from pathlib import Path

from ..base.paths import PathLike, existing, images_in, other_photos_note, subfolder_images_note
from ..base.text import gc_paused
from ..video.frame_range import FrameRange, frame_slice, slice_text
from .dataset import Dataset, LabelledImage
from .discovery import SeveralAnnotations, recognised
from .formats.line_lists import listed_images
from .frame_source import as_frames, is_video_source
from .masks import with_mask_files
from .sanitising import sanitised


def read_dataset(
    path: PathLike,
    *,
    source: PathLike | None = None,
    label: str | Sequence[str] | None = None,
    frames: FrameRange = None,
    negatives: PathLike | None = None,
    masks: PathLike | None = None,
) -> Dataset:
    """Labelled images, from a file or folder in any format of docs/reference/labels.md.

    Args:
        path: The annotations' file or folder.
        source: The video or the folder of images, where the annotations don't say.
        label: The class to read, or a list of them. By default, all that have boxes.
        frames: A slice, or text such as "0:400:2", over frame numbers or else the images in natural order.
        negatives: A folder or a list file of images without the object, which go at the end.
        masks: A folder with a mask of the same stem for each image, for the shape methods.

    Returns:
        The images with their boxes, shaped (N, 4): x1, y1, x2, y2 in pixels. No image is decoded yet.

    Example:
        dataset = qs.read_dataset("gt.txt", source="street.mp4", frames="0:400")
    """
    chosen = frame_slice(frames)
    labels = [label] if isinstance(label, str) else list(label or ())
    with gc_paused():
        folder, given = existing(path), None if source is None else existing(source)
        try:
            place, read = recognised(folder)
        except SeveralAnnotations as several:
            raise several.with_advice(given, labels) from None
        dataset = read(place, given, labels)
    if given and _names_frames(dataset, given):
        dataset = as_frames(place, dataset, given)
    if dataset.patches and frames is not None:
        raise ValueError(f"{path} holds patches, to which --frames does not apply")
    dataset = sanitised(_select(place, dataset, chosen))
    if masks is not None:
        dataset = with_mask_files(dataset, masks)
    folders = dict.fromkeys(dirname(image.file) or "." for image in dataset.images if image.file)  # noqa: PTH120
    notes = (*dataset.notes, *(note for own in folders for note in other_photos_note(own)))
    return add_negatives(replace(dataset, notes=notes, label_files=(*dataset.label_files, place)), negatives)


def add_negatives(dataset: Dataset, negatives: PathLike | None) -> Dataset:
    """With the images of the folder or list `negatives` at the end."""
    if negatives is None:
        return dataset
    listing = existing(negatives)
    files = images_in(listing) if listing.is_dir() else listed_images(listing)
    dataset = dataset.with_negatives([LabelledImage(str(file)) for file in files])
    left_out = [*other_photos_note(listing), *subfolder_images_note(listing)]
    notes = tuple(dict.fromkeys((*dataset.notes, *left_out))) if left_out else dataset.notes
    return replace(dataset, notes=notes, label_files=(*dataset.label_files, listing))


def _names_frames(dataset: Dataset, source: Path) -> bool:
    """Whether the labels name files, but `source` is a video."""
    if not dataset.images or dataset.images[0].frame is not None:
        return False
    files = (Path(image.name) for image in dataset.images)
    return not source.is_dir() or (not any(map(Path.is_file, files)) and is_video_source(source))


def _select(path: Path, dataset: Dataset, frames: slice) -> Dataset:
    numbers = [index if image.frame is None else image.frame for index, image in enumerate(dataset.images)]
    if not numbers:
        raise ValueError(f"{path} lists no images")
    wanted = range(numbers[-1] + 1)[frames]
    images = [image for number, image in zip(numbers, dataset.images, strict=True) if number in wanted]
    if not images:
        raise ValueError(f"{path} labels frames {numbers[0]} to {numbers[-1]}, none in {slice_text(frames)}")
    return replace(dataset, images=images)
