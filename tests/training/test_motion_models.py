from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
import quickspot as qs
from made_files import write_coco, write_image
from numpy.testing import assert_array_equal
from quickspot.base import flow as flow_module
from quickspot.base.boxes import iou
from quickspot.base.images import grey_of
from quickspot.labelling.footage import watch
from quickspot.labelling.motion import blobs
from quickspot.labelling.sampling import sample_dataset
from toy_data import QUICK, clutter, draw_flag

LENGTH = 90
STREET = clutter(np.random.default_rng(0), 160, 120)
GRAIN = cv2.GaussianBlur(np.random.default_rng(1).integers(0, 256, (120, 160), np.uint8), (0, 0), 1)


def box_at(number):
    x, y = round(62 + 50 * np.sin(number / 9)), round(38 + 28 * np.cos(number / 7))
    return np.array([x, y, x + 33, y + 44])


def flag_frame(number):
    image = STREET.copy()
    draw_flag(image, box_at(number))
    image[0, 0] = number
    return image


def true_flow(number):
    flow, (x1, y1, x2, y2) = np.zeros((120, 160, 2), np.float32), box_at(number)
    flow[y1:y2, x1:x2] = (box_at(number) - box_at(number - 1))[:2]
    return flow


def hidden_frame(number):
    """An object that looks like its background, so that only motion shows it."""
    image, (x1, y1, x2, y2) = GRAIN.copy(), box_at(number)
    image[y1:y2, x1:x2] = GRAIN[::-1][:44, :33]
    return image


def dataset_of(frame_at, flow_at=lambda number: None):
    images = [
        qs.LabelledImage(frame_at(number), box_at(number)[None], frame=number, flow=flow_at(number))
        for number in range(40)
    ]
    return qs.Dataset(images, in_time_order=True)


def is_right(found, number):
    return len(found) == 1 and iou(found.xyxy, box_at(number)[None]).item() > 0.5


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A folder of frames, the same as a lossless video, and their labels."""
    folder = tmp_path_factory.mktemp("clip")
    writer = cv2.VideoWriter(str(folder / "clip.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 25, (160, 120))
    for number in range(LENGTH):
        writer.write(flag_frame(number))
        write_image(folder / "frames" / f"{number}.png", flag_frame(number))
    writer.release()
    write_coco(folder / "labels.json", {number: [box_at(number).tolist()] for number in range(LENGTH)})
    return folder


@pytest.fixture(scope="module")
def mixed(clip):
    dataset = qs.read_dataset(clip / "labels.json", source=clip / "clip.avi", frames=":70:2")
    return qs.train(dataset, qs.Trees(features=("haar", "hog", "mbh", "background"), **QUICK))


@pytest.fixture
def flow_pairs(monkeypatch):
    """The numbers of the frames between which flow is measured."""
    pairs, measure = [], flow_module.ESTIMATORS["dis"]

    def recorded(frame, previous):
        pairs.append((int(previous[0, 0]), int(frame[0, 0])))
        return measure(frame, previous)

    monkeypatch.setitem(flow_module.ESTIMATORS, "dis", recorded)
    return pairs


@pytest.mark.parametrize("source", ["clip.avi", "frames"])
def test_training_and_adapting_take_flow_from_the_neighbouring_frame(clip, source, flow_pairs):
    dataset = qs.read_dataset(clip / "labels.json", source=clip / source, frames="::30")
    footage = sample_dataset(dataset, quietly, "dis")
    assert [image.prepared_flow is not None for image in footage.images] == [False, True, True]
    assert flow_pairs == [(29, 30), (59, 60)]
    first, *later = watch(clip / source, "::30", quietly, [], with_previous=True).shots
    assert first.previous is None
    np.testing.assert_array_equal(
        [
            cv2.absdiff(shot.previous, frame.image).mean() < 4
            for shot, frame in zip(later, qs.read_frames(clip / source, "29:60:30"), strict=True)
        ],
        [True, True],
    )


def test_picked_frames_get_flow_from_their_neighbours(clip, mixed, flow_pairs):
    results = list(qs.detect_sources(mixed, clip / "clip.avi", frames=":61:30"))
    assert [is_right(found, frame.number) for frame, found in results] == [True] * 3
    assert flow_pairs == [(29, 30), (59, 60)]


def test_a_still_is_detected_by_appearance(mixed, flow_pairs):
    assert all(is_right(mixed.detect(flag_frame(number)), number) for number in range(72, 90, 3))
    assert not mixed.detect(STREET)
    assert not flow_pairs


def test_after_dropped_frames_flow_comes_from_the_previous_one(mixed, flow_pairs):
    stream = mixed.stream()
    for number in (70, 78, 86):
        assert is_right(stream.detect(flag_frame(number), previous=flag_frame(number - 1)), number)
    assert flow_pairs == [(69, 70), (77, 78), (85, 86)]


def test_an_object_that_stops_stays_detected(mixed):
    stream = mixed.stream()
    for number in [*range(60, 80), *[80] * 30]:
        found = stream.detect(flag_frame(number))
    assert is_right(found, 80)


def test_a_frame_buffer_may_be_reused(mixed):
    fresh, reusing = mixed.stream(min_confidence=0), mixed.stream(min_confidence=0)
    buffer = np.empty((120, 160), np.uint8)
    for number in range(4):
        buffer[:] = flag_frame(number)[..., 1]
        assert_array_equal(reusing.detect(buffer).score, fresh.detect(buffer.copy()).score)


def test_a_stream_starts_afresh_at_another_size(mixed):
    stream, large = mixed.stream(), cv2.resize(flag_frame(5), None, fx=2, fy=2)
    stream.detect(flag_frame(4))
    assert_array_equal(stream.detect(large).xyxy, mixed.detect(large).xyxy)


def test_motion_is_for_the_later_stages_and_its_method_is_saved(mixed, tmp_path):
    mixed.save(tmp_path / "model.qs")
    loaded = qs.load(tmp_path / "model.qs")
    stages = loaded.record.model.branches[0].stages
    assert ["mbh" in stage.classifier.channels.names for stage in stages] == [False, True, True]
    assert loaded.camera.flow == "dis"


def test_a_model_without_motion_features_measures_no_flow(mixed, clip, flow_pairs):
    dataset = qs.read_dataset(clip / "labels.json", source=clip / "clip.avi", frames="::30")
    sample_dataset(dataset, quietly, qs.Trees(fixed_camera=True).flow_in_use)
    model = replace(mixed.record.model, camera=replace(mixed.camera, flow=None))
    assert list(
        qs.detect_sources(qs.Detector(mixed.record.with_model(model)), clip / "clip.avi", frames=":3")
    )
    assert not flow_pairs


def test_adapting_keeps_the_motion_features_working(clip, mixed, monkeypatch):
    greys = np.array([grey_of(frame.image)[::3, ::3] for frame in qs.read_frames(clip / "clip.avi")], int)
    pairs, measure = set(), flow_module.ESTIMATORS["dis"]

    def recorded(frame, previous):
        # Adapting holds frames as JPEG, which blurs the number in their corner.
        pairs.add(tuple(((greys - each[::3, ::3]) ** 2).sum((1, 2)).argmin() for each in (previous, frame)))
        return measure(frame, previous)

    monkeypatch.setitem(flow_module.ESTIMATORS, "dis", recorded)
    monkeypatch.setattr(blobs, "pans", lambda frames: False)  # it measures flow between distant frames
    adapted = qs.adapt(mixed, clip / "clip.avi", frames="1:70:2")
    assert adapted.camera.flow == "dis"
    assert pairs == {(number - 1, number) for number in range(1, 70, 2)}
    stream = adapted.stream()
    assert all(is_right(stream.detect(flag_frame(number)), number) for number in range(70, 80))


@pytest.mark.parametrize(("family", "flow"), [("mbh", "dis"), ("imh", "given")])
def test_motion_alone_finds_a_camouflaged_object(family, flow):
    def own(number):
        return true_flow(number) if flow == "given" else None

    dataset = dataset_of(hidden_frame, lambda number: partial(own, number) if flow == "given" else None)
    detector = qs.train(dataset, qs.Trees(features=(family,), flow=flow, **QUICK))
    stream = detector.stream()
    assert not stream.detect(hidden_frame(49))
    right = [is_right(stream.detect(hidden_frame(n), flow=own(n)), n) for n in range(50, 70)]
    assert sum(right) >= 17


def test_evaluation_uses_the_images_own_flow(mixed, flow_pairs):
    assert qs.evaluate(dataset_of(flag_frame, true_flow), mixed).best_f == 1
    assert not flow_pairs


@pytest.mark.parametrize(
    ("flow", "error", "message"),
    [
        (np.zeros((60, 80, 2)), ValueError, "the flow is 80x60, but its frame is 160x120"),
        (np.zeros((120, 160)), ValueError, r"shaped \(H, W, 2\)"),
        (np.full((120, 160, 2), np.inf), ValueError, "finite"),
        ("flow.npy", TypeError, "array of numbers"),
    ],
)
def test_a_wrong_flow_is_named(mixed, flow, error, message):
    with pytest.raises(error, match=message):
        mixed.stream().detect(flag_frame(0), flow=flow)
    with pytest.raises(error, match=f"frame 0: .*{message}"):
        qs.train(dataset_of(flag_frame, lambda _: flow), qs.Trees(features=("mbh",)))


def test_training_needs_some_flow():
    with pytest.raises(ValueError, match="flow must be one of dis, farneback"):
        qs.Trees(flow="lucas")
    with pytest.raises(ValueError, match="motion features need frames that follow each other"):
        qs.train(dataset_of(flag_frame), qs.Trees(features=("mbh",), flow="given"))
