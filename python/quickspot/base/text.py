"""Text and JSON files."""

import gc
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .paths import within_limit

LONG_TEXT, HEAD_LENGTH = 1 << 24, 1 << 16
# COCO's own largest file has 450 MB.
MAX_BYTES = 1 << 30


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """A UTF-8 file's text, without a byte order mark and with every line end as \\n."""
    try:
        text = within_limit(path, max_bytes).read_bytes().decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def head_of(path: Path) -> str:
    """The start of a file, by which to tell its format. Only ASCII decides that, so any bytes will do."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(HEAD_LENGTH)


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, stripped, with its number."""
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line and not line.startswith("#"):
            yield number, line


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        # The hook lets Ctrl-C in while a long text is parsed.
        return json.loads(text, object_hook=(lambda record: record) if len(text) > LONG_TEXT else None)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be annotations or detections") from None


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would keep scanning the many small objects that a reader makes."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def printable(text: str) -> str:
    """`text` with its control codes escaped, so that a name from a file cannot command a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def to_number(value: Any) -> float | None:
    """`value` as a finite number, if it is one. True and false are not."""
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def to_numbers(values: Iterable[Any]) -> list[float]:
    """Empty unless all are finite numbers."""
    written = list(values)
    try:
        numbers = list(map(float, written))
    except (ValueError, TypeError, OverflowError):
        return []
    return numbers if math.isfinite(sum(numbers)) and bool not in map(type, written) else []
