"""Running detectors."""

from functools import partial

import cv2
import numpy as np
import quickspot as qs

from .case import Contest, Rival, Workload, case
from .clips import HD_STREET, SMALL_STREET, UHD_STREET, Clip
from .inputs import EMPTY, FULL_HD, LARGE, MEDIUM, SMALL, VGA_COLOUR, Inputs, Picture


def detect_bundled(name: str, min_height: int | None, inputs: Inputs, picture: Picture) -> Contest:
    """ACF needs a model, and so a scan, for each class. It is allowed one, from 50 px at the least."""
    ours = partial(qs.load(name).detect, inputs.picture(picture), min_height=min_height)
    return Contest(ours, inputs.acf(picture, min_height or 50))


case("Detector.detect person from 100 px", (SMALL, EMPTY, LARGE))(partial(detect_bundled, "person", 100))
for name in ("person", "street"):
    case(f"Detector.detect {name}", (VGA_COLOUR, FULL_HD, LARGE))(partial(detect_bundled, name, None))


def detect_with(method: str, inputs: Inputs, picture: Picture) -> Contest:
    detector, image = inputs.model(method), inputs.picture(picture)
    ours, least = partial(detector.detect, image), detector.heights[0]
    if method == "ism":  # the first step of any method with a codebook
        return Contest(ours, Rival("cv2.SIFT", partial(cv2.SIFT.create().detectAndCompute, image, None)))
    if method == "chamfer":
        return Contest(ours, inputs.in_h("OpenCV's HOG", picture.frames_of_h * (100 / least) ** 2))
    return Contest(ours, inputs.acf(picture, least))


for method in ("trees", "selectors", "ism", "chamfer"):
    case(f"Detector.detect {method}", (MEDIUM,))(partial(detect_with, method))


@case("Detector.detect_many of 16", (VGA_COLOUR,), Workload("1,000 images", 1000 / 16))
def detect_many(inputs: Inputs, picture: Picture) -> Contest:
    detector, images = qs.load("person"), [inputs.picture(picture)] * 16
    return Contest(lambda: list(detector.detect_many(images)), inputs.acf(picture, 50, len(images)))


@case("Stream.detect adapted", (SMALL_STREET,))
def stream(inputs: Inputs, clip: Clip) -> Contest:
    detector = qs.load(inputs.adapted(clip))
    frames = [frame.image for frame in qs.read_frames(inputs.clip(clip))]
    peer = inputs.acf(Picture(*clip.size), 50, clip.length)
    return Contest(lambda: list(map(detector.stream().detect, frames)), peer)


@case("read_frames", (HD_STREET, UHD_STREET))
def read_frames(inputs: Inputs, clip: Clip) -> Contest:
    path = inputs.clip(clip)

    def read() -> None:
        video = cv2.VideoCapture(str(path))
        while video.read()[0]:
            pass

    floor = Rival("cv2.VideoCapture", read)
    return Contest(lambda: sum(frame.image.size for frame in qs.read_frames(path)), floor=floor)


@case("detect_sources adapted", (HD_STREET,))
def detect_sources(inputs: Inputs, clip: Clip) -> Contest:
    run = partial(qs.detect_sources, qs.load(inputs.adapted(clip)), inputs.clip(clip))
    peer = inputs.acf(Picture(*clip.size), 50, clip.length)
    return Contest(lambda: sum(1 for _ in run()), peer, inputs.decoding(clip))


@case("draw 200 boxes", (FULL_HD,))
def draw(inputs: Inputs, picture: Picture) -> Contest:
    import supervision

    random, image = np.random.default_rng(0), inputs.picture(picture)
    corners = random.uniform(0, np.subtract(picture[:2], (40, 100)), (200, 2))
    found = qs.Detections(np.hstack([corners, np.add(corners, (40, 100))]), *random.random((2, 200)))
    theirs, texts = found.to_supervision(), [f"{value:.2f}" for value in found.confidence]
    frames, labels = supervision.BoxAnnotator(), supervision.LabelAnnotator()
    peer = Rival("supervision", lambda: labels.annotate(frames.annotate(image.copy(), theirs), theirs, texts))
    return Contest(partial(qs.draw, image, found), peer)
