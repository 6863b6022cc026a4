"""YOLO: a text file for each image, whose rows are a class and normalised coordinates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from operator import mul
from pathlib import Path

from ...base.image_file import image_size
from ...base.text import to_number
from ..annotations import AnnotatedImage, Annotation, dataset_of, outlined
from ..classes import Labels
from ..dataset import Dataset, LabelledImage
from ..entries import with_unsized_left_out
from ..frame_source import video_size
from ..shapes import centred_box
from ..table import Table
from .pixel_rows import read_pixel_rows
from .yolo_pairs import Pair, labels_beside, pair_of_file, pairs_in, pairs_of_list
from .yolo_project import Project, project_around, read_project
from .yolo_rows import BOX, MAX_COORDINATE, MIN_COORDINATE, coordinate_counts

ROW = "a class, and then a box's centre x, centre y, width and height, or a polygon's corners"


def read_yolo_project(path: Path, source: Path | None, wanted: Labels) -> Dataset:
    """The training split, or the first that exists; `source` may name another split's folder."""
    project = read_project(path)
    if source and source.is_dir() and labels_beside(source):
        return _dataset(path, pairs_in(source, None), source, project, wanted)
    if not project.splits:
        raise FileNotFoundError(
            f"{path}: none of the folders or lists that it names for train, val or test exists"
        )
    split, places = next(iter(project.splits.items()))
    # Roboflow's export of turned boxes has a data.yaml, but its rows are in pixels.
    if (turned := places[0].parent / "labelTxt").is_dir() and not labels_beside(places[0]):
        return read_pixel_rows(turned, source, wanted)
    pairs = [
        pair for place in places for pair in (pairs_in if place.is_dir() else pairs_of_list)(place, source)
    ]
    dataset = _dataset(path, pairs, source, project, wanted)
    notes = [] if split == "train" else [f"{path} has no training images here, so its {split} split is read"]
    return replace(dataset, notes=(*notes, *dataset.notes), label_files=(*dataset.label_files, *places))


def read_yolo_list(path: Path, source: Path | None, wanted: Labels) -> Dataset:
    pairs = pairs_of_list(path, source)
    if not any(pair.labels for pair in pairs):
        raise ValueError(
            f"{path} lists images that have no YOLO labels; a list of backgrounds goes to --negatives"
        )
    return _dataset(path, pairs, source, project_around(path.parent), wanted)


def read_yolo_labels(path: Path, source: Path | None, wanted: Labels) -> Dataset:
    """One label file, or a folder of labels or of their images."""
    if path.is_dir():
        return _dataset(path, pairs_in(path, source), source, project_around(path), wanted)
    return _dataset(path, [pair_of_file(path, source)], source, project_around(path.parent), wanted)


def _dataset(path: Path, pairs: list[Pair], source: Path | None, project: Project, wanted: Labels) -> Dataset:
    of_video = video_size(source)
    present = [pair for pair in pairs if (of_video or pair.has_image) and not pair.is_doubted]
    rows = {pair.labels: _rows(pair.labels, project) for pair in present if pair.labels}
    if not rows:
        example = next((f", such as that of {pair.labels.name}" for pair in pairs if pair.labels), "")
        remedy = f"{source} has none of their names" if source else "give their folder or video with --source"
        raise FileNotFoundError(f"{path}: no image was found with a YOLO label file{example}; {remedy}")
    every = [row for own in rows.values() for row in own]
    folder = path if path.is_dir() else path.parent
    counts = coordinate_counts(folder, (row[2] for row in every), project.has_keypoints)
    is_named = bool(project.names) or len({row[1] for row in every}) > 1

    def annotation(
        file: Path, line: int, number: int, values: list[float], size: tuple[int, int]
    ) -> Annotation:
        shares = values[: counts.get(len(values), BOX)]
        if not MIN_COORDINATE <= min(shares) <= max(shares) <= MAX_COORDINATE:
            raise ValueError(
                f"{file}, line {line}: coordinates must be shares of the image's size, 0 to 1, "
                f"not {max(shares, key=abs):g}"
            )
        pixels, name = list(map(mul, shares, cycle(size))), project.names.get(number, str(number) * is_named)
        return Annotation(centred_box(*pixels), name) if len(pixels) == BOX else outlined(pixels, name)

    annotated: list[AnnotatedImage] = []
    for image, labels, *_ in present:
        # An image with no label file, or an empty one, has no objects.
        size = (of_video or image_size(image)) if labels else None
        annotations = [annotation(labels, *row, size) for row in rows[labels]] if labels and size else []
        annotated.append((LabelledImage(str(image), size=size, has_label_file=bool(labels)), annotations))
    files = (project.file, project.names_file, *(pair.labels for pair in pairs))
    dataset = dataset_of(path, annotated, wanted, project.names.values())
    missing = [] if of_video else [pair.image.name for pair in pairs if not pair.has_image]
    dataset = with_unsized_left_out(path, replace(dataset, label_files=tuple(filter(None, files))), missing)
    doubted = sum(pair.is_doubted for pair in pairs)
    note = (
        f"{doubted} images have no label file; they are left out, since some label files match no image "
        "or are in another format or split"
    )
    return replace(dataset, notes=(*dataset.notes, *[note] * bool(doubted)))


def _rows(path: Path, project: Project) -> list[tuple[int, int, list[float]]]:
    """Each row's line, class and other numbers."""
    table = Table(path, _starts_labels)
    if not table.first and not table.blank:
        raise ValueError(f"{path} is not YOLO labels, whose rows are {ROW}")
    rows = []
    for line, cells in table.rows():
        if len(cells) < 5:
            raise table.error(line, f"a row must be {ROW}, but this has {len(cells)} cells")
        # A sixth cell is not used, so it may be anything.
        number, *values = table.numbers_in(cells[:5] if len(cells) == 6 else cells) or [-1.0]
        if not (number.is_integer() and 0 <= number < 2**53):
            raise table.error(line, _fault(table, cells))
        if project.names and int(number) not in project.names:
            raise table.error(line, f"{project.file} has no name for class {number:.0f}")
        rows.append((line, int(number), values))
    return rows


def _starts_labels(cells: Sequence[str]) -> bool:
    # Not all of them: a first row with a slip must be reported, not skipped as a title.
    return len(cells) >= 3 and sum(to_number(cell.replace(",", ".")) is not None for cell in cells) >= 3


def _fault(table: Table, cells: list[str]) -> str:
    number = table.numbers_in(cells[:1])
    if not (number and number[0].is_integer() and 0 <= number[0] < 2**53):
        return f"the class must be a whole number from 0 up, not {cells[0]!r}"
    return f"a coordinate must be a number, not {next((c for c in cells if not table.numbers_in([c])), '')!r}"
