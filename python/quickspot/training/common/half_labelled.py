"""Telling background images from those that nobody has labelled yet, which YOLO's format cannot do."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...datasets.dataset import Dataset
from ...detection.detector import Detector

# Up to this share of the images, they do little harm either way, and are not worth a second training.
HARMLESS_SHARE = 0.1
MAX_CHECKED = 50
# They are unlabelled if they seem to hold this many objects for each one in as many labelled images.
MIN_OBJECT_RATIO = 0.5


def without_forgotten_images(learn: Callable[[Dataset], Detector], dataset: Dataset) -> Detector:
    """Calls `learn`, leaving out the images with no label file if they turn out to be full of objects."""
    bare = [index for index, image in enumerate(dataset.images) if not image.has_label_file]
    labelled = replace(dataset, images=[image for image in dataset.images if image.has_label_file])
    if len(bare) <= HARMLESS_SHARE * len(dataset.images):
        return learn(dataset)
    detector = learn(labelled)
    checked = dataset.pixels(bare[:: -(-len(bare) // MAX_CHECKED)])
    found = np.mean([len(detector.detect(image)) for image in checked])
    if found < MIN_OBJECT_RATIO * labelled.box_counts.sum() / len(labelled.images):
        return learn(dataset)
    note = (
        f"{len(bare)} images have no label file but seem to show objects, so they are left out, such as "
        f"{dataset.images[bare[0]].name}; label them, or give those without objects an empty label file"
    )
    return Detector(replace(detector.record, notes=(note, *detector.notes)))
