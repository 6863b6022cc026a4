import cv2
import numpy as np
import pytest
from hypothesis import given
from quickspot.base.boxes import around, feet, sizes
from quickspot.detection.geometry.calibration_file import plane_from_calibration, read_calibration
from quickspot.detection.geometry.ground_plane import NoPlane, fit_ground_plane
from random_inputs import generators

SIZE = (640, 480)


def standing(places, heights):
    size = heights[:, None] * [0.4, 1]
    return around(places - size * [0, 0.5], size)


def places_in_view(random, count):
    return random.uniform((60, 200), (580, 470), (count, 2))


@given(random=generators)
def test_the_fit_survives_wrong_boxes_and_one_parked_object(random):
    places = places_in_view(random, 200)
    heights = (10 + 0.3 * places[:, 1]) * random.normal(1, 0.05, 200)
    heights[:40] = random.uniform(30, 190, 40)
    parked = np.tile([[300.0, 400, 310, 430]], (1000, 1))
    plane = fit_ground_plane(np.vstack([standing(places, heights), parked]), SIZE)
    assert plane.heights(np.array([[100, 100], [500, 470]])) == pytest.approx([40, 151], rel=0.15)
    assert plane.relative_height(parked) < plane.low


@given(random=generators)
def test_one_slanting_path_of_loose_boxes_holds_far_from_it(random):
    places = np.array([100, 330]) + random.random((150, 1)) * [400, 130]
    boxes = standing(places, 0.4 * places[:, 1] + 20) + random.normal(0, 5, (150, 4)) * [0, 1, 0, 1]
    assert fit_ground_plane(boxes, SIZE).heights(np.array([[500, 200]])) == pytest.approx([100], rel=0.2)


@pytest.mark.parametrize(
    ("count", "heights", "reason"),
    [
        (4, lambda random, rows: 0.3 * rows, "only 4 places"),
        (0, lambda random, rows: rows, "only 0 places"),
        (200, lambda random, rows: random.normal(60, 3, len(rows)), "from above"),
        (200, lambda random, rows: 20 * 9 ** random.random(len(rows)), "do not follow"),
    ],
)
def test_weak_evidence_gives_no_plane(count, heights, reason):
    random = np.random.default_rng(0)
    places = places_in_view(random, count)
    with pytest.raises(NoPlane, match=reason):
        fit_ground_plane(standing(places, heights(random, places[:, 1])), SIZE)


MATRIX = np.array([[800.0, 0, 320], [0, 800, 240], [0, 0, 1]])
TILT = np.radians(110)
RVEC = np.array([TILT, 0, 0])
TVEC = -cv2.Rodrigues(RVEC)[0] @ [0, 0, 6.0]


def people(height=1.7):
    ground = np.random.default_rng(0).uniform((-3, 11, 0), (3, 30, 0), (60, 3))
    low, high = (
        cv2.projectPoints(np.add(ground, [0, 0, z]), RVEC, TVEC, MATRIX, None)[0][:, 0] for z in (0, height)
    )
    return standing(low, low[:, 1] - high[:, 1])


def write_opencv(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "camera_matrix": MATRIX,
        "dist_coeffs": np.zeros(5),
        "rvec": RVEC,
        "tvec": TVEC,
    }.items():
        storage.write(key, value)
    storage.release()


def write_tsai(path):
    path.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
        <Camera><Geometry width="640" height="480" dpx="0.01" dpy="0.01"/>
        <Intrinsic focal="8" kappa1="0" cx="320" cy="240" sx="1"/>
        <Extrinsic tx="{TVEC[0]}" ty="{TVEC[1]}" tz="{TVEC[2]}" rx="{TILT}" ry="0" rz="0"/></Camera>"""
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [("c.yml", write_opencv), ("c.xml", write_opencv), ("c.json", write_opencv), ("t.xml", write_tsai)],
)
def test_a_calibration_gives_the_plane(tmp_path, name, write):
    write(tmp_path / name)
    calibration, boxes = read_calibration(tmp_path / name), people()
    for evidence, height in ((boxes[:5], None), (boxes[:0], 1.7)):
        plane = plane_from_calibration(calibration, SIZE, evidence, height)
        assert plane.heights(feet(boxes)) == pytest.approx(sizes(boxes)[:, 1], rel=0.07)


def test_a_calibration_serves_a_smaller_copy_but_not_another_camera(tmp_path):
    write_tsai(tmp_path / "c.xml")
    calibration, halved = read_calibration(tmp_path / "c.xml"), people() / 2
    plane = plane_from_calibration(calibration, (320, 240), halved[:0], 1.7)
    assert plane.heights(feet(halved)) == pytest.approx(sizes(halved)[:, 1], rel=0.07)
    with pytest.raises(ValueError, match="another shape"):
        plane_from_calibration(calibration, (640, 360), halved, None)
    with pytest.raises(ValueError, match="does not fit"):
        plane_from_calibration(calibration, SIZE, people(), 0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "neither"),
        ("<Camera/>", "needs focal"),
        ("<Camera", "unclosed"),
        ('{"rvec": [1, 2, 3]}', "camera_matrix"),
    ],
)
def test_a_wrong_calibration_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "lens.txt").write_text(text)
    with pytest.raises(ValueError, match=f"lens.txt.*{cause}"):
        read_calibration(tmp_path / "lens.txt")
