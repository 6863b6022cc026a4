import numpy as np
import pytest
import quickspot as qs
from quickspot import _core
from quickspot.base.boxes import iou
from quickspot.cli import main
from quickspot.labelling import pseudo_labels
from quickspot.model.settings import APPEARANCE, parse_settings
from quickspot.training.selectors.bootstrap import Bootstrap
from quickspot.training.selectors.online import selectors_of
from quickspot.training.selectors.pool import best_of_each_source
from quickspot.training.selectors.samples import SelectorSamples
from toy_camera import SCENE, boxes_in, footage, picture, write_frames
from toy_data import QUICK_SELECTORS, photos

TRAINING, TEST = photos(20), photos(15, seed=1)


def quick(dataset=TRAINING, seed=0, **settings):
    return qs.train(dataset, qs.Selectors(**QUICK_SELECTORS | settings), seed=seed)


def classifier_of(detector):
    return selectors_of(detector.record.model)


@pytest.mark.parametrize(
    "settings",
    [
        {"features": "colour"},
        {"features": "haar", "haar_rotated": False, "screening": 0},
        {"features": "hog", "weak": "fisher", "hog_signed": True, "hog_bins": 6},
        {"features": "hog", "weak": "nearest_neighbour", "window": "32x40", "second_look": False},
        {"features": "lbp", "lbp_points": 6, "lbp_radius": 3, "lbp_mapping": "plain"},
        {"features": "covariance", "weak": "random_vector", "covariance_vector": "sigma_set"},
        {"features": "covariance", "covariance_cues": "tuzel"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_each_variant_finds_the_objects(settings):
    assert qs.evaluate(TEST, quick(**settings)).best_f > 0.85


def test_a_selector_holds_its_best_on_different_regions(flag_selectors):
    classifier = classifier_of(flag_selectors)
    regions = classifier.weak_classifiers.rows[:, 2:6].reshape(8, 4, 4).astype(float)
    assert all(np.triu(iou(own, own), 1).max() <= 0.6 for own in regions)
    assert (np.diff(classifier.tallies[..., 1]) >= 0).all()
    assert qs.evaluate(TEST, flag_selectors).f > 0.9


def test_the_seed_alone_decides_the_bytes(tmp_path, threads):
    def saved_bytes(seed):
        quick(photos(8), seed, features=APPEARANCE, selectors=3).save(tmp_path / "model.qs")
        return (tmp_path / "model.qs").read_bytes()

    expected = saved_bytes(0)
    assert saved_bytes(1) != expected
    try:
        for count, level in zip((1, 3, 2), _core.simd_levels()[::-1], strict=False):
            threads(count)
            _core.set_simd_level(level)
            assert saved_bytes(0) == expected
    finally:
        _core.set_simd_level(_core.simd_levels()[0])


def test_it_stops_at_the_target_error():
    detector = quick(selectors=50, target_error=0.05)
    count = len(classifier_of(detector).rejection_thresholds)
    assert count < 10
    assert f"reached with {count} selectors" in detector.notes[0]


def test_early_rejection_can_be_turned_off():
    *early, last = classifier_of(quick(early_rejection=False, selectors=5)).rejection_thresholds
    assert early == [-1] * 4
    assert last > -1


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"pool": "10000000000"}, "pool of 10000000000 features needs .* GB"),
        ({"pool": "5"}, "weak_per_selector"),
        ({"weak": "svm"}, "weak must be one of kmeans"),
        ({"window": "33x64"}, "window must be"),
        ({"window": "large"}, "window must be"),
        ({"overlap": "92"}, "overlap must be"),
        ({"lbp_points": "12"}, "needs an lbp_radius"),
        ({"lbp_points": "12", "lbp_radius": "2", "lbp_mapping": "plain"}, "at most 8"),
    ],
)
def test_a_wrong_setting_is_explained(values, message):
    with pytest.raises(ValueError, match=message):
        parse_settings("selectors", values)


def test_samples_too_large_for_memory_are_refused():
    with pytest.raises(ValueError, match="GiB of memory"):
        quick(negatives=200_000, window="256x256")


def test_one_sample_at_a_time_teaches_it_to_ignore_a_lookalike():
    offline = quick(features="colour,hog", selectors=12, weak_per_selector=12)
    learner = qs.OnlineSelectors(offline)
    for image in TRAINING.images * 6:
        learner.update(image.source, image.boxes[0], True)
        learner.update(image.source[..., ::-1], image.boxes[0], False)

    def pruning_margin(detector):
        """How much better new red flags score than blue ones."""
        pairs = [pixels for image in TEST.images for pixels in (image.source, image.source[..., ::-1])]
        best = [found.score.max(initial=-9) for found in detector.detect_many(pairs, min_confidence=0)]
        return np.mean(best[::2]) - np.mean(best[1::2])

    assert pruning_margin(learner.detector()) > pruning_margin(offline) + 1
    assert qs.evaluate(TEST, learner.detector()).best_f > 0.9


def test_online_updates_check_their_input(flag_selectors, flag_detector):
    image, learner = TEST.images[0].source, qs.OnlineSelectors(flag_selectors)
    for box, message in (([5, 5, 1, 9], "x1 < x2"), ([1, 2, 3], "x1 < x2"), ([500, 0, 520, 30], "outside")):
        with pytest.raises(ValueError, match=message):
            learner.update(image, box, True)
    with pytest.raises(TypeError, match="is_object"):
        learner.update(image, [0, 0, 30, 40], -1)
    with pytest.raises(ValueError, match="only selectors"):
        qs.OnlineSelectors(flag_detector)
    with pytest.raises(ValueError, match="for selectors"):
        qs.adapt(flag_detector, "clip.mp4", negatives_only=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"features": "haar,background"},
        {"features": "mbh"},
        {"features": "mbh", "mbh_form": "winner"},
        {"features": "imh"},
    ],
    ids=lambda settings: "-".join(settings.values()),
)
def test_a_fixed_camera_trains_on_its_ground_plane(settings):
    detector = quick(footage(range(24)), **settings)
    assert detector.camera.plane.per_y == pytest.approx(0.2, abs=0.02)
    assert qs.evaluate(footage(range(60, 72)), detector).best_f > 0.8


@pytest.mark.parametrize("options", [[], ["--negatives-only"]])
def test_adapting_changes_only_the_tallies(flag_selectors, tmp_path, options):
    clip = write_frames(tmp_path / "clip", footage(range(0, 48, 3)))
    flag_selectors.save(tmp_path / "flag.qs")
    main(["adapt", str(tmp_path / "flag.qs"), str(clip), "-o", str(tmp_path / "camera.qs"), *options])
    adapted = qs.load(tmp_path / "camera.qs")
    before, after = classifier_of(flag_selectors), classifier_of(adapted)
    # An update on false alarms alone is dropped unless it helps, and this scene may need none.
    assert (after.tallies >= before.tallies).all() and (options or (after.tallies > before.tallies).any())
    assert after.weak_classifiers.parameters.tolist() == before.weak_classifiers.parameters.tolist()
    assert (iou(boxes_in(70), adapted.detect(picture(boxes_in(70))).xyxy).max(axis=1) > 0.5).all()
    assert not len(adapted.detect(SCENE))


def test_false_alarms_alone_teach_it_to_ignore_a_lookalike_and_not_its_objects():
    before = classifier_of(quick(features="colour,hog", selectors=12, weak_per_selector=12))
    reader, window = before.features.compile(), before.window.compile()

    def crops(channels):
        frames = (_core.Frame(image.source[..., channels].copy(), True) for image in TEST.images)
        poses = (window.fit(image.boxes.astype(np.float32)) for image in TEST.images)
        return np.concatenate([reader.sample(*pair) for pair in zip(frames, poses, strict=True)])

    def ranked_right(classifier):
        samples = SelectorSamples(before.features, len(red), len(blue))
        samples.put(np.arange(len(red) + len(blue)), [red, blue])
        objects, lookalikes = np.split(samples.traces(classifier)[-1], [len(red)])
        return (objects[:, None] > lookalikes).mean()

    red, blue, random = crops([0, 1, 2]), crops([2, 1, 0]), np.random.default_rng(0)
    assert ranked_right(Bootstrap(before, red).update(before, blue, random)) > ranked_right(before)
    # False alarms that are the objects' equals can teach nothing but to reject both.
    after = Bootstrap(before, red[:1]).update(before, red[:1].repeat(50, axis=0), random)
    assert after.tallies.tolist() == before.tallies.tolist()


@pytest.mark.parametrize(("best", "sure"), [((-1, 0, 1, -0.5), 2), ((-9, -8, -7, -6), 0), ((3, 4, 5, 6), 4)])
def test_moving_boxes_of_a_timid_detector_count_as_objects_within_a_bound(best, sure):
    found = [qs.Detections(np.zeros((2, 4)), np.zeros(2), np.float32([score, 0])) for score in best]
    bolder = pseudo_labels._with_motion_bonus(found, [np.array([1.0, 0])] * len(found))
    assert sum(each.score[0] > pseudo_labels.SURE for each in bolder) == sure
    assert all(each.score[1] == 0 for each in bolder)


def test_prescreening_keeps_the_best_of_each_source():
    features = np.column_stack([[0, 5, 0, 5, 0, 0], np.zeros((6, 5))]).astype(np.int32)
    assert best_of_each_source(features, np.array([0.3, 0.5, 0.1, 0.4, 0.2, 0.35]), 0.5).tolist() == [2, 3, 4]


def test_a_large_pool_is_prescreened_and_still_learns():
    settings = qs.Selectors(**QUICK_SELECTORS | {"pool": 1200, "screening": 400})
    assert qs.evaluate(TEST, qs.train(TRAINING, settings)).best_f > 0.9
