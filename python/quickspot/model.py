"""A boosted model as plain data. Each part compiles to its twin in the core, which checks it."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from . import _core
from .boxes import Boxes, feet, sizes
from .camera.flow import check_method
from .shape.model import ChamferModel, ISMModel


@dataclass(frozen=True)
class Window:
    """`columns` by `rows` cells of `cell` pixels, with the usual object, measured in cells, in the middle."""

    cell: int
    columns: int
    rows: int
    object_width: float
    object_height: float

    def compile(self) -> _core.Window:
        return _core.Window(self.columns, self.rows, self.object_width, self.object_height)


@dataclass(frozen=True)
class Planes:
    """What trees see of a window: the feature planes of the families in `names`."""

    window: Window
    names: tuple[str, ...]

    def compile(self) -> _core.Sampler:
        return _core.Sampler(self.window.compile(), self.window.cell, list(self.names))


@dataclass(frozen=True, eq=False)
class Forest:
    """Symmetric trees of one depth: all nodes on a level share a split, which is two features and a threshold
    on their difference.

    `splits` is (trees * depth, 3) and `leaves` (trees, 2**depth). `floors` has the lowest sum that passes
    each checkpoint.
    """

    splits: NDArray[np.int32]
    leaves: NDArray[np.int8]
    floors: NDArray[np.int32]

    @property
    def depth(self) -> int:
        return int(self.leaves.shape[1]).bit_length() - 1

    def first(self, checkpoints: int) -> "Forest":
        trees = checkpoints * _core.TREES_PER_CHECK
        return Forest(self.splits[: trees * self.depth], self.leaves[:trees], self.floors[:checkpoints])


@dataclass(frozen=True, eq=False)
class Refiner:
    """A linear map from the features `inputs` to shifts of a box's edges. The default moves nothing."""

    inputs: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    weights: NDArray[np.int16] = field(default_factory=lambda: np.empty((4, 0), np.int16))
    bias: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class TreeClassifier:
    planes: Planes
    forest: Forest
    refiner: Refiner

    @property
    def window(self) -> Window:
        return self.planes.window

    def compile(self) -> _core.Classifier:
        forest, refiner = self.forest, self.refiner
        return self.planes.compile().compile(
            forest.splits, forest.leaves, forest.floors, refiner.inputs, refiner.weights, refiner.bias
        )


@dataclass(frozen=True)
class Reader:
    """What selectors see of a window: the integral tables in `sources`, and the families' forms."""

    window: Window
    sources: tuple[str, ...]
    hog: tuple[int, bool]
    lbp: tuple[int, float | None, str]
    covariance: tuple[str, str]

    def compile(self) -> _core.SelectorReader:
        if self.window.cell != _core.SELECTOR_CELL:
            raise ValueError(
                f"selectors' cells are {_core.SELECTOR_CELL} pixels wide, not {self.window.cell}"
            )
        return _core.SelectorReader(self.window.compile(), self.sources, self.hog, self.lbp, self.covariance)


@dataclass(frozen=True, eq=False)
class Voters:
    """Weak classifiers. A row is a feature's six numbers, a rule, and its count of `parameters`."""

    rows: NDArray[np.int32]
    parameters: NDArray[np.float32]

    @staticmethod
    def joined(parts: Sequence["Voters"]) -> "Voters":
        return Voters(
            np.vstack([part.rows for part in parts]), np.hstack([part.parameters for part in parts])
        )

    def only(self, is_kept: NDArray[np.bool_]) -> "Voters":
        return Voters(self.rows[is_kept], self.parameters[is_kept.repeat(self.rows[:, -1])])


@dataclass(frozen=True, eq=False)
class SelectorClassifier:
    """Each selector votes with whichever of its weak classifiers has erred least.

    `tallies`, shaped (selectors, weak classifiers in each, 2), has the weight of each one's right and wrong
    answers. `floors` has the lowest mean vote so far, from -1 to 1, that passes each selector.
    """

    reader: Reader
    voters: Voters
    tallies: NDArray[np.float64]
    floors: NDArray[np.float32]
    overlap: float

    @property
    def window(self) -> Window:
        return self.reader.window

    @property
    def chosen(self) -> Voters:
        """The weak classifier that each selector votes with."""
        indices, _ = _core.Tallies(self.tallies).choices()
        return self.voters.only(np.equal.outer(indices, range(self.tallies.shape[1])).ravel())

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.array(_core.Tallies(self.tallies).choices()[1])

    def compile(self) -> _core.Classifier:
        voters = (self.voters.rows, self.voters.parameters)
        return self.reader.compile().compile(voters, _core.Tallies(self.tallies), self.floors, self.overlap)


@dataclass(frozen=True)
class Suppression:
    """Of two boxes that share more than `max_iou` of their union, or `max_cover` of the smaller, the
    better stays. Close boxes that score within `vote_span` of it pull it toward themselves."""

    max_iou: float
    max_cover: float = 1.0
    vote_span: float = 0.0

    def compile(self) -> _core.Suppression:
        return _core.Suppression(self.max_iou, self.max_cover, self.vote_span)


@dataclass(frozen=True)
class Shortcut:
    """A stage looks only at boxes that score from `low` to `high`. Any other's score becomes `carry` times
    its last one, plus the stage's bias."""

    low: float
    high: float
    carry: float = 1.0


@dataclass(frozen=True, eq=False)
class Stage:
    """A box's score becomes `carry` times its last one, plus the stage's own: `gain` times the classifier's,
    plus `bias`, held within `reach` of 0."""

    classifier: TreeClassifier | SelectorClassifier
    thinning: Suppression
    gain: float
    carry: float = 0.0
    bias: float = 0.0
    reach: float | None = None
    mirrored: bool = False
    shortcut: Shortcut | None = None

    def compile(self) -> _core.Stage:
        shortcut = astuple(self.shortcut) if self.shortcut else None
        blend = (self.gain, self.carry, self.bias)
        return _core.Stage(
            self.classifier.compile(), blend, self.reach, self.mirrored, self.thinning.compile(), shortcut
        )


@dataclass(frozen=True, eq=False)
class Member:
    """Stages that find objects from `min_height` to `max_height` pixels (None: however large).

    A proposal is not judged if a rival, which would suppress it, scores `lead` more in the first stage. A
    box gains `size_bias` for each doubling of `min_height`: large windows are few, and so are their false
    alarms.
    """

    stages: tuple[Stage, ...]
    min_height: float
    max_height: float | None
    levels_per_octave: int
    lead: float | None = None
    size_bias: float = 0.0

    @property
    def heights(self) -> tuple[float, float]:
        return self.min_height, math.inf if self.max_height is None else self.max_height

    def rescaled(self, slope: float, shift: float) -> "Member":
        """The member whose scores are `slope` times these, plus `shift`."""
        last = self.stages[-1]
        last = replace(
            last,
            gain=last.gain * slope,
            carry=last.carry * slope,
            bias=last.bias * slope + shift,
            shortcut=last.shortcut and replace(last.shortcut, carry=last.shortcut.carry * slope),
            thinning=replace(last.thinning, vote_span=last.thinning.vote_span * slope),
        )
        return replace(self, stages=(*self.stages[:-1], last))

    def compile(self) -> _core.Member:
        stages = [stage.compile() for stage in self.stages]
        return _core.Member(stages, self.heights, self.levels_per_octave, self.lead, self.size_bias)


@dataclass(frozen=True)
class GroundPlane:
    """An object whose feet are at (x, y) is about `per_x` x + `per_y` y + `at_origin` pixels high, and
    between `low` and `high` times that. Beyond the heights `seen` in fitting it, a scan allows more."""

    per_x: float
    per_y: float
    at_origin: float
    low: float
    high: float
    seen: tuple[float, float] | None = None

    def scaled(self, scale: float) -> "GroundPlane":
        """For frames `scale` times the size."""
        seen = self.seen and (scale * self.seen[0], scale * self.seen[1])
        return replace(self, at_origin=scale * self.at_origin, seen=seen)

    def heights(self, feet: Boxes) -> Boxes:
        """For positions shaped (N, 2)."""
        return self.per_x * feet[:, 0] + self.per_y * feet[:, 1] + self.at_origin

    def allows(self, boxes: Boxes) -> NDArray[np.bool_]:
        expected, heights = self.heights(feet(boxes)), sizes(boxes)[:, 1]
        return (heights >= self.low * expected) & (heights <= self.high * expected)


@dataclass(frozen=True)
class Memory:
    """Evidence from earlier frames, in log-odds. An object's last score counts for at most `cap`. Its next
    box gains `carry` of that, and each frame in which it is hidden costs it `decay`."""

    carry: float = 0.5
    cap: float = 6.0
    decay: float = 0.6


@dataclass(frozen=True, eq=False)
class Camera:
    """A fixed camera. Objects' feet are where `region`, stretched over the frame, is not 0. `flow` is the
    method of optical flow, for a model with motion features."""

    width: int
    height: int
    plane: GroundPlane | None = None
    region: NDArray[np.uint8] | None = None
    memory: Memory = Memory()
    flow: str | None = None

    def __post_init__(self) -> None:
        if self.flow is not None:
            check_method(self.flow)

    def compile(self) -> _core.Camera:
        plane, memory = self.plane, self.memory
        return _core.Camera(
            (self.width, self.height),
            ((plane.per_x, plane.per_y, plane.at_origin), (plane.low, plane.high), plane.seen)
            if plane
            else None,
            self.region,
            (memory.carry, memory.cap, memory.decay),
        )


@dataclass(frozen=True, eq=False)
class BoostedModel:
    """Members, from the one for the smallest objects up. Their scores are log-odds, so they compare."""

    members: tuple[Member, ...]
    suppression: Suppression
    camera: Camera | None = None

    def compile(self) -> _core.Model:
        return _core.Model([member.compile() for member in self.members], self.suppression.compile())


@dataclass(frozen=True)
class HeldOut:
    """How the detector did, at the default confidence, on images that it had not been trained on."""

    precision: float
    recall: float
    objects: int
    images: int


@dataclass(frozen=True, eq=False)
class Record:
    """All that a model file holds. `settings` are the method's, as `--set` would take them."""

    model: BoostedModel | ISMModel | ChamferModel
    label: str
    settings: tuple[str, ...] = ()
    held_out: HeldOut | None = None
    notes: tuple[str, ...] = ()
    description: str = ""
    # For reports to draw on.
    mean_object: NDArray[np.uint8] | None = None
