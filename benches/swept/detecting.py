"""Running detectors."""

from functools import partial

import cv2
import numpy as np
import peers
import quickspot as qs

from .case import Contest, Rival, case
from .inputs import EMPTY, LARGE, LARGE_CLIP, LARGE_GREY, MEDIUM, SHORT_CLIP, SMALL, Clip, Inputs, Picture

CLIPS = (SHORT_CLIP, LARGE_CLIP)


def decoding(inputs: Inputs, clip: Clip) -> Rival:
    return Rival("decoding", partial(peers.decode, str(inputs.clip(clip))))


@case("Detector.detect person", (SMALL, MEDIUM, EMPTY, LARGE_GREY, LARGE))
def detect(inputs: Inputs, picture: Picture) -> Contest:
    ours = partial(qs.load("person").detect, inputs.picture(picture), min_height=100)
    return Contest(ours, inputs.acf(picture, 100))


def detect_with(method: str, inputs: Inputs, picture: Picture) -> Contest:
    detector, image = qs.load(inputs.model(method)), inputs.picture(picture)
    ours, least = partial(detector.detect, image), detector.heights[0]
    if method == "ism":  # the first step of any method with a codebook
        return Contest(ours, Rival("cv2.SIFT", partial(cv2.SIFT.create().detectAndCompute, image, None)))
    if method == "chamfer":
        return Contest(ours, inputs.in_h("OpenCV's HOG", picture.frames_of_h * (100 / least) ** 2))
    return Contest(ours, inputs.acf(picture, least))


for method in ("trees", "selectors", "ism", "chamfer"):
    pictures = (SMALL, MEDIUM, EMPTY) if method == "ism" else (SMALL, MEDIUM, EMPTY, LARGE)
    case(f"Detector.detect {method}", pictures)(partial(detect_with, method))


@case("Detector.detect_many of 16", (SMALL, MEDIUM))
def detect_many(inputs: Inputs, picture: Picture) -> Contest:
    detector, images = qs.load("person"), [inputs.picture(picture)] * 16
    return Contest(lambda: list(detector.detect_many(images)), inputs.acf(picture, 50, len(images)))


@case("Stream.detect adapted", CLIPS)
def stream(inputs: Inputs, clip: Clip) -> Contest:
    detector = qs.load(inputs.adapted(clip))
    frames = [frame.image for frame in qs.read_frames(inputs.clip(clip))]
    peer = inputs.acf(clip.picture, detector.heights[0], clip.length)
    return Contest(lambda: list(map(detector.stream().detect, frames)), peer)


@case("read_frames", CLIPS)
def read_frames(inputs: Inputs, clip: Clip) -> Contest:
    path = inputs.clip(clip)
    return Contest(lambda: sum(1 for _ in qs.read_frames(path)), floor=decoding(inputs, clip))


@case("read_frames of a photo", (SMALL, LARGE))
def read_photo(inputs: Inputs, picture: Picture) -> Contest:
    path = inputs.photo(picture)
    floor = Rival("decoding", partial(cv2.imread, str(path), cv2.IMREAD_ANYCOLOR))
    return Contest(lambda: list(qs.read_frames(path)), floor=floor)


@case("detect_sources", CLIPS)
def detect_sources(inputs: Inputs, clip: Clip) -> Contest:
    run = partial(qs.detect_sources, qs.load("person"), inputs.clip(clip), min_height=100)
    peer = inputs.acf(clip.picture, 100, clip.length)
    return Contest(lambda: sum(1 for _ in run()), peer, decoding(inputs, clip))


@case("detect_to_files with a video", CLIPS)
def detect_to_files(inputs: Inputs, clip: Clip) -> Contest:
    path, video = inputs.clip(clip), inputs.output / "found.mp4"
    ours = partial(qs.detect_to_files, qs.load(inputs.adapted(clip)), path, inputs.output / "found.json")
    floor = Rival("decoding and encoding", partial(peers.transcode, str(path), str(video)))
    return Contest(partial(ours, draw=video), inputs.acf(clip.picture, 100, clip.length), floor)


def random_detections(count: int, picture: Picture) -> qs.Detections:
    random = np.random.default_rng(0)
    corners = random.uniform(0, np.subtract(picture[:2], (40, 100)), (count, 2))
    return qs.Detections(np.hstack([corners, np.add(corners, (40, 100))]), *random.random((2, count)))


@case("draw", ("20 boxes", "2000 boxes"))
def draw(inputs: Inputs, boxes: str) -> Contest:
    import supervision

    image, found = inputs.picture(MEDIUM), random_detections(int(boxes.split()[0]), MEDIUM)
    theirs, texts = found.to_supervision(), [f"{value:.2f}" for value in found.confidence]
    frames, labels = supervision.BoxAnnotator(), supervision.LabelAnnotator()
    peer = Rival("supervision", lambda: labels.annotate(frames.annotate(image.copy(), theirs), theirs, texts))
    return Contest(partial(qs.draw, image, found), peer)


@case("Detections by a mask", (20, 20_000))
def select(_: Inputs, count: int) -> Contest:
    found = random_detections(count, MEDIUM)
    theirs, chosen = found.to_supervision(), found.confidence > 0.5
    return Contest(lambda: found[chosen], Rival("supervision", lambda: theirs[chosen]))
