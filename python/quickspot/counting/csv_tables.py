"""The tables as CSV."""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from ..base.atomic import replacing
from ..base.paths import PathLike, suffix_of
from ..outputs.csv_cells import csv_row, source_cell, text_cell
from .clock import Time
from .counts import Counts
from .times import offset_text, time_text

COLUMNS = {
    "counts": ("source", "start", "line", "direction", "count", "class", "coverage", "doubt", "utc_offset"),
    "events": ("source", "time", "seconds", "track", "class", "line", "direction", "speed_kmh"),
    "turns": ("source", "start", "from", "to", "class", "count"),
    "zones": (
        "source",
        "start",
        "zone",
        "class",
        "entries",
        "mean_occupancy",
        "peak_occupancy",
        "mean_dwell_seconds",
    ),
    "visits": ("source", "track", "class", "zone", "entered", "left", "dwell_seconds"),
    "gaps": ("source", "start", "stop", "cause"),
    "photos": ("source", "class", "count"),
}
# The rows' names for the columns that are Python's keywords.
FIELDS = {"class": "class_name", "from": "from_line", "to": "to_line"}
GAPS_SUFFIX = ".gaps.txt"
ROWS_AT_ONCE = 500


def is_folder(output: PathLike) -> bool:
    return os.fspath(output).endswith(("/", os.sep)) or Path(output).is_dir() or not suffix_of(output)


def files_for(output: PathLike, main: str) -> dict[str, Path]:
    """Where each table goes: all into a folder, or the `main` one into a file with the gaps beside it."""
    if not is_folder(output):
        return {main: Path(output), "gaps": Path(os.fspath(output) + GAPS_SUFFIX)}
    names = [main] if main == "photos" else [name for name in COLUMNS if name != "photos"]
    return {name: Path(output, f"{name}.csv") for name in names}


def write_tables(counts: Counts, files: dict[str, Path]) -> None:
    """Each file is replaced only once it is whole, since half a table would pass for a whole one."""
    for name, path in files.items():
        if path.name.endswith(GAPS_SUFFIX) and not counts.gaps:
            path.unlink(missing_ok=True)  # it was an earlier table's
            continue
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.writelines(map(encoded, chain([header(name)], csv_text(name, counts.table(name)))))


def header(name: str) -> str:
    return csv_row(COLUMNS[name])


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def csv_text(name: str, rows: Iterable[Any]) -> Iterator[str]:
    """The rows of the table `name`, many at a time."""
    rows = iter(rows)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        columns = (
            CELLS.get(column, _numbers)(map(attrgetter(FIELDS.get(column, column)), batch))
            for column in COLUMNS[name]
        )
        yield "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


@lru_cache(1024)
def _source(source: str) -> str:
    return csv_row([source_cell(source)])[:-1]


@lru_cache(1024)
def _name(name: str) -> str:
    return name and csv_row([text_cell(name)])[:-1]


def _numbers(values: Iterable[float | None]) -> list[str]:
    return f"{_listed(values)},".replace(".0,", ",").replace("null", "").split(",")[:-1]


def _moments(times: Iterable[Time]) -> list[str]:
    """Rounded down, so that each is in the interval that counts it."""
    times = list(times)
    if set(map(type, times)) == {datetime}:
        return [text[1:20] for text in _listed(times).replace("T", " ").split(",")]
    return [
        _length(time.days, time.seconds) if isinstance(time, timedelta) else time_text(time) for time in times
    ]


def _listed(values: Iterable[object]) -> str:
    """As in a JSON array, without the brackets. That is several times quicker than a call for each."""
    return msgspec.json.encode(list(values))[1:-1].decode()


@lru_cache(1024)
def _length(days: int, seconds: int) -> str:
    return time_text(timedelta(days, seconds))


# How each column that is not of numbers becomes cells.
CELLS: dict[str, Callable[[Iterable[Any]], Iterable[str]]] = {
    "source": partial(map, _source),
    **dict.fromkeys(
        ("line", "direction", "class", "from", "to", "zone", "doubt", "cause"), partial(map, _name)
    ),
    **dict.fromkeys(("start", "stop"), partial(map, lru_cache(16)(time_text))),
    **dict.fromkeys(("time", "entered", "left"), _moments),
    "utc_offset": partial(map, lru_cache(16)(offset_text)),
}
