"""The same random boxes in each format of annotations and of detections."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from .inputs import Inputs

WIDTH, HEIGHT, BOXES_EACH = 640, 480, 10
# For each image, its boxes as x, y, width and height.
Boxes = list[list[list[float]]]


class Misses(NamedTuple):
    """So many near misses of `each` of so many labelled `boxes`."""

    boxes: int
    each: int


MILLION, TENTH_OF_A_MILLION = Misses(20_000, 50), Misses(20_000, 5)


def _boxes(count: int) -> Boxes:
    limits = (0, 0, 20, 20), (500, 350, 120, 120)
    return np.random.default_rng(0).uniform(*limits, (count // BOXES_EACH, BOXES_EACH, 4)).round(1).tolist()


def _numbered(boxes: Boxes) -> Iterator[tuple[int, list[float]]]:
    return ((image, box) for image, own in enumerate(boxes, 1) for box in own)


def _coco(boxes: Boxes) -> dict[str, str]:
    images = [
        {"id": image, "file_name": f"{image}.jpg", "width": WIDTH, "height": HEIGHT}
        for image in range(1, len(boxes) + 1)
    ]
    notes = [
        {"id": key, "image_id": image, "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for key, (image, box) in enumerate(_numbered(boxes), 1)
    ]
    document = {
        "info": {},
        "images": images,
        "annotations": notes,
        "categories": [{"id": 1, "name": "thing"}],
    }
    return {"labels.json": json.dumps(document)}


def _voc(boxes: Boxes) -> dict[str, str]:
    def document(image: int, own: list[list[float]]) -> str:
        objects = "".join(
            f"<object><name>thing</name><pose>Unspecified</pose><difficult>0</difficult><bndbox><xmin>{x:.0f}"
            f"</xmin><ymin>{y:.0f}</ymin><xmax>{x + w:.0f}</xmax><ymax>{y + h:.0f}</ymax></bndbox></object>\n"
            for x, y, w, h in own
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height><depth>3</depth></size>"
        return f"<annotation><filename>{image}.jpg</filename>{size}\n{objects}</annotation>"

    return {f"{image}.xml": document(image, own) for image, own in enumerate(boxes, 1)}


def _yolo(boxes: Boxes) -> dict[str, str]:
    def row(x: float, y: float, w: float, h: float) -> str:
        return f"0 {(x + w / 2) / WIDTH:.6f} {(y + h / 2) / HEIGHT:.6f} {w / WIDTH:.6f} {h / HEIGHT:.6f}\n"

    labels = {f"{image}.txt": "".join(row(*box) for box in own) for image, own in enumerate(boxes, 1)}
    return labels | {"data.yaml": "train: .\nnc: 1\nnames: [thing]\n"}


def _labelme(boxes: Boxes) -> dict[str, str]:
    def document(image: int, own: list[list[float]]) -> str:
        shapes = [
            {
                "label": "thing",
                "points": [[x, y], [x + w, y + h]],
                "group_id": None,
                "shape_type": "rectangle",
            }
            for x, y, w, h in own
        ]
        about = {"imagePath": f"{image}.jpg", "imageData": None, "imageHeight": HEIGHT, "imageWidth": WIDTH}
        return json.dumps({"shapes": shapes, **about}, indent=2)

    return {f"{image}.json": document(image, own) for image, own in enumerate(boxes, 1)}


def _cvat(boxes: Boxes) -> dict[str, str]:
    def image(number: int, own: list[list[float]]) -> str:
        shapes = "".join(
            f'<box label="thing" occluded="0" xtl="{x}" ytl="{y}" xbr="{x + w:.1f}" ybr="{y + h:.1f}"/>\n'
            for x, y, w, h in own
        )
        return (
            f'<image id="{number - 1}" name="{number}.jpg" width="{WIDTH}" height="{HEIGHT}">{shapes}</image>'
        )

    images = "".join(image(number, own) for number, own in enumerate(boxes, 1))
    return {"gt.xml": f"<annotations><version>1.1</version>{images}</annotations>"}


def _label_studio(boxes: Boxes) -> dict[str, str]:
    def result(box: list[float]) -> dict[str, object]:
        percents = (100 * np.divide(box, (WIDTH, HEIGHT) * 2)).tolist()
        value = dict(zip(("x", "y", "width", "height"), percents, strict=True), rectanglelabels=["thing"])
        return {"type": "rectanglelabels", "original_width": WIDTH, "original_height": HEIGHT, "value": value}

    tasks = [
        {"id": image, "data": {"image": f"{image}.jpg"}, "annotations": [{"result": list(map(result, own))}]}
        for image, own in enumerate(boxes, 1)
    ]
    return {"gt.json": json.dumps(tasks)}


def _via(boxes: Boxes) -> dict[str, str]:
    def region(box: list[float]) -> dict[str, object]:
        shape = dict(zip(("x", "y", "width", "height"), box, strict=True), name="rect")
        return {"shape_attributes": shape, "region_attributes": {"class": "thing"}}

    files = {
        f"{image}.jpg-1": {"filename": f"{image}.jpg", "size": -1, "regions": list(map(region, own))}
        for image, own in enumerate(boxes, 1)
    }
    return {"gt.json": json.dumps(files)}


def _create_ml(boxes: Boxes) -> dict[str, str]:
    def note(x: float, y: float, w: float, h: float) -> dict[str, object]:
        return {"label": "thing", "coordinates": {"x": x + w / 2, "y": y + h / 2, "width": w, "height": h}}

    images = [
        {"image": f"{image}.jpg", "annotations": [note(*box) for box in own]}
        for image, own in enumerate(boxes, 1)
    ]
    return {"gt.json": json.dumps(images)}


def _table(boxes: Boxes) -> dict[str, str]:
    rows = (f"{image}.jpg,thing,{x},{y},{w},{h}\n" for image, (x, y, w, h) in _numbered(boxes))
    return {"gt.csv": "filename,class,x,y,width,height\n" + "".join(rows)}


def _kitti(boxes: Boxes) -> dict[str, str]:
    def row(x: float, y: float, w: float, h: float) -> str:
        return f"thing 0 0 0 {x} {y} {x + w:.1f} {y + h:.1f} 0 0 0 0 0 0 0\n"

    return {f"{image}.txt": "".join(row(*box) for box in own) for image, own in enumerate(boxes, 1)}


WRITERS = {"COCO": _coco, "VOC": _voc, "YOLO": _yolo, "LabelMe": _labelme, "CVAT": _cvat, "VIA": _via}
WRITERS |= {"Label Studio": _label_studio, "CreateML": _create_ml, "table": _table, "KITTI": _kitti}


def annotations(inputs: Inputs, form: str, count: int) -> Path:
    """A folder of blank images and their labels."""

    def write(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        image = cv2.imencode(".jpg", np.zeros((HEIGHT, WIDTH), np.uint8))[1].tobytes()
        for number in range(1, count // BOXES_EACH + 1):
            (folder / f"{number}.jpg").write_bytes(image)
        for name, text in WRITERS[form](_boxes(count)).items():
            (folder / name).write_text(text)

    return inputs.made(f"{count} boxes as {form}", write)


def detections(inputs: Inputs, form: str, misses: Misses) -> Path:
    """As "COCO" results, or in the "JSON" or "CSV" of `detect`."""
    name = f"{misses.boxes * misses.each} detections as {form}{'.csv' if form == 'CSV' else '.json'}"
    return inputs.made(name, partial(_write_detections, form, misses))


def _write_detections(form: str, misses: Misses, path: Path) -> None:
    random = np.random.default_rng(1)
    near = np.repeat(_boxes(misses.boxes), misses.each, axis=1)
    near = (near + random.uniform(-14, 14, near.shape)).round(2)
    scores = random.random(near.size // 4).round(7).tolist()
    rows = [(image, box, score) for (image, box), score in zip(_numbered(near.tolist()), scores, strict=True)]
    if form == "CSV":
        lines = (f"{n}.jpg,0,{x},{y},{x + w:.2f},{y + h:.2f},{s},{s},thing\n" for n, (x, y, w, h), s in rows)
        path.write_text("source,frame,x1,y1,x2,y2,confidence,score,class\n" + "".join(lines))
        return
    records = [{"image_id": n, "category_id": 1, "bbox": box, "score": s} for n, box, s in rows]
    for key, record in enumerate(records if form == "JSON" else (), 1):
        record |= {"id": key, "confidence": record["score"], "source": f"{record['image_id']}.jpg"}
        record |= {"frame": 0, "class": "thing"}
    path.write_bytes(msgspec.json.format(msgspec.json.encode(records), indent=0))
