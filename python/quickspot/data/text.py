"""JSON and tables of numbers, as editors and spreadsheets save them."""

import csv
import json
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .paths import within_limit

SEPARATORS = ",;\t| "
# COCO's own largest file has 450 MB.
MAX_BYTES = 1 << 30


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    try:
        text = within_limit(path, max_bytes).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, stripped, with its number."""
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line and not line.startswith("#"):
            yield number, line


def read_json(path: Path) -> Any:
    try:
        # The hook lets Ctrl-C in while a large file is parsed.
        return json.loads(read_text(path), object_hook=lambda record: record)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be annotations or detections") from None


class Table:
    """The rows of a text file, from the first that `starts` accepts; titles above that are skipped.

    That row also settles the separator. `found` is false if there is none.
    """

    def __init__(self, path: Path, starts: Callable[[Sequence[str]], bool]) -> None:
        self.path = path
        self.line = 0
        self._lines = read_text(path).splitlines(keepends=True)
        self.blank = not any(line.strip() for line in self._lines)
        candidates = ((index, mark) for index in range(min(len(self._lines), 50)) for mark in SEPARATORS)
        first = next((at for at in candidates if starts(next(self._rows(*at, count=1), []))), None)
        self.found = first is not None
        self._first, self._separator = first or (len(self._lines), ",")

    def __iter__(self) -> Iterator[list[str]]:
        return self._rows(self._first, self._separator, len(self._lines))

    def _rows(self, first: int, separator: str, count: int) -> Iterator[list[str]]:
        lines = self._lines[first : first + count]
        if separator == " ":
            lines = [line.expandtabs(1) for line in lines]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                self.line = first + reader.line_num
                cells = [cell.strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells and not (cells[0].startswith("#") and (len(cells) == 1 or separator == " ")):
                    yield cells
        except csv.Error as error:
            raise self.error(str(error)) from None

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {problem}")

    def number(self, cell: str, name: str) -> float:
        # Only where commas don't separate the cells can one be the decimal mark.
        value = to_number(cell if self._separator == "," else cell.replace(",", "."))
        if value is None:
            raise self.error(f"{name} must be a number, not {cell!r}")
        return value

    def whole_number(self, cell: str, name: str, least: int) -> int:
        value = self.number(cell, name)
        if not (value.is_integer() and least <= value < 2**53):
            raise self.error(f"{name} must be a whole number from {least} up, not {cell!r}")
        return int(value)


def to_number(value: Any) -> float | None:
    """`value` as a finite number, if it is one."""
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if math.isfinite(number) else None
