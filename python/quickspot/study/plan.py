"""Reading a study file: validation, and expanding its grids into trials."""

import difflib
import math
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any, get_args, get_type_hints

from ..base.text import read_text
from ..evaluation.matching import checked_rule
from ..model.settings import METHODS, BoostedMethod, Method, Selectors, parse_settings

ADAPTATIONS = ("none", "scene", "negatives")
FIGURES = ("best_f", "eer", "ap", "miss_rate")
MAX_TRIALS = 10_000
_TYPE_NAMES = {str: "text", bool: "true or false", float: "a number", list: "a list", dict: "a table"}

Table = Mapping[str, Any]


@dataclass(frozen=True)
class SetSpec:
    """A table under `[sets]`. The first six keys are the arguments of `read_dataset`."""

    annotations: str
    source: str | None = None
    label: str | None = None
    frames: str | None = None
    negatives: str | None = None
    masks: str | None = None
    grey: bool = False
    object_height: float | None = None
    rule: str | None = None
    min_height: float | None = None
    max_height: float | None = None
    ground_plane: bool | str = False
    clip: str | None = None
    clip_frames: str | None = None
    clip_annotations: str | None = None
    clip_model: str | None = None


@dataclass(frozen=True)
class Trial:
    """One row of the table: a configuration, trained on one set and scored on another."""

    experiment: str
    configuration: str
    settings: Method
    train: str
    test: str
    adapt: str
    figure: str

    def run_name(self, seed: int) -> str:
        return f"{self.experiment}: {self.configuration} on {self.test}, adapt={self.adapt}, seed {seed}"


@dataclass(frozen=True)
class Study:
    title: str
    notes: str
    data: Path
    seeds: tuple[int, ...]
    sets: Mapping[str, SetSpec] = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)


def read_study(path: Path) -> Study:
    """Read a study. Every key and setting is checked here, so that a typo costs no training time."""
    document = _document(path)
    try:
        if "extends" in document:
            document = _extended(document, path)
        return _study(document, path)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _document(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None


def _extended(document: dict[str, Any], path: Path) -> dict[str, Any]:
    """The study that `document` extends, with its keys replaced, and its settings and sets added."""
    name = document.pop("extends")
    if not isinstance(name, str) or Path(name).name != name:
        raise ValueError(f"extends must name a study in the same folder, not {name!r}")
    base = _document(path.with_name(name))
    if "extends" in base:
        raise ValueError(f"{name} extends a study itself, so it cannot be extended")
    tables = [key for key in document if isinstance(document[key], dict) and isinstance(base.get(key), dict)]
    return base | document | {key: base[key] | document[key] for key in tables}


def _study(document: Table, path: Path) -> Study:
    kinds = {"title": str, "notes": str, "data": str, "seeds": list, "sets": dict, "experiments": list}
    _check_keys(document, kinds | {"settings": dict}, ("sets", "experiments"), "the study")
    seeds = document.get("seeds", [0])
    if not (seeds and all(type(seed) is int and seed >= 0 for seed in seeds)):
        raise ValueError(f"seeds must be whole numbers from 0 up, not {seeds}")
    sets = {name: _set(table, f"[sets.{name}]") for name, table in document["sets"].items()}
    trials: list[Trial] = []
    for number, table in enumerate(document["experiments"], 1):
        more = list(_trials(table, f"experiment {number}", sets, document.get("settings", {})))
        if any(trial.experiment == table["name"] for trial in trials):
            raise ValueError(f"two experiments are named {table['name']!r}")
        trials += dict.fromkeys(more)
    if not trials:
        raise ValueError("the study has no experiments")
    title, data = document.get("title", path.stem), path.parent / document.get("data", "")
    return Study(title, document.get("notes", ""), data, tuple(dict.fromkeys(seeds)), sets, tuple(trials))


def _set(table: Table, place: str) -> SetSpec:
    hints = get_type_hints(SetSpec)
    kinds = {key.name: (get_args(hints[key.name]) or [hints[key.name]])[0] for key in fields(SetSpec)}
    from_clip = isinstance(table, dict) and table.get("ground_plane") == "clip"
    _check_keys(table, kinds | {"ground_plane": str if from_clip else bool}, ["annotations"], place)
    spec = SetSpec(**table)
    for key in ("object_height", "min_height", "max_height"):
        if not 4 <= table.get(key, 4) <= 4096:
            raise ValueError(f"{key} in {place} must be 4 to 4096, not {table[key]}")
    if (spec.min_height or 0) > (spec.max_height or math.inf):
        raise ValueError(f"min_height in {place} is above max_height")
    for key in ("clip_frames", "clip_annotations", "clip_model"):
        if key in table and not spec.clip:
            raise ValueError(f"{place} has {key} but no clip")
    if spec.clip_annotations and spec.clip_model:
        raise ValueError(f"{place} has both clip_annotations and clip_model: choose one")
    if from_clip and not (spec.clip_annotations or spec.clip_model):
        raise ValueError(f"{place} takes its ground plane from the clip: give clip_annotations or clip_model")
    checked_rule(spec.rule or "iou")
    return spec


def _trials(table: Table, place: str, sets: Mapping[str, SetSpec], shared: Table) -> Iterator[Trial]:
    kinds: dict[str, Any] = {"name": str, "train": str, "method": str, "figure": str, "variants": list}
    kinds |= {"test": str | list, "adapt": str | list, "settings": dict, "grid": dict}
    _check_keys(table, kinds, ("name", "test"), place)
    place = f"experiment {table['name']!r}"
    figure = _checked_choice(table.get("figure", FIGURES[0]), FIGURES, f"the figure of {place}")
    common = {"method": table.get("method", "trees"), "train": table.get("train")}
    tests, adaptations = (_as_list(table.get(key, "none"), f"{key} in {place}") for key in ("test", "adapt"))
    for varied in _configurations(table, place):
        values = common | dict(shared) | table.get("settings", {}) | varied
        name = values.pop("name", None) or " ".join(f"{key}={_text(value)}" for key, value in varied.items())
        train = _checked_choice(values.pop("train") or "", sets, f"the training set of {place}")
        settings = _settings(values, place)
        for test, adapt in product(tests, adaptations):
            _checked_choice(test, sets, f"a test set of {place}")
            if _checked_choice(adapt, ADAPTATIONS, f"adapt in {place}") != "none":
                if not sets[test].clip:
                    raise ValueError(f"{place} adapts, so [sets.{test}] needs a clip to adapt to")
                if not isinstance(settings, Selectors if adapt == "negatives" else BoostedMethod):
                    raise ValueError(f"{place}: adapt = {adapt!r} is not for the method {settings.name}")
            yield Trial(table["name"], str(name or settings.name), settings, train, test, adapt, figure)


def _configurations(table: Table, place: str) -> Iterator[dict[str, Any]]:
    """Each variant with each combination of the grid's values."""
    grid = {key: _as_list(values, f"{key} in {place}") for key, values in table.get("grid", {}).items()}
    variants = _as_list(table.get("variants", [{}]), f"variants in {place}")
    if len(variants) * math.prod(map(len, grid.values())) > MAX_TRIALS:
        raise ValueError(f"{place} has over {MAX_TRIALS} configurations")
    for variant, values in product(variants, product(*grid.values())):
        if not isinstance(variant, dict):
            raise ValueError(f"each of the variants in {place} must be a table, not {variant!r}")
        point = dict(zip(grid, values, strict=True))
        if both := point.keys() & variant.keys():
            raise ValueError(f"{place} has {min(both)} in both its grid and a variant")
        if "name" in variant:
            details = (f"{key}={_text(value)}" for key, value in point.items())
            variant = variant | {"name": " ".join([str(variant["name"]), *details])}
        yield variant | point


def _settings(values: dict[str, Any], place: str) -> Method:
    method = _checked_choice(values.pop("method"), METHODS, f"the method of {place}")
    for key in values:
        _checked_choice(
            key, [entry.name for entry in fields(METHODS[method])], f"a setting of {method} in {place}"
        )
    try:
        return parse_settings(method, {key: _text(value) for key, value in values.items()})
    except (ValueError, TypeError) as error:
        raise ValueError(f"{place}: {error}") from None


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_list(value: object, what: str) -> list[Any]:
    if value == []:
        raise ValueError(f"{what} is an empty list")
    return value if isinstance(value, list) else [value]


def _checked_choice(value: object, choices: Collection[str], what: str) -> str:
    if isinstance(value, str) and value in choices:
        return value
    close = difflib.get_close_matches(str(value), list(choices), 1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    raise ValueError(
        f"{value!r} cannot be {what}; {advice}" if value != "" else f"{what} is missing; {advice}"
    )


def _check_keys(table: object, kinds: Table, required: Collection[str], place: str) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{place} must be a table, not {table!r}")
    for key, value in table.items():
        kind = kinds[_checked_choice(key, kinds, f"a key of {place}")]
        if not (type(value) in (int, float) if kind is float else isinstance(value, kind)):
            raise ValueError(
                f"{key} in {place} must be {_TYPE_NAMES.get(kind, 'text or a list')}, not {value!r}"
            )
    if missing := [key for key in required if key not in table]:
        raise ValueError(f"{place} needs the key {missing[0]}")
