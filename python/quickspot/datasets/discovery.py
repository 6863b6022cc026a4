"""Finding the annotations that a path is, or holds among other files."""

from contextlib import suppress
from pathlib import Path

from ..base.paths import (
    entries_but_images,
    existing,
    files_under,
    is_image,
    is_video,
    suffix_of,
    visible_entries,
)
from ..video.clips import clip_files
from ..video.file import VideoFile
from ..video.sources import Source, is_live
from .classes import Labels
from .formats.box_table import read_box_table
from .formats.line_lists import read_info
from .formats.mot import read_mot
from .formats.patches import read_patches, subfolder
from .formats.per_image import is_per_image_file, is_voc_tree, read_per_image_files
from .formats.pixel_rows import read_pixel_rows
from .formats.yolo import read_yolo_labels, read_yolo_list, read_yolo_project
from .formats.yolo_pairs import labels_beside
from .formats.yolo_project import is_project
from .recognition import Reader, holds_detections, reader_of, shown_by

FORMATS = "give COCO, Pascal VOC, YOLO, MOT, a table of boxes, or another format of docs/reference/labels.md"
NOT_READ = {
    ".zip": "unpack the zip file first",
    ".tfrecord": "TFRecord is not read, so export the labels as COCO",
    ".xlsx": "save the table as CSV",
}
MAX_DEPTH = 3
# Of several sets, so many are tried and named. A file larger than this is named untried.
SETS_TRIED, SETS_NAMED, MAX_BYTES_TRIED = 12, 5, 1 << 24


class NoAnnotations(ValueError):
    """A file is in none of the formats, or a folder holds none."""


class SeveralAnnotations(ValueError):
    """A folder holds more than one set."""

    def __init__(self, folder: Path, sets: list[tuple[Path, Reader]]) -> None:
        super().__init__(f"{folder} holds {len(sets)} sets of annotations")
        self.sets = sets

    def with_advice(self, source: Path | None, labels: Labels) -> Exception:
        """An error that names only sets that can be read, or else says why the first cannot."""
        names, errors = [], []
        for place, read in self.sets[:SETS_TRIED]:
            try:
                if place.stat().st_size > MAX_BYTES_TRIED or read(place, source, labels).box_counts.any():
                    names.append(str(place))
            except (ValueError, OSError) as error:
                errors.append(f"; {error}")
            if len(names) == SETS_NAMED:
                break
        if not names:
            return ValueError(f"{self}, but none gives boxes{''.join(errors[:1])}")
        return ValueError(f"{self}; name one, such as {', '.join(names)}")


def is_footage(source: Source) -> bool:
    """Whether it is a camera, a stream, a video, or a folder of images or clips without annotations."""
    if is_live(source):
        return True
    path = existing(str(source))
    try:
        recognised(path)
    except NoAnnotations:
        if path.is_dir():
            return any(map(is_image, visible_entries(path))) or bool(clip_files(path))
        # A video may have any suffix.
        with suppress(ValueError), VideoFile(path):
            return not is_image(path)
        return is_video(path)
    except SeveralAnnotations:
        # Recorders leave a file of their own beside each clip.
        return sum(clip.parent == path for clip in clip_files(path)) > 1
    return False


def recognised(path: Path) -> tuple[Path, Reader]:
    """The annotations that `path` is or holds, and what reads them."""
    if not path.is_dir():
        if not (reader := reader_of(path)):
            advice = NOT_READ.get(suffix_of(path), FORMATS)
            raise NoAnnotations(f"{path} is not annotations that quickspot reads: {advice}")
        return path, reader
    folders, advice = [path], FORMATS
    for _ in range(MAX_DEPTH):
        found = [entry for folder in folders for entry in _annotations_in(folder, is_given=folder == path)]
        if len(found) > 1:
            raise SeveralAnnotations(path, found)
        if found:
            return found[0]
        entries = [entry for folder in folders for entry in entries_but_images(folder)]
        advice = NOT_READ[".tfrecord"] if ".tfrecord" in map(suffix_of, entries) else advice
        folders = list(filter(Path.is_dir, entries))
    raise NoAnnotations(f"{path} holds no annotations: {advice}")


def _annotations_in(folder: Path, is_given: bool) -> list[tuple[Path, Reader]]:
    """The annotations directly in `folder`. It may hold unrelated files, so only clear signs count."""
    files = [file for file in entries_but_images(folder) if file.is_file()]
    if projects := list(filter(is_project, files)):
        return [(project, read_yolo_project) for project in projects]
    if any(map(is_per_image_file, files_under(folder) if is_voc_tree(folder) else files)):
        return [(folder, read_per_image_files)]
    labels = labels_beside(folder) if is_given else None
    texts = (file for file in (visible_entries(labels) if labels else files) if suffix_of(file) == ".txt")
    for reader in map(shown_by, texts):
        if reader and reader in (read_yolo_labels, read_pixel_rows):
            return [(labels if labels and reader is read_pixel_rows else folder, reader)]
    files += filter(Path.is_file, [folder / "gt" / "gt.txt"])
    found: list[tuple[Path, Reader]] = []
    for file in files:
        reader = reader_of(file) if file.name.lower() == "gt.txt" else shown_by(file)
        # Any table of numbers looks like MOT, and any list of images like YOLO's.
        is_vague = reader in (read_mot, read_yolo_list, read_yolo_labels) and file.name.lower() != "gt.txt"
        if reader and not is_vague and not (reader is read_box_table and holds_detections(file)):
            found.append((file, reader))
    if is_given and subfolder(folder, "pos") and not any(reader is read_info for _, reader in found):
        return [(folder, read_patches)]
    # A table beside other annotations is usually made from them.
    return [entry for entry in found if entry[1] is not read_box_table] or found
