"""Boosted selectors with their default settings: accuracy, and CPU time in units of H, on one thread."""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import quickspot as qs
from accuracy import TESTS, TRAINING, Split
from common import argument_parser, opencv_hog, timing_frames
from quickspot.settings import APPEARANCE, FAMILIES

WEAK = ("nearest_neighbour", "random_vector", "fisher")
CAMERAS = {
    "PETS": (TRAINING["PETS"], TESTS["PETS"]),
    "highway": (
        Split("highway/gt.txt", "highway/video.mp4", "469:1100"),
        Split("highway/test.json", "highway/video.mp4"),
    ),
}
CLIPS = {"PETS": ("pets09/video.mp4", "0:400"), "CAVIAR": ("caviar/unlabelled.mp4", None)}


def trained(data: Path, split: Split, title: str, **settings: Any) -> qs.Detector:
    """Starts a line of output with the time that training took."""
    dataset, hog = split.read(data), opencv_hog()
    unit = statistics.median(cpu_seconds(hog, frame)[0] for frame in timing_frames(data)[:7])
    seconds, detector = cpu_seconds(qs.train, dataset, qs.Selectors(**settings))
    chosen = " ".join(f"{key}={value}" for key, value in settings.items() if key != "fixed_camera")
    print(f"{title:9}{chosen or 'defaults':46}trained in {seconds / unit:4.0f} H", end="  ")
    return detector


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def on_uiuc(data: Path, **settings: Any) -> None:
    detector = trained(data, TRAINING["UIUC"], "UIUC", **settings)
    print(f"EER {qs.evaluate(TESTS['UIUC'].read(data), detector).eer:.3f}", flush=True)


def on_camera(data: Path, name: str, **settings: Any) -> None:
    training, test = CAMERAS[name]
    detector = trained(data, training, name, fixed_camera=True, **settings)
    print(f"best F {qs.evaluate(test.read(data), detector).best_f:.3f}", flush=True)


def families(data: Path) -> None:
    for family in APPEARANCE:
        on_uiuc(data, features=family)


def weak_classifiers(data: Path) -> None:
    """On covariance features, as in the thesis."""
    for weak in WEAK:
        on_uiuc(data, features="covariance", weak=weak)


def cameras(data: Path) -> None:
    for name in CAMERAS:
        on_camera(data, name)


def motion(data: Path) -> None:
    on_camera(data, "highway", features="mbh")
    on_camera(data, "highway", features="mbh", mbh_form="winner")
    on_camera(data, "highway", features="imh")


def adapting(data: Path) -> None:
    """The camera alone is the adapted model with its offline selectors: a ground plane, and memory."""
    base = trained(data, TRAINING["INRIA"], "INRIA", features="haar", min_height=50)
    print()
    for name, (clip, frames) in CLIPS.items():
        mixed = qs.adapt(base, data / clip, frames=frames)
        model = replace(base.record.model, camera=mixed.camera)
        detectors = {
            "offline": base,
            "camera alone": qs.Detector(replace(base.record, model=model)),
            "online": mixed,
            "negatives only": qs.adapt(base, data / clip, frames=frames, negatives_only=True),
        }
        for title, detector in detectors.items():
            print(
                f"{name:9}{title:16}best F {qs.evaluate(TESTS[name].read(data), detector).best_f:.3f}",
                flush=True,
            )


def speed(data: Path) -> None:
    """A stream's median time on a PETS frame at 80% overlap, less that of measuring the flow."""
    frames = [frame.image for frame in qs.read_frames(data / "pets09/video.mp4", "400:480")]
    hog, small = opencv_hog(), timing_frames(data)
    flows = [qs.optical_flow(*pair) for pair in pairwise(frames)]
    for family in FAMILIES:
        detector = trained(data, TRAINING["PETS"], "PETS", fixed_camera=True, features=family, overlap=0.8)
        stream, ratios = detector.stream(), []
        # The peer runs between short runs of frames, so that a busy machine slows both alike.
        for start in range(0, len(flows) - 10, 10):
            unit = cpu_seconds(hog, small[start // 10])[0]
            ratios += [
                unit / cpu_seconds(partial(stream.detect, frames[index + 1], flow=flows[index]))[0]
                for index in range(start, start + 10)
            ]
        print(f"H/{statistics.median(ratios):.0f} a frame", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (families, weak_classifiers, cameras, motion, adapting, speed)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    qs.set_thread_count(1)
    for name in arguments.parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
