"""Train an object detector in seconds and run it at hundreds of frames a second on one CPU core.

    found = quickspot.load("person").detect(image)  # uint8, grey or BGR; or a PIL image
    detector = quickspot.train(quickspot.read_dataset("labels.json"))
    detector = quickspot.adapt(detector, "camera.mp4")

`features` and `keypoints` have the descriptors as functions. docs/api.md lists every name.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import runtime
from ._core import __version__
from .runtime import set_thread_count, simd_level, thread_count

if TYPE_CHECKING:
    from . import features, keypoints
    from .camera.adapt import adapt
    from .camera.flow import optical_flow
    from .counting.count import count
    from .counting.table import Count, Counts, Gap
    from .data.annotations import read_dataset
    from .data.dataset import Dataset, LabelledImage, Scoring
    from .data.drawing import draw
    from .data.sheet import sample_sheet
    from .data.sources import Frame, read_frames
    from .demo.run import run_demo
    from .detections import Detections
    from .detector import Detector, Stream, load
    from .evaluation.evaluate import Evaluation, evaluate
    from .jobs.executors import dask_executor
    from .movers.find import find_movers
    from .report import plots
    from .report.inspect import Inspection, inspect
    from .running import detect_sources, detect_to_files
    from .selectors.online import OnlineSelectors
    from .settings import ISM, Chamfer, Selectors, Trees
    from .study.compare import compare
    from .study.table import Comparison
    from .training.train import train

runtime.apply_environment()

__all__ = [
    "ISM",
    "Chamfer",
    "Comparison",
    "Count",
    "Counts",
    "Dataset",
    "Detections",
    "Detector",
    "Evaluation",
    "Frame",
    "Gap",
    "Inspection",
    "LabelledImage",
    "OnlineSelectors",
    "Scoring",
    "Selectors",
    "Stream",
    "Trees",
    "__version__",
    "adapt",
    "compare",
    "count",
    "dask_executor",
    "detect_sources",
    "detect_to_files",
    "draw",
    "evaluate",
    "features",
    "find_movers",
    "inspect",
    "keypoints",
    "load",
    "optical_flow",
    "plots",
    "read_dataset",
    "read_frames",
    "run_demo",
    "sample_sheet",
    "set_thread_count",
    "simd_level",
    "thread_count",
    "train",
]

# A name's module is imported on first use, which keeps starting quick.
_NAMES_IN = {
    ".camera.adapt": ("adapt",),
    ".camera.flow": ("optical_flow",),
    ".counting.count": ("count",),
    ".counting.table": ("Count", "Counts", "Gap"),
    ".data.annotations": ("read_dataset",),
    ".data.dataset": ("Dataset", "LabelledImage", "Scoring"),
    ".data.drawing": ("draw",),
    ".data.sheet": ("sample_sheet",),
    ".data.sources": ("Frame", "read_frames"),
    ".demo.run": ("run_demo",),
    ".detections": ("Detections",),
    ".detector": ("Detector", "Stream", "load"),
    ".evaluation.evaluate": ("Evaluation", "evaluate"),
    ".jobs.executors": ("dask_executor",),
    ".movers.find": ("find_movers",),
    ".report": ("plots",),
    ".report.inspect": ("Inspection", "inspect"),
    ".running": ("detect_sources", "detect_to_files"),
    ".selectors.online": ("OnlineSelectors",),
    ".settings": ("ISM", "Chamfer", "Selectors", "Trees"),
    ".study.compare": ("compare",),
    ".study.table": ("Comparison",),
    ".training.train": ("train",),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next((module for module, names in _NAMES_IN.items() if name in names), None)
        module = import_module(home or f".{name}", __name__)
        # A name that its package lacks is a submodule which nothing has imported yet.
        value = (getattr(module, name, None) or import_module(f"{home}.{name}", __name__)) if home else module
        globals()[name] = value
        return value


def __dir__() -> list[str]:
    return __all__
