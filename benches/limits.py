"""How time and memory grow with the job, how soon Ctrl-C is seen, and how long starting takes.

Times are CPU seconds on one thread. Each job runs in a process of its own. Needs Linux.
"""

import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import quickspot as qs
from common import argument_parser
from quickspot.settings import METHODS

Job = Callable[[], object]
MODELS = Path(__file__).parents[1] / "tests/models"
STARTS = {
    "import numpy": ["-c", "import numpy"],
    "import quickspot": ["-c", "import quickspot"],
    "quickspot --help": ["-m", "quickspot", "--help"],
}


def image_area(data: Path, _: Path, times: int, model: str) -> Job:
    frame = next(qs.read_frames(data / "pets09/video.mp4")).image
    image = np.tile(frame, (2, 5, 1)) if times > 1 else frame
    detector = qs.load(model if model == "person" else MODELS / f"{model}.qs")
    return lambda: detector.detect(image)


def video_length(data: Path, folder: Path, times: int, _: str) -> Job:
    clip, detector = data / "highway/video.mp4", qs.load("car-side")
    return lambda: qs.detect_to_files(detector, clip, folder / "found.csv", frames=f":{170 * times}")


def adapting(data: Path, _: Path, times: int, model: str) -> Job:
    return lambda: qs.adapt(qs.load(model), data / "caviar/video.mpg", frames=f":{29 * times}")


def training(data: Path, _: Path, times: int, method: str) -> Job:
    dataset = qs.read_dataset(data / "tud/train.json", masks=data / "tud/masks")
    dataset = replace(dataset, images=dataset.images[-30 * times :])
    return lambda: qs.train(dataset, METHODS[method](refit=False))


def label_files(_: Path, folder: Path, times: int, __: str) -> Job:
    image = cv2.imencode(".jpg", np.zeros((48, 64), np.uint8))[1].tobytes()
    for index in range(1000 * times):
        (folder / f"{index}.jpg").write_bytes(image)
        (folder / f"{index}.txt").write_text("0 0.5 0.5 0.2 0.4\n0 0.2 0.5 0.1 0.4\n")
    return lambda: qs.read_dataset(folder)


JOBS = {
    **{f"detect-{model}": (image_area, model) for model in ("person", "selectors", "ism", "chamfer")},
    "video": (video_length, ""),
    "read-yolo": (label_files, ""),
    "adapt": (adapting, "person"),
    **{f"train-{method}": (training, method) for method in METHODS},
}


@contextmanager
def deaf_spells() -> Iterator[list[tuple[float, str]]]:
    """The times between two chances to handle a signal, and where each ended."""
    spells, last = [(0.0, "")], time.process_time()

    def heard(_, frame):
        nonlocal last
        spells.append((time.process_time() - last, frame.f_code.co_qualname))
        last = time.process_time()

    signal.signal(signal.SIGALRM, heard)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    yield spells
    signal.setitimer(signal.ITIMER_REAL, 0)


def measure(name: str, data: Path, times: int) -> str:
    qs.set_thread_count(1)
    make, argument = JOBS[name]
    with tempfile.TemporaryDirectory() as folder:
        job = make(data, Path(folder), times, argument)
        start = time.process_time()
        with deaf_spells() as spells:
            job()
        spent = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    deaf, place = max(spells)
    return f"{name:17} x{times:<3}{spent:7.2f} s {peak:5.0f} MB   Ctrl-C within {deaf:.2f} s ({place})"


def starting_time(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("jobs", nargs="*", help=f"by default all of: start, {', '.join(JOBS)}")
    options = parser.parse_args()
    for name in options.jobs or ["start", *JOBS]:
        if name == "start":
            for what, arguments in STARTS.items():
                best = min(starting_time(arguments) for _ in range(15))
                print(f"{what:17} {1000 * best:4.0f} ms by the clock")
            continue
        for times in (1, 10):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(measure, name, options.data, times).result(), flush=True)


if __name__ == "__main__":
    main()
