"""Train an object detector in seconds and run it at hundreds of frames a second on one CPU core."""

from . import features, keypoints, runtime
from ._core import __version__
from .camera.adapt import adapt
from .camera.flow import optical_flow
from .data.annotations import read_dataset
from .data.dataset import Dataset, LabelledImage, Scoring
from .data.drawing import draw
from .data.sources import Frame, read_frames
from .demo.run import run_demo
from .detections import Detections
from .detector import Detector, Stream, load
from .evaluation.evaluate import Evaluation, evaluate
from .running import detect_sources, detect_to_files
from .runtime import set_thread_count, simd_level, thread_count
from .selectors.online import OnlineSelectors
from .settings import ISM, Chamfer, Selectors, Trees
from .training.train import train

runtime.apply_environment()

__all__ = [
    "ISM",
    "Chamfer",
    "Dataset",
    "Detections",
    "Detector",
    "Evaluation",
    "Frame",
    "LabelledImage",
    "OnlineSelectors",
    "Scoring",
    "Selectors",
    "Stream",
    "Trees",
    "__version__",
    "adapt",
    "detect_sources",
    "detect_to_files",
    "draw",
    "evaluate",
    "features",
    "keypoints",
    "load",
    "optical_flow",
    "read_dataset",
    "read_frames",
    "run_demo",
    "set_thread_count",
    "simd_level",
    "thread_count",
    "train",
]
