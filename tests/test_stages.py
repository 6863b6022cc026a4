"""What a member does between its scan and its boxes, and the training that prepares it."""

from dataclasses import replace

import numpy as np
import pytest
import quickspot as qs
from quickspot.boxes import centres, iou, sizes
from quickspot.camera.groups import for_groups
from quickspot.model import BoostedModel, Refiner, Suppression
from quickspot.training.changes import Change
from quickspot.training.refinement import with_step
from toy_data import QUICK, photos

PHOTO = photos(1, seed=3).images[0]


def boxes_of(member, rule=None):
    return BoostedModel((member,), rule or Suppression(1.0)).compile().detect(PHOTO.source, None, None)


@pytest.fixture
def member(flag_detector):
    return flag_detector.record.model.members[0]


@pytest.fixture(scope="module")
def screened():
    return qs.train(photos(), qs.Trees(**QUICK, screen=True, judges=2, relight=1))


def test_a_lead_drops_only_proposals_that_a_far_better_rival_would_suppress(member):
    scan = replace(member, stages=(replace(member.stages[0], thinning=Suppression(1.0)),), lead=None)
    # The rule removes nothing itself, and so nothing early.
    assert len(boxes_of(replace(scan, lead=0))[0]) == len(boxes_of(scan)[0]) > 2
    # This judge turns the ranking over, so the end shows the worst proposal that it was given.
    contrary = replace(member.stages[1], gain=0.0, carry=-1.0, shortcut=None, thinning=Suppression(1.0))
    contrary = replace(contrary, classifier=replace(scan.stages[0].classifier, refiner=Refiner()))
    forest = replace(
        contrary.classifier.forest, floors=np.full_like(contrary.classifier.forest.floors, -9999)
    )
    judged = replace(
        scan, stages=(*scan.stages, replace(contrary, classifier=replace(contrary.classifier, forest=forest)))
    )

    def score_at_the_object(lead):
        boxes, scores = boxes_of(replace(judged, lead=lead), Suppression(0.1))
        return -scores[iou(boxes, PHOTO.boxes)[:, 0].argmax()]

    assert score_at_the_object(0) == boxes_of(scan)[1][0] > score_at_the_object(None)


def test_a_size_bias_grows_with_each_doubling(member):
    alone = replace(member, stages=member.stages[:1])
    (boxes, plain), (moved, biased) = boxes_of(alone), boxes_of(replace(alone, size_bias=3.0))
    expected = plain + 3 * np.log2(np.maximum(sizes(boxes)[:, 1] / member.min_height, 1))
    np.testing.assert_allclose(biased, np.sort(expected)[::-1], atol=1e-4)
    assert biased[0] > plain[0]
    assert len(moved) == len(boxes)


def test_a_shorter_step_moves_a_box_less_and_keeps_its_shape(member):
    scan = member.stages[0]
    scan = replace(scan, classifier=replace(scan.classifier, refiner=Refiner(bias=(0.1, 0.0, 0.2, 0.1))))
    none, half, whole = (
        boxes_of(replace(member, stages=(replace(with_step(scan, step), thinning=Suppression(1.0)),)))[0][:1]
        for step in (0, 0.5, 1)
    )
    assert (centres(whole) > centres(none) + 1).all()
    np.testing.assert_allclose(half, (none + whole) / 2, atol=1e-3)
    window = scan.classifier.window
    widening = [window.object_height, -window.object_width]
    assert sizes(none) @ widening == pytest.approx(sizes(whole) @ widening, abs=0.05)


def test_a_screen_only_rejects(screened):
    (member,) = screened.record.model.members
    scan, screen, *_ = member.stages
    proposed, kept = (boxes_of(replace(member, stages=stages))[1] for stages in ((scan,), (scan, screen)))
    assert set(kept) <= set(proposed)
    assert qs.evaluate(photos(30, seed=1), screened).f > 0.95


def test_a_stream_does_without_the_screen(screened):
    (member,) = for_groups(screened.record.model).members
    assert [stage.gain > 0 for stage in member.stages] == [True] * 3


@pytest.mark.parametrize("image", [PHOTO.source, PHOTO.source[..., 0].copy()], ids=["colour", "grey"])
def test_another_light_changes_the_pixels_and_not_the_boxes(image):
    change = Change(light=5)
    relit = change.picture(image)
    assert relit.shape == image.shape
    assert 3 < np.abs(relit - image.astype(int)).mean() < 80
    assert np.corrcoef(relit.ravel(), image.ravel())[0, 1] > 0.85
    np.testing.assert_array_equal(change.picture(image), relit)
    np.testing.assert_allclose(change.labels(PHOTO, image)[0], PHOTO.boxes)
