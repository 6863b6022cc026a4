from dataclasses import replace

import cv2
import numpy as np
import pytest
import quickspot as qs
from quickspot.base.progress import silent
from quickspot.model.bundle import HeldOut
from quickspot.training.common import duplicates, shapes
from quickspot.training.common.calibration import Result, calibrate_together
from quickspot.training.common.duplicates import Likeness
from quickspot.training.common.split import split
from quickspot.training.common.verdict import f_interval, weaknesses
from toy_data import QUICK, clutter, draw_flag, photos


def parts_of(dataset, seed=0, **settings):
    return split(dataset, qs.Trees(**settings), np.random.default_rng(seed), silent)


def scenes(count, each):
    """Photos of `count` places in turn, each with a flag somewhere."""
    random, images = np.random.default_rng(0), []
    places = [clutter(random) for _ in range(count)]
    for index in range(count * each):
        pixels, corner = places[index % count].copy(), random.uniform(5, (160, 100))
        box = np.array([*corner, *(corner + np.array([30, 40]))])
        draw_flag(pixels, box)
        images.append(qs.LabelledImage(pixels, box[None]))
    return qs.Dataset(images, "flag")


def flipped(image):
    boxes = image.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [200, 0, 200, 0]
    return qs.LabelledImage(image.source[:, ::-1], boxes)


def turned(image):
    return qs.LabelledImage(np.rot90(image.source), flipped(image).boxes[:, [1, 0, 3, 2]])


def noisy(image):
    noise = np.random.default_rng(0).normal(0, 15, image.source.shape)
    return replace(image, source=(image.source + noise).clip(0, 255).astype(np.uint8))


def darker(image):
    return replace(image, source=(image.source * 0.5 + 10).astype(np.uint8))


def with_copies(dataset, change):
    return replace(dataset, images=[*dataset.images, *map(change, dataset.images)])


@pytest.mark.parametrize("change", [flipped, turned, noisy, darker])
@pytest.mark.parametrize("originals", [photos(12), scenes(1, 12)], ids=["many scenes", "one scene"])
def test_a_copy_is_held_out_with_its_original(originals, change, monkeypatch):
    monkeypatch.setattr(duplicates, "BLOCK", 5)
    parts = parts_of(with_copies(originals, change))
    assert parts.groups[:12].tolist() == parts.groups[12:].tolist()
    assert len(set(parts.groups)) >= 10
    assert all((index + 12) % 24 in fold for fold in parts.folds for index in fold)


def test_roboflow_names_join_copies_that_look_different(tmp_path):
    images = []
    for index, image in enumerate(photos(6).images):
        path = str(tmp_path / f"photo{index // 2}_jpg.rf.{index:032x}.jpg")
        cv2.imwrite(path, image.source)
        images.append(replace(image, source=path))
    assert next(Likeness.of(qs.Dataset(images), silent).scenes()).tolist() == [0, 0, 2, 2, 4, 4]


def test_scenes_are_held_out_whole_and_each_once():
    parts = parts_of(scenes(6, 5))
    assert parts.novelty == "scenes"
    assert sorted(index for fold in parts.folds for index in fold) == list(range(30))
    assert [len({index % 6 for index in fold}) for fold in parts.folds] == [2, 2, 2]


def test_one_scene_is_split_by_its_objects():
    assert parts_of(scenes(1, 12)).novelty == "objects"


def test_classes_that_each_have_a_scene_of_their_own_are_still_held_out():
    images = [replace(image, class_id=np.array([at % 3])) for at, image in enumerate(scenes(3, 9).images)]
    parts = parts_of(qs.Dataset(images, classes=("a", "b", "c")))
    assert parts.novelty == "objects" and {at % 3 for fold in parts.folds for at in fold} == {0, 1, 2}


def test_identical_photos_are_split_like_a_video():
    parts = parts_of(qs.Dataset(photos(1).images * 10), refit=False)
    assert (parts.novelty, parts.folds) == ("frames", [[8, 9]])


def test_a_video_holds_out_its_end_and_a_short_one_each_third():
    video = replace(photos(21), in_time_order=True)
    assert parts_of(video, refit=False).folds == [[17, 18, 19, 20]]
    assert parts_of(video).folds == np.arange(21).reshape(3, 7)[::-1].tolist()


def test_ample_data_or_a_given_share_is_split_once():
    crowded = qs.Dataset([replace(image, boxes=image.boxes.repeat(20, 0)) for image in photos(60).images])
    for parts in (parts_of(crowded), parts_of(photos(20), held_out=0.25)):
        assert len(parts.folds) == 1
        assert not parts.needs_refit
    assert parts_of(photos(20), held_out=0).folds == []


def test_each_patch_is_in_one_fold():
    random = np.random.default_rng(0)
    box = np.array([[0.0, 0, 200, 150]])
    patches = [qs.LabelledImage(clutter(random), box[: index % 2]) for index in range(24)]
    parts = parts_of(qs.Dataset(patches, patches=True))
    assert [sum(len(parts.dataset.images[index].boxes) for index in fold) for fold in parts.folds] == [4] * 3


def test_the_figures_of_folds_cover_every_photo_and_are_saved(tmp_path):
    detector = qs.train(scenes(3, 4), qs.Trees(**QUICK | {"refit": None}))
    held_out = detector.held_out
    assert (held_out.objects, held_out.images, held_out.groups) == (12, 12, 3)
    assert held_out.f_interval[0] < min(held_out.f, 0.9)
    assert "on about 3 scenes that it was not trained on" in str(held_out)
    detector.save(tmp_path / "flag.qs")
    assert qs.load(tmp_path / "flag.qs").held_out == held_out


def test_a_shape_that_only_one_fold_has_counts_as_missed(monkeypatch):
    monkeypatch.setattr(shapes, "MIN_BOXES", 3)
    dataset = scenes(3, 4)
    for index in parts_of(dataset).folds[1]:
        dataset.images[index].boxes[:, 3] -= 26
    detector = qs.train(dataset, qs.Trees(trees=16, positives=100, negatives=200, rounds=1))
    assert len(detector.record.model.shapes) == 2
    assert detector.held_out.recall <= 2 / 3


def test_one_scene_limits_the_figures():
    assert "only for the scene" in str(HeldOut(1, 1, 9, 9, novelty="objects"))


@pytest.mark.parametrize(("groups", "each", "spread"), [(12, 1, 1000), (6, 100, 8)])
def test_the_interval_holds_the_true_f(groups, each, spread):
    random, trials = np.random.default_rng(0), np.full(groups, float(each))
    hits = random.binomial(each, random.beta(0.7 * spread, 0.3 * spread, (400, groups)))
    low, high = np.transpose([f_interval(row, trials) for row in hits])
    true_f = 2 * 0.7 / 1.7
    assert np.mean((low < true_f) & (true_f < high)) > 0.92
    assert np.median(high - low) < 0.45


def test_the_default_confidence_is_near_the_best_for_a_weak_detector():
    random, box = np.random.default_rng(0), np.array([[0.0, 0, 10, 10]])
    scores = random.normal(-1.5, 1, 1000).astype(np.float32)
    is_hit = random.random(len(scores)) < 1 / (1 + np.exp(-scores))
    results = [
        Result(box.astype(np.float32), scores[index : index + 1], box[: int(hit)], box[:0], index)
        for index, hit in enumerate(is_hit)
    ]
    _, hits, false_alarms, objects = np.sum(calibrate_together([results], [0], False, False).tallies, axis=0)
    ranked = is_hit[np.argsort(-scores)].cumsum()
    best = (2 * ranked / (np.arange(1, len(scores) + 1) + objects)).max()
    assert 2 * hits / (hits + false_alarms + objects) > best - 0.02


def test_weak_data_is_named_with_what_to_add():
    good, poor = HeldOut(0.9, 0.9, 20, 20), HeldOut(0.5, 0.2, 20, 20, novelty="scenes")
    varied = [((200, 150), image.boxes) for image in photos(20).images]
    assert weaknesses(varied, good) == []
    assert "add photos from more scenes" in weaknesses(varied, poor)[0]
    (note,) = weaknesses([((200, 150), np.array([[80.0 + shift, 50, 120, 100]])) for shift in range(9)], good)
    assert "the same box in every photo would score F 1.00" in note
    (note,) = weaknesses([((200, 150), np.array([[10.0, 10, 190, 140]]))] * 3, None)
    assert "--negatives" in note
