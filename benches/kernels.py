"""Times the feature kernels beside their peers on one 640x480 grey frame, through Python.

    python benches/kernels.py DATA [--only WORD] [--seconds S]

DATA holds pets09/video.mp4. The two sides of a row take turns, and each one's best time counts.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import quickspot as qs
from numpy.typing import NDArray
from quickspot import features
from skimage.feature import local_binary_pattern

Call = Callable[[], object]


def best_times(sides: list[tuple[Call, int]], seconds: float) -> list[float]:
    """The least milliseconds that each call takes on its number of threads."""
    best, end, turns = [np.inf] * len(sides), time.perf_counter() + seconds, 0
    while (turns := turns + 1) <= 3 or time.perf_counter() < end:
        for side, (call, threads) in enumerate(sides):
            qs.set_thread_count(threads)
            # The first call of a turn refills the caches that the other side emptied.
            for _ in range(3):
                start = time.perf_counter()
                call()
                best[side] = min(best[side], 1e3 * (time.perf_counter() - start))
    return best


def numpy_covariances(grey: NDArray[np.uint8], regions: NDArray[np.int64]) -> NDArray[Any]:
    """Kluckner's vectors of the default cues, from integral tensors, with no loop over regions."""
    padded = np.pad(grey.astype(float), 1, "reflect")
    y, x = np.indices(grey.shape, float)
    cues = [x, y, abs(padded[1:-1, 2:] - padded[1:-1, :-2]), abs(padded[2:, 1:-1] - padded[:-2, 1:-1])]
    rows, columns = np.tril_indices(4)
    tensor = np.zeros((14, len(grey) + 1, grey.shape[1] + 1))
    for table, plane in zip(
        tensor, cues + [cues[i] * cues[j] for i, j in zip(rows, columns, strict=True)], strict=True
    ):
        plane.cumsum(0).cumsum(1, out=table[1:, 1:])
    x1, y1, x2, y2 = regions.T
    sums = (tensor[:, y2, x2] - tensor[:, y1, x2] - tensor[:, y2, x1] + tensor[:, y1, x1]).T
    area = ((x2 - x1) * (y2 - y1))[:, None]
    mean, matrix = sums[:, :4] / area, np.zeros((len(regions), 4, 4))
    matrix[:, rows, columns] = (sums[:, 4:] - sums[:, rows] * mean[:, columns]) / (area - 1)
    spread = 2 * np.linalg.cholesky(matrix + 1e-3 * np.eye(4)).swapaxes(1, 2)
    mean[:, :2] -= regions[:, :2]
    offsets = np.concatenate([np.zeros_like(spread[:, :1]), spread, -spread], axis=1)
    return np.asarray(mean[:, None] + offsets)


def random_regions(count: int, least: int = 8, most: int = 128) -> NDArray[np.int64]:
    random = np.random.default_rng(0)
    sizes = random.integers(least, most + 1, (count, 2))
    corners = random.integers(0, np.subtract((641, 481), sizes))
    return np.hstack([corners, corners + sizes])


def peers(grey: NDArray[np.uint8]) -> dict[str, tuple[Call, Call, float]]:
    """Our call, the peer's, and how many times faster ours should be."""
    regions = random_regions(10_000)
    np.testing.assert_allclose(
        features.covariance(grey, regions), numpy_covariances(grey, regions), atol=1e-2
    )
    dense = cv2.HOGDescriptor((640, 480), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, True)
    rows: dict[str, tuple[Call, Call, float]] = {
        "integral / cv2.integral": (partial(features.integral, grey), partial(cv2.integral, grey), 1),
        "integrals / cv2.integral3": (partial(features.integrals, grey), partial(cv2.integral3, grey), 2),
        "hog / cv2.HOGDescriptor": (partial(features.hog, grey), partial(dense.compute, grey), 3),
        "covariance x 10,000 / NumPy": (
            partial(features.covariance, grey, regions),
            partial(numpy_covariances, grey, regions),
            20,
        ),
    }
    for points, radius, target in [(8, 1, 50), (16, 2, 10)]:
        rows[f"lbp ({points}, {radius}) / scikit-image"] = (
            partial(features.lbp, grey, points=points, radius=radius, mapping="rotation_invariant"),
            partial(local_binary_pattern, grey, points, radius, "uniform"),
            target,
        )
    return rows


def large_batches(grey: NDArray[np.uint8]) -> dict[str, Call]:
    return {
        "haar x 1,000,000": partial(features.haar, grey, random_regions(1_000_000)),
        "lbp_histogram x 100,000": partial(
            features.lbp_histogram, grey, random_regions(100_000), mapping="uniform"
        ),
        "covariance x 200,000": partial(features.covariance, grey, random_regions(200_000)),
        "hog x 2,000": partial(features.hog, grey, random_regions(2_000, 64, 64)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="time only the rows that have this in their name")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each row")
    arguments = parser.parse_args()
    video = arguments.data / "pets09" / "video.mp4"
    decoded, frame = cv2.VideoCapture(str(video)).read()
    if not decoded:
        parser.error(f"cannot read {video}")
    cv2.setNumThreads(1)
    grey = np.asarray(cv2.cvtColor(cv2.resize(frame, (640, 480)), cv2.COLOR_BGR2GRAY), np.uint8)

    rows = [(name, [(ours, 1), (peer, 1)], target) for name, (ours, peer, target) in peers(grey).items()]
    rows += [
        (f"{name}, 2 threads / 1", [(call, 2), (call, 1)], 1.7) for name, call in large_batches(grey).items()
    ]
    print(f"{qs.simd_level():40}{'ms':>9}{'other ms':>10}{'ratio':>8}{'target':>8}")
    for name, sides, target in rows:
        if arguments.only in name:
            ours, other = best_times(sides, arguments.seconds)
            verdict = "" if other / ours >= target else "  short"
            print(f"{name:40}{ours:9.3f}{other:10.3f}{other / ours:8.2f}{target:8}{verdict}", flush=True)


if __name__ == "__main__":
    main()
