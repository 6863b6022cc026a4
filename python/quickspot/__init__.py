"""Train an object detector in seconds and run it at hundreds of frames a second on one CPU core."""

from . import runtime
from ._core import __version__
from .data.annotations import read_dataset
from .data.dataset import Dataset, LabelledImage, Scoring
from .detections import Detections
from .runtime import set_thread_count, simd_level, thread_count

runtime.apply_environment()

__all__ = [
    "Dataset",
    "Detections",
    "LabelledImage",
    "Scoring",
    "__version__",
    "read_dataset",
    "set_thread_count",
    "simd_level",
    "thread_count",
]
