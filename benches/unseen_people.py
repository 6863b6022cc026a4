"""Whether adapting keeps the people whom its clip did not show: children, and those close to the camera.

People are cut out of TUD's photos by their masks, and slid across a camera's empty scene, one at a time. A
child is a small adult. Each should be counted once, by `person` as it is and as adapted to that camera.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import quickspot as qs
from common import argument_parser
from quickspot.base.images import Image
from quickspot.detection.geometry.ground_plane import fit_ground_plane
from quickspot.labelling.background import background_of
from quickspot.tasks.footage import DOUBTFUL_SHARE, without_guesses

CAMERAS, WALKERS, STEPS, ROWS = ("pets09", "venice"), 20, 14, 576
# The feet's row as a share of the frame's height, and the height as a share of an adult's there.
KINDS = {"adults": (0.72, 1), "children": (0.72, 0.55), "close": (0.98, 1), "cut at the shins": (1.06, 1)}
# In a tenth of a second, as a share of the height.
STRIDE = 0.08


def cut_outs(folder: Path) -> Iterator[Image]:
    """BGRA, cropped to the mask."""
    photos = sorted((folder / "train").iterdir())
    for photo in photos[:: len(photos) // WALKERS]:
        mask = np.asarray(cv2.imread(str(folder / "masks" / f"{photo.stem}.png"), cv2.IMREAD_GRAYSCALE)) > 0
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        yield np.dstack([np.asarray(cv2.imread(str(photo))), mask * np.uint8(255)])[
            y : y + height, x : x + width
        ]


def walk(scene: Image, person: Image, middle: tuple[float, float], height: float) -> Iterator[Image]:
    """The empty scene, and then frames in which the feet pass `middle`, leftward."""
    yield scene
    scale = height / len(person)
    small = cv2.resize(person, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for step in np.arange(STEPS) - STEPS / 2:
        left = middle[0] - step * STRIDE * height - small.shape[1] / 2
        layer = cv2.warpAffine(
            small, np.array([[1, 0, left], [0, 1, middle[1] - height]]), scene.shape[1::-1]
        )
        alpha = layer[..., 3] / np.float32(255)
        yield np.asarray(cv2.blendLinear(layer[..., :3], scene, alpha, 1 - alpha), np.uint8)


def crossings(detector: qs.Detector, frames: list[Image], x: float) -> int:
    stream, tracker = without_guesses(detector).stream(min_confidence=DOUBTFUL_SHARE * 0.5), qs.Tracker()
    sides: dict[int, set[bool]] = {}
    for number, frame in enumerate(frames):
        tracked = tracker.update(stream.detect(frame), number / 10)
        assert tracked.tracker_id is not None
        for track, box in zip(tracked.tracker_id, tracked.xyxy, strict=True):
            sides.setdefault(track, set()).add(box[0] + box[2] > 2 * x)
    return sum(len(each) == 2 for each in sides.values())


def main() -> None:
    data, plain = argument_parser(__doc__).parse_args().data, qs.load("person")
    people = list(cut_outs(data / "tud"))
    print(f"Of {len(people)} people, those counted once by the plain and by the adapted model")
    for name in CAMERAS:
        video, truth = data / name / "video.mp4", np.loadtxt(data / name / "gt.txt", delimiter=",")
        scene = background_of([frame.image for frame in qs.read_frames(video, "::40")])
        scale, truth = ROWS / len(scene), truth[truth[:, 6] != 0]
        scene = np.asarray(
            cv2.resize(scene, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
        )
        boxes = scale * np.hstack([truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]])
        plane, adapted = fit_ground_plane(boxes, scene.shape[1::-1]), qs.adapt(plain, video)
        for kind, (row, share) in KINDS.items():
            counted = np.zeros(2, int)
            for person, x in zip(people, np.linspace(0.3, 0.7, len(people)) * scene.shape[1], strict=True):
                height = share * plane.heights(np.array([[x, row * ROWS]]))[0]
                frames = list(walk(scene, person, (x, row * ROWS), height))
                counted += [crossings(detector, frames, x) == 1 for detector in (plain, adapted)]
            print(f"{name:8}{kind:18}{counted[0]:3}{counted[1]:3}", flush=True)


if __name__ == "__main__":
    main()
