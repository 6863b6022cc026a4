"""COCO annotations."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from .classes import choose_class
from .dataset import Dataset, LabelledImage, Scoring
from .frame_source import frame_sources
from .image_finder import ImageFinder, as_path
from .marks import stated_size
from .paths import natural_order
from .text import read_json, to_number


def read_coco(path: Path, source: Path | None, label: str | None) -> Dataset:
    document = read_json(path)
    if not isinstance(document, dict) or not {"images", "annotations"} <= document.keys():
        raise ValueError(f"{path} is not COCO annotations, which have the keys 'images' and 'annotations'")
    entries, annotations = (records(path, document[key], key) for key in ("images", "annotations"))
    categories = records(path, document.get("categories") or [], "categories")
    names = {identifier(path, entry, "id"): str(entry.get("name") or entry["id"]) for entry in categories}

    # Classes count by their boxes, which leaves out Roboflow's parent category.
    class_ids = [
        identifier(path, note, "category_id") if "category_id" in note else 1 for note in annotations
    ]
    if not names and len(set(class_ids)) == 1:
        names = {class_ids[0]: label or "object"}
    classes = [names.setdefault(class_id, str(class_id)) for class_id in class_ids]
    boxes_of = Counter(dict.fromkeys(names.values(), 0))
    boxes_of.update(classes)
    label = choose_class(path, boxes_of, label)

    ids = [identifier(path, entry, "id") for entry in entries]
    known = _distinct(path, ids, "id")
    boxes: dict[tuple[int | str, bool], list[list[float]]] = defaultdict(list)
    segmentations: dict[int | str, list[object]] = defaultdict(list)
    for note, name in zip(annotations, classes, strict=True):
        if (image_id := identifier(path, note, "image_id")) not in known:
            raise ValueError(f"{path}: an annotation is on image {image_id!r}, which 'images' does not list")
        if name == label:
            ignored = any(note.get(key) not in (None, 0, "0", "", "false") for key in ("iscrowd", "ignore"))
            boxes[image_id, ignored].append(corners(path, note))
            if note.get("segmentation") and not ignored:
                segmentations[image_id].append(note["segmentation"])

    in_video = bool(entries) and all("frame" in entry for entry in entries)
    frames = [frame_number(path, entry) for entry in entries] if in_video else []
    _distinct(path, frames, "frame")
    named = all("file_name" in entry for entry in entries) and not (in_video and source)
    sources = frame_sources(source, frames) if in_video and not named else _files(path, source, entries)
    images = [
        LabelledImage(
            sources[index],
            np.reshape(boxes[image_id, False], (-1, 4)),
            np.reshape(boxes[image_id, True], (-1, 4)),
            frames[index] if in_video else None,
            stated_size(entries[index].get("width"), entries[index].get("height")),
            image_id,
            segmentations=tuple(segmentations[image_id]),
        )
        for index, image_id in enumerate(ids)
    ]
    images.sort(key=lambda image: (image.frame, natural_order(str(image.source))))
    category_id = next((key for key, name in zip(class_ids, classes, strict=True) if name == label), None)
    return Dataset(images, label, in_video, scoring=_scoring(path, document), category_id=category_id)


def records(path: Path, value: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(record, dict) for record in value):
        raise ValueError(f"{path}: {name} must be a list of objects")
    return value


def identifier(path: Path, record: dict[str, Any], key: str) -> int | str:
    """An id, the same whether it was written as 7, 7.0 or "7"."""
    value = record.get(key)
    if isinstance(value, int):
        return value
    if isinstance(value, str):
        return int(value) if value.isdecimal() else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    raise bad_field(path, record, key, "a whole number or text")


def frame_number(path: Path, record: dict[str, Any]) -> int:
    frame = to_number(record.get("frame"))
    if frame is None or not (frame.is_integer() and 0 <= frame < 2**53):
        raise bad_field(path, record, "frame", "a whole number from 0 up")
    return int(frame)


def corners(path: Path, record: dict[str, Any]) -> list[float]:
    bbox = record.get("bbox")
    match [to_number(value) for value in bbox] if isinstance(bbox, list) else None:
        case [float(x), float(y), float(width), float(height)]:
            return [x, y, x + width, y + height]
    raise bad_field(path, record, "bbox", "four numbers: x, y, width, height")


def bad_field(path: Path, record: dict[str, Any], key: str, wanted: str) -> ValueError:
    return ValueError(f"{path}: {key!r} must be {wanted}, in {record!r:.160}")


def _distinct(path: Path, values: list[Any], key: str) -> set[Any]:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise ValueError(f"{path}: {count} images have the {key} {value!r}")
    return set(values)


def _files(path: Path, source: Path | None, entries: list[dict[str, Any]]) -> list[str]:
    for entry in entries:
        if not isinstance(entry.get("file_name"), str) or not entry["file_name"]:
            raise bad_field(path, entry, "file_name", "given, or else 'frame' for every image")
    # COCO itself keeps the images of annotations/instances_val2017.json in val2017/.
    split = path.absolute().parent.parent / path.stem.rpartition("_")[2]
    return ImageFinder(path.parent, source, [split]).of_list(
        [as_path(entry["file_name"]) for entry in entries]
    )


def _scoring(path: Path, document: dict[str, Any]) -> Scoring:
    info = document.get("info")
    if not isinstance(info, dict):
        return Scoring()
    numbers = {key: to_number(info[key]) for key in ("aspect", "min_height") if info.get(key) is not None}
    for key, value in numbers.items():
        if value is None or value < 0:
            raise bad_field(path, info, key, "a positive number")
    rule = str(info.get("rule") or "iou")
    return Scoring(rule, numbers.get("aspect") or None, numbers.get("min_height") or 0)
