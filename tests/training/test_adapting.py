"""Adapting with no labels: what is learnt and named, and how a stream copes with what changes afterwards."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
import quickspot as qs
from made_files import write_pictures
from quickspot.base.boxes import iou, sizes
from quickspot.cli import main
from quickspot.demo.clip import street_frames
from quickspot.tasks.footage import without_guesses
from toy_camera import SCENE, SIZE, box_at, boxes_in, film, picture, traffic

LINE = (160, 0, 160, 240)


def crates_in(frame):
    return np.array(
        [[(x := 5 + (7 * frame + shift) % 240), y, x + 70, y + 26] for y, shift in ((8, 0), (170, 99))], float
    )


def with_crates(image, boxes):
    image = image.copy()
    for x1, y1, x2, y2 in boxes.astype(int):
        image[y1:y2, x1:x2] = (20, 220, 240)
        image[y1 + 4 : y2 - 4, x1 + 6 : x2 - 6 : 8] = 0
    return image


def crates(frame):
    return with_crates(SCENE, crates_in(frame))


def find_crates(image):
    mask = cv2.inRange(image, (0, 190, 210), (70, 255, 255))
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    x, y, width, height, area = cv2.connectedComponentsWithStats(mask)[2][1:].T
    return np.column_stack([x, y, x + width, y + height])[(area > 1200) & (width > 2 * height)]


def mixed(frame):
    return with_crates(picture(boxes_in(frame)[1:2]), crates_in(frame)[:1])


def recall(detector, draw, truth=boxes_in, frames=range(100, 130)):
    """Of the objects, with each box too many counted against it."""
    stream, right, total = detector.stream(), 0, 0
    for frame in frames:
        hits = iou(truth(frame), stream.detect(draw(frame)).xyxy) > 0.5
        right, total = right + hits.any(axis=1).sum() - (~hits.any(axis=0)).sum(), total + len(hits)
    return right / total


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("adapting")


@pytest.fixture(scope="module")
def adapted(flag_detector, folder):
    return qs.adapt(flag_detector, film(folder / "flags.avi"))


def noisy(image, sigma):
    return (
        (image + np.random.default_rng(int(image.sum())).normal(0, sigma, (*image.shape[:2], 1)))
        .clip(0, 255)
        .astype(np.uint8)
    )


@pytest.mark.parametrize(
    "light",
    [
        lambda image: noisy(0.25 * image, 2),
        lambda image: noisy(0.35 * image + 125, 2),
        lambda image: cv2.cvtColor(noisy(0.6 * image, 4), cv2.COLOR_BGR2GRAY),
    ],
    ids=["dusk", "fog", "infrared"],
)
def test_another_light_is_normalised(adapted, light):
    assert recall(adapted, lambda frame: light(traffic(frame))) > 0.85


@pytest.mark.parametrize("gone_at", [20, 21, 22])  # full detections may be three frames apart
def test_a_steady_object_has_its_box_in_every_frame_until_it_is_gone(adapted, gone_at):
    stream = without_guesses(adapted).stream()
    for frame in range(gone_at):
        box = np.array([box_at(60 + 6 * frame, 200)])
        overlaps = iou(box, stream.detect(picture(box)).xyxy)[0]
        assert frame < 3 or (len(overlaps) == 1 and overlaps[0] > 0.7)
    assert not len(stream.detect(SCENE))


def test_a_knock_leaves_no_false_motion(adapted):
    stream = adapted.stream()
    for frame in range(20):
        shift = np.array([6, -4]) * (frame >= 10)
        move = np.column_stack([np.eye(2), shift])
        found = stream.detect(cv2.warpAffine(traffic(frame), move, SIZE, borderMode=cv2.BORDER_REPLICATE))
        assert frame < 3 or not len(stream.unexplained)
    assert (iou(boxes_in(19) + np.tile(shift, 2), found.xyxy).max(axis=1) > 0.6).all()


def test_motion_that_the_model_does_not_find_is_reported_and_doubted(adapted, folder):
    stream = adapted.stream()
    for frame in range(10):
        stream.detect(mixed(frame))
    assert iou(crates_in(9)[:1], stream.unexplained).round(0).tolist() == [[1]]
    doubts = [
        {row.doubt for row in qs.count(adapted, film(folder / "count.avi", draw, range(100)), LINE).rows}
        for draw in (traffic, mixed)
    ]
    assert doubts == [{""}, {"unexplained"}]


def test_other_traffic_is_neither_learnt_nor_doubted(flag_detector, folder):
    adapted = qs.adapt(flag_detector, video := film(folder / "mixed.avi", mixed, range(100)))
    assert adapted.classes == flag_detector.classes and "unlike any flag" in " ".join(adapted.notes)
    assert recall(adapted, mixed, lambda frame: boxes_in(frame)[1:2]) > 0.9
    assert not any(row.doubt for row in qs.count(adapted, video, LINE).rows)


@pytest.mark.parametrize(("name", "is_learnt"), [("car", True), ("flag", False)])
def test_a_car_may_be_wider_than_those_that_the_base_finds(flag_detector, folder, name, is_learnt):
    def draw(frame):
        x = 3 + 7 * frame % 255
        return with_crates(picture(boxes_in(frame)[1:2]), np.array([[x, 8, x + 60, 30]]))

    record = flag_detector.record
    base = qs.Detector(replace(record, label=name, base=replace(record.base, classes=(name,))))
    notes = qs.adapt(base, film(folder / f"wide {name}.avi", draw, range(73))).notes
    assert ("is unlike any" not in " ".join(notes)) == is_learnt


def test_what_the_base_cannot_find_is_an_object(flag_detector, folder, capsys):
    flag_detector.save(base := folder / "base.qs")
    assert (
        main(["adapt", str(base), str(film(folder / "crates.avi", crates)), "-o", str(folder / "c.qs")]) == 0
    )
    said = capsys.readouterr()
    assert "`object`" in said.err and "of the scene's motion" in said.err and "precision" not in said.out
    assert cv2.imread(str(folder / "c.samples.jpg")) is not None
    adapted = qs.load(folder / "c.qs")
    assert adapted.classes == ("object",) and adapted.camera.traffic.explained > 0.85
    assert recall(adapted, crates, crates_in) > 0.85
    assert qs.adapt(
        adapted, folder / "flags.avi" if (folder / "flags.avi").exists() else film(folder / "flags.avi")
    ).classes == ("flag",)


def test_a_teacher_names_what_moves_from_a_few_frames(flag_detector, folder):
    asked = []

    def teacher(image):
        asked.append(image)
        return find_crates(image)

    adapted = qs.adapt(
        flag_detector, film(folder / "taught.avi", mixed, range(100)), teacher=teacher, label="crate"
    )
    assert adapted.classes == ("crate",) and len(asked) == 32
    assert recall(adapted, mixed, lambda frame: crates_in(frame)[:1]) > 0.85


def test_a_new_class_of_which_too_few_are_seen_is_an_error(flag_detector, folder):
    video = film(
        folder / "one crate.avi", lambda frame: with_crates(SCENE, crates_in(frame)[: int(frame < 10)])
    )
    with pytest.raises(ValueError, match=r"only \d+ objects were seen.*longer recording"):
        qs.adapt(flag_detector, video, teacher=find_crates, label="crate")


def test_a_teacher_must_fit(flag_detector, folder):
    with pytest.raises(ValueError, match="none of the classes flag"):
        qs.adapt(flag_detector, folder, teacher=qs.load("person"))
    with pytest.raises(TypeError, match="a teacher is a Detector or a function"):
        qs.adapt(flag_detector, folder, teacher="person")


def test_a_folder_of_day_and_night_is_learnt_as_both(tmp_path):
    def night(frame):
        image = (0.2 * SCENE[::-1]).astype(np.uint8)
        for x1, y1, x2, y2 in boxes_in(frame).astype(int):
            image[y1:y2, x1:x2] = 120
        return image

    film(tmp_path / "1.avi"), film(tmp_path / "2.avi", night)
    numbers = [image.frame for image in qs.find_movers(tmp_path).images if len(image.boxes) > 1]
    assert np.bincount(np.array(numbers) // 40).min() > 30 < 70 < max(numbers)


def test_blobs_are_the_model_where_objects_have_no_look(tmp_path):
    def truth(frame):
        return np.array([[x := 9 * (frame % 30), 0, x + 60, 150 + 20 * (frame // 30 % 4)]], float)

    def draw(frame):
        image, (x1, y1, x2, y2) = SCENE.copy(), truth(frame)[0].astype(int)
        image[y1:y2, x1:x2] ^= 128
        return image

    qs.adapt(qs.load("person").only("person"), film(tmp_path / "a.avi", draw, range(90))).save(
        tmp_path / "a.qs"
    )
    detector = qs.load(tmp_path / "a.qs")
    assert detector.camera.traffic.blobs_are_objects and detector.classes == ("object",)
    assert recall(detector, draw, truth) > 0.85


def test_a_child_is_sought_though_the_clip_had_none(flag_detector, folder):
    record = flag_detector.record
    people = qs.Detector(replace(record, label="person", base=replace(record.base, classes=())))
    x1, y1, x2, y2 = box_at(160, 235)
    child = np.array([[160 - 0.3 * (x2 - x1), y2 - 0.6 * (y2 - y1), 160 + 0.3 * (x2 - x1), y2]])
    assert (
        recall(qs.adapt(people, film(folder / "adults.avi")), lambda _: picture(child), lambda _: child) > 0.9
    )


def test_a_model_of_several_groups_keeps_its_classes(tmp_path):
    video = write_pictures(
        tmp_path / "street.avi", [picture for picture, _ in islice(street_frames(0), 30)], fps=10
    )
    street = qs.load("street")
    adapted = qs.adapt(street, video)
    assert adapted.classes == street.classes and adapted.camera.traffic.explained > 0.6
    stream = adapted.stream()
    found = [stream.detect(frame.image) for frame in qs.read_frames(video)]
    # The cars on the road keep their own shape.
    widths, heights = np.vstack(
        [sizes(each.xyxy[(each.class_id == 1) & (each.xyxy[:, 3] < 200)]) for each in found]
    ).T
    assert (widths > 1.3 * heights).sum() > len(found)


def test_every_row_of_a_model_that_explains_little_is_doubted(adapted, folder):
    camera = replace(adapted.camera, traffic=replace(adapted.camera.traffic, explained=0.6))
    poor = adapted.with_model(replace(adapted.record.model, camera=camera))
    assert {row.doubt for row in qs.count(poor, film(folder / "poor.avi"), LINE).rows} == {"unexplained"}
