"""JSON objects with fields of a stated kind: one by one, or a long list of them as columns."""

from codecs import BOM_UTF8
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from ..base.boxes import Boxes
from ..base.paths import within_limit
from ..base.text import MAX_BYTES, read_json, to_number
from .columns import Coded, Flags, Indices, Numbers, are_whole, coded, corners_of, first_of

Record = dict[str, Any]
Id = int | str
T = TypeVar("T")

AN_ID, A_FRAME = "a whole number or text", "a whole number from 0 up"


def records(path: Path, value: Any, name: str) -> list[Record]:
    if not isinstance(value, list) or not all(isinstance(record, dict) for record in value):
        raise ValueError(f"{path}: {name} must be a list of objects")
    return value


def typed(place: Path | str, value: Any, kind: type[T]) -> T:
    """`value` as a `kind`. Numbers may be written as text."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{place}: {error}, in {value!r:.160}") from None


def identifier(path: Path, record: Record, key: str) -> Id:
    if (value := _as_id(record.get(key))) is None:
        raise bad_field(path, record, key, AN_ID)
    return value


def frame_number(path: Path, record: Record) -> int:
    frame = to_number(record.get("frame"))
    if frame is None or not (frame.is_integer() and 0 <= frame < 2**53):
        raise bad_field(path, record, "frame", A_FRAME)
    return int(frame)


def bad_field(path: Path, record: Record, key: str, wanted: str) -> ValueError:
    return ValueError(f"{path}: {key!r} must be {wanted}, in {record!r:.160}")


def _as_id(value: object) -> Id | None:
    """The same whether it was written as 7, 7.0 or "7"."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        return int(value) if value.isdecimal() else value
    return int(value) if isinstance(value, float) and value.is_integer() else None


class _Box(msgspec.Struct, gc=False):
    """The fields that are read. Most are checked later, a column at a time, and only where they are used."""

    # A file with any other kind of box takes the slower way, through Python's own parser.
    bbox: tuple[float, float, float, float] | None = None
    score: Any = None
    confidence: Any = None
    image_id: Any = None
    category_id: Any = None
    class_: Any = msgspec.field(default=None, name="class")
    source: Any = None
    frame: Any = None
    iscrowd: Any = None
    ignore: Any = None
    attributes: Any = None
    # Most of a large file, so it is decoded only for the class that is read.
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class _Document(msgspec.Struct):
    annotations: list[_Box]
    images: Any = None
    categories: Any = None
    info: Any = None


class BoxRecords:
    """COCO's annotations or results as columns: the objects that a file lists, or has as "annotations".

    `document` holds "images", "categories" and "info". `what` tells errors what the file should be.
    """

    def __init__(self, path: Path, what: str) -> None:
        self._path, self._what = path, what
        self._last_column: tuple[str, list[Any]] = "", []
        try:
            content = msgspec.json.decode(_without_mark(path), type=list[_Box] | _Document)
            self._rows: list[_Box] = content if isinstance(content, list) else content.annotations
            self.document = {} if isinstance(content, list) else msgspec.structs.asdict(content)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            # Python writes NaN and lone surrogates, which only its own parser reads. It words errors too.
            self.document, rows = self._as_dicts()
            keys = dict(zip(_Box.__struct_encode_fields__, _Box.__struct_fields__, strict=True))
            self._rows = [_Box(**{keys[key]: row[key] for key in keys if key in row}) for row in rows]

    def column(self, key: str) -> list[Any]:
        """Each row's value as written, or None where it has none."""
        if self._last_column[0] != key:  # one is often asked about, and then read
            self._last_column = key, list(map(attrgetter(key), self._rows))
        return self._last_column[1]

    def all_have(self, key: str) -> bool:
        return None not in self.column(key)

    def texts(self, key: str) -> Coded[str]:
        column = self.column(key)
        with suppress(TypeError):  # a list cannot be hashed
            if set(map(type, (written := coded(column)).values)) == {str}:
                return written
        return coded(list(map(str, column)))

    def boxes(self, among: Flags | bool = True) -> Boxes:
        """Corners, shaped (N, 4). Only the rows `among` must be valid."""
        boxes, blank = self.column("bbox"), [np.nan] * 4
        if set(map(type, boxes)) == {tuple}:
            xywh = np.fromiter(chain.from_iterable(boxes), float, 4 * len(boxes)).reshape(-1, 4)
        else:
            rows = (box if type(box) in (list, tuple) and len(box) == 4 else blank for box in boxes)
            xywh = _floats(list(chain.from_iterable(rows))).reshape(-1, 4)
        is_faulty = np.logical_and(among, ~np.isfinite(xywh).all(axis=1))
        self._refuse(is_faulty, "bbox", "four numbers: x, y, width, height")
        return corners_of(xywh)

    def numbers(self, key: str) -> Numbers:
        numbers = _floats(self.column(key))
        self._refuse(~np.isfinite(numbers), key, "a number")
        return numbers

    def frames(self) -> Indices:
        numbers = _floats(self.column("frame"))
        self._refuse(~are_whole(numbers, 0), "frame", A_FRAME)
        return numbers.astype(np.int64)

    def ids(self, key: str, default: Id | None = None) -> Coded[Id]:
        column = self.column(key)
        # A list cannot be hashed, and true would pass for 1.
        if not (odd := {bool, list, dict}).isdisjoint(map(type, column)):
            column = [np.nan if type(own) in odd else own for own in column]
        written = coded(column)
        ids: Coded[Any] = Coded(
            [_as_id(default if own is None else own) for own in written.values], written.codes
        )
        self._refuse(ids.map(lambda own: own is None, bool), key, AN_ID)
        return ids

    def segmentation(self, row: int) -> Any:
        value = self._rows[row].segmentation
        return msgspec.json.decode(value) if isinstance(value, msgspec.Raw) else value

    def _as_dicts(self) -> tuple[Record, list[Record]]:
        content = read_json(self._path)
        if not isinstance(content, dict):
            return {}, records(self._path, content, "the boxes")
        if "annotations" not in content:
            raise ValueError(f"{self._path} is not {self._what}")
        return content, records(self._path, content["annotations"], "the boxes")

    def _refuse(self, is_faulty: Flags, key: str, wanted: str) -> None:
        if (row := first_of(is_faulty)) is not None:
            raise bad_field(self._path, self._as_dicts()[1][row], key, wanted)


def _without_mark(path: Path) -> bytes:
    return within_limit(path, MAX_BYTES).read_bytes().removeprefix(BOM_UTF8)


def _floats(values: list[Any]) -> Numbers:
    """NaN for what is not a number. A number may be written as text."""
    with suppress(ValueError, TypeError, OverflowError):
        numbers = np.fromiter(values, float, len(values))
        suspects = np.flatnonzero((numbers == 0) | (numbers == 1)).tolist()
        if bool not in map(type, map(values.__getitem__, suspects)):
            return numbers
    return np.array(list(map(to_number, values)), float)
