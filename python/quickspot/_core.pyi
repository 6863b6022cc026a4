from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .base.images import Yuv

__version__: str

def thread_count() -> int: ...
def set_thread_count(count: int) -> None: ...

_T = TypeVar("_T")

def with_own_core(work: Callable[[], _T]) -> _T: ...
def simd_level() -> str: ...
def simd_levels() -> list[str]: ...
def set_simd_level(name: str) -> None: ...
def overlaps_any(
    first: NDArray[np.float64], second: NDArray[np.float64], iou: float, cover: float
) -> NDArray[np.bool_]: ...
def intersections(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]: ...
def match_greedily(quality: NDArray[np.float64]) -> NDArray[np.int64]: ...

_OnImages = tuple[NDArray[np.float64], NDArray[np.int64]]

def match_images(
    found: _OnImages, scores: NDArray[np.float64], truth: _OnImages, ignore: _OnImages, rule: str
) -> NDArray[np.int64]: ...

class Suppression:
    def __init__(self, max_iou: float, max_cover: float, vote_span: float) -> None: ...
    def apply(
        self, xyxy: NDArray[np.float32], scores: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

def huber_l1(
    first: NDArray[np.uint8], second: NDArray[np.uint8], data_weight: float, warps: int, steps: int
) -> NDArray[np.float32]: ...

class Flow:
    def __init__(self, field: NDArray[np.float32]) -> None: ...

class Frame:
    def __init__(
        self,
        image: NDArray[np.uint8],
        with_chroma: bool,
        background: Frame | None = None,
        flow: Flow | None = None,
    ) -> None: ...
    def coarsened(self, halvings: int) -> Frame: ...
    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def nbytes(self) -> int: ...

class Window:
    def __init__(self, columns: int, rows: int, object_width: float, object_height: float) -> None: ...
    def fit(self, boxes: NDArray[np.float32]) -> NDArray[np.float32]: ...
    def pyramid(
        self, image: tuple[int, int], heights: tuple[float, float], levels_per_octave: int
    ) -> list[tuple[list[float], int, int]]: ...

class Classifier:
    def scan(
        self, frame: Frame, tiles: list[tuple[list[float], int, int]]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class Stage:
    def __init__(
        self,
        classifier: Classifier,
        blend: tuple[float, float, float],
        score_clip: float | None,
        mirrored: bool,
        nms: Suppression,
        gate: tuple[float, float, float] | None,
    ) -> None: ...

class ScaleBranch:
    def __init__(
        self,
        stages: list[Stage],
        heights: tuple[float, float],
        levels_per_octave: int,
        pruning_margin: float | None,
        size_bias: float,
    ) -> None: ...

# Boxes, scores, class ids, and the log-odds of those classes.
_Labelled = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]

class Model:
    def __init__(
        self,
        shapes: Sequence[tuple[int, Sequence[ScaleBranch]]],
        groups: Sequence[tuple[Sequence[int], ClassHead | None, Sequence[float]]],
        suppression: Suppression,
        riders: Sequence[tuple[int, int]],
    ) -> None: ...
    def plans(
        self, size: tuple[int, int], min: float | None, max: float | None
    ) -> list[list[tuple[list[float], int, int]]]: ...
    def range(self, min: float | None, max: float | None) -> list[float]: ...
    def detect(self, image: NDArray[np.uint8] | Yuv, min: float | None, max: float | None) -> _Labelled: ...
    def detect_labelled(self, frame: Frame, camera: Camera | None = None) -> _Labelled: ...
    def detect_prepared(
        self, frame: Frame, camera: Camera | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

MIN_HITS: int
UNKNOWN_FOREGROUND: int

class Camera:
    def __init__(
        self,
        size: tuple[int, int],
        planes: Sequence[
            tuple[tuple[float, float, float], tuple[float, float], tuple[float, float] | None] | None
        ],
        region: NDArray[np.uint8] | None,
        smoothing: tuple[float, float, float],
        scene: Frame | None,
        traffic: tuple[tuple[float, float, float], float, float, NDArray[np.float32], bool] | None,
    ) -> None: ...
    def allows(self, boxes: NDArray[np.float32], group: int, size: tuple[int, int]) -> list[bool]: ...

class StreamState:
    def __init__(self, model: Model, camera: Camera, min: float | None, max: float | None) -> None: ...
    def detect(
        self, image: NDArray[np.uint8] | Yuv, flow: Flow | None = None
    ) -> tuple[_Labelled, NDArray[np.float32]]: ...

class Background:
    def advance(self, image: NDArray[np.uint8], objects: NDArray[np.float32]) -> NDArray[np.uint8]: ...

class BoxTracker:
    def __init__(self, high: float) -> None: ...
    def update(
        self,
        xyxy: NDArray[np.float32],
        confidence: NDArray[np.float32],
        class_id: NDArray[np.int64],
        families: bytes,
        seconds: float,
    ) -> NDArray[np.int64]: ...
    def cut(self) -> None: ...
    def finish(self) -> None: ...
    def take_id(self) -> int: ...
    def keys(self) -> list[int]: ...
    def last_pause(self) -> float: ...

BLOCK_FEATURES: int
MAX_LEAF: int
SCAN_DEPTH: int
TALL_OBJECT: float
TREES_PER_CHECK: int

class Sampler:
    def __init__(self, window: Window, cell: int, channels: list[str]) -> None: ...
    @property
    def feature_count(self) -> int: ...
    def sample(self, frame: Frame, at: NDArray[np.float32]) -> NDArray[np.uint8]: ...
    def compile(
        self,
        nodes: NDArray[np.int32],
        leaves: NDArray[np.int8],
        rejection_thresholds: NDArray[np.int32],
        inputs: NDArray[np.uint32],
        weights: NDArray[np.int16],
        bias: tuple[float, float, float, float],
    ) -> Classifier: ...
    def compile_head(
        self,
        nodes: NDArray[np.int32],
        leaves: NDArray[np.int8],
        gain: float,
        bias: Sequence[float],
        mirror: bool,
    ) -> ClassHead: ...

class ClassHead:
    def logits(self, frame: Frame, boxes: NDArray[np.float32]) -> NDArray[np.float32]: ...

class Pool:
    def __init__(
        self, samples: NDArray[np.uint8], chosen: NDArray[np.uint32], pairs: NDArray[np.uint32]
    ) -> None: ...
    def grow(self, weights: NDArray[np.int32], offers: NDArray[np.uint32]) -> NDArray[np.int32]: ...

def channel_counts(family: str) -> tuple[int, int]: ...
def route(samples: NDArray[np.uint8], tree: NDArray[np.int32], count: int) -> NDArray[np.int8]: ...

SELECTOR_CELL: int
SELECTOR_MAX_SIDE: int
SELECTOR_SOURCES: list[str]

class Tallies:
    def __init__(self, counts: NDArray[np.float64]) -> None: ...
    @property
    def counts(self) -> NDArray[np.float64]: ...
    def choices(self) -> tuple[list[int], list[float]]: ...
    def learn(self, are_right: NDArray[np.bool_]) -> None: ...

class SelectorReader:
    def __init__(
        self,
        window: Window,
        sources: tuple[str, ...],
        hog: tuple[int, bool],
        patterns: tuple[int, float | None, str],
        covariance: tuple[str, str],
    ) -> None: ...
    @property
    def crop_length(self) -> int: ...
    def sample(self, frame: Frame, at: NDArray[np.float32]) -> NDArray[np.uint8]: ...
    def compile(
        self,
        weak: tuple[NDArray[np.int32], NDArray[np.float32]],
        tallies: Tallies,
        rejection_thresholds: NDArray[np.float32],
        overlap: float,
    ) -> Classifier: ...

class Round:
    def __init__(
        self, weak: tuple[str, int, int], labels: NDArray[np.bool_], weights: NDArray[np.float64]
    ) -> None: ...

class SelectorSamples:
    def __init__(self, reader: SelectorReader, count: int) -> None: ...
    def put(self, slots: list[int], crops: NDArray[np.uint8]) -> None: ...
    def errors(self, features: NDArray[np.int32], round: Round, seed: int) -> NDArray[np.float64]: ...
    def fit(
        self, features: NDArray[np.int32], round: Round, seed: int
    ) -> list[tuple[float, tuple[int, list[float]]]]: ...
    def votes(self, weak: tuple[NDArray[np.int32], NDArray[np.float32]]) -> NDArray[np.bool_]: ...

def upright_integral(image: NDArray[np.uint8]) -> NDArray[np.uint32]: ...
def integrals(image: NDArray[np.uint8]) -> tuple[NDArray[np.uint32], NDArray[np.uint64]]: ...
def region_sums(image: NDArray[np.uint8], regions: NDArray[np.int64]) -> NDArray[np.uint64]: ...
def haar_values(
    image: NDArray[np.uint8],
    regions: NDArray[np.int64],
    kind: str,
    slant: float,
    contrast: bool,
) -> NDArray[np.float32]: ...
def haar_gains(image: NDArray[np.uint8], windows: NDArray[np.int64]) -> NDArray[np.float32]: ...
def lbp_labels(
    image: NDArray[np.uint8], points: int, radius: float | None, mapping: str
) -> NDArray[np.uint8 | np.uint16 | np.uint32]: ...
def lbp_histograms(
    image: NDArray[np.uint8], regions: NDArray[np.int64], points: int, radius: float | None, mapping: str
) -> NDArray[np.uint32]: ...
def covariances(
    image: NDArray[np.uint8], regions: NDArray[np.int64], cues: str, form: str, epsilon: float
) -> NDArray[np.float32]: ...

class HogLayout:
    def __init__(self, bins: int, signed: bool, cell: int, block: int, sigma: float, norm: str) -> None: ...
    def of_image(
        self, image: NDArray[np.uint8], regions: NDArray[np.int64], gamma: bool
    ) -> NDArray[np.float32]: ...
    def of_field(
        self, field: NDArray[np.float32], regions: NDArray[np.int64], pair: str | None
    ) -> NDArray[np.float32]: ...

class WeakClassifier:
    def __init__(
        self,
        learner: str,
        values: NDArray[np.float32],
        labels: NDArray[np.bool_],
        weights: NDArray[np.float64],
        seed: int = 0,
        size: int = 4,
        iterations: int = 2,
    ) -> None: ...
    @property
    def error(self) -> float: ...
    @property
    def points(self) -> NDArray[np.float32]: ...
    def predict(self, values: NDArray[np.float32]) -> NDArray[np.bool_]: ...

class PointSearch:
    def __init__(self, detector: str, threshold: float, tolerance: float) -> None: ...

def harris_corners(frame: Frame, threshold: float, sigma: float) -> NDArray[np.float32]: ...

class ScaleSpace:
    def __init__(self, frame: Frame, zoom: float) -> None: ...
    @property
    def size(self) -> tuple[int, int]: ...
    def find(self, search: PointSearch, sigmas: tuple[float, float]) -> NDArray[np.float32]: ...
    def describe(self, squares: NDArray[np.float32], descriptor: str) -> NDArray[np.float32]: ...

MASK_SIDE: int

def height_range(
    min: float | None, max: float | None, own: tuple[float, float], lowest: float
) -> list[float]: ...
def cluster(
    values: NDArray[np.float32], descriptor: str, max_distance: float, max_clusters: int
) -> tuple[NDArray[np.uint32], float]: ...

class Codebook:
    def __init__(self, entries: NDArray[np.float32], descriptor: str, k: int, limit: float) -> None: ...
    def matches(self, queries: NDArray[np.float32]) -> NDArray[np.int32]: ...

class Occurrences:
    def __init__(
        self,
        samples: NDArray[np.float32],
        masks: NDArray[np.uint16],
        links: NDArray[np.uint32],
        weights: NDArray[np.float32],
        voting: tuple[float, tuple[float, float, float], float],
    ) -> None: ...
    def vote(
        self,
        features: NDArray[np.float32],
        matches: NDArray[np.int32],
        size: tuple[int, int],
        scales: tuple[float, float],
        max_peaks: int,
    ) -> Hypotheses: ...

class Hypotheses:
    def votes(self) -> NDArray[np.float32]: ...
    def boxes(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    def select(
        self, worth: NDArray[np.float32], costs: tuple[float, float]
    ) -> tuple[list[int], list[float]]: ...
    def segment(self, index: int, cell: float) -> tuple[list[int], list[NDArray[np.float32]]]: ...
    def support(self, index: int) -> NDArray[np.float32]: ...

def read_columns(
    text: str, skipped: int, separator: int, numeric: list[int], textual: list[int]
) -> tuple[int, NDArray[np.float64], list[tuple[list[str], NDArray[np.int64]]]] | None: ...
def describe_outline(points: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.float32]: ...

class Matcher:
    def __init__(
        self, points: NDArray[np.uint8], size: tuple[int, int], tree: NDArray[np.int32], edge_threshold: float
    ) -> None: ...
    def search(
        self, frame: Frame, within: tuple[float, float, float, int, int], limit: float
    ) -> NDArray[np.float32]: ...
