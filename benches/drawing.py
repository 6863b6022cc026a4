"""The time to draw boxes and their confidences on a frame, beside supervision's annotators."""

from functools import partial

import cv2
import numpy as np
import quickspot as qs
import supervision as sv
from common import argument_parser, median_seconds, timing_frames

BOXES, LABELS = sv.BoxAnnotator(), sv.LabelAnnotator()


def annotated(frame: np.ndarray, found: sv.Detections) -> np.ndarray:
    texts = [f"{confidence:.2f}" for confidence in found.confidence]
    return LABELS.annotate(BOXES.annotate(frame.copy(), found), found, texts)


def main() -> None:
    frames, random = timing_frames(argument_parser(__doc__).parse_args().data), np.random.default_rng(0)
    cv2.setNumThreads(1)
    for size, count in (((640, 480), 10), ((640, 480), 100), ((1920, 1080), 10), ((1920, 1080), 100)):
        corners = random.uniform(0, 0.75, (count, 2))
        boxes = np.hstack([corners, corners + np.array([0.07, 0.22])]) * np.tile(size, 2)
        found = qs.Detections(boxes, confidence := random.uniform(0.5, 1, count), confidence)
        theirs = partial(annotated, found=found.to_supervision("person"))
        contenders = {"quickspot": partial(qs.draw, found=found), "supervision": theirs}
        seconds = median_seconds(contenders, [cv2.resize(frame, size) for frame in frames])
        times = ", ".join(f"{name} {1e3 * each:.2f} ms" for name, each in seconds.items())
        print(f"{size[0]}x{size[1]}, {count} boxes: {times}")


if __name__ == "__main__":
    main()
