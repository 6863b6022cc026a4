"""The preview, drawings and blurring."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, write_clips, write_pictures
from made_tracks import rightward, store_of, tracks_of
from quickspot.cli import main
from quickspot.outputs.blurring import Blur, blurred
from quickspot.outputs.lettering import Lettering
from toy_traffic import Watched, traffic

NOISE = np.random.default_rng(0).integers(0, 120, (96, 96, 3), np.uint8)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Unsure(WhiteBoxFinder):
    """Has a weak detection at the bottom right, in every frame."""

    def detect(self, image, min_confidence=0.5, **options):
        weak = np.float32([0.1])
        found = qs.Detections(np.float32([[60, 60, 90, 90]]), weak, weak, class_names=self.classes)
        return found[weak >= min_confidence]


def grain(part):
    return np.abs(np.diff(part.astype(int), axis=0)).mean()


def test_a_preview_shows_the_line_and_a_grid_and_counts_nothing(monkeypatch, capsys):
    finder = Watched("log")
    monkeypatch.setattr(qs, "load", lambda _: finder)
    write_clips(Path("clips"), [np.zeros((300, 400, 3), np.uint8)] * 4, 2)
    assert (
        main(["count", "m", "clips", "--line", "225,0,225,300", "-o", "out.csv", "--preview", "scene.png"])
        == 0
    )
    picture = cv2.imread("scene.png", cv2.IMREAD_GRAYSCALE)
    assert (
        picture.shape == (300, 400) and picture[270, 225] > 200 and picture[270, 100] > 80 > picture[270, 110]
    )
    assert not (finder.frames or Path("out.csv").exists() or capsys.readouterr().out)


def test_a_preview_of_a_store_shows_its_tracks_and_needs_no_line():
    store_of(tracks_of(rightward(5, y=120)), path="survey.db").close()
    assert not qs.count("survey.db", preview="scene.png").rows
    blue, green, _ = cv2.imread("scene.png")[120, 220].tolist()
    assert green > blue + 40
    with pytest.raises(ValueError, match=r"must end in \.jpg"):
        qs.count("survey.db", preview="scene.mp4")


def test_a_label_never_covers_an_object():
    canvas, boxes = (
        np.zeros((60, 90, 3), np.uint8),
        np.array([[40.0, 25, 50, 35], [0, 0, 90, 24], [0, 36, 90, 60]]),
    )
    canvas[25:35, 40:50] = 7
    lettering = Lettering(canvas, 1, boxes)
    assert not lettering.write_beside(["two-wheeler 12", "12"], boxes[0])
    assert Lettering(canvas, 1, boxes[:2]).write_beside(["car 12"], boxes[0])
    assert canvas[36:].any() and not canvas[:25].any() and (canvas[25:35, 40:50] == 7).all()


@pytest.mark.parametrize("command", ["detect", "track", "count --line 20,0,20,96"])
def test_a_weak_detection_is_blurred_and_not_reported(command, monkeypatch):
    monkeypatch.setattr(qs, "load", lambda _: Unsure())
    write_pictures(Path("road.avi"), [np.maximum(NOISE, each) for each in traffic(8)], fps=10)
    grains, tables = [], []
    for blur in ([], ["--blur"]):
        assert main([*command.split(), "m", "road.avi", "-o", "out.csv", "--draw", "drawn/", *blur]) == 0
        image = next(qs.read_frames("drawn")).image
        grains.append((grain(image[62:88, 62:80]), grain(image[20:35, 62:90])))
        tables.append(Path("out.csv").read_text())
    assert grains[1][0] < grains[0][0] / 3 and grains[1][1] == pytest.approx(grains[0][1], 0.05)
    assert tables[0] == tables[1]


def test_a_place_stays_blurred_for_a_moment():
    blur, boxes = Blur(), np.array([[-10.0, 10, 40, 60]])
    grains = [grain(blur(NOISE, boxes[: at == 0], at / 10)[10:60, :40]) for at in range(8)]
    assert max(grains[:5]) < 5 and grains[7] == grain(NOISE[10:60, :40])


@pytest.mark.parametrize("shape", [(97, 131, 3), (97, 131), (1, 1, 3)])
def test_boxes_of_every_size_and_place_are_blurred_and_nothing_else(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    boxes = np.array([[10.0, 10, 30, 30], [100, 50, 140, 110], [-90, -90, -50, -50], [400, 5, 420, 9]])
    result, is_inside = blurred(image, boxes), np.zeros(shape[:2], bool)
    is_inside[7:33, 7:33] = is_inside[41:, 94:] = True
    assert (result[~is_inside] == image[~is_inside]).all()
    assert all(part.std() < 15 for part in (result[7:33, 7:33], result[41:, 94:]) if part.size)
    assert blurred(image, np.array([[-1e6, -1e6, 1e6, 1e6]])).reshape(-1, *shape[2:]).std(0).max() < 1


def test_a_preview_of_a_tree_shows_the_camera_that_is_named():
    for name, width in (("door", 96), ("yard", 128)):
        Path("site", name).mkdir(parents=True)
        write_pictures(
            Path(f"site/{name}/2026-05-04_07-00-00.avi"), [np.zeros((96, width, 3), np.uint8)] * 3, 10
        )
    qs.count(WhiteBoxFinder(), "site", camera="yard", preview="scene.png")
    assert cv2.imread("scene.png").shape == (96, 128, 3)
