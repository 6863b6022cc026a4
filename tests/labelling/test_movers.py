from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import quickspot as qs
from quickspot.base.boxes import cover, iou
from quickspot.cli import main
from quickspot.datasets.discovery import is_footage
from quickspot.labelling import footage as reading
from quickspot.labelling import segments
from toy_camera import LENGTH, SCENE, SIZE, box_at, boxes_in, film, footage, picture, traffic
from toy_data import QUICK, QUICK_SELECTORS

TREES = qs.Trees(fixed_camera=True, **QUICK)


def noisy(image, frame, sigma=10):
    return (image + np.random.default_rng(frame).normal(0, sigma, image.shape)).clip(0, 255).astype(np.uint8)


def flickering(image, frame):
    return cv2.convertScaleAbs(image, alpha=(0.6, 1.0, 1.3)[frame % 3], beta=(0, 15)[frame % 2])


def lamp(image, frame):
    return cv2.circle(image.copy(), (280, 30), 14, (255, 255, 255), -1) if frame % 5 == 0 else image


def shaken(image, frame):
    return np.roll(image, np.random.default_rng(frame).integers(-1, 2, 2), axis=(0, 1))


def with_foliage(image, frame):
    leaves = cv2.resize(np.random.default_rng(0).integers(0, 200, (14, 34, 3), np.uint8), None, fx=3, fy=3)
    gust, image = 3 * (frame % 7 == 0), image.copy()
    image[4:40, 100:190] = leaves[:36, gust : 90 + gust]
    return image


def with_cloud(image, frame):
    shade = cv2.circle(np.ones(image.shape), (6 * frame, 30), 18, (0.6, 0.6, 0.6), -1)
    return (image * shade).astype(np.uint8)


def with_shadows(frame):
    shade = np.ones(SCENE.shape)
    for x1, y1, x2, y2 in boxes_in(frame).astype(int):
        shade[(y1 + y2) // 2 : y2, x2 : 2 * x2 - x1] = 0.6
    return traffic(frame, (SCENE * shade).astype(np.uint8))


def overlaps(dataset, truth=boxes_in):
    return np.concatenate([iou(image.boxes, truth(image.frame)).max(axis=1) for image in dataset.images])


def is_ignored(box, image):
    return cover(np.array([box], float), image.ignore).max(initial=0) > 0.7


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return film(tmp_path_factory.mktemp("movers") / "clip.avi")


@pytest.mark.parametrize("nuisance", [None, noisy, flickering, lamp, shaken, with_foliage, with_cloud])
def test_the_samples_are_the_objects(tmp_path, nuisance):
    video = film(tmp_path / "a.avi", lambda n: nuisance(traffic(n), n) if nuisance else traffic(n))
    fits = overlaps(qs.find_movers(video))
    assert len(fits) > 2 * LENGTH and fits.min() > 0.5 and fits.mean() > 0.8


def test_shadows_are_left_out_of_the_boxes(tmp_path):
    fits = overlaps(qs.find_movers(film(tmp_path / "a.avi", with_shadows)))
    assert len(fits) > 2 * LENGTH and fits.mean() > 0.8


@pytest.mark.parametrize("nuisance", [None, noisy, flickering, lamp, shaken, with_foliage])
def test_a_scene_in_which_nothing_moves_is_refused(tmp_path, nuisance):
    with pytest.raises(ValueError, match=r"nothing (moves|travels)"):
        qs.find_movers(film(tmp_path / "a.avi", lambda n: nuisance(SCENE, n) if nuisance else SCENE))


def test_a_few_large_blobs_among_many_specks_are_leaves(tmp_path):
    def glinting(frame):
        image, random = SCENE.copy(), np.random.default_rng(frame)
        for side in [7] * 14 + [16] * (frame % 2):
            x, y = random.integers(60, 180, 2)
            image[y : y + side, x : x + side] = 255
        return image

    with pytest.raises(ValueError, match=r"only \d whole, isolated objects"):
        qs.find_movers(film(tmp_path / "a.avi", glinting, range(80)))


def test_a_moving_camera_and_too_few_frames_are_refused(tmp_path, clip):
    def panning(frame):  # of so little contrast that few pixels change much
        return np.roll(traffic(frame) // 5, 2 * frame, axis=1)

    with pytest.raises(ValueError, match="is the camera fixed"):
        qs.find_movers(film(tmp_path / "a.avi", panning))
    with pytest.raises(ValueError, match="too few frames"):
        qs.find_movers(clip, frames=":5")
    with pytest.raises(ValueError, match="none in 90:"):
        qs.find_movers(clip, frames="90:")


def test_what_is_no_sample_but_may_be_an_object_is_ignored(tmp_path):
    def others(frame):
        cut = [box_at(2, 60 + 17 * frame % 170)]
        parked = [box_at(300, 40)]
        leaves = [box_at(303, 150)] if frame < 26 else []
        return cut + parked + leaves

    dataset = qs.find_movers(film(tmp_path / "a.avi", lambda n: picture(others(n), traffic(n))))
    assert len(overlaps(dataset)) > 1.5 * LENGTH and overlaps(dataset).min() > 0.5
    for image in dataset.images:
        assert [box for box in others(image.frame) if not is_ignored(np.clip(box, 0, None), image)] == []


def test_each_lane_has_its_own_look_and_a_pair_in_it_is_no_sample(tmp_path):
    def wide(frame):
        return np.array([[(x := 10 + (6 * frame + start) % 240), 6, x + 56, 30] for start in (0, 120)], float)

    def pair(frame):
        return [box_at(250 - 6 * (frame - 60) + step, 150) for step in (0, 34)] if 60 <= frame < 80 else []

    def truth(frame):
        return np.vstack([wide(frame), *([] if pair(frame) else [boxes_in(frame)[1]])])

    film(tmp_path / "a.avi", lambda n: picture([*truth(n), *pair(n)]), range(120))
    dataset = qs.find_movers(tmp_path / "a.avi")
    rows = np.concatenate([image.boxes[:, 3] for image in dataset.images])
    assert (rows < 40).sum() > 150 and (rows > 100).sum() > 60 and overlaps(dataset, truth).min() > 0.5
    assert all(is_ignored(box, image) for image in dataset.images for box in pair(image.frame))


def test_slow_plain_objects_seen_from_above(tmp_path):
    def truth(frame):
        return np.array([[20 + frame, row, 60 + frame, row + 24] for row in (30, 110, 190)], float)

    def draw(frame):
        image = np.full_like(SCENE, 130)
        for (x1, y1, x2, y2), grey in zip(truth(frame).astype(int), (20, 90, 220), strict=True):
            image[y1:y2, x1:x2] = grey
        return image

    fits = overlaps(qs.find_movers(film(tmp_path / "a.avi", draw, range(150))), truth)
    assert len(fits) > 400 and fits.min() > 0.7


def test_quick_objects_at_a_steady_beat_are_no_lamps(tmp_path):
    def truth(frame):
        return np.array([box_at(40 + 45 * (frame % 6), 150)], float)

    fits = overlaps(qs.find_movers(film(tmp_path / "a.avi", lambda n: picture(truth(n), SCENE))), truth)
    assert len(fits) > 30 and fits.min() > 0.7


def test_folders_of_clips_and_of_grey_frames(tmp_path):
    for name, frames in {"9.avi": range(20), "10.avi": range(20, 40)}.items():
        film(tmp_path / name, frames=frames).with_suffix(".json").write_text("{}")
    (tmp_path / "11.avi").write_text("junk")
    errors = []
    detector = qs.train(tmp_path, TREES, on_error=errors.append)
    assert qs.evaluate(footage(range(50, 70)), detector).f > 0.95
    assert ["11.avi cannot be decoded" in str(error) for error in errors] == [True]

    (tmp_path / "grey").mkdir()
    for frame in range(LENGTH):
        cv2.imwrite(str(tmp_path / f"grey/{frame}.png"), traffic(frame)[..., 1])
    (tmp_path / "grey/found.json").write_text('[{"image_id": 1}]')
    assert is_footage(tmp_path / "grey")
    dataset = qs.find_movers(tmp_path / "grey", frames="4:36", label="flag")
    assert [image.frame for image in dataset.images] == list(range(4, 36))
    assert dataset.label == "flag" and overlaps(dataset).mean() > 0.8


@pytest.mark.parametrize("kind", ["video", "clips", "images"])
def test_a_long_recording_is_watched_in_segments(tmp_path, monkeypatch, kind):
    for name, value in {"MIN_LENGTH": 24, "MAX_LENGTH": 24, "MAX_SEGMENTS": 2}.items():
        monkeypatch.setattr(segments, name, value)

    def draw(frame):  # dusk falls
        return cv2.convertScaleAbs(traffic(frame), alpha=1 - frame / 400)

    if kind == "images":
        for frame in range(160):
            cv2.imwrite(str(tmp_path / f"{frame}.jpg"), draw(frame))
    for start in {"video": [0], "clips": [0, 40, 80, 120], "images": []}[kind]:
        film(tmp_path / f"{start}.avi", draw, range(start, 160 if kind == "video" else start + 40))
    source = tmp_path / "0.avi" if kind == "video" else tmp_path
    dataset = qs.find_movers(source, qs.Trees(features=("mbh",)), frames="10:")
    assert [image.frame for image in dataset.images] == [*range(10, 34), *range(136, 160)]
    assert overlaps(dataset).mean() > 0.8 and all(image.prepared_flow for image in dataset.images)
    assert "2 segments" in dataset.notes[0]


def test_adapting_decodes_only_segments_of_a_long_recording(tmp_path, monkeypatch, flag_detector):
    for name, value in {"MIN_LENGTH": 24, "MAX_LENGTH": 24, "MAX_SEGMENTS": 2}.items():
        monkeypatch.setattr(segments, name, value)
    for start in (0, 40, 80, 120):
        film(tmp_path / f"{start}.avi", frames=range(start, start + 40))
    steps = []
    adapted = qs.adapt(flag_detector, tmp_path, progress=lambda step, *_: steps.append(step))
    assert steps.count("Watching") == 48 and "2 segments" in adapted.notes[0]
    assert adapted.camera.plane and qs.evaluate(footage(range(50, 70)), adapted).f > 0.95


def test_labels_number_the_frames_of_a_folder_of_clips(tmp_path):
    (clips := tmp_path / "clips").mkdir()
    files = [film(clips / f"{start}.avi", frames=range(start, start + 5)) for start in (0, 5, 10)]
    (labels := tmp_path / "gt.txt").write_text("4,1,9,9,20,40,1,-1,-1,-1\n12,1,9,9,20,40,1,-1,-1,-1\n")
    dataset = qs.read_dataset(labels, source=clips)
    expected = [frame.image for frame in qs.read_frames(clips, "3:12:8")]
    labelled = [index for index, image in enumerate(dataset.images) if len(image.boxes)]
    np.testing.assert_array_equal(list(dataset.pixels(labelled)), expected)
    assert dataset.files >= set(map(str, files))
    (found := tmp_path / "found.csv").write_text("source,frame,x1,y1,x2,y2,score\n10.avi,3,8,8,28,48,1\n")
    with pytest.raises(ValueError, match="each clip apart"):
        qs.evaluate(dataset, found)
    files[2].unlink()
    with pytest.raises(ValueError, match="ends after 10 frames, but frame 11 is labelled"):
        list(dataset.pixels(labelled))


@pytest.mark.parametrize(
    "method",
    [
        replace(TREES, features=("haar", "hog", "mbh")),
        qs.Selectors(fixed_camera=True, **QUICK_SELECTORS),
        qs.Chamfer(fixed_camera=True, objects=10, held_out=0),
    ],
    ids=["motion", "selectors", "chamfer"],
)
def test_other_methods_learn_what_moves(clip, method):
    assert qs.evaluate(footage(range(50, 56)), qs.train(clip, method)).best_f > 0.8


def test_large_frames_are_shrunk_and_the_detector_is_not(clip, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PIXELS", 25_000)
    dataset = qs.find_movers(clip)
    assert dataset.full_size == SIZE and dataset.images[0].source.shape == (120, 160, 3)
    detector = qs.train(dataset, replace(TREES, max_height=90))
    assert (detector.camera.width, detector.camera.height) == SIZE
    assert detector.heights[1] == pytest.approx(90) and "max_height=90" in detector.record.settings
    assert qs.evaluate(footage(range(50, 70)), detector).f > 0.95
    assert qs.find_movers(clip, qs.Trees(min_height=20)).full_size is None


def test_a_camera_s_selectors_keep_their_heights_when_adapted_on_shrunk_frames(clip, monkeypatch):
    base = qs.train(footage(range(20)), qs.Selectors(fixed_camera=True, **QUICK_SELECTORS))
    monkeypatch.setattr(reading, "MAX_PIXELS", 25_000)
    adapted = qs.adapt(base, clip)
    assert adapted.classes == ("flag",) and adapted.heights == pytest.approx(base.heights)


def test_a_sheet_shows_each_box():
    dataset = footage(range(5))
    sheet = qs.sample_sheet(dataset)
    tiles = sheet.reshape(2, 98, 12, 98, 3).transpose(0, 2, 1, 3, 4).reshape(24, 98, 98, 3)
    # The flag's pole, and the card beside it.
    assert (tiles[:15, 55, 36] == (30, 20, 90)).all() and (tiles[:15, 60, 56] == (235, 235, 220)).all()
    assert not tiles[15:].any() and qs.sample_sheet(dataset, 4).shape == (98, 4 * 98, 3)


def test_the_command(clip, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    quick = [f"--set={key}={value}" for key, value in QUICK.items()]
    assert main(["train", str(clip), "-o", "m.qs"]) == 1
    assert "add --fixed-camera" in capfd.readouterr().err
    assert main(["train", str(clip), "--fixed-camera", "-o", str(clip)]) == 1
    assert "would overwrite an input" in capfd.readouterr().err

    assert main(["train", str(clip), "--fixed-camera", "--label", "flag", "-o", "m.qs", *quick]) == 0
    assert "Wrote m.samples.jpg" in capfd.readouterr().out and cv2.imread("m.samples.jpg").shape[1] == 12 * 98
    detector = qs.load("m.qs")
    assert detector.label == "flag" and detector.camera.plane
    assert qs.evaluate(footage(range(50, 70)), detector).f > 0.95

    Path("clips").mkdir()
    film(Path("clips/a.avi"))
    assert main(["train", "clips", "--fixed-camera", "-o", "clips/m.qs", *quick]) == 0
    assert sorted(path.name for path in Path("clips").rglob("*")) == [
        "a.avi",
        "m.qs",
        "m.samples",
        "m.samples.jpg",
    ]
