"""Several classes, and several window shapes, in one model."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
import quickspot as qs
import toy_camera
from quickspot.base.boxes import iou
from quickspot.model.camera import Camera, GroundPlane
from quickspot.training.common.classes import without_rare_classes
from toy_data import QUICK

SIZE = (240, 160)
# Each kind's mark, and its width over its height.
KINDS = {"ring": ("o", 1.0), "cross": ("x", 1.0), "post": ("x", 0.35), "wide ring": ("o", 2.8)}


def draw(pixels, box, mark):
    x1, y1, x2, y2 = np.round(box).astype(int).tolist()
    cv2.rectangle(pixels, (x1, y1), (x2 - 1, y2 - 1), (235, 235, 235), -1)
    cv2.rectangle(pixels, (x1, y1), (x2 - 1, y2 - 1), (10, 10, 10), 2)
    if mark == "o":
        axes = (x2 - x1) // 4, (y2 - y1) // 4
        cv2.ellipse(pixels, ((x1 + x2) // 2, (y1 + y2) // 2), axes, 0, 0, 360, (10, 10, 10), 3)
    else:
        cv2.line(pixels, (x1, y1), (x2, y2), (10, 10, 10), 3)
        cv2.line(pixels, (x1, y2), (x2, y1), (10, 10, 10), 3)


def photo(random, kinds, class_id):
    """One object in each quarter of a blotchy picture."""
    pixels = cv2.resize(random.integers(60, 170, (20, 30, 3), np.uint8), SIZE)
    boxes = []
    for quarter, kind in enumerate(kinds):
        mark, aspect = KINDS[kind]
        half = random.uniform(15, 21) * np.array([aspect**0.5, aspect**-0.5])
        centre = np.array([60 + quarter % 2 * 120, 42 + quarter // 2 * 76]) + random.uniform(-4, 4, 2)
        boxes.append([*(centre - half), *(centre + half)])
        draw(pixels, boxes[-1], mark)
    return qs.LabelledImage(pixels, np.array(boxes), class_id=np.array(class_id))


def photos(count, chances, seed=0):
    random, names = np.random.default_rng(seed), list(chances)
    ids = random.choice(len(names), (count, 4), p=list(chances.values()))
    return qs.Dataset([photo(random, [names[each] for each in row], row) for row in ids], classes=names)


def assert_finds_and_names(detector, dataset, min_iou=0.7):
    for image in dataset.images:
        found = detector.detect(image.source)
        overlaps = iou(image.boxes, found.xyxy)
        assert len(found) == len(image.boxes) and overlaps.max(axis=1).min() > min_iou
        assert found[overlaps.argmax(axis=1)].labels == [dataset.classes[each] for each in image.box_classes]


@pytest.fixture(scope="module")
def mixed():
    dataset = photos(40, {"ring": 0.6, "post": 0.3, "cross": 0.1})
    return qs.train(dataset, qs.Trees(**QUICK))


def test_classes_of_one_shape_share_a_scan(mixed):
    model = mixed.record.model
    assert mixed.classes == ("ring", "post", "cross")
    assert [group.class_ids for group in model.groups] == [(0, 2), (1,)]
    assert [(branch.group, branch.shape) for branch in model.branches] == [(0, 0), (1, 0)]
    assert mixed.held_out.named == 1


def test_each_object_gets_one_box_and_its_class(mixed):
    assert_finds_and_names(mixed, photos(6, {"ring": 0.3, "post": 0.3, "cross": 0.4}, seed=1))


def test_classes_survive_the_file_and_a_pickle(mixed, tmp_path):
    mixed.save(tmp_path / "mixed.qs")
    image = photos(1, {"ring": 0.3, "post": 0.3, "cross": 0.4}, seed=2).images[0].source
    for copy in (qs.load(tmp_path / "mixed.qs"), pickle.loads(pickle.dumps(mixed))):
        assert repr(copy.detect(image)) == repr(mixed.detect(image))


def test_a_model_splits_into_its_groups_and_joins_again(mixed):
    model = mixed.record.model
    assert (model.part(0).classes, model.part(1).classes) == (("ring", "cross"), ("post",))
    rejoined = qs.Detector(mixed.record.with_model(model.part(1).joined(model.part(0))))
    assert rejoined.classes == ("post", "ring", "cross")
    assert_finds_and_names(rejoined, photos(3, {"ring": 0.3, "post": 0.3, "cross": 0.4}, seed=3))


def with_camera(detector, *planes, **changes):
    model = detector.record.model
    groups = (replace(model.groups[0], **changes), model.groups[1])
    camera = Camera(*SIZE, group_planes=planes)
    return detector.with_model(replace(model, groups=groups, camera=camera))


def test_each_group_has_its_own_ground_plane(mixed):
    image = photo(np.random.default_rng(4), ["ring", "post"], [0, 1]).source
    rings, posts = (GroundPlane(0, 0, height, 0.75, 1.3) for height in (36, 61))
    assert sorted(with_camera(mixed, rings, posts).detect(image).labels) == ["post", "ring"]
    assert with_camera(mixed, rings, rings).detect(image).labels == ["ring"]


@pytest.mark.parametrize(("relative_heights", "name"), [((1, 2), "ring"), ((0.5, 1), "cross")])
def test_size_on_the_ground_plane_decides_where_the_look_does_not(mixed, relative_heights, name):
    image = photo(np.random.default_rng(4), ["ring"], [0]).source
    blind = replace(mixed.record.model.groups[0].head, gain=0.0)
    plane = GroundPlane(0, 0, 36, 0.3, 3)
    detector = with_camera(mixed, plane, None, head=blind, relative_heights=relative_heights)
    assert detector.detect(image).labels == [name]


def test_a_fixed_camera_learns_a_plane_for_each_group_and_its_classes_heights():
    def frame(number):
        pixels, boxes = toy_camera.SCENE.copy(), []
        for class_id, (kind, scale) in enumerate([("ring", 0.6), ("cross", 0.9), ("post", 1.0)]):
            row = 100 + (7 * number + 45 * class_id) % 130
            height = scale * toy_camera.height_at(row)
            x, half = 35 + 105 * class_id + number % 30, KINDS[kind][1] * height / 2
            boxes.append([x - half, row - height, x + half, row])
            draw(pixels, boxes[-1], KINDS[kind][0])
        return qs.LabelledImage(pixels, np.array(boxes), frame=number, class_id=np.arange(3))

    footage = qs.Dataset(list(map(frame, range(30))), classes=["ring", "cross", "post"], in_time_order=True)
    detector = qs.train(footage, qs.Trees(**QUICK, fixed_camera=True))
    squares, posts = (plane.heights(np.array([[100, 200]]))[0] for plane in detector.camera.group_planes)
    assert (squares, posts) == pytest.approx((36, 60), rel=0.05)
    assert detector.record.model.groups[0].relative_heights == pytest.approx((1, 1.5), rel=0.05)
    stream = detector.stream()
    found = [stream.detect(frame(number).source) for number in range(40, 43)][-1]
    assert found[found.xyxy[:, 0].argsort()].labels == ["ring", "cross", "post"]


def test_a_class_of_varied_shape_gets_more_windows():
    chances = {"ring": 0.6, "wide ring": 0.4}
    detector = qs.train(photos(40, chances).merged("ring"), qs.Trees(**QUICK))
    windows = [branch.stages[0].classifier.window for branch in detector.record.model.branches]
    assert [each.object_width / each.object_height for each in windows] == pytest.approx([1, 2.8])
    assert_finds_and_names(detector, photos(6, chances, seed=1).merged("ring"))


def test_a_class_with_too_few_boxes_is_named_and_is_not_background():
    common = photos(12, {"cross": 0, "ring": 1})
    rare = photo(np.random.default_rng(5), ["cross", "cross", "ring"], [0, 0, 1])
    dataset = replace(common, images=[*common.images, rare])
    detector = qs.train(dataset, qs.Trees(**QUICK))
    assert detector.classes == ("ring",)
    assert any("left out: 'cross' (2)" in note for note in detector.notes)
    kept = without_rare_classes(dataset, []).images[-1]
    np.testing.assert_array_equal(kept.ignore, rare.boxes[:2])


def test_a_class_that_cannot_be_learnt_is_named():
    image = photo(np.random.default_rng(0), ["ring"] * 4, [0] * 4)
    specks = np.tile([5, 5, 7, 13], (4, 1))
    image = replace(image, boxes=np.vstack([image.boxes, specks]), class_id=np.repeat([0, 1], 4))
    with pytest.raises(ValueError, match=r"cannot learn speck .* at least 4 px"):
        qs.train(qs.Dataset([image] * 2, classes=("ring", "speck")))


def test_a_wrong_label_is_named_and_not_learnt():
    dataset = photos(15, {"ring": 0.5, "cross": 0.5})
    first = dataset.images[0]
    wrong = replace(first, class_id=first.class_id ^ [1, 0, 0, 0])
    detector = qs.train(
        replace(dataset, images=[wrong, *dataset.images[1:]]), qs.Trees(**QUICK | {"trees": 256})
    )
    x, y = first.boxes[0, :2]
    assert any(
        "learning the classes: 1, such as" in note and f"{x:.0f},{y:.0f}" in note for note in detector.notes
    )
    assert_finds_and_names(detector, replace(dataset, images=[first]))


@pytest.mark.parametrize("method", [qs.Selectors(), qs.ISM(), qs.Chamfer()])
def test_the_other_methods_say_that_they_learn_one_class(method):
    with pytest.raises(ValueError, match=r"learns one class.*ring, cross.*--label"):
        qs.train(photos(3, {"ring": 0.5, "cross": 0.5}), method)


def test_only_keeps_the_boxes_of_some_classes(mixed, tmp_path):
    image = photos(1, {"ring": 0.5, "post": 0.5}).images[0].source
    picked, everything = mixed.only("post", "cross"), mixed.detect(image, min_confidence=0)
    wanted = everything[everything.class_id > 0]
    found = pickle.loads(pickle.dumps(picked)).detect(image, min_confidence=0)
    assert 0 < len(found) < len(everything)
    assert (found.labels, found.xyxy.tolist()) == (wanted.labels, wanted.xyxy.tolist())
    assert picked.with_model(mixed.record.model).classes == ("post", "cross")
    with pytest.raises(ValueError, match="holds all of a model's classes"):
        picked.save(tmp_path / "part.qs")


def test_a_rare_class_is_sought_though_it_is_smaller_than_all_the_rest():
    def with_small_cross(image):
        pixels, box = image.source.copy(), [112, 72, 128, 88]
        draw(pixels, box, "x")
        return qs.LabelledImage(pixels, np.vstack([image.boxes, box]), class_id=np.append(image.class_id, 1))

    rings = photos(80, {"ring": 1, "cross": 0})
    dataset = replace(rings, images=[*map(with_small_cross, rings.images[:9]), *rings.images[9:]])
    detector = qs.train(dataset, qs.Trees(**QUICK))
    assert_finds_and_names(detector, replace(rings, images=[with_small_cross(rings.images[-1])]))


def test_copies_of_a_photo_do_not_vouch_for_each_other_s_classes():
    random, rings = np.random.default_rng(0), photos(12, {"ring": 1, "cross": 0})
    by_chance = [replace(image, class_id=random.integers(0, 2, 4)) for image in rings.images]
    detector = qs.train(replace(rings, images=4 * by_chance), qs.Trees(**QUICK))
    assert detector.held_out.named < 0.7
