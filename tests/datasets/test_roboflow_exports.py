"""Roboflow's exports, laid out as it writes them."""

import pytest
from made_exports import (
    assert_photo_is_read,
    assert_refused,
)

EXPORTS = {
    "tensorflow": {
        "train/a.png": None,
        "README.roboflow.txt": "It has 1 image.\n",
        "train/_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n\n"
        "a.png,96,64,car,12,16,36,48\na.png,96,64,red bus,48,8,72,24\n",
    },
    "retinanet": {
        "a.png": None,
        "_annotations.csv": "a.png,12,16,36,48,car\na.png,48,8,72,24,red bus\n",
    },
    "automl": {
        "a.png": None,
        "labels.csv": "TRAIN,gs://bucket/a.png,car,0.125,0.25,,,0.375,0.75,,\n"
        "TRAIN,gs://bucket/a.png,red bus,0.5,0.125,0.75,0.125,0.75,0.375,0.5,0.375\n",
    },
    "keras": {
        "a.png": None,
        "_annotations.txt": "a.png 12,16,36,48,0 48,8,72,24,1\n",
        "_classes.txt": "car\nred bus\n",
    },
    "turned boxes": {
        "train/images/a.png": None,
        "data.yaml": "train: train/images\nnames: [car, red bus]\n",
        "train/labelTxt/a.txt": "24 16 36 32 24 48 12 32 car 0\n48 8 72 8 72 24 48 24 red bus 0\n",
    },
    "createml": {
        "a.png": None,
        "boxes.json": [
            {
                "image": "a.png",
                "annotations": [
                    {"label": "car", "coordinates": {"x": 24, "y": 32, "width": 24, "height": 32}},
                    {"label": "red bus", "coordinates": {"x": 60, "y": 16, "width": 24, "height": 16}},
                ],
            }
        ],
    },
    "ibm": {
        "a.png": None,
        "_annotations.json": {
            "type": "localization",
            "annotations": {
                "a.png": [
                    {"x": 0.125, "y": 0.25, "x2": 0.375, "y2": 0.75, "label": "car"},
                    {"x": 0.5, "y": 0.125, "x2": 0.75, "y2": 0.375, "label": "red bus"},
                ]
            },
        },
    },
    "sagemaker": {
        "a.png": None,
        "a.manifest": {
            "source-ref": "s3://bucket/a.png",
            "job": {
                "annotations": [
                    {"class_id": 0, "left": 12, "top": 16, "width": 24, "height": 32},
                    {"class_id": 1, "left": 48, "top": 8, "width": 24, "height": 16},
                ]
            },
            "job-metadata": {"class-map": {"0": "car", "1": "red bus"}},
        },
    },
    "paligemma": {
        "a.png": None,
        "a.jsonl": {
            "image": "a.png",
            "suffix": "<loc0256><loc0128><loc0768><loc0384> car ; "
            "<loc0128><loc0512><loc0384><loc0768> red bus",
        },
    },
    "florence": {
        "a.png": None,
        "a.jsonl": {
            "image": "a.png",
            "suffix": "car<loc_125><loc_250><loc_375><loc_750>red bus<loc_500><loc_125><loc_750><loc_375>",
        },
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_boxes(tmp_path, name):
    assert_photo_is_read(tmp_path, EXPORTS[name])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '[{"image": "a.png", "annotations": [{"coordinates": {"x": true}}]}]', "got `bool`"),
        ("a.jsonl", '{"image": "a.png", "suffix": "a car"}', "line 1 holds no boxes"),
        ("a.tfrecord", "", "export the labels as COCO"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, message):
    assert_refused(tmp_path / name, text, message)
