"""What every step of one training run needs."""

from dataclasses import dataclass, field

import numpy as np

from .geometry import Objects
from .scenes import Scenes
from .train import Progress


@dataclass(frozen=True, eq=False)
class Job:
    scenes: Scenes
    objects: Objects
    random: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)
    prefix: str = ""

    def report(self, step: str, done: int, total: int) -> None:
        self.progress(self.prefix + step, done, total)
