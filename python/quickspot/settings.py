"""Each training method's settings. `--set KEY=VALUE` takes their field names."""

import dataclasses
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from .camera.flow import check_method

APPEARANCE = ("colour", "haar", "hog", "lbp", "covariance")
MOTION = ("mbh", "imh")
# These need a camera that does not move.
OF_FIXED_CAMERAS = (*MOTION, "background")
FAMILIES = (*APPEARANCE, *OF_FIXED_CAMERAS)
# What drawing and ranking a pool takes at its peak.
BYTES_PER_FEATURE, MOST_POOL_BYTES = 256, 4 << 30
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


def among(*choices: str) -> Any:
    """The first is the default."""
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True, kw_only=True)
class Boosted:
    """What the boosted methods share. None means that the value comes from the data.

    features: the feature families to choose from; by default the method's own.
    fixed_camera: the images are one camera's frames. The model gets its ground plane and its background.
    flow: where the motion families get their optical flow: dis, farneback, huber_l1, or given (your own).
    mirror: also train on mirror images. Turn it off for handed objects.
    rotate: also train on copies turned by up to this many degrees either way.
    min_height, max_height: the object heights, in pixels, that the detector seeks.
    held_out: the share of the images kept back to calibrate and score the detector.
    refit: after that, train again on all the images. By default only small data sets are.
    """

    name: ClassVar[str]

    features: tuple[str, ...] = ()
    fixed_camera: bool = False
    flow: str = "dis"
    mirror: bool = True
    rotate: float = within(0.0, 0, 180)
    min_height: float | None = within(None, 4, 32768)
    max_height: float | None = within(None, 4, 32768)
    held_out: float | None = within(None, 0, 0.5)
    refit: bool | None = None

    def __post_init__(self) -> None:
        names = self.features.replace(",", " ").split() if isinstance(self.features, str) else self.features
        chosen = {str(name).lower().replace("color", "colour") for name in names}
        if self.features == ():
            chosen = set(self.usual_features())
        if not chosen or not chosen <= set(FAMILIES):
            raise ValueError(f"features must be among {', '.join(FAMILIES)}, not {self.features!r}")
        object.__setattr__(self, "features", tuple(name for name in FAMILIES if name in chosen))
        if chosen & set(OF_FIXED_CAMERAS):
            object.__setattr__(self, "fixed_camera", True)
        hints = get_type_hints(type(self))
        for field in dataclasses.fields(self):
            _check(field, hints[field.name], getattr(self, field.name))
        check_method(self.flow)
        if self.min_height and self.max_height and self.min_height > self.max_height:
            raise ValueError(f"min_height ({self.min_height}) is above max_height ({self.max_height})")

    def usual_features(self) -> tuple[str, ...]:
        raise TypeError("use a method's settings, such as Trees or Selectors")

    @property
    def flow_in_use(self) -> str | None:
        """`flow`, if any of the features needs it."""
        return self.flow if set(self.features) & set(MOTION) else None

    def as_text(self) -> tuple[str, ...]:
        """KEY=VALUE for the method and each setting."""
        values = {"method": self.name} | dataclasses.asdict(self)
        return tuple(
            f"{key}={','.join(map(str, value)) if isinstance(value, tuple) else value}".lower()
            for key, value in values.items()
        )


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

    def usual_features(self) -> tuple[str, ...]:
        # Beside the background, the dear families add time and no accuracy.
        return ("colour", "haar", "hog", "background") if self.fixed_camera else APPEARANCE


@dataclass(frozen=True, kw_only=True)
class Selectors(Boosted):
    """Discrete AdaBoost for feature selection, as in Possegger's thesis (2011). It can go on learning online.

    selectors, weak_per_selector: the rounds of boosting, and the weak classifiers kept from each.
    pool: the random features tried in each round.
    screening: the pool is ranked on this many samples, and only its best meet them all. 0 turns that off.
    weak: the weak classifier for vectors; scalars always get a threshold.
    clusters, iterations: of K-Means. prototypes: the samples that nearest neighbour stores.
    target_error: stop once the training error, with the latest hard negatives, is no more than this.
    positives, negatives: the most samples of each kind. hard_negatives: the most mined in each round.
    window: its width and height in pixels, such as "32x64".
    overlap: the share of their width or height that neighbouring windows of a scan have in common.
    early_rejection: drop a window as soon as its votes fall behind those of the training objects.
    second_look: score each box found again, mirrored, and take the mean.
    haar_rotated, hog_*, lbp_*, covariance_*, mbh_form: the families' forms. MBH and IMH have HOG's bins.
        With no lbp_radius, LBP takes the 3x3 square.
    """

    name: ClassVar[str] = "selectors"
    usual_features: ClassVar[tuple[str, ...]] = ("haar", "hog")

    selectors: int = within(30, 1, 1024)
    weak_per_selector: int = within(20, 1, 256)
    pool: int = within(15_000, 1, math.inf)
    screening: int = within(512, 0, 400_000)
    weak: str = among("kmeans", "nearest_neighbour", "random_vector", "fisher")
    clusters: int = within(4, 2, 256)
    iterations: int = within(2, 0, 1000)
    prototypes: int = within(32, 2, 1024)
    target_error: float | None = within(None, 0, 0.5)
    positives: int = within(3000, 16, 200_000)
    negatives: int = within(4000, 16, 200_000)
    hard_negatives: int = within(300, 0, 100_000)
    window: str | None = None
    overlap: float = within(0.92, 0.5, 0.99)
    early_rejection: bool = True
    second_look: bool = True
    haar_rotated: bool = True
    hog_bins: int = within(9, 2, 64)
    hog_signed: bool = False
    lbp_points: int = within(8, 2, 16)
    lbp_radius: float | None = within(None, 0.5, 8)
    lbp_mapping: str = among("uniform", "plain", "rotation_invariant")
    covariance_cues: str = among("gradients", "tuzel")
    covariance_vector: str = among("kluckner", "sigma_set")
    mbh_form: str = among("concatenated", "winner")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pool * BYTES_PER_FEATURE > MOST_POOL_BYTES:
            raise ValueError(
                f"a pool of {self.pool} features needs {self.pool * BYTES_PER_FEATURE >> 30} GB of memory, "
                f"and the limit is {MOST_POOL_BYTES >> 30} GB: set a smaller pool"
            )
        if self.pool < self.weak_per_selector:
            raise ValueError(f"pool ({self.pool}) is below weak_per_selector ({self.weak_per_selector})")
        if self.window is not None and not all(
            8 <= side <= 256 and side % 2 == 0 for side in self.window_size or [0]
        ):
            raise ValueError(f"window must be two even sides of 8 to 256, such as 32x64, not {self.window!r}")
        if self.lbp_points != 8 and self.lbp_radius is None:
            raise ValueError(f"lbp_points={self.lbp_points} needs an lbp_radius: the 3x3 square has 8")
        if self.lbp_points > 8 and self.lbp_mapping == "plain":
            raise ValueError(f"lbp_mapping=plain takes at most 8 lbp_points, not {self.lbp_points}")

    @property
    def window_size(self) -> tuple[int, int] | None:
        sides = re.fullmatch(r"(\d{1,9})x(\d{1,9})", (self.window or "").lower())
        return (int(sides[1]), int(sides[2])) if sides else None


METHODS: dict[str, type[Boosted]] = {method.name: method for method in (Trees, Selectors)}


def parse_settings(method_name: str, values: Mapping[str, str]) -> Boosted:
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
    if value not in field.metadata.get("choices", [value]):
        raise ValueError(f"{field.name} must be one of {', '.join(field.metadata['choices'])}, not {value!r}")
    if "range" in field.metadata:
        low, high = field.metadata["range"]
        if not low <= value <= high:
            raise ValueError(f"{field.name} must be {low} to {high}, not {value}")
