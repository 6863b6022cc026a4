"""Whether two machines detect and track the same. Boxes and scores must agree bit for bit.

    python scripts/same_detections.py record FILE.npz     # on the first
    python scripts/same_detections.py compare FILE.npz    # on the second

The file holds the frames too, because OpenCV need not draw them alike on both. Copy FILE.qs with it, which is
a model adapted to those frames' camera.
"""

import platform
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import quickspot as qs
from quickspot.base.images import Yuv
from quickspot.base.opencv import cv2
from quickspot.demo.clip import FPS, street_frames, write_clip
from quickspot.model.bundled import bundled_names
from quickspot.video.picture import BT601, LUMA_WEIGHTS

SAMPLE_MODELS = Path(__file__).parents[1] / "tests" / "models" / "format1"
FRAMES, ADAPTED_FRAMES = 40, 100
COLUMNS = ("x1", "y1", "x2", "y2", "score", "class", "track", "confidence")
# A confidence is NumPy's logistic function of the score, whose last bits vary between machines.
TOLERANCES = np.array([0, 0, 0, 0, 0, 0, 0, 1e-6])
# So do those of OpenCV's optical flow, and of the ISM's verifier, which is written with NumPy.
ROUNDED_OUTSIDE_THE_CORE = {"camera.qs": 0.01, "ism.qs": 0.001}


def record(file: Path) -> None:
    frames = np.array([frame for frame, _ in islice(street_frames(0), FRAMES)])
    inputs = {"frames": frames, "planes": np.array([cv2.cvtColor(f, cv2.COLOR_BGR2YUV_I420) for f in frames])}
    inputs |= {path.stem: cv2.imread(str(path)) for path in SAMPLE_MODELS.glob("*.jpg")}
    write_clip(clip := file.with_suffix(".mp4"), file.with_suffix(".json"), ADAPTED_FRAMES)
    qs.adapt(qs.load("street"), clip).save(file.with_suffix(".qs"))
    np.savez(file, **inputs, **{f"found {name}": rows for name, rows in results(inputs, file)})


def compare(file: Path) -> None:
    recorded, is_same = dict(np.load(file)), True
    print(f"On {platform.machine()}:")
    for name, rows in results(recorded, file):
        slack = ROUNDED_OUTSIDE_THE_CORE.get(name, 0)
        difference = difference_between(rows, recorded[f"found {name}"], slack)
        verdict = difference or (f"the same, within {slack}" if slack else "the same")
        print(f"{len(rows):5} boxes  {name}: {verdict}")
        is_same &= not difference
    sys.exit(not is_same)


def difference_between(first: np.ndarray, second: np.ndarray, slack: float) -> str:
    if len(first) != len(second) or not len(first):
        return f"{len(first)} boxes here and {len(second)} there"
    errors = zip(COLUMNS, np.abs(first - second).max(axis=0), TOLERANCES + slack, strict=True)
    return ", ".join(f"{name} is off by {error:.2g}" for name, error, limit in errors if not error <= limit)


def results(inputs: dict[str, np.ndarray], file: Path) -> Iterator[tuple[str, np.ndarray]]:
    frames = inputs["frames"]
    for name in bundled_names():
        images = frames[0], frames[-1, 1:, 3:], frames[FRAMES // 2, ..., 1]  # odd sizes and grey too
        yield name, table(qs.load(name).detect_many(images, min_confidence=0))
    for path in sorted(SAMPLE_MODELS.glob("*.qs")):
        stream = qs.load(path).stream(min_confidence=0)
        images = (np.roll(inputs[path.stem], 2 * shift, axis=1) for shift in range(3))
        yield path.name, table(map(stream.detect, images))
    camera = qs.load(file.with_suffix(".qs"))
    found = list(map(camera.stream().detect, frames))
    yield "a fixed camera", table(found)
    tracker = qs.Tracker()
    yield "its tracks", table(tracker.update(boxes, index / FPS) for index, boxes in enumerate(found))
    for name, weights, halvings in [("BT.601", BT601, 0), ("BT.709, halved", LUMA_WEIGHTS[1], 1)]:
        pictures = (decoded(planes, weights, halvings) for planes in inputs["planes"][::4])
        yield f"a fixed camera's YUV, {name}", table(map(camera.stream(min_confidence=0).detect, pictures))


def decoded(planes: np.ndarray, weights: tuple[float, float], halvings: int) -> Yuv:
    height, width = len(planes) * 2 // 3, planes.shape[1]
    u, v = planes[height:].reshape(2, height // 2, width // 2)
    return Yuv((planes[:height], u, v), width, weights, False, halvings)


def table(frames: Iterator[qs.Detections]) -> np.ndarray:
    rows = []
    for found in frames:
        track = np.zeros(len(found)) if found.tracker_id is None else found.tracker_id
        rows.append(np.column_stack([found.xyxy, found.score, found.class_id, track, found.confidence]))
    return np.vstack(rows)


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
