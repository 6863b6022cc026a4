"""The exports of the VGG Image Annotator, laid out as it writes them."""

import json

import numpy as np
import pytest
from made_exports import (
    FRAMES,
    assert_photo_is_read,
    assert_video_is_read,
    table,
)


def via(x, y, width, height):
    return {"name": "rect", "x": x, "y": y, "width": width, "height": height}


VIA_FILE = {
    "filename": "a.png",
    "regions": [
        {"shape_attributes": via(12, 16, 24, 32), "region_attributes": {"blur": "no", "type": "car"}},
        {
            "shape_attributes": {
                "name": "ellipse",
                "cx": 60,
                "cy": 16,
                "rx": 8,
                "ry": 12,
                "theta": np.pi / 2,
            },
            "region_attributes": {"type": {"red bus": True, "car": False}},
        },
        {"shape_attributes": {"name": "point", "cx": 1, "cy": 1}, "region_attributes": {}},
    ],
}
VIA_ATTRIBUTES = {"1": {"aname": "kind", "options": {"0": "car", "1": "red bus"}}}
VIA_SHAPES = [([2, 12, 16, 24, 32], {"1": "0"}), ([7, 48, 8, 72, 8, 60, 24], {"1": "1"})]
EXPORTS = {
    "via 1": {
        "a.png": None,
        "via.json": {"a.png9": VIA_FILE | {"regions": dict(enumerate(VIA_FILE["regions"]))}},
    },
    "via 2 project": {
        "a.png": None,
        "via.json": {"_via_settings": {}, "_via_img_metadata": {"a.png9": VIA_FILE}},
    },
    "via 2 csv": {
        "a.png": None,
        "via.csv": table(
            ["filename", "region_shape_attributes", "region_attributes"],
            *(["a.png", *own.values()] for own in VIA_FILE["regions"]),
        ),
    },
    "via 3 project": {
        "a.png": None,
        "via.json": {
            "project": {"vid_list": ["5"]},
            "attribute": VIA_ATTRIBUTES,
            "file": {"1": {"fname": "a.png"}},
            "view": {"5": {"fid_list": [1]}},
            "metadata": {str(xy): {"vid": "5", "z": [], "xy": xy, "av": av} for xy, av in VIA_SHAPES},
        },
    },
    "via 3 csv": {
        "a.png": None,
        "via.csv": f"# ATTRIBUTE = {json.dumps(VIA_ATTRIBUTES)}\n"
        "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
        + table(*(["1_x", ["a.png"], 0, [], xy, av] for xy, av in VIA_SHAPES)),
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_boxes(tmp_path, name):
    assert_photo_is_read(tmp_path, EXPORTS[name])


def test_a_video_s_labels_are_read_with_it(tmp_path):
    files = {
        "a.json": {
            "project": {"vid_list": ["1"]},
            "file": {"1": {"fname": "clip.avi"}},
            "metadata": {n: {"vid": "1", "z": [n / 25], "xy": [2, 8 + 4 * n, 16, 16, 32]} for n in FRAMES},
        }
    }
    assert_video_is_read(tmp_path, files)
