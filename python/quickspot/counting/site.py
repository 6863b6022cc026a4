"""The site file: cameras, and the lines, zones and ground of each. See docs/reference/site-file.md."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..base.paths import PathLike
from ..base.text import read_text
from ..detection.geometry.calibration_file import read_calibration
from ..model.camera_calibration import METRES_IN
from ..video.clock import timezone_named
from .ground import CalibratedGround, Ground, MeasuredGround
from .lines import Line, line_of
from .secret import Secret
from .times import interval_seconds
from .zones import Zone, zone_of

T = TypeVar("T")

MAX_BYTES = 1 << 20
SITE_KEYS = ("timezone", "every", "mqtt", "keep_days", "cameras")
CAMERA_KEYS = ("source", "model", "lines", "zones", "ground", "calibration", "calibration_unit")
DIRECTIONS = ("right", "left", "down", "up")
# In metres. A calibration that puts the camera outside this range has another unit than was said.
CAMERA_HEIGHTS = (0.5, 150.0)
KINDS: dict[type, str] = {str: "text in quotes", int: "a number", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class SiteCamera:
    """`model` is what `load` takes. Only `serve` needs it and `source`."""

    name: str
    source: Secret | None = None
    model: str | None = None
    lines: tuple[Line, ...] = ()
    zones: tuple[Zone, ...] = ()
    ground: Ground | None = None


@dataclass(frozen=True)
class Site:
    """`every` is the interval in seconds. What the file leaves out is None."""

    path: Path
    cameras: Mapping[str, SiteCamera]
    timezone: tzinfo | None = None
    every: int | None = None
    mqtt: Secret | None = None
    keep_days: int | None = None

    def camera(self, name: str | None = None) -> SiteCamera:
        """The one that is named, or the only one."""
        names = ", ".join(self.cameras)
        if name is None and len(self.cameras) > 1:
            raise ValueError(f"{self.path} has several cameras ({names}); choose one with --camera")
        if name is not None and name not in self.cameras:
            raise ValueError(f"{self.path} has no camera {name!r}, only {names}")
        return self.cameras[next(iter(self.cameras)) if name is None else name]


def read_site(path: PathLike) -> Site:
    """Raises `ValueError` with the key that is wrong. Paths in the file start from its folder."""
    return parse_site(read_text(Path(path), MAX_BYTES), Path(path))


def parse_site(text: str, path: Path) -> Site:
    try:
        top = _Table(tomllib.loads(text), f"{path}: ", SITE_KEYS)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}{_syntax_hint(text, str(error))}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be a site file") from None
    listed = top.table("cameras")
    if not listed.values:
        raise top.error("cameras", "there must be one, under a heading such as [cameras.door]")
    return Site(
        path,
        {name: _camera(name, listed.table(name, CAMERA_KEYS), path.parent) for name in listed.values},
        top.read("timezone", timezone_named, str),
        top.read("every", interval_seconds, str, int),
        top.read("mqtt", _broker, str),
        top.read("keep_days", _days, int),
    )


def _syntax_hint(text: str, error: str) -> str:
    """Names the line's key, and not its value, which may hold a password."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    key = re.match(r"\s*([\w.-]+)\s*=", line)
    hint = "; put a path with backslashes in 'single quotes'" if "\\" in line else ""
    hint = "; use straight quotes" if re.search("[\u2018\u2019\u201c-\u201e]", line) else hint
    return (f", in {key[1]}" if key else "") + hint


class _Table:
    """A TOML table that knows the keys which lead to it, for messages. With `keys`, it allows no others."""

    def __init__(self, values: dict[str, Any], place: str, keys: tuple[str, ...] | None = None) -> None:
        self.values, self._place = values, place
        for key in values:
            if not key.strip():
                raise self.error('""', "a name cannot be empty")
            if keys is not None and key not in keys:
                close = get_close_matches(key.lower(), keys, 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(keys)}"
                if key in SITE_KEYS:
                    hint = "put it at the top of the file, before any [heading]"
                raise self.error(key, f"there is no such key; {hint}")

    def error(self, key: str, cause: str) -> ValueError:
        return ValueError(f"{self._place}{key}: {cause}")

    def read(self, key: str, convert: Callable[[Any], T], *kinds: type) -> T | None:
        """None if the key is left out."""
        if key not in self.values:
            return None
        if type(self.values[key]) not in kinds:
            raise self.error(key, f"it must be {' or '.join(KINDS[kind] for kind in kinds)}")
        try:
            return convert(self.values[key])
        except (ValueError, OSError, OverflowError) as error:
            raise self.error(key, str(error)) from None

    def table(self, key: str, keys: tuple[str, ...] | None = None) -> "_Table":
        return _Table(self.read(key, dict, dict) or {}, f"{self._place}{key}.", keys)


def _camera(name: str, table: _Table, folder: Path) -> SiteCamera:
    lines, zones = table.table("lines"), table.table("zones")
    return SiteCamera(
        name,
        table.read("source", lambda source: Secret(str(source).strip(), folder), str, int),
        table.read("model", lambda model: _model(model.strip(), folder), str),
        tuple(filter(None, (_line(lines, key) for key in lines.values))),
        tuple(filter(None, (zones.read(key, partial(_zone, key), list) for key in zones.values))),
        _ground(table, folder),
    )


def _line(lines: _Table, name: str) -> Line | None:
    if not isinstance(lines.values[name], dict):
        return lines.read(name, lambda ends: line_of(name, _ends(ends)), list, dict)
    table = lines.table(name, ("ends", *DIRECTIONS))
    if not (ends := table.read("ends", _ends, list)):
        raise table.error("ends", "it is missing; give [X1, Y1, X2, Y2] in pixels")
    names = {way: given for way in DIRECTIONS if (given := table.read(way, str.strip, str)) is not None}
    return lines.read(name, lambda _: line_of(name, ends, names), dict)


def _ends(given: list[Any]) -> list[float]:
    if len(numbers := _flat(given)) != 4:
        raise ValueError("give [X1, Y1, X2, Y2] in pixels")
    return numbers


def _zone(name: str, corners: list[Any]) -> Zone:
    return zone_of(name, _flat(corners))


def _flat(given: list[Any]) -> list[float]:
    """The numbers of [x, y, x, y] or of [[x, y], [x, y]]."""
    are_pairs = all(isinstance(each, list) and len(each) == 2 for each in given)
    return _numbers([number for pair in given for number in pair] if are_pairs else given)


def _numbers(given: object) -> list[float]:
    if not isinstance(given, list) or any(type(each) not in (int, float) for each in given):
        raise ValueError(f"{given!r:.80} is not a list of numbers without quotes, or of such points")
    return list(map(float, given))


def _ground(table: _Table, folder: Path) -> Ground | None:
    calibration = table.read(
        "calibration", lambda file: read_calibration(folder / Path(file).expanduser()), str
    )
    unit = table.read("calibration_unit", str.strip, str)
    if calibration is None:
        if unit is not None:
            raise table.error("calibration_unit", "there is no calibration")
        return table.read("ground", lambda points: MeasuredGround(list(map(_numbers, points))), list)
    if "ground" in table.values:
        raise table.error("ground", "give ground points or a calibration, not both")
    if (unit := unit or "m") not in METRES_IN:
        raise table.error("calibration_unit", f"it must be one of {', '.join(METRES_IN)}")
    calibration = calibration.in_metres(METRES_IN[unit])
    if not CAMERA_HEIGHTS[0] <= (height := abs(calibration.position[2])) <= CAMERA_HEIGHTS[1]:
        cause = (
            f"in {unit}, the camera would be {height:,.2f} m above the ground; give {' or '.join(METRES_IN)}"
        )
        raise table.error("calibration_unit", cause)
    return CalibratedGround(calibration)


def _model(model: str, folder: Path) -> str:
    if not model:
        raise ValueError("it is empty")
    file = folder / Path(model).expanduser()
    is_name = model.startswith("hf:") or (re.fullmatch(r"[\w-]+", model) and not file.is_file())
    return model if is_name else str(file)


def _days(days: int) -> int:
    if not 1 <= days <= 100_000:
        raise ValueError("give from 1 to 100,000 days, or leave it out to keep everything")
    return days


def _broker(url: str) -> Secret:
    if not re.match(r"mqtts?://[^/]|\$\{", url := url.strip()):
        raise ValueError("give a broker's address, such as mqtt://127.0.0.1:1883")
    return Secret(url)
