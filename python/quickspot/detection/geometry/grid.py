"""The windows that a boosted model's proposal stage scans."""

from collections.abc import Iterator

import numpy as np

from ...base.boxes import Boxes, around
from ...model.boosted import BoostedModel
from ...model.classifiers import SelectorClassifier


def grid_boxes(model: BoostedModel, size: tuple[int, int], heights: tuple[float, float]) -> Iterator[Boxes]:
    """The objects' boxes at the places of a whole scan that the camera allows, in batches of one size.

    A stream visits fewer, since it skips what has not changed.
    """
    camera = model.camera.compile() if model.camera else None
    for branch, plan in zip(model.branches, model.compile().plans(size, *heights), strict=True):
        classifier = branch.stages[0].classifier
        window = classifier.window
        share = 1 - classifier.overlap if isinstance(classifier, SelectorClassifier) else 0
        across, down = (max(1, int(share * cells + 0.5)) for cells in (window.columns, window.rows))
        for pose, columns, rows in plan:
            places = np.mgrid[0:columns:across, 0:rows:down].reshape(2, -1).T
            extent = np.multiply([window.object_width, window.object_height], pose[2:4])
            boxes = around(pose[:2] + places * pose[2:4], extent)
            yield boxes[camera.allows(boxes.astype(np.float32), branch.group, size)] if camera else boxes
