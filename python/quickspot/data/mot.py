"""MOTChallenge text: frame, id, left, top, width, height, flag, ... Frames and pixels count from 1."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .classes import choose_class
from .dataset import Dataset, LabelledImage
from .frame_source import frame_sources
from .text import Table, read_text, to_number

COLUMNS = ("frame", "id", "left", "top", "width", "height")
# Every frame between the first and the last row becomes an image, so one stray number must not fill memory.
MAX_FRAMES = 3_000_000
FEWEST_LONE, LONE_SHARE = 4, 0.8


class MotRow(NamedTuple):
    """`frame` and `xyxy` count from 0. `value` is the truth's flag, or a detection's score."""

    frame: int
    xyxy: list[float]
    value: float
    class_id: int | None


def mot_rows(path: Path) -> Iterator[MotRow]:
    table = Table(path, is_mostly_numbers)
    expected = f"MOT rows start with the numbers {', '.join(COLUMNS)}"
    if not table.found and not table.blank:
        raise ValueError(f"{path} is not MOT text: {expected}")
    for cells in table:
        if len(cells) < len(COLUMNS):
            raise table.error(f"{expected}, but this has {len(cells)} cells")
        frame = table.whole_number(cells[0], "the frame", least=1)
        left, top, width, height = map(table.number, cells[2:6], COLUMNS[2:])
        value = table.number(cells[6], "the flag or score") if len(cells) > 6 else 1
        # MOT16's nine columns end in class and visibility, MOT15's ten in world coordinates.
        class_id = int(table.number(cells[7], "the class")) if len(cells) == 9 else None
        yield MotRow(frame - 1, [left - 1, top - 1, left - 1 + width, top - 1 + height], value, class_id)


def read_mot(path: Path, source: Path | None, label: str | None) -> Dataset:
    rows = list(mot_rows(path))
    if not rows:
        raise ValueError(f"{path} is empty")
    frames, notes = _labelled_frames({row.frame for row in rows})
    if len(frames) > MAX_FRAMES:
        raise ValueError(f"{path} spans {len(frames):,} frames; the limit is {MAX_FRAMES:,}")

    names = _class_names(path, {row.class_id for row in rows if row.value}, label)
    label = choose_class(path, Counter(names[row.class_id] for row in rows if row.value), label)
    boxes: dict[tuple[int, bool], list[list[float]]] = defaultdict(list)
    for row in rows:
        if not row.value or names[row.class_id] == label:
            boxes[row.frame, not row.value].append(row.xyxy)

    challenge_folder = path.absolute().parent.parent / "img1"
    if source is None and challenge_folder.is_dir():
        source = challenge_folder
    images = [
        LabelledImage(
            place,
            np.reshape(boxes.get((frame, False), []), (-1, 4)),
            np.reshape(boxes.get((frame, True), []), (-1, 4)),
            frame,
            id=frame + 1,
        )
        for frame, place in zip(frames, frame_sources(source, frames), strict=True)
    ]
    return Dataset(images, label, in_time_order=True, notes=notes)


def _labelled_frames(with_rows: set[int]) -> tuple[Sequence[int], list[str]]:
    """Objects last longer than a frame, so rows on lone frames mean that the others were never labelled."""
    lone = [frame for frame in with_rows if not {frame - 1, frame + 1} & with_rows]
    if len(lone) < max(FEWEST_LONE, LONE_SHARE * len(with_rows)):
        return range(min(with_rows), max(with_rows) + 1), []
    return sorted(with_rows), [
        f"only {len(with_rows)} separate frames have rows, so the rest count as unlabelled"
    ]


def is_mostly_numbers(cells: Sequence[str]) -> bool:
    # Not all of them: a first row with a typo must be reported, not skipped as a title.
    return sum(to_number(cell.replace(",", ".")) is not None for cell in cells[: len(COLUMNS)]) >= 4


def _class_names(path: Path, ids: set[int | None], label: str | None) -> dict[int | None, str]:
    """Names from CVAT's labels.txt; without it, classes go by number, and a lone one by `label`."""
    listing = path.with_name("labels.txt")
    lines = read_text(listing).splitlines() if listing.is_file() and listing != path else []
    listed: dict[int | None, str] = dict(enumerate((line.strip() for line in lines if line.strip()), 1))
    return {key: listed.get(key, (label or "object") if len(ids) == 1 else str(key)) for key in ids}
