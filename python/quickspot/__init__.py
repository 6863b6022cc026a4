"""Train an object detector in seconds and run it at hundreds of frames a second on one CPU core."""

from . import runtime
from ._core import __version__
from .detections import Detections
from .runtime import set_thread_count, simd_level, thread_count

runtime.apply_environment()

__all__ = ["Detections", "__version__", "set_thread_count", "simd_level", "thread_count"]
