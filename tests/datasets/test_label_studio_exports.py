"""Label Studio's exports, laid out as it writes them."""

import pytest
import quickspot as qs
from made_exports import (
    CAR,
    YOLO,
    assert_photo_is_read,
    assert_refused,
    assert_video_is_read,
    export,
    table,
)
from made_files import moving_box


def region(x, y, width, height, rotation=0, **more):
    box = {"x": x / 0.96, "y": y / 0.64, "width": width / 0.96, "height": height / 0.64}
    return box | {"rotation": rotation} | more


def result(value):
    return {"from_name": "label", "original_width": 96, "original_height": 64, "value": value}


def key_frame(frame, enabled):
    """The project's rate is half the video's 25 frames a second."""
    return region(
        *moving_box(frame)[:2], 16, 32, frame=frame // 2 + 1, time=(frame // 2 + 1) / 12.5, enabled=enabled
    )


# Label Studio turns a box about its first corner.
REGIONS = [
    region(36, 16, 32, 24, 90, rectanglelabels=["car"]),
    region(48, 8, 24, 16, rectanglelabels=["red bus"]),
]
SHORT = [own | {"original_width": 96, "original_height": 64} for own in REGIONS]
UPLOAD = "/data/upload/1/0a3f09bc-my_caf%C3%A9.png"
EXPORTS = {
    "json": {
        "images/my café.png": None,
        "project-1.json": [
            {
                "data": {"image": UPLOAD},
                "annotations": [
                    {"result": [], "updated_at": "2024"},
                    {"result": list(map(result, REGIONS)), "updated_at": "2025"},
                    {"result": [], "updated_at": "2026", "was_cancelled": True},
                ],
            },
            {"data": {"image": "/data/upload/1/not-done.png"}, "annotations": []},
        ],
    },
    "with labels apart": {
        "images/0a3f09bc__a.png": None,
        "project-1.json": [
            {
                "data": {"photo": "/data/local-files/?d=photos/a.png"},
                "annotations": [
                    {
                        "result": [
                            result(region(12, 16, 24, 32)),
                            result(region(12, 16, 24, 32, labels=["car"])),
                            result(
                                {"points": [[50, 12.5], [75, 12.5], [60, 37.5]], "polygonlabels": ["red bus"]}
                            ),
                        ]
                    }
                ],
            }
        ],
    },
    "json-min": {
        "my café.png": None,
        "min.json": [{"image": UPLOAD, "label": SHORT, "annotation_id": 1}],
    },
    "csv": {
        "my café.png": None,
        "a.csv": table(
            ["annotation_id", "annotator", "image", "label"], [1, 1, UPLOAD, SHORT], ["", "", "b.png", ""]
        ),
    },
    "yolo": {
        "images/my café.png": None,
        "labels/0a3f09bc-my_café.txt": YOLO,
        "classes.txt": "car\nred bus\n",
        "notes.json": {"categories": [{"id": 0, "name": "car"}], "info": {}},
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_boxes(tmp_path, name):
    assert_photo_is_read(tmp_path, EXPORTS[name])


def test_a_video_s_labels_are_read_with_it(tmp_path):
    files = {
        "a.json": [
            {
                "data": {"video": "/data/upload/1/0a3f09bc-clip.avi"},
                "annotations": [
                    {"result": [result({"sequence": [key_frame(2, True), key_frame(4, False)]})]}
                ],
            }
        ]
    }
    assert_video_is_read(tmp_path, files)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '[{"data": {"image": "a.png"}, "total_annotations": 0}]', "has no task that was labelled"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, message):
    assert_refused(tmp_path / name, text, message)


def test_a_photo_that_is_listed_again_without_its_boxes_is_not_background(tmp_path):
    listed = [
        {"id": id, "data": {"image": "a.png"}, "annotations": [{"result": results}]}
        for id, results in enumerate([[], [result(REGIONS[0])], []])
    ]
    dataset = qs.read_dataset(export(tmp_path, {"a.png": None, "a.json": listed}))
    assert [image.boxes.round(1).tolist() for image in dataset.images] == [[CAR]]
