import csv
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
import quickspot as qs
from made_files import moving_box, white_boxes, write_coco, write_image, write_text, write_video
from quickspot.base.flow import ESTIMATORS
from quickspot.cli import main
from quickspot.detection.geometry.grid import grid_boxes
from quickspot.model.camera import Camera, GroundPlane
from quickspot.study import runs
from quickspot.study.compare import DEMO
from quickspot.study.plan import SetSpec, read_study
from quickspot.study.sets import StudySet
from quickspot.training.selectors.online import selectors_of
from toy_camera import boxes_in, footage, write_frames
from toy_data import photos

STUDY = """
title = "<i>Flags</i>"
seeds = [0, 1]
settings = { selectors = 3, weak_per_selector = 2, pool = 40, positives = 60, negatives = 100, held_out = 0 }

[sets.a]
annotations = "flags.json"
frames = ":6"

[sets.b]
annotations = "flags.json"
frames = "6:"

[[experiments]]
name = "=1+1"
method = "selectors"
train = "a"
test = "b"
settings = { hard_negatives = 0, overlap = 0.85 }
grid = { features = ["haar", "hog"] }
"""


@pytest.fixture
def study(tmp_path):
    boxes = {}
    for number, image in enumerate(photos(10).images):
        boxes[write_image(tmp_path / f"{number}.png", image.source).name] = image.boxes.tolist()
    write_coco(tmp_path / "flags.json", boxes)
    return write_text(tmp_path / "study.toml", STUDY)


@pytest.fixture
def trainings(monkeypatch):
    """The features and the seed of each training."""
    calls = []

    def train(dataset, settings, seed):
        calls.append((*settings.features, seed))
        return qs.train(dataset, settings, seed=seed)

    monkeypatch.setattr(runs, "train", train)
    return calls


def rows_in(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_the_tables_hold_what_evaluate_gives_each_seed(study, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["compare", str(study), "-o", str(out)]) == 0
    assert "features=hog" in capsys.readouterr().out
    each, table = rows_in(out / "runs.csv"), rows_in(out / "table.csv")
    test = qs.read_dataset(tmp_path / "flags.json", frames="6:")
    figures = [qs.evaluate(test, qs.load(out / row["model"])).ap for row in each]
    assert [float(row["ap"]) for row in each] == pytest.approx(figures, abs=1e-5)
    assert len({row["model"] for row in each}) == 4
    assert float(table[1]["ap"]) == pytest.approx(np.mean(figures[2:]), abs=1e-5)
    assert float(table[1]["ap_sd"]) == pytest.approx(np.std(figures[2:], ddof=1), abs=1e-5)
    assert {row["experiment"] for row in table + each + rows_in(out / "curves.csv")} == {"'=1+1"}
    assert "&lt;i&gt;Flags" in (out / "report.html").read_text(encoding="utf-8")


def test_only_unfinished_or_changed_work_is_done_again(study, tmp_path, trainings):
    def interrupt(step, done, total):
        if done == 3:
            raise KeyboardInterrupt

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        qs.compare(study, out, progress=interrupt)
    next((out / "cache").glob("*.json")).write_text('{"curve": ')
    assert [len(row.runs) for row in qs.compare(study, out).rows] == [2, 2]
    assert trainings == [("haar", 0), ("hog", 0), ("haar", 1), ("hog", 1)]

    write_text(study, STUDY.replace("[0, 1]", "[0]").replace('"hog"', '"lbp"').replace('"6:"', '"7:"'))
    assert {row.runs[0].curve.images for row in qs.compare(study, out).rows} == {3}
    labels = json.loads((tmp_path / "flags.json").read_text())
    labels["annotations"][0]["bbox"][0] += 1
    write_text(tmp_path / "flags.json", json.dumps(labels))
    qs.compare(study, out)
    assert trainings[4:] == [("lbp", 0), ("haar", 0), ("lbp", 0)]


def test_an_executor_gives_the_serial_study_and_its_failures(study, tmp_path, trainings):
    text = STUDY.replace('"hog"', '"mbh"').replace('test = "b"', 'test = ["a", "b"]')
    write_text(study, text.replace("overlap = 0.85", 'overlap = 0.85, flow = "given"'))
    serial = qs.compare(study, tmp_path / "serial")
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        trainings.clear()
        spread = qs.compare(study, tmp_path / "spread", executor=executor)
    assert not trainings
    assert spread.failures == serial.failures != ()
    assert rows_in(tmp_path / "spread/curves.csv") == rows_in(tmp_path / "serial/curves.csv")
    models = [{file.name for file in (tmp_path / out).glob("cache/*.qs")} for out in ("serial", "spread")]
    assert models[0] == models[1] != set()


def test_a_failed_run_is_named_and_the_others_are_kept(study, tmp_path):
    text = STUDY.replace("[0, 1]", "[0]").replace('"hog"', '"mbh"')
    write_text(study, text.replace("overlap = 0.85", 'overlap = 0.85, flow = "given"'))
    comparison = qs.compare(study, tmp_path / "out")
    assert [row.label for row in comparison.rows] == ["features=haar"]
    assert "features=mbh" in comparison.failures[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "'seed' cannot be a key of the study; did you mean 'seeds'"),
        ('frames = "6:"', 'frame = "6:"', r"'frame' cannot be a key of \[sets.b\]"),
        ("grid", "gird", "'gird' cannot be a key of experiment 1"),
        ("features", "feature", "'feature' cannot be a setting of selectors"),
        ("pool", "pol", "did you mean 'pool'"),
        ('"hog"', '"hoog"', "features must be among"),
        ("pool = 40", "pool = 4.5", "pool must be a whole number"),
        ('test = "b"', 'test = ["b", "c"]', "'c' cannot be a test set"),
        ('test = "b"', "test = []", "empty list"),
        ('train = "a"', "", "training set of .* is missing"),
        ('train = "a"', 'train = "a"\nadapt = "scene"', "needs a clip"),
        ('frames = "6:"', "frames = 6", "must be text"),
        ('frames = "6:"', 'source = "absent"', r"\[sets.b\]: .*absent: no such file"),
        ('frames = "6:"', 'clip_model = "person"', "has clip_model but no clip"),
        ('frames = "6:"', 'ground_plane = "clip"', "give clip_annotations or clip_model"),
        ("seeds =", 'extends = "study.toml"\nseeds =', "extends a study itself"),
        ("[0, 1]", "[true]", "seeds must be"),
        ("[0, 1]", "[0, 1", "not valid TOML"),
    ],
)
def test_a_slip_is_named_before_any_training(study, tmp_path, trainings, old, new, message):
    with pytest.raises((ValueError, OSError), match=message):
        qs.compare(write_text(study, STUDY.replace(old, new)), tmp_path / "out")
    assert not trainings and not (tmp_path / "out").exists()


def test_another_folder_s_files_are_not_overwritten(study, tmp_path):
    mine = write_text(tmp_path / "table.csv", "mine")
    with pytest.raises(FileExistsError, match="no study's folder"):
        qs.compare(study, tmp_path)
    assert mine.read_text() == "mine"


def test_a_converted_video_keeps_its_boxes_on_its_objects(tmp_path):
    write_video(tmp_path / "clip.avi")
    write_coco(tmp_path / "truth.json", {frame: [moving_box(frame)] for frame in range(10)})
    spec = SetSpec("truth.json", "clip.avi", frames="3::2", grey=True, object_height=64, clip="clip.avi")
    converted = StudySet(replace(spec, clip_frames="2:9:3"), tmp_path, tmp_path / "scratch")
    dataset = converted.dataset
    for frame, image, pixels in zip((3, 5, 7, 9), dataset.images, dataset.pixels(range(4)), strict=True):
        assert white_boxes(pixels) == image.boxes.tolist() == [[2 * edge for edge in moving_box(frame)]]
    starts = [white_boxes(frame.image)[0][0] for frame in qs.read_frames(*converted.clip)]
    assert starts == [2 * moving_box(frame)[0] for frame in (2, 5, 8)]


def test_a_study_extends_another(study, tmp_path):
    text = 'extends = "study.toml"\nseeds = [7]\nsettings = { pool = 50 }'
    plan = read_study(write_text(tmp_path / "larger.toml", text))
    assert plan.seeds == (7,)
    assert [(trial.settings.pool, trial.settings.selectors) for trial in plan.trials] == [(50, 3)] * 2


@pytest.fixture
def camera_set(tmp_path):
    """Frames 40 to 45 to test on, whose labels are too large, and earlier ones as the clip."""
    write_frames(tmp_path / "clip", footage(range(46)))
    write_coco(tmp_path / "truth.json", {frame: boxes_in(frame).tolist() for frame in range(40)})
    write_coco(tmp_path / "test.json", {frame: (2 * boxes_in(frame)).tolist() for frame in range(40, 46)})
    return SetSpec("test.json", "clip", ground_plane="clip", clip="clip", clip_frames=":40:2")


@pytest.mark.parametrize("labels", [{"clip_annotations": "truth.json"}, {"clip_model": "flag.qs"}])
def test_a_labelled_clip_gives_the_ground_plane_and_is_adapted_to(
    camera_set, tmp_path, flag_detector, flag_selectors, labels
):
    flag_detector.save(tmp_path / "flag.qs")
    test = StudySet(replace(camera_set, **labels), tmp_path, tmp_path / "scratch")
    assert [image.frame for image in test.labelled_clip.images] == list(range(0, 40, 2))
    assert test.camera.plane.relative_height(boxes_in(43)) == pytest.approx(1, abs=0.1)
    before = selectors_of(flag_selectors.record.model).tallies
    after = selectors_of(runs._adapted(flag_selectors, test, False, 0).record.model).tallies
    assert after.sum() > before.sum()


def test_stored_flow_is_measured_once_and_is_the_frames_own(camera_set, tmp_path, monkeypatch):
    test = StudySet(replace(camera_set, grey=True), tmp_path, tmp_path / "scratch")
    expected = qs.optical_flow(*test.dataset.pixels([4, 5]))
    test.with_flow("dis")
    monkeypatch.setitem(ESTIMATORS, "dis", None)
    first, *_, last = test.with_flow("dis").images
    assert first.flow is None and np.array_equal(last.own_flow(), expected)


def test_the_counted_windows_are_those_that_the_core_scores(flag_selectors):
    model = flag_selectors.record.model
    classifier, levels = model.branches[0].stages[0].classifier, model.branches[0].levels_per_octave
    keeps_all = replace(
        classifier, rejection_thresholds=np.full_like(classifier.rejection_thresholds, -1)
    ).compile()
    tiles = classifier.window.compile().pyramid((200, 150), (40, 80), levels)
    scored, _ = keeps_all.scan(qs._core.Frame(photos(1).images[0].source, True), tiles)
    assert sum(map(len, grid_boxes(model, (200, 150), (40, 80)))) == len(scored)
    camera = Camera(200, 150, GroundPlane(0, 0.5, 0, 0.9, 1.1))
    allowed = np.vstack(list(grid_boxes(replace(model, camera=camera), (200, 150), (40, 80))))
    # The core allows for a plane that is 3 px off.
    heights, expected = allowed[:, 3] - allowed[:, 1], allowed[:, 3] / 2
    assert len(allowed) and np.allclose(heights, expected, rtol=0.1, atol=3.31)


@pytest.mark.parametrize(
    "path", [DEMO, *Path(__file__).parents[2].glob("benches/studies/*.toml")], ids=lambda p: p.stem
)
def test_the_project_s_studies_are_valid_and_use_all_their_sets(path):
    study = read_study(path)
    assert {name for trial in study.trials for name in (trial.train, trial.test)} == set(study.sets)
