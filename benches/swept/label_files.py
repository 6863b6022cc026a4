"""The same random boxes in each format of annotations and of detections."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from .inputs import Inputs

WIDTH, HEIGHT, BOXES_EACH, DETECTIONS_A_BOX = 640, 480, 10, 5
# For each image, its boxes as x, y, width and height.
Boxes = list[list[list[float]]]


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


def _mot(boxes: Boxes) -> dict[str, str]:
    rows = (f"{image},1,{x + 1:.1f},{y + 1:.1f},{w},{h},1,1,1\n" for image, (x, y, w, h) in _numbered(boxes))
    return {"gt.txt": "".join(rows)}


def _cvml(boxes: Boxes) -> dict[str, str]:
    def objects(own: list[list[float]]) -> str:
        return "".join(f'<object><box xc="{x}" yc="{y}" w="{w}" h="{h}"/></object>' for x, y, w, h in own)

    frames = (
        f'<frame number="{frame}"><objectlist>{objects(own)}</objectlist></frame>\n'
        for frame, own in enumerate(boxes)
    )
    return {"gt.xml": f"<dataset>{''.join(frames)}</dataset>"}


def _idl(boxes: Boxes) -> dict[str, str]:
    def listed(own: list[list[float]]) -> str:
        return ", ".join(f"({x:.0f}, {y:.0f}, {x + w:.0f}, {y + h:.0f})" for x, y, w, h in own)

    return {"gt.idl": "".join(f'"{image}.jpg": {listed(own)};\n' for image, own in enumerate(boxes, 1))}


def _info(boxes: Boxes) -> dict[str, str]:
    rows = (
        f"{image}.jpg {len(own)} {' '.join(f'{value:.0f}' for box in own for value in box)}\n"
        for image, own in enumerate(boxes, 1)
    )
    return {"gt.info": "".join(rows)}


WRITERS = {"COCO": _coco, "VOC": _voc, "YOLO": _yolo, "LabelMe": _labelme, "MOT": _mot, "CVML": _cvml}
WRITERS |= {"IDL": _idl, "info": _info}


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


def detections(inputs: Inputs, form: str, count: int) -> Path:
    """Near misses of the `count` boxes: as "COCO" results, or in the "JSON", "CSV" or "MOT" of `detect`."""
    suffix = {"CSV": ".csv", "MOT": ".txt"}.get(form, ".json")
    return inputs.made(
        f"detections of {count} boxes as {form}{suffix}", partial(_write_detections, form, count)
    )


def _write_detections(form: str, count: int, path: Path) -> None:
    random = np.random.default_rng(1)
    near = np.repeat(_boxes(count), DETECTIONS_A_BOX, axis=1)
    near = (near + random.uniform(-14, 14, near.shape)).round(2)
    # No two scores are equal, since scorers rank ties differently.
    scores = (random.permutation(near.size // 4) / (near.size // 4)).tolist()
    rows = [(image, box, score) for (image, box), score in zip(_numbered(near.tolist()), scores, strict=True)]
    if form == "CSV":
        lines = (f"{n}.jpg,{n - 1},{x},{y},{x + w:.2f},{y + h:.2f},{s},{s}\n" for n, (x, y, w, h), s in rows)
        path.write_text("source,frame,x1,y1,x2,y2,confidence,score\n" + "".join(lines))
    elif form == "MOT":
        lines = (f"{n},-1,{x + 1:.2f},{y + 1:.2f},{w},{h},{s},-1,-1,-1\n" for n, (x, y, w, h), s in rows)
        path.write_text("".join(lines))
    else:
        records = [
            {"image_id": n, "category_id": 1, "bbox": box, "score": s}
            | ({"id": key, "confidence": s, "source": f"{n}.jpg", "frame": n - 1} if form == "JSON" else {})
            for key, (n, box, s) in enumerate(rows, 1)
        ]
        path.write_text(json.dumps(records))
