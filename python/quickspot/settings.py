"""Each training method's settings. `--set KEY=VALUE` takes their field names."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from .camera.flow import check_method
from .keypoints import DESCRIPTORS, DETECTORS

APPEARANCE = ("colour", "haar", "hog", "lbp", "covariance")
MOTION = ("mbh", "imh")
# These need a camera that does not move.
OF_FIXED_CAMERAS = (*MOTION, "background")
FAMILIES = (*APPEARANCE, *OF_FIXED_CAMERAS)
TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def within(default: Any, low: float, high: float) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def among(choices: tuple[str, ...], default: str) -> Any:
    return dataclasses.field(default=default, metadata={"choices": choices})


@dataclass(frozen=True, kw_only=True)
class Method:
    """What all methods share. None means that the value comes from the data.

    fixed_camera: the images are one camera's frames. A boosted model gets its ground plane and its
        background; a shape model, its masks.
    mirror: also train on mirror images. Turn it off for handed objects.
    rotate: also train on copies turned by up to this many degrees either way.
    min_height, max_height: the object heights, in pixels, that the detector seeks.
    held_out: the share of the images kept back to calibrate and score the detector.
    refit: after that, train again on all the images. By default shape models are, and boosted ones if
        the data set is small.
    """

    name: ClassVar[str]

    fixed_camera: bool = False
    mirror: bool = True
    rotate: float = within(0.0, 0, 180)
    min_height: float | None = within(None, 4, 32768)
    max_height: float | None = within(None, 4, 32768)
    held_out: float | None = within(None, 0, 0.5)
    refit: bool | None = None

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for field in dataclasses.fields(self):
            _check(field, hints[field.name], getattr(self, field.name))
        if self.min_height and self.max_height and self.min_height > self.max_height:
            raise ValueError(f"min_height ({self.min_height}) is above max_height ({self.max_height})")

    def as_text(self) -> tuple[str, ...]:
        """KEY=VALUE for the method and each setting."""
        values = {"method": self.name} | dataclasses.asdict(self)
        return tuple(
            f"{key}={','.join(map(str, value)) if isinstance(value, tuple) else value}".lower()
            for key, value in values.items()
        )


@dataclass(frozen=True, kw_only=True)
class Boosted(Method):
    """What the boosted methods share.

    features: the feature families to choose from; by default the method's own.
    flow: where the motion families get their optical flow: dis, farneback, huber_l1, or given (your own).
    """

    usual_features: ClassVar[tuple[str, ...]]

    features: tuple[str, ...] = ()
    flow: str = "dis"

    def __post_init__(self) -> None:
        names = self.features.replace(",", " ").split() if isinstance(self.features, str) else self.features
        chosen = {str(name).lower().replace("color", "colour") for name in names}
        if self.features == ():
            chosen = {*self.usual_features, *(["background"] if self.fixed_camera else [])}
        if not chosen or not chosen <= set(FAMILIES):
            raise ValueError(f"features must be among {', '.join(FAMILIES)}, not {self.features!r}")
        object.__setattr__(self, "features", tuple(name for name in FAMILIES if name in chosen))
        if chosen & set(OF_FIXED_CAMERAS):
            object.__setattr__(self, "fixed_camera", True)
        super().__post_init__()
        check_method(self.flow)

    @property
    def flow_in_use(self) -> str | None:
        """`flow`, if any of the features needs it."""
        return self.flow if set(self.features) & set(MOTION) else None


@dataclass(frozen=True, kw_only=True)
class Trees(Boosted):
    """Real AdaBoost over shallow trees: a small forest scans, and a large one judges what it proposes.

    trees, depth: the most trees in the large forest, and their depth. It stops early on easy data.
    shrinkage: the share of each tree's answer that counts.
    candidates: the features tried at each node.
    positives, negatives: the most samples of each kind. Jittered copies of the boxes fill the first.
    rounds: how many times the large forest is trained, with mining before each.
    judges: how many large forests to train and average. Two run as fast as one, which looks twice.
    cell: the side of their cells in pixels, 2 or 4.
    """

    name: ClassVar[str] = "trees"
    usual_features: ClassVar[tuple[str, ...]] = APPEARANCE

    trees: int = within(1536, 16, 65536)
    depth: int = within(4, 1, 5)
    shrinkage: float = within(0.1, 0.01, 1)
    candidates: int = within(192, 16, 4096)
    positives: int = within(10_000, 100, 200_000)
    negatives: int = within(16_000, 100, 200_000)
    rounds: int = within(2, 1, 8)
    judges: int = within(1, 1, 4)
    cell: int | None = within(None, 2, 4)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell == 3:
            raise ValueError("cell must be 2 or 4, not 3")


@dataclass(frozen=True, kw_only=True)
class ShapeMethod(Method):
    """What the methods that learn from masks share.

    objects: the most objects to learn from, before mirroring.
    """

    objects: int = within(500, 1, 5000)


@dataclass(frozen=True, kw_only=True)
class ISM(ShapeMethod):
    """The Implicit Shape Model: local features vote for an object's centre, and then outline it.

    keypoints, threshold, tolerance: the interest points, as in `keypoints.ScaleSpace.find`.
    descriptor, reach: their descriptor, as in `keypoints.ScaleSpace.describe`.
    edges: whether a shape descriptor is trained on "real" edges or on "silhouettes".
    entries, cluster_distance: clustering goes on until it has no more entries, and no closer pair, than this.
    matches, match_distance: a feature activates at most so many entries, within this distance.
    occurrences: the most that an entry keeps.
    window, scale_window: mean shift's radius, as a share of an object's mean side and in octaves.
    scale_power: votes are divided by the scale to this power; 2 is the window's volume.
    neighbours: paste another object behind half of the training objects, as in a crowd.
    weights: weigh each entry's votes by how much rarer it is on the background.
    verifier: rescore hypotheses, and correct their boxes, with linear models of a grid of Shape Contexts.
    chamfer: rescore them by global Chamfer matching.
    refine: move each mask onto the object's own colours.
    mdl, k1, k2: settle overlaps by minimum description length, with these costs, and not by boxes.
    """

    name: ClassVar[str] = "ism"

    keypoints: str = among(DETECTORS, "hessian-laplace")
    threshold: float = within(1.0, 0.01, 255)
    tolerance: float = within(1.0, 0, 1)
    descriptor: str = among(DESCRIPTORS, "shape-context")
    reach: float = within(7.0, 1, 32)
    edges: str = among(("real", "silhouettes"), "real")
    entries: int | None = within(None, 1, 30_000)
    cluster_distance: float | None = within(None, 0, 6)
    matches: int | None = within(None, 1, 16)
    match_distance: float | None = within(None, 0.001, 6)
    occurrences: int | None = within(None, 1, 4096)
    window: float = within(0.075, 0.04, 0.5)
    scale_window: float = within(0.2, 0.05, 1)
    scale_power: float = within(0.6, 0, 3)
    neighbours: bool = True
    weights: bool = True
    verifier: bool = True
    chamfer: bool = False
    refine: bool = True
    mdl: bool = True
    k1: float = within(0.01, 0, 100)
    k2: float = within(0.95, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.descriptor == "patch" and self.edges == "silhouettes":
            raise ValueError("grey patches cannot be trained on silhouettes; choose a shape descriptor")


@dataclass(frozen=True, kw_only=True)
class Chamfer(ShapeMethod):
    """Global Chamfer matching: whole silhouettes are laid over an image's edges, in four orientations.

    templates: the most silhouettes to keep, each the prototype of a cluster.
    hierarchy: search them through a tree. It changes the time, not the result.
    edge_threshold: Canny's high threshold, in grey levels for each pixel of a template.
    max_distance: the largest mean distance of a fit, in a template's pixels.
    levels_per_octave: the sizes that are tried.
    clutter: how much a fit loses where edges of any orientation are near; 0 ranks by distance alone.
    """

    name: ClassVar[str] = "chamfer"

    templates: int = within(128, 1, 1000)
    hierarchy: bool = True
    edge_threshold: float | None = within(None, 0.1, 128)
    max_distance: float | None = within(None, 0.01, 6)
    levels_per_octave: int = within(6, 1, 32)
    clutter: float = within(0.35, 0, 1)


METHODS: dict[str, type[Method]] = {method.name: method for method in (Trees, ISM, Chamfer)}


def parse_settings(method_name: str, values: Mapping[str, str]) -> Method:
    """A method's settings from text, as the command line gives them."""
    method = METHODS.get(method_name.lower())
    if method is None:
        raise ValueError(f"the method must be one of {', '.join(METHODS)}, not {method_name!r}")
    hints = get_type_hints(method)
    names = [field.name for field in dataclasses.fields(method)]
    parsed = {}
    for key, text in values.items():
        name = key.strip().lower().replace("-", "_")
        if name not in names:
            raise ValueError(f"{method.name} has no setting {key!r}; it has {', '.join(names)}")
        parsed[name] = _parse(name, hints[name], text.strip())
    return method(**parsed)


def _kinds(hint: Any) -> tuple[Any, ...]:
    return (tuple,) if get_origin(hint) is tuple else get_args(hint) or (hint,)


_DESCRIPTIONS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a list",
}


def _parse(name: str, hint: Any, text: str) -> Any:
    kind, *optional = _kinds(hint)
    if optional and text.lower() == "none":
        return None
    try:
        return TRUTHS[text.lower()] if kind is bool else text if kind is tuple else kind(text)
    except (KeyError, ValueError):
        raise ValueError(f"{name} must be {_DESCRIPTIONS[kind]}, not {text!r}") from None


def _check(field: "dataclasses.Field[Any]", hint: Any, value: Any) -> None:
    kind, *optional = _kinds(hint)
    if value is None and optional:
        return
    if not isinstance(value, {int: Integral, float: Real}.get(kind, kind)):
        raise TypeError(f"{field.name} must be {_DESCRIPTIONS[kind]}, not {value!r}")
    if value not in (choices := field.metadata.get("choices", (value,))):
        raise ValueError(f"{field.name} must be one of {', '.join(choices)}, not {value!r}")
    if "range" in field.metadata:
        low, high = field.metadata["range"]
        if not low <= value <= high:
            raise ValueError(f"{field.name} must be {low} to {high}, not {value}")
