"""Changing a camera's lines, zones and ground points in the site file, and nothing else in it."""

from collections.abc import MutableMapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import tomlkit
from tomlkit.items import Table

from ..base.atomic import replacing
from ..base.paths import PathLike
from ..base.text import read_text
from .ground import MeasuredGround
from .lines import Line, check_distinct
from .site import MAX_BYTES, Site, SiteCamera, parse_site
from .zones import Zone

_one_at_a_time = Lock()


def write_geometry(
    path: PathLike,
    camera: str,
    lines: Sequence[Line],
    zones: Sequence[Zone],
    ground: Sequence[Sequence[float]] | None = None,
) -> Site:
    """Gives `camera` just these lines and zones, and returns the site as it then is. The `ground` points are
    left as they are if it is None, and removed if it is empty.

    Comments, other keys and unchanged entries stay as they were typed. The file is replaced in one step, and
    only by one that reads back as intended.
    """
    check_distinct("line", [line.name for line in lines])
    check_distinct("zone", [zone.name for zone in zones])
    with _one_at_a_time:
        text = read_text(file := Path(path), MAX_BYTES)
        old = parse_site(text, file).camera(camera)
        for key, before, after in (("lines", old.lines, lines), ("zones", old.zones, zones)):
            # Additions come first, so that a table is never left empty on the way.
            changes: dict[str, Any] = {each.name: _entry(each) for each in after if each not in before}
            changes |= dict.fromkeys({each.name for each in before} - {each.name for each in after})
            for name, entry in changes.items():
                text = _with_entry(text, camera, key, name, entry)
        if ground is not None and list(map(list, ground)) != ground_points(old):
            text = _with_ground(text, camera, ground)
        site = parse_site(text, file)
        new = site.camera(camera)
        if {*new.lines, *new.zones} != {*lines, *zones} or len(text.encode()) > MAX_BYTES:
            raise ValueError(f"these lines and zones cannot be written into {path}; edit it by hand")
        with replacing(file) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return site


def add_cameras(path: PathLike, names: Sequence[str]) -> None:
    """Gives the file, which is made if need be, a heading for each of these cameras."""
    with _one_at_a_time:
        text = read_text(file, MAX_BYTES) + "\n" if (file := Path(path)).exists() else ""
        text += "\n".join(f"[cameras.{tomlkit.key(name).as_string()}]\n" for name in names)
        parse_site(text, file)
        with replacing(file) as temporary:
            temporary.write_text(text, encoding="utf-8")


def ground_points(camera: SiteCamera) -> list[list[float]]:
    return camera.ground.points.tolist() if isinstance(camera.ground, MeasuredGround) else []


def _with_ground(text: str, camera: str, points: Sequence[Sequence[float]]) -> str:
    document: Any = tomlkit.parse(text)
    if points:
        document["cameras"][camera]["ground"] = list(map(_plain, points))
    else:
        del document["cameras"][camera]["ground"]
    return tomlkit.dumps(document)


def _with_entry(text: str, camera: str, key: str, name: str, entry: Any) -> str:
    """None removes the entry. The text is parsed anew each time, since tomlkit's view of dotted keys goes
    stale when they change."""
    document: Any = tomlkit.parse(text)
    table = document["cameras"][camera]
    if entry is None:
        del table[key][name]
    elif key not in table and isinstance(table, Table):
        # An inline table could not be extended by hand with the manual's `lines.NAME = ...`.
        table.add(tomlkit.key([key, name]), _inline(entry))
    elif key not in table:
        table[key] = _inline({name: entry})
    elif isinstance(entry, dict) and isinstance(held := table[key].get(name), MutableMapping):
        for stale in held.keys() - entry.keys():
            del held[stale]
        held.update(entry)
    else:
        table[key][name] = _inline(entry)
    return tomlkit.dumps(document)


def _inline(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    table = tomlkit.inline_table()
    table.update({key: _inline(value) for key, value in entry.items()})
    return table


def _entry(shape: Line | Zone) -> Any:
    if isinstance(shape, Zone):
        return [_plain(corner) for corner in shape.corners]
    ways = shape.ways
    names = {way: name for way, name in zip(ways, shape.directions, strict=True) if name != way}
    return {"ends": _plain(shape.ends), **names}


def _plain(numbers: Sequence[float]) -> list[float]:
    return [int(number) if number == int(number) else float(number) for number in numbers]
