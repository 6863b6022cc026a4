"""CVAT's exports, laid out as it writes them."""

import json
import re

import pytest
import quickspot as qs
from made_exports import (
    BUS,
    CAR,
    FRAMES,
    RIGHT,
    YOLO,
    assert_photo_is_read,
    assert_refused,
    assert_video_is_read,
    export,
    objects,
)
from made_files import moving_box, write_text

# CAR before a quarter turn about its centre.
LYING = [8, 20, 40, 44]
TURNED = {"occluded": False, "rotation": 90.0}


def voc(name, corners, more=""):
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*corners)
    return f"<object><name>{name}</name><bndbox>{box}</bndbox>{more}</object>"


def track_box(frame, outside=0):
    return '<box frame="{}" outside="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(
        frame, outside, *moving_box(frame)
    )


EXPORTS = {
    "for images": {
        "images/train/a.png": None,
        "annotations.xml": '<annotations><image name="a.png" subset="train" width="96" height="64">'
        '<box label="car" xtl="8" ytl="20" xbr="40" ybr="44" rotation="90.00"/><tag label="day"/>'
        '<mask label="red bus" rle="0, 384" left="48" top="8" width="24" height="16"/></image></annotations>',
    },
    "coco": {
        "images/default/a.png": None,
        "dataset_meta.json": {"labels": ["car"]},
        "annotations/instances_default.json": {
            "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "red bus"}],
            "images": [{"id": 1, "file_name": "a.png"}],
            "annotations": [
                {"image_id": 1, "category_id": 1, "bbox": [8, 20, 32, 24], "attributes": TURNED},
                {"image_id": 1, "category_id": 2, "bbox": [48, 8, 24, 16], "iscrowd": 1}
                | {"segmentation": {"counts": [6144], "size": [64, 96]}, "attributes": {"occluded": False}},
            ],
        },
    },
    "voc": {
        "JPEGImages/day/a b.png": None,
        "labelmap.txt": "# label:color_rgb:parts:actions\ncar:1,2,3::\n",
        "ImageSets/Main/default.txt": "day/a b\n",
        "Annotations/day/a b.xml": "<annotation>{}{}</annotation>".format(
            voc(
                "car",
                LYING,
                "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>",
            ),
            voc("red bus", BUS),
        ),
    },
    "ultralytics tracks": {
        "images/train/a.png": None,
        "data.yaml": "names: {0: car, 1: red bus}\npath: .\ntrain: train.txt\n",
        "train.txt": "data/images/train/a.png\n",
        "labels/train/a.txt": YOLO.replace("\n", " 7\n"),
    },
    "datumaro": {
        "images/default/a.1.png": None,
        "annotations/default.json": {
            "categories": {"label": {"labels": [{"name": "car"}, {"name": "red bus"}]}},
            "items": [
                {
                    "id": "a.1",
                    "annotations": [
                        {"type": "bbox", "label_id": 0, "bbox": [8, 20, 32, 24], "attributes": TURNED},
                        {"type": "polygon", "label_id": 1, "points": [48, 8, 72, 8, 60, 24]},
                    ],
                }
            ],
        },
    },
    "mot": {
        "img1/000001.png": None,
        "gt/labels.txt": "car\nred bus",
        "gt/gt.txt": "1,1,12.0,16.0,24.0,32.0,1,1,1.0\n1,-1,48.0,8.0,24.0,16.0,1,2,1.0\n",
    },
    "kitti": {
        "default/image_2/a.png": None,
        "default/label_2/a.txt": f"car 0.0 0 -1 12 16 36 48{' -1' * 7} 1.0\n"
        f"red bus 0 0 -1 48 8 72 24{' -1' * 7}\n"
        f"DontCare -1 -1 -10 1 1 5 5{' -1' * 7}\n",
    },
    "open images": {
        "images/default/a.png": None,
        "annotations/bbox_labels_600_hierarchy.json": {"LabelName": "/m/0"},
        "annotations/class-descriptions.csv": "/m/1,car\n/m/2,red bus\n",
        "annotations/default-annotations-bbox.csv": "ImageID,Source,LabelName,Confidence,"
        "XMin,XMax,YMin,YMax\na,,/m/1,1,0.125,0.375,0.25,0.75\na,,/m/2,1,0.5,0.75,0.125,0.375\n",
    },
    "wider face": {
        "WIDER_default/images/no_label/a.png": None,
        "wider_face_split/wider_face_default_bbx_gt.txt": "no_label/a.png\n2\n12 16 24 32 - - - False - - "
        "car\n48 8 24 16 - - - False - - red bus\n",
    },
    "vggface2": {
        "default/car/a.png": None,
        "labels.txt": "car\nred bus\n",
        "bb_landmark/loose_landmark_default.csv": "NAME_ID,P1X,P1Y,P2X,P2Y,P3X,P3Y,P4X,P4Y,P5X,P5Y\n",
        "bb_landmark/loose_bb_default.csv": "NAME_ID,X,Y,W,H\ncar/a,12.0,16.0,24.0,32.0\n",
    },
}


VIDEO_EXPORTS = {
    "tracks": {
        "annotations.xml": f'<annotations><track label="car">'
        f"{track_box(2)}{track_box(4)}{track_box(5, 1)}</track></annotations>"
    },
    "ultralytics": {
        "data.yaml": "names: [car]\ntrain: train.txt\n",
        "train.txt": "".join(f"data/images/train/frame_{n:06}.png\n" for n in FRAMES),
        **{f"labels/train/frame_{n:06}.txt": f"0 {(16 + 4 * n) / 96} 0.5 {1 / 6} 0.5" for n in FRAMES},
    },
    "yolo": {f"obj_train_data/frame_{n:06}.txt": f"0 {(16 + 4 * n) / 96} 0.5 {1 / 6} 0.5" for n in FRAMES},
    "voc": {
        f"Annotations/frame_{n:06}.xml": f"<annotation>{voc('car', moving_box(n))}</annotation>"
        for n in FRAMES
    },
    "coco": {
        "a.json": {
            "images": [{"id": n - 1, "file_name": f"frame_{n:06}.PNG"} for n in FRAMES],
            "annotations": [{"image_id": n - 1, "bbox": [8 + 4 * n, 16, 16, 32]} for n in FRAMES],
        }
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_boxes(tmp_path, name):
    # VGGFace2 holds one box an image.
    assert_photo_is_read(tmp_path, EXPORTS[name], {"car": CAR} if name == "vggface2" else RIGHT)


@pytest.mark.parametrize("name", VIDEO_EXPORTS)
def test_a_video_task_is_read_with_its_video(tmp_path, name):
    assert_video_is_read(tmp_path, VIDEO_EXPORTS[name])


def test_a_cvat_task_states_which_frames_it_took(tmp_path):
    about = "<start_frame>2</start_frame><stop_frame>8</stop_frame><frame_filter>step=2</frame_filter>"
    track = f'<track label="car">{track_box(4)}{track_box(6)}{track_box(8, 1)}</track>'
    text = f"<annotations><meta><task>{about}</task></meta>{track}</annotations>"
    images = qs.read_dataset(write_text(tmp_path / "a.xml", text)).images
    assert [(image.frame, len(image.boxes)) for image in images] == [(2, 0), (4, 1), (6, 1), (8, 0)]


@pytest.mark.parametrize("name", ["for images", "coco", "voc", "datumaro"])
def test_a_rotation_that_is_no_number_is_refused(tmp_path, name):
    files = json.loads(re.sub(r"90\.0(?=})", '"left"', json.dumps(EXPORTS[name])))
    files = {
        key: re.sub(r"90(\.00)?", "left", own) if isinstance(own, str) else own for key, own in files.items()
    }
    with pytest.raises(ValueError, match=r"rotation.* must be a number.*'left'"):
        qs.read_dataset(export(tmp_path, files))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.xml",
            '<annotations><track task_id="1"/><track task_id="2"/></annotations>',
            "tracks of 2 videos",
        ),
        (
            "a.xml",
            "<annotations><meta><project><tasks><task/><task/></tasks></project></meta><track/></annotations>",
            "tracks of 2 videos",
        ),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, message):
    assert_refused(tmp_path / name, text, message)


def test_a_photo_that_is_listed_again_without_its_boxes_is_not_background(tmp_path):
    listed = {
        "images": [{"id": id, "file_name": "a.png"} for id in (1, 2)],
        "annotations": [{"image_id": 2, "bbox": [12, 16, 24, 32]}],
    }
    dataset = qs.read_dataset(export(tmp_path, {"a.png": None, "a.json": listed}))
    assert [image.boxes.round(1).tolist() for image in dataset.images] == [[CAR]]


def test_cvat_leaves_the_class_face_out_of_wider_face(tmp_path):
    text = "a.png\n2\n12.0 16.0 24.0 32.0 - - - False - - \n48.0 8.0 24.0 16.0 - - - False - - hat\n"
    dataset = qs.read_dataset(export(tmp_path, {"a.png": None, "wider_face_default_bbx_gt.txt": text}))
    assert objects(dataset) == {"face": CAR, "hat": BUS}
