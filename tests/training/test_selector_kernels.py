from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from quickspot import _core
from quickspot.model.classifiers import SelectorClassifier, SelectorFeatures, WeakClassifiers, Window
from quickspot.training.selectors.pool import SHAPES_OF, best_on_distinct_regions
from quickspot.training.selectors.samples import subsample
from random_inputs import generators, images
from reference import selectors as reference

WINDOW = Window(2, 6, 8, 4.0, 7.0)
SHAPES = [(source, shapes) for family in SHAPES_OF.values() for source, shapes in family.items()]


def random_reader(random, sources):
    lbp = [(8, None, "uniform"), (4, 1.0, "plain"), (4, 2.0, "rotation_invariant")][random.integers(3)]
    covariance = (random.choice(["gradients", "tuzel"]), random.choice(["kluckner", "sigma_set"]))
    return SelectorFeatures(
        WINDOW, sources, (int(random.integers(4, 10)), bool(random.integers(2))), lbp, covariance
    )


def random_feature(random, source, shapes):
    size = random.integers(2, (7, 9))
    corner = random.integers(0, (7, 9) - size)
    return np.array([_core.SELECTOR_SOURCES.index(source), random.choice(shapes), *corner, *(corner + size)])


def random_rule(random, vectors):
    """A rule and parameters that part these vectors."""
    points = vectors[random.integers(len(vectors), size=3)] + random.normal(0, 0.05, (3, vectors.shape[1]))
    rule = random.integers(vectors.shape[1] > 1, 4)
    if rule == 3:
        return rule, np.column_stack([[0, 1, random.integers(2)], points]).ravel()
    parameters = np.array([0, 1, *(points[0] if rule else [])])
    parameters[:2] = reference.margins(rule, parameters, vectors).mean() + 0.01, random.integers(2)
    return rule, parameters


@pytest.mark.parametrize(("source", "shapes"), SHAPES, ids=[source for source, _ in SHAPES])
@settings(max_examples=5)
@given(
    image=images(40, 80), random=generators, stride=st.sampled_from([(0.92, 1, 1), (0.8, 1, 2), (0.6, 2, 3)])
)
def test_the_scan_equals_the_reference(source, shapes, image, random, stride):
    reader, (overlap, *steps) = random_reader(random, (source, "luma")), stride
    flow = cv2.resize(random.normal(0, 3, (20, 20, 2)), image.shape[1::-1]).astype(np.float32)
    counts = random.integers(2, (8, 5))
    spans = (counts - 1) * steps
    # Eighths are exact in single precision, so the tile's centre is too.
    first = np.array([*random.integers(50, 150, 2), *[random.integers(12, 30)] * 2]) / 8
    seen = reference.resampled_planes(
        image, flow, first + np.append(spans * first[2] / 2, [0, 0]), np.add(spans, (6, 8))
    )
    places = np.array([(x, y) for y, x in np.ndindex(*counts[::-1])]) * steps

    rows, parameters, margins = [], [], []
    for kind in [(source, shapes)] * 4 + [("luma", (1, 2))] * 2:
        feature = random_feature(random, *kind)
        vectors = np.array([reference.vector(reader, seen, feature, place) for place in places])
        rule, own = random_rule(random, vectors)
        rows.append([*feature, rule, len(own)])
        parameters.extend(own)
        margins.append(reference.margins(rule, own, vectors))
    tallies, rejection_thresholds = (
        random.uniform((5, 1), (9, 4), (3, 2, 2)),
        random.uniform(-1, -0.3, 3).astype(np.float32),
    )
    weak_classifiers = WeakClassifiers(np.int32(rows), np.float32(parameters))
    compiled = SelectorClassifier(reader, weak_classifiers, tallies, rejection_thresholds, overlap).compile()

    margins = np.array(margins)
    passes, expected = reference.scan(margins.reshape(3, 2, -1) > 0, tallies, rejection_thresholds)
    corners = np.tile(first[:2] + places * first[2], 2) + np.array([-2, -3.5, 2, 3.5]) * first[2]
    # Single precision may tip a vote that is all but even.
    is_sure = (abs(margins) > 0.01 * margins.std(axis=1, keepdims=True) + 1e-5).all(axis=0)
    assume(is_sure.any())
    # The reference is slow, so one serves every level. The best comes last, and stays set.
    for level in reversed(_core.simd_levels()):
        _core.set_simd_level(level)
        frame = _core.Frame(image, True, None, _core.Flow(flow))
        boxes, scores = compiled.scan(frame, [(first.tolist(), *(spans + 1).tolist())])
        found = dict(zip(map(tuple, boxes.tolist()), scores.tolist(), strict=True))
        got = np.array([found.pop(tuple(box), np.nan) for box in corners.tolist()])
        np.testing.assert_allclose(got[is_sure], np.where(passes, expected, np.nan)[is_sure], atol=1e-6)
        assert not found


@settings(max_examples=5)
@given(image=images(40, 80), random=generators, weak=st.sampled_from(["kmeans", "random_vector", "fisher"]))
def test_stacked_samples_vote_as_the_scan_does(every_simd_level, image, random, weak):
    reader, count = random_reader(random, tuple(_core.SELECTOR_SOURCES)), 21
    flow = _core.Flow(random.normal(0, 2, (*image.shape[:2], 2)).astype(np.float32))
    frame = _core.Frame(image, True, _core.Frame(image // 4 * 3 + 30, True), flow)
    poses = np.float32(
        np.column_stack([random.uniform(0, 40, (count, 2)), *[random.uniform(1, 4, count)] * 2])
    )
    samples, slots = _core.SelectorSamples(reader.compile(), count), random.permutation(count)
    samples.put(slots.tolist(), reader.compile().sample(frame, poses[slots]))
    labels, weights = np.arange(count) % 2 == 0, random.dirichlet(np.ones(count))
    features = np.int32([random_feature(random, *kind) for kind in SHAPES])
    fits = samples.fit(features, _core.Round((weak, 4, 2), labels, weights), 0)
    for feature, (error, (rule, parameters)) in zip(features, fits, strict=True):
        weak_classifiers = WeakClassifiers(
            np.int32([[*feature, rule, len(parameters)]]), np.float32(parameters)
        )
        (votes,) = samples.votes((weak_classifiers.rows, weak_classifiers.parameters))
        alone = SelectorClassifier(
            reader, weak_classifiers, np.array([[[3.0, 1]]]), np.float32([-1]), 0.9
        ).compile()
        assert (
            alone.scan(frame, [(pose, 1, 1) for pose in poses.tolist()])[1] > 0
        ).tolist() == votes.tolist()
        assert error == pytest.approx(weights[votes != labels].sum(), abs=1e-5)


@given(random=generators, selectors=st.integers(1, 9), weak=st.integers(1, 4))
def test_online_tallies_equal_the_reference(random, selectors, weak):
    start, are_right = (
        random.uniform(0.1, 5, (selectors, weak, 2)),
        random.random((20, selectors, weak)) < 0.7,
    )
    tallies, expected = _core.Tallies(start), reference.learn(start, are_right)
    tallies.learn(are_right.reshape(20, -1))
    np.testing.assert_allclose(tallies.counts, expected.ravel())
    chosen, _, weights = reference.choices(expected)
    assert tallies.choices() == (chosen.tolist(), (weights / 256).tolist())


def test_a_subsample_keeps_weighted_sums_unbiased():
    random = np.random.default_rng(0)
    weights, totals = random.exponential(1, 60) ** 2, np.zeros(60)
    for _ in range(2000):
        chosen, stand_for = subsample(weights, 20, 24, random)
        totals[chosen] += stand_for / 2000
    np.testing.assert_allclose(totals, weights, atol=0.15)


def test_a_selector_prefers_different_regions():
    features = np.int32([[0, 1, 0, 0, 8, 8], [0, 2, 0, 0, 8, 7], [0, 1, 6, 6, 9, 9], [0, 1, 6, 6, 9, 9]])
    errors = np.array([0.1, 0.2, 0.4, 0.3])
    assert best_on_distinct_regions(features, errors, 2).tolist() == [0, 3]
    assert best_on_distinct_regions(features, errors, 3).tolist() == [0, 3, 1]


@pytest.mark.parametrize(
    ("row", "parameters", "message"),
    [
        ([5, 0, 0, 0, 2, 2, 0, 2], [0, 1], "no feature"),
        ([0, 6, 0, 0, 2, 2, 0, 2], [0, 1], "no feature"),
        ([0, 1, 0, 0, 7, 2, 0, 2], [0, 1], "inside its window"),
        ([0, 1, -2, 0, 2, 2, 0, 2], [0, 1], "inside its window"),
        ([0, 10, 0, 0, 2, 2, 0, 2], [0, 1], "do not suit"),
        ([0, 1, 0, 0, 2, 2, 3, 0], [], "do not suit"),
        ([0, 1, 0, 0, 2, 2, 0, 9], [0, 1], "do not suit"),
        ([0, 1, 0, 0, 2, 2, 0, 2], [np.nan, 1], "do not suit"),
        ([0, 1, 0, 0, 2, 2, 0, 2], [0, 1, 1], "no weak classifier"),
    ],
)
def test_an_unsound_weak_classifier_is_refused(row, parameters, message):
    reader = replace(random_reader(np.random.default_rng(0), ()), sources=("luma",))
    weak_classifiers = WeakClassifiers(np.int32([row]), np.float32(parameters))
    with pytest.raises(ValueError, match=message):
        SelectorClassifier(reader, weak_classifiers, np.ones((1, 1, 2)), np.float32([-1]), 0.9).compile()
