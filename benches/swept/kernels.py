"""Features, keypoints and optical flow."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import quickspot as qs
from numpy.typing import NDArray
from quickspot import features, keypoints
from quickspot.base.images import Image, grey_of
from skimage.feature import local_binary_pattern

from .case import Contest, Rival, Workload, case
from .inputs import LARGE, MEDIUM, Inputs, Picture

VGA = Picture(640, 480, False)
PICTURES = (VGA, LARGE)


class Batch(NamedTuple):
    count: int
    picture: Picture

    def __str__(self) -> str:
        return f"{self.count:,} boxes in {self.picture}"

    @property
    def workload(self) -> Workload:
        return self.picture.workload

    def regions(self, least: int = 8, most: int = 128) -> NDArray[np.int64]:
        random = np.random.default_rng(0)
        sizes = random.integers(least, most + 1, (self.count, 2))
        corners = random.integers(0, np.add(self.picture[:2], 1) - sizes)
        return np.hstack([corners, corners + sizes])


BATCHES = (Batch(20_000, VGA),)


def memory_floor(image: NDArray[Any], *outputs: NDArray[Any]) -> Rival:
    """Reads the input once, and fills new arrays like the outputs."""
    return Rival("memory", lambda: (image.max(), [np.full_like(output, 1) for output in outputs]))


@case("features.integral", PICTURES)
def integral(inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)
    peer = Rival("cv2.integral", lambda: cv2.integral(grey_of(image)))
    return Contest(partial(features.integral, image), peer, memory_floor(image, features.integral(image)))


@case("features.integrals", PICTURES)
def integrals(inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)
    peer = Rival("cv2.integral3", lambda: cv2.integral3(grey_of(image)))
    return Contest(partial(features.integrals, image), peer, memory_floor(image, *features.integrals(image)))


def looked_up(table: NDArray[Any], x1: Any, y1: Any, x2: Any, y2: Any) -> NDArray[Any]:
    return table[y2, x2] - table[y1, x2] - table[y2, x1] + table[y1, x1]


def opencv_sums(image: Image, regions: NDArray[np.int64], halves: bool) -> object:
    (sums, squares), (x1, y1, x2, y2) = cv2.integral2(grey_of(image)), regions.T
    left = halves and looked_up(sums, x1, y1, (x1 + x2) // 2, y2)
    return looked_up(sums, *regions.T), looked_up(squares, *regions.T), left


@case("features.region_sums", BATCHES)
def region_sums(inputs: Inputs, batch: Batch) -> Contest:
    given = inputs.picture(batch.picture), batch.regions()
    return Contest(
        partial(features.region_sums, *given), Rival("OpenCV", partial(opencv_sums, *given, False))
    )


@case("features.haar", BATCHES)
def haar(inputs: Inputs, batch: Batch) -> Contest:
    given = inputs.picture(batch.picture), batch.regions()
    return Contest(partial(features.haar, *given), Rival("OpenCV", partial(opencv_sums, *given, True)))


def skimage_lbp(image: Image, points: int, radius: int) -> Rival:
    """Timed on a corner of the image, since it is slow and its time goes with the area."""
    part = grey_of(image[:120, :160])
    label = partial(local_binary_pattern, part, points, radius, "uniform")
    return Rival("scikit-image", label, image.shape[0] * image.shape[1] / part.size)


def lbp(points: int, radius: int, inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)
    ours = partial(features.lbp, image, points=points, radius=radius, mapping="rotation_invariant")
    return Contest(ours, skimage_lbp(image, points, radius))


case("features.lbp (8, 1)", PICTURES)(partial(lbp, 8, 1))
case("features.lbp (16, 2)", (VGA,))(partial(lbp, 16, 2))


@case("features.lbp_histogram", BATCHES)
def lbp_histogram(inputs: Inputs, batch: Batch) -> Contest:
    image, regions = inputs.picture(batch.picture), batch.regions()

    def count() -> object:
        whole = features.lbp(image, mapping="uniform")
        parts = (whole[y1:y2, x1:x2] for x1, y1, x2, y2 in regions.tolist())
        return [cv2.calcHist([part], [0], None, [59], [0, 59]) for part in parts]

    peer = Rival("features.lbp and cv2.calcHist", count)
    return Contest(partial(features.lbp_histogram, image, regions, mapping="uniform"), peer)


def numpy_covariances(image: Image, regions: NDArray[np.int64]) -> NDArray[Any]:
    """Kluckner's vectors of the default cues, from integral tensors, with no loop over regions."""
    padded = np.pad(grey_of(image).astype(float), 1, "reflect")
    y, x = np.indices(image.shape[:2], float)
    cues = [x, y, abs(padded[1:-1, 2:] - padded[1:-1, :-2]), abs(padded[2:, 1:-1] - padded[:-2, 1:-1])]
    rows, columns = np.tril_indices(4)
    channels = cues + [cues[i] * cues[j] for i, j in zip(rows, columns, strict=True)]
    sums = np.column_stack([looked_up(cv2.integral(plane), *regions.T) for plane in channels])
    area = (regions[:, 2:] - regions[:, :2]).prod(axis=1, keepdims=True)
    mean, matrix = sums[:, :4] / area, np.zeros((len(regions), 4, 4))
    matrix[:, rows, columns] = (sums[:, 4:] - sums[:, rows] * mean[:, columns]) / (area - 1)
    spread = 2 * np.linalg.cholesky(matrix + 1e-3 * np.eye(4)).swapaxes(1, 2)
    mean[:, :2] -= regions[:, :2]
    return np.asarray(mean[:, None] + np.concatenate([np.zeros_like(spread[:, :1]), spread, -spread], axis=1))


@case("features.covariance", BATCHES)
def covariance(inputs: Inputs, batch: Batch) -> Contest:
    given = inputs.picture(batch.picture), batch.regions()
    np.testing.assert_allclose(features.covariance(*given), numpy_covariances(*given), atol=1e-2)
    return Contest(partial(features.covariance, *given), Rival("NumPy", partial(numpy_covariances, *given)))


def opencv_descriptor(width: int, height: int) -> "cv2.HOGDescriptor":
    return cv2.HOGDescriptor((width, height), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, True)


@case("features.hog", PICTURES)
def hog(inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)
    peer = Rival("cv2.HOGDescriptor", partial(opencv_descriptor(*picture[:2]).compute, image))
    return Contest(partial(features.hog, image), peer)


@case("features.hog", (Batch(2000, VGA),))
def hog_of_boxes(inputs: Inputs, batch: Batch) -> Contest:
    image, regions = inputs.picture(batch.picture), batch.regions(64, 64)
    compute = partial(opencv_descriptor(64, 64).compute, image, locations=regions[:, :2].tolist())
    return Contest(partial(features.hog, image, regions), Rival("cv2.HOGDescriptor", compute))


def of_flow(describe: Callable[..., object], fields: int, inputs: Inputs, picture: Picture) -> Contest:
    flow = qs.optical_flow(inputs.picture(picture), inputs.picture(picture, 1))
    compute = partial(opencv_descriptor(*picture[:2]).compute, grey_of(inputs.picture(picture)))
    return Contest(partial(describe, flow), Rival("cv2.HOGDescriptor of bytes", compute, fields))


for name, fields in (("hog_of_field", 1), ("mbh", 2), ("imh", 2)):
    case(f"features.{name}", (MEDIUM,))(partial(of_flow, getattr(features, name), fields))


def blobs(find: Callable[[Image], object], inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)
    return Contest(partial(find, image), Rival("cv2.SIFT", partial(cv2.SIFT.create().detect, image)))


for name in ("dog", "harris_laplace", "hessian_laplace"):
    case(f"keypoints.{name}", (VGA,))(partial(blobs, getattr(keypoints, name)))


@case("keypoints.harris", PICTURES)
def harris(inputs: Inputs, picture: Picture) -> Contest:
    image = inputs.picture(picture)

    def corners() -> object:
        return cv2.goodFeaturesToTrack(grey_of(image), 0, 1e-4, 0, blockSize=7, useHarrisDetector=True)

    return Contest(partial(keypoints.harris, image), Rival("cv2.goodFeaturesToTrack", corners))


@case("keypoints.ScaleSpace and describe", keypoints.DESCRIPTORS, VGA.workload)
def describe(inputs: Inputs, descriptor: str) -> Contest:
    image = inputs.picture(VGA)
    points = keypoints.dog(image)
    theirs = [
        cv2.KeyPoint(*xy, 2 * scale) for xy, scale in zip(points.xy.tolist(), points.scale, strict=True)
    ]
    peer = Rival("cv2.SIFT.compute", partial(cv2.SIFT.create().compute, image, theirs))
    return Contest(lambda: keypoints.ScaleSpace(image).describe(points, descriptor), peer)


@case("keypoints.chamfer_distances", (1000,), VGA.workload)
def chamfer_distances(_: Inputs, count: int) -> Contest:
    first, second = np.random.default_rng(0).random((2, count, 1250), np.float32)
    floor = Rival("the matrix product", lambda: first @ second.T)
    return Contest(partial(keypoints.chamfer_distances, first, second), floor=floor)


def flow(method: str, inputs: Inputs, picture: Picture) -> Contest:
    pair = inputs.picture(picture), inputs.picture(picture, 1)
    ours = partial(qs.optical_flow, *pair, method)
    if method == "huber_l1":
        return Contest(ours, inputs.in_h("OpenCV's dual TV-L1", 55 * picture.frames_of_h))
    if method == "dis":
        own = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        own.setFinestScale(3)  # as optical_flow chooses
    else:
        own = cv2.FarnebackOpticalFlow.create(numLevels=4, winSize=11, numIters=3)
    return Contest(ours, floor=Rival("OpenCV's call", lambda: own.calc(*map(grey_of, pair), None)))


for method, picture in (("dis", LARGE), ("farneback", VGA), ("huber_l1", VGA)):
    case(f"optical_flow {method}", (picture,))(partial(flow, method))
