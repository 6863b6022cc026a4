"""Images with no label file are background only if they show no objects."""

from dataclasses import replace

import numpy as np
import pytest
import quickspot as qs
from toy_data import QUICK, clutter, photos


@pytest.mark.parametrize("has_objects", [True, False])
def test_images_with_no_label_file_are_left_out_if_they_show_objects(has_objects):
    labelled, random = photos(12), np.random.default_rng(1)
    pictures = [image.source if has_objects else clutter(random) for image in photos(6, seed=1).images]
    bare = [qs.LabelledImage(picture, has_label_file=False) for picture in pictures]
    detector = qs.train(replace(labelled, images=[*labelled.images, *bare]), qs.Trees(**QUICK))
    meant = labelled if has_objects else labelled.with_negatives(list(map(qs.LabelledImage, pictures)))
    assert detector.held_out == qs.train(meant, qs.Trees(**QUICK)).held_out
    assert any("6 images have no label file" in note for note in detector.notes) == has_objects
