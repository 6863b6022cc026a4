"""Adapting and training on fixed cameras: accuracy, the time of a frame, and the time to get there."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import quickspot as qs
from accuracy import TESTS, TRAINING, Split
from common import argument_parser, median_seconds, opencv_hog, run_python, timing_frames

HIGHWAY_TEST = Split("highway/test.json", "highway/video.mp4")
HIGHWAY_TRAINING = Split("highway/gt.txt", "highway/video.mp4", "469:1100:30")
PASSES = 7
DECODE = "import sys, cv2\nvideo = cv2.VideoCapture(sys.argv[1])\nwhile video.read()[0]: pass"


def makers(data: Path) -> list[tuple[str, Split, Callable[[], qs.Detector]]]:
    adapt = partial(qs.adapt, qs.load("person"))
    on_pets = partial(adapt, data / "pets09/video.mp4", frames="0:400")

    def train(split: Split) -> qs.Detector:
        return qs.train(split.read(data), qs.Trees(fixed_camera=True))

    def from_movers(video: str, frames: str | None = None) -> qs.Detector:
        return qs.train(qs.find_movers(data / video, frames=frames), qs.Trees(fixed_camera=True))

    return [
        ("PETS, adapted", TESTS["PETS"], on_pets),
        ("CAVIAR, adapted", TESTS["CAVIAR"], partial(adapt, data / "caviar/unlabelled.mp4")),
        ("Stadtmitte, adapted", TESTS["Stadtmitte"], partial(adapt, data / "stadtmitte/img1")),
        ("PETS, adapted with labels", TESTS["PETS"], partial(on_pets, annotations=data / "pets09/gt.txt")),
        ("PETS, from scratch", TESTS["PETS"], partial(train, TRAINING["PETS"])),
        ("Highway, from 22 frames", HIGHWAY_TEST, partial(train, HIGHWAY_TRAINING)),
        ("Highway, from what moves", HIGHWAY_TEST, partial(from_movers, "highway/video.mp4", "469:1100")),
        ("PETS, from what moves", TESTS["PETS"], partial(from_movers, "pets09/video.mp4", "0:400")),
        ("CAVIAR, from what moves", TESTS["CAVIAR"], partial(from_movers, "caviar/unlabelled.mp4")),
    ]


def beside_decoding(video: Path) -> None:
    """Whole processes, on every core, in turns."""
    with tempfile.TemporaryDirectory() as folder:
        qs.adapt(qs.load("person"), video, frames="0:400").save(f"{folder}/model.qs")
        detect = ["-m", "quickspot", "detect", f"{folder}/model.qs", str(video), "-o", f"{folder}/found.csv"]
        runs = [
            (run_python(detect).seconds, run_python(["-c", DECODE, str(video)]).seconds) for _ in range(5)
        ]
    ours, decoding = map(statistics.median, zip(*runs, strict=True))
    print(f"quickspot detect on PETS: {ours:.2f} s; only decoding: {decoding:.2f} s; x{ours / decoding:.2f}")


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    qs.set_thread_count(1)
    h = median_seconds({"H": opencv_hog()}, timing_frames(data))["H"]
    print(f"H = {h * 1000:.1f} ms, on one thread ({qs.simd_level()})")
    print(f"{'':28}{'best F':>8}{'F at 0.5':>10}{'a frame':>20}{'CPU time to make':>22}")
    for name, test, make in makers(data):
        start = time.process_time()
        detector = make()
        cpu = time.process_time() - start
        truth = test.read(data)
        figures = qs.evaluate(truth, detector)
        frames = list(truth.pixels(range(len(truth.images))))
        # One pass takes a fraction of a second, in which a shared machine may be busy.
        frame = statistics.median(
            median_seconds({name: detector.stream().detect}, frames)[name] for _ in range(PASSES)
        )
        print(
            f"{name:28}{figures.best_f:8.4f}{figures.f:10.4f}{frame * 1000:10.2f} ms H/{h / frame:<4.0f}"
            f"{cpu:12.1f} s {cpu / h:5.0f} H",
            flush=True,
        )
    beside_decoding(data / "pets09/video.mp4")


if __name__ == "__main__":
    main()
