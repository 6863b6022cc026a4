"""Reading annotations and scoring detections."""

import csv
import json
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import cv2
import globox
import hotcoco
import peers
import quickspot as qs

from .case import Contest, Rival, Workload, case
from .inputs import FEW_PHOTOS, LARGE_PHOTOS, MANY_PHOTOS, Inputs, Photos
from .label_files import WRITERS, annotations

# 1,000 images are read, and a data set is taken to have 20,000.
BOXES, DATA_SET = 10_000, Workload("200,000 boxes", 20)


def reader_of(form: str, folder: Path) -> Rival | None:
    """The fastest other reader of that format that was found."""
    return {
        "COCO": Rival("hotcoco", partial(hotcoco.COCO, f"{folder}/labels.json")),
        "VOC": Rival("hotcoco", partial(hotcoco.COCO.from_voc, str(folder))),
        "YOLO": Rival("hotcoco", partial(hotcoco.COCO.from_yolo, str(folder), str(folder))),
        "LabelMe": Rival("globox", partial(globox.AnnotationSet.from_labelme, folder)),
    }.get(form)


def parser_of(path: Path) -> Rival:
    """For a format with no other reader: merely parsing the file, with no checks and no search for images."""
    if path.suffix == ".xml":
        return Rival("ElementTree.parse", partial(ElementTree.parse, path))
    if path.suffix == ".json":
        return Rival("json.loads", lambda: json.loads(path.read_text()))
    if path.suffix == ".csv":
        return Rival("csv.reader", lambda: list(csv.reader(path.read_text().splitlines())))
    files = list(path.glob("*.txt"))
    return Rival("splitting its files", lambda: [file.read_text().split() for file in files])


def read(form: str, inputs: Inputs, _: str) -> Contest:
    folder = annotations(inputs, form, BOXES)
    path = next(folder.glob("labels.json" if form == "COCO" else "gt.*"), folder)
    ours = partial(qs.read_dataset, path)
    if sum(len(image.boxes) for image in ours().images) != BOXES:
        raise SystemExit(f"boxes were lost in reading {folder}")
    peer = reader_of(form, folder)
    return Contest(ours, peer, None if peer else parser_of(path))


for form in WRITERS:
    case(f"read_dataset {form}", workload=DATA_SET)(partial(read, form))


@case("evaluate person", (FEW_PHOTOS,), Workload("1,000 photos", 50))
def evaluate_model(inputs: Inputs, photos: Photos) -> Contest:
    dataset, detector = inputs.dataset(photos), qs.load("person")
    files = [image.source for image in dataset.images]
    floor = Rival("detecting", lambda: list(detector.detect_many(map(cv2.imread, files), min_confidence=0)))
    return Contest(partial(qs.evaluate, dataset, detector), floor=floor)


@case("Dataset.pixels", (LARGE_PHOTOS,), Workload("1,000 photos", 50))
def pixels(inputs: Inputs, photos: Photos) -> Contest:
    dataset = inputs.dataset(photos)
    floor = Rival("decoding", partial(peers.decode_photos, *(image.source for image in dataset.images)))
    return Contest(lambda: sum(1 for _ in dataset.pixels(range(photos.count))), floor=floor)


@case("sample_sheet", (MANY_PHOTOS,))
def sample_sheet(inputs: Inputs, photos: Photos) -> Contest:
    dataset = inputs.dataset(photos)
    floor = Rival("decoding", lambda: list(dataset.pixels(range(photos.count))))
    return Contest(partial(qs.sample_sheet, dataset, photos.count), floor=floor)


@case("load street")
def load(*_: object) -> Contest:
    cascade = partial(cv2.CascadeClassifier, f"{cv2.data.haarcascades}haarcascade_fullbody.xml")
    return Contest(partial(qs.load, "street"), Rival("OpenCV's cascade, for each of 4 windows", cascade, 4))
