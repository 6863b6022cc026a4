import cv2
import numpy as np
import pytest
from quickspot.labelling.footage import Footage, Shot
from quickspot.labelling.labels import Labels
from quickspot.labelling.motion.movers import Motion
from quickspot.labelling.pseudo_labels import pseudo_labels
from quickspot.labelling.tracks import link
from toy_tracks import CLASSES, frame

WALL = np.full((60, 80, 3), 200, np.uint8)


def footage_of(images, background=WALL):
    shots = [Shot(n, n / 10, cv2.imencode(".png", image)[1], None) for n, image in enumerate(images)]
    return Footage(shots, [background] * len(shots), background, (80, 60), (80, 60))


def no_foreground(count):
    return Motion([None] * count, [], None, 0.0, np.empty((0, 4)))


def test_with_no_usable_background_a_track_that_travels_is_an_object_and_a_post_is_not():
    found = [frame((4 * n, 100), (300, 100), confidence=0.95) for n in range(20)]
    (track,) = pseudo_labels(found, footage_of([WALL] * 20), no_foreground(20)).objects
    np.testing.assert_array_equal(track.boxes, [each.xyxy[0] for each in found])


def test_an_unsure_traveller_is_neither_an_object_nor_background():
    found = [frame((4 * n, 100), confidence=0.6) for n in range(20)]
    labels = pseudo_labels(found, footage_of([WALL] * 20), no_foreground(20))
    assert not labels.objects
    np.testing.assert_array_equal(labels.possible, [each.xyxy for each in found])


@pytest.mark.parametrize(("present", "expected"), [(15, 200), (25, 50)])
def test_one_who_stands_for_most_of_the_time_leaves_the_background_if_it_is_ever_seen(present, expected):
    occupied = WALL.copy()
    occupied[20:40, 30:40] = 50
    footage = footage_of([occupied] * present + [WALL] * (25 - present), occupied)
    cleared = footage.without_ghosts([np.array([[30, 20, 40, 40.0]])] * present + [np.empty((0, 4))] * 10)
    assert cleared.scene is cleared.backgrounds[0]
    assert (cleared.scene[20:40, 30:40] == expected).all()


@pytest.mark.parametrize(
    ("count", "spacing", "label", "is_crowd"),
    [(24, 14, "person", True), (24, 30, "person", False), (2, 14, "person", False), (24, 14, "car", False)],
)
def test_a_crowd_is_many_people_who_overlap(count, spacing, label, is_crowd):
    found = [frame(*[(3 * n + spacing * k, 100) for k in range(count)], label=label) for n in range(20)]
    footage = footage_of([WALL] * 20)
    labels = Labels(footage, no_foreground(20), CLASSES, [], detected=link(found, footage.seconds))
    assert len(labels.detected) == count
    assert labels.is_crowd == is_crowd
