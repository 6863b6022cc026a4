"""What a detector returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import supervision

DEFAULT_CONFIDENCE = 0.5
SHOWN_ROWS = 10


def confidence_of(score: NDArray[np.float32]) -> NDArray[np.float32]:
    """The logistic function: probabilities from log-odds."""
    return np.exp(-np.logaddexp(0, -score), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Region:
    """A mask cropped to its object: `pixels` start at column `left` and row `top`."""

    left: int
    top: int
    pixels: NDArray[np.bool_]

    @property
    def window(self) -> tuple[slice, slice]:
        """Indexes the part of the image that `pixels` cover."""
        height, width = self.pixels.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def seen_from(self, other: "Region") -> NDArray[np.bool_]:
        """This mask, cropped or padded to the rectangle that `other` covers."""
        seen = np.zeros(other.pixels.shape, bool)
        down, across = self.top - other.top, self.left - other.left
        target = seen[max(down, 0) :, max(across, 0) :]
        source = self.pixels[max(-down, 0) :, max(-across, 0) :][: target.shape[0], : target.shape[1]]
        target[: source.shape[0], : source.shape[1]] = source
        return seen


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects found in one image, best first, as parallel arrays that index like NumPy's.

    `xyxy` is (N, 4) in pixel-edge coordinates. `confidence` is (N,), the estimated chance that a box is
    right. `score` is (N,), the raw value to rank by, which does not saturate. All are float32.
    `class_id` is (N,) integers, which index the detector's `class_names`; it is all 0 if not given.
    `tracker_id` is (N,) integers from a tracker, and otherwise None.

    The shape methods also give `masks`, which `regions` hold compactly for an image of `image_size` (width,
    height), and each object's `support`: a row of x, y, radius and weight for each of its features.

    >>> found = Detections(np.array([[0, 0, 4, 9], [5, 0, 9, 9]]), np.array([0.9, 0.2]), np.array([3, -1]))
    >>> found[found.confidence > 0.5]
    <Detections: 1 of xyxy, confidence and score
      (0.0, 0.0, 4.0, 9.0)  0.900  3.00>
    """

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    score: NDArray[np.float32]
    regions: tuple[Region, ...] | None = None
    support: tuple[NDArray[np.float32], ...] | None = None
    image_size: tuple[int, ...] = (0, 0)
    class_id: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64), kw_only=True)
    class_names: tuple[str, ...] = field(default=("object",), kw_only=True)
    tracker_id: NDArray[np.int64] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        # This runs several times for each frame of a video, so it avoids NumPy's slower calls.
        fields = vars(self)
        for name in ("xyxy", "confidence", "score"):
            fields[name] = np.asarray(fields[name], np.float32)
        if self.xyxy.ndim != 2 or self.xyxy.shape[1] != 4:
            raise ValueError(f"xyxy must be shaped (N, 4), not {self.xyxy.shape}")
        count = len(self.xyxy)
        if not self.confidence.shape == self.score.shape == (count,):
            raise ValueError(
                f"{count} boxes need as many confidences and scores, "
                f"not {self.confidence.shape} and {self.score.shape}"
            )
        for part in (self.regions, self.support):
            if part is not None and len(part) != count:
                raise ValueError(f"{count} boxes need as many regions and sets of supporting features")
        class_id = np.asarray(self.class_id, np.int64)
        fields["class_id"] = class_id if class_id.size else np.zeros(count, np.int64)
        for ids in (self.class_id, self.tracker_id):
            if ids is not None and np.asarray(ids).shape != (count,):
                raise ValueError(f"{count} boxes need as many class ids and tracker ids")
        if (listed := class_id.tolist()) and not 0 <= min(listed) <= max(listed) < len(self.class_names):
            raise ValueError(f"class ids must index the {len(self.class_names)} class names")

    @property
    def labels(self) -> list[str]:
        """Each object's class, by name."""
        return [self.class_names[index] for index in self.class_id.tolist()]

    @property
    def masks(self) -> NDArray[np.bool_] | None:
        """(N, H, W), made anew each time; None from a method that gives no masks."""
        if self.regions is None:
            return None
        masks = np.zeros((len(self), *self.image_size[::-1]), bool)
        for mask, region in zip(masks, self.regions, strict=True):
            mask[region.window] = region.pixels
        return masks

    def to_supervision(self, label: str | None = None) -> "supervision.Detections":
        """For supervision's annotators and trackers, with `score` and `class_name` in `data`.

        `label` replaces every class name.
        """
        import supervision

        names = np.array(self.labels if label is None else [label] * len(self), str)
        return supervision.Detections(
            xyxy=self.xyxy.copy(),
            mask=self.masks,
            confidence=self.confidence.copy(),
            class_id=self.class_id.copy(),
            tracker_id=None if self.tracker_id is None else np.array(self.tracker_id),
            data={"score": self.score.copy(), "class_name": names},
        )

    @classmethod
    def empty(cls, class_names: tuple[str, ...] = ("object",)) -> "Detections":
        none = np.empty(0, np.float32)
        return cls(none.reshape(0, 4), none, none, class_names=class_names)

    def __repr__(self) -> str:
        rows = [
            f"  ({x1:.1f}, {y1:.1f}, {x2:.1f}, {y2:.1f})  {confidence:.3f}  {score:.2f}"
            + f"  {label}" * (len(self.class_names) > 1)
            for (x1, y1, x2, y2), confidence, score, label in zip(
                self.xyxy[:SHOWN_ROWS], self.confidence, self.score, self.labels, strict=False
            )
        ]
        more = [f"  and {len(self) - SHOWN_ROWS} more"] * (len(self) > SHOWN_ROWS)
        masks = "" if self.regions is None else ", with masks"
        return (
            "\n".join([f"<Detections: {len(self)} of xyxy, confidence and score{masks}", *rows, *more]) + ">"
        )

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[index])
        regions = self.regions and tuple(self.regions[row] for row in rows)
        support = self.support and tuple(self.support[row] for row in rows)
        return Detections(
            self.xyxy[rows],
            self.confidence[rows],
            self.score[rows],
            regions,
            support,
            self.image_size,
            class_id=self.class_id[rows],
            class_names=self.class_names,
            tracker_id=None if self.tracker_id is None else self.tracker_id[rows],
        )
