"""Reading annotations, scoring detections, and model files."""

import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import cv2
import globox
import hotcoco
import numpy as np
import peers
import quickspot as qs

from .case import Contest, Rival, case
from .inputs import FEW_PHOTOS, LARGE_PHOTOS, Inputs, Photos
from .label_files import WRITERS, annotations, detections

COUNTS = (20, 20_000)


def reader_of(form: str, folder: Path) -> Rival | None:
    """The fastest other reader of that format that was found."""
    return {
        "COCO": Rival("hotcoco", partial(hotcoco.COCO, f"{folder}/labels.json")),
        "VOC": Rival("hotcoco", partial(hotcoco.COCO.from_voc, str(folder))),
        "YOLO": Rival("hotcoco", partial(hotcoco.COCO.from_yolo, str(folder), str(folder))),
        "LabelMe": Rival("globox", partial(globox.AnnotationSet.from_labelme, folder)),
    }.get(form)


def parser_of(form: str, path: Path) -> Rival:
    """For a format with no other reader: merely parsing the file, with no checks and no search for images."""
    if form == "CVML":
        return Rival("ElementTree.parse", partial(ElementTree.parse, path))
    if form == "MOT":
        return Rival("np.loadtxt", partial(np.loadtxt, path, delimiter=","))
    number = re.compile(r"(?<=[ (])-?\d+")
    return Rival("parsing its numbers", lambda: list(map(float, number.findall(path.read_text()))))


def read(form: str, inputs: Inputs, count: int) -> Contest:
    folder = annotations(inputs, form, count)
    path = next(folder.glob("labels.json" if form == "COCO" else "gt.*"), folder)
    ours = partial(qs.read_dataset, path)
    if sum(len(image.boxes) for image in ours().images) != count:
        raise SystemExit(f"boxes were lost in reading {folder}")
    peer = reader_of(form, folder)
    return Contest(ours, peer, None if peer else parser_of(form, path))


for form in WRITERS:
    case(f"read_dataset {form}", COUNTS)(partial(read, form))


def evaluate(form: str, inputs: Inputs, count: int) -> Contest:
    """Both sides read both files. The peer's hold the same boxes as COCO."""
    labels = annotations(inputs, "COCO", count) / "labels.json"
    own = annotations(inputs, "MOT", count) / "gt.txt" if form == "MOT" else labels
    found = detections(inputs, form, count)
    peer = partial(peers.hotcoco_ap, str(labels), str(detections(inputs, "COCO", count)))

    def ours() -> float:
        return qs.evaluate(qs.read_dataset(own), found).coco_ap

    np.testing.assert_allclose(ours(), peer(), atol=1e-4)
    return Contest(ours, Rival("hotcoco", peer))


for form in ("COCO", "JSON", "CSV", "MOT"):
    case(f"evaluate {form} detections", COUNTS)(partial(evaluate, form))


@case("evaluate person", (FEW_PHOTOS,))
def evaluate_model(inputs: Inputs, photos: Photos) -> Contest:
    dataset, detector = inputs.dataset(photos), qs.load("person")
    files = [image.source for image in dataset.images]
    floor = Rival("detecting", lambda: list(detector.detect_many(map(cv2.imread, files), min_confidence=0)))
    return Contest(partial(qs.evaluate, dataset, detector), floor=floor)


@case("Dataset.pixels", (FEW_PHOTOS, LARGE_PHOTOS))
def pixels(inputs: Inputs, photos: Photos) -> Contest:
    dataset = inputs.dataset(photos)
    floor = Rival("decoding", partial(peers.decode, *(image.source for image in dataset.images)))
    return Contest(lambda: sum(1 for _ in dataset.pixels(range(photos.count))), floor=floor)


@case("load person")
def load(*_: object) -> Contest:
    cascade = partial(cv2.CascadeClassifier, f"{cv2.data.haarcascades}haarcascade_fullbody.xml")
    return Contest(partial(qs.load, "person"), Rival("OpenCV's cascade of people", cascade))


@case("Detector.save person")
def save(inputs: Inputs, _: str) -> Contest:
    ours = partial(qs.load("person").save, inputs.output / "person.qs")
    ours()
    content = np.fromfile(inputs.output / "person.qs", np.uint8)
    return Contest(
        ours, Rival("np.savez_compressed", partial(np.savez_compressed, inputs.output / "a", content))
    )
