"""What a detector returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects found in one image, best first, as parallel arrays that index like NumPy's.

    `xyxy` is (N, 4) in pixel-edge coordinates. `confidence` is (N,), the estimated chance that a box is
    right. `score` is (N,), the raw value to rank by, which does not saturate. All are float32.

    >>> found = Detections(np.array([[0, 0, 4, 9], [5, 0, 9, 9]]), np.array([0.9, 0.2]), np.array([3, -1]))
    >>> len(found[found.confidence > 0.5])
    1
    """

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    score: NDArray[np.float32]

    def __post_init__(self) -> None:
        for name in ("xyxy", "confidence", "score"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float32))
        if self.xyxy.ndim != 2 or self.xyxy.shape[1] != 4:
            raise ValueError(f"xyxy must be shaped (N, 4), not {self.xyxy.shape}")
        if not self.confidence.shape == self.score.shape == (len(self.xyxy),):
            raise ValueError(
                f"{len(self.xyxy)} boxes need as many confidences and scores, "
                f"not {self.confidence.shape} and {self.score.shape}"
            )

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, np.float32))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[index])
        return Detections(self.xyxy[rows], self.confidence[rows], self.score[rows])
