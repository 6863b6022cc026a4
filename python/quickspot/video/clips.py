"""The one walk over a tree of clips: which files are clips, and which camera each is from."""

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from ..base.paths import VIDEO_SUFFIXES, PathLike, is_image, natural_order
from .path_times import PathTime, path_times
from .stated import metadata_offsets

# What file systems and storage boxes keep for themselves: deleted files, and previews of the clips.
SYSTEM_FOLDERS = frozenset({"@eadir", "#recycle", "#snapshot", "$recycle.bin", "lost+found", "__macosx"})
# Of two files of one stem, these have the most trustworthy timestamps.
PREFERRED_SUFFIXES = (".mp4", ".mkv", ".mov")
# GoPro puts the chapter before the number of the recording.
CHAPTER = re.compile(r"g(?:opr|[hxp](\d\d))(\d{4})", re.IGNORECASE)
MAX_NUMBERED_CAMERAS = 64


class ClipFile(NamedTuple):
    path: Path
    said: PathTime


@dataclass(frozen=True)
class CameraClips:
    """One camera's `files`, in the order of their times or else of their names. `date_orders` are the ways to
    read all their dates, the likeliest first; there are none if the paths give no times."""

    name: str
    files: list[ClipFile]
    date_orders: list[str]

    def readings(self, order: int = 0) -> list[datetime]:
        return [file.said.readings[self.date_orders[order]] for file in self.files]


def clips_in(folder: PathLike) -> list[Path]:
    """The clips of one camera's tree, in the order in which they were recorded; none for a file, or for a
    folder of images. Raises `ValueError` for a tree with several cameras."""
    cameras = cameras_in(folder, [])
    if len(cameras) > 1:
        names = ", ".join(camera.name for camera in cameras[:4]) + ", ..." * (len(cameras) > 4)
        raise ValueError(
            f"{folder} holds the clips of several cameras ({names}); give a folder with only one"
        )
    if not cameras:
        return []
    paths = [file.path for file in cameras[0].files]
    offsets = None if cameras[0].date_orders else metadata_offsets(paths, later_chapters(paths))
    return [path for _, path in sorted(zip(offsets, paths, strict=True))] if offsets else paths


def clip_files(folder: PathLike) -> list[Path]:
    """Every video in a tree of clips, of any camera; none for a file, or for a folder of images."""
    return _unless_images(*clips_and_images(folder))


def clips_and_images(folder: PathLike, notes: list[str] | None = None) -> tuple[list[Path], list[Path]]:
    """The videos in `folder` and its subfolders, and the images in `folder` itself, in no order, without the
    thumbnails that recorders name after their clips. `notes` gets the subfolders that cannot be read."""
    if not (root := Path(folder)).is_dir():
        return [], []
    clips = list(_videos_under(root, set(), [] if notes is None else notes))
    names = {name for clip in clips for name in (clip.stem, clip.name)}
    entries = (path for path in root.iterdir() if is_image(path) and not path.name.startswith("."))
    return clips, [path for path in entries if path.stem not in names]


def _unless_images(clips: list[Path], images: list[Path]) -> list[Path]:
    """A folder with both is what it has more of."""
    return clips if len(clips) >= len(images) else []


def _videos_under(folder: Path, visited: set[Path], notes: list[str]) -> Iterator[Path]:
    # Links may lead in a circle, or to one folder twice.
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if entry.name[0] != "."]
    subfolders = {entry.name: entry.is_symlink() for entry in entries if entry.is_dir()}
    suffixes = tuple(VIDEO_SUFFIXES)
    for entry in entries:
        if entry.name.lower().endswith(suffixes) and entry.name not in subfolders:
            yield folder / entry.name
    for name in sorted(subfolders, key=lambda name: (subfolders[name], name)):
        try:
            if name.lower() not in SYSTEM_FOLDERS:
                yield from _videos_under(folder / name, visited, notes)
        except OSError as error:
            notes.append(f"left out {folder / name}, which cannot be read: {error.strerror}")


def cameras_in(folder: PathLike, notes: list[str]) -> list[CameraClips]:
    """The clips of each camera in a tree. `notes` gets what is left out."""
    root = Path(folder)
    paths = _without_twins(_unless_images(*clips_and_images(root, notes)), notes)
    paths = _without_copies(paths, notes)
    groups = defaultdict(list)
    for file in clip_files_of(paths, root):
        groups[file.said.camera, bool(file.said.readings)].append(file)
    cameras = []
    for (words, is_timed), files in sorted(groups.items()):
        camera = camera_of(str(root.joinpath(*words)), _without_substreams(files, notes))
        if not is_timed and (words, True) in groups:
            camera = CameraClips(f"{camera.name} (no times)", camera.files, [])
        cameras += _split_by_numbers(camera) if camera.date_orders else _split_by_series(camera)
    return cameras


def clip_files_of(paths: Sequence[Path], root: Path) -> list[ClipFile]:
    """Reads the `paths`, which begin with `root`."""
    # Links are not resolved: the names that the user sees are those that count.
    outside, skipped = Path(os.path.abspath(root)).parts[1:], len(root.parts)  # noqa: PTH100
    said = path_times([(outside + path.parts[skipped:-1], _stem(path)) for path in paths], len(outside))
    return list(map(ClipFile, paths, said))


def camera_of(name: str, files: list[ClipFile]) -> CameraClips:
    def on_the_clock(file: ClipFile, order: str) -> datetime:
        reading = file.said.readings[order]
        return (
            (reading - offset).replace(tzinfo=None)
            if (offset := reading.utcoffset()) is not None
            else reading
        )

    def span(order: str) -> float:
        readings = [on_the_clock(file, order) for file in files]
        return (max(readings) - min(readings)).total_seconds()

    orders = [order for order in files[0].said.readings if all(order in file.said.readings for file in files)]
    # Read the wrong way round, days that follow each other are months apart.
    orders = sorted(orders, key=span) if len(orders) > 1 else orders
    files = sorted(files, key=lambda file: _name_order(file.path))
    if orders:
        files.sort(key=lambda file: on_the_clock(file, orders[0]))
    return CameraClips(name, files, orders)


def later_chapters(paths: Sequence[Path]) -> list[bool]:
    """Which of `paths` go on from the one before, as the next file of one long take."""
    takes = [(chapter := CHAPTER.fullmatch(path.stem)) and (path.parent, chapter[2]) for path in paths]
    return [take is not None and take == before for before, take in pairwise([None, *takes])]


def _name_order(path: Path) -> tuple[object, object]:
    chapter = CHAPTER.fullmatch(path.stem)
    name = f"g{chapter[2]}-{chapter[1] or 0}" if chapter else path.name
    return _folder_order(path.parts[:-1]), natural_order(name)


@lru_cache(maxsize=1024)
def _folder_order(parts: tuple[str, ...]) -> object:
    return [*map(natural_order, parts)]


def _stem(path: Path) -> str:
    """Also of clip.dav.mp4, which a converter made of clip.dav."""
    inner, dot, suffix = (stem := path.stem).rpartition(".")
    return inner if dot + suffix.lower() in VIDEO_SUFFIXES and not suffix.isdecimal() else stem


def _without_twins(paths: list[Path], notes: list[str]) -> list[Path]:
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[path.parts[:-1], _stem(path)].append(path)
    kept = [twins[0] if len(twins) == 1 else _best_twin(twins) for twins in by_stem.values()]
    if len(kept) < len(paths):
        _note_left_out(set(paths) - set(kept), "the same name as another clip in its folder", notes)
    return kept


def _without_copies(paths: list[Path], notes: list[str]) -> list[Path]:
    names = set(map(str, paths))
    if copies := {path for path in paths if _is_copy(path, names)}:
        _note_left_out(copies, "the same content as another clip in its folder", notes)
    return [path for path in paths if path not in copies]


def _is_copy(path: Path, names: set[str]) -> bool:
    """File managers name a copy after its original, in any language: "a (1)", "a - Kopie", "Copy of a"."""
    stem = path.stem
    parts = (part for gap in re.finditer(r"[ (]", stem) for part in (stem[: gap.start()], stem[gap.end() :]))
    originals = names & {str(path.parent / (part + path.suffix)) for part in parts}
    with suppress(OSError):  # an unreadable clip is reported when its turn comes
        return any(filecmp.cmp(path, original, shallow=False) for original in originals)
    return False


def _best_twin(twins: list[Path]) -> Path:
    sizes = {path: path.stat().st_size if path.exists() else 0 for path in sorted(twins)}
    # A much smaller one is a preview, or a conversion that stopped early.
    whole = [path for path, size in sizes.items() if size >= max(sizes.values()) / 2]
    return max(whole, key=lambda path: (path.suffix.lower() in PREFERRED_SUFFIXES, sizes[path]))


def _without_substreams(files: list[ClipFile], notes: list[str]) -> list[ClipFile]:
    main = [file for file in files if not file.said.is_substream]
    if 0 < len(main) < len(files):
        smaller = {file.path for file in files if file.said.is_substream}
        _note_left_out(smaller, "the smaller picture of a camera's second stream", notes)
    return main or files


def _note_left_out(paths: set[Path], cause: str, notes: list[str]) -> None:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    notes.append(f"left out {min(paths)}{more}, for having {cause}")


def _split_by_series(camera: CameraClips) -> list[CameraClips]:
    """Names that count through the same numbers, as door_1, door_2, yard_1 and yard_2 do, are of several."""
    series: defaultdict[str, dict[str, ClipFile]] = defaultdict(dict)
    for file in camera.files:
        prefix = file.path.stem.rstrip("0123456789")
        series[prefix][file.path.stem.removeprefix(prefix)] = file
    counters = [set(files) for files in series.values()]
    is_plain = sum(map(len, counters)) == len(camera.files) and not any(
        character.isdecimal() for prefix in series for character in prefix
    )
    if len(series) < 2 or not is_plain or len(set.intersection(*counters)) < 2:
        return [camera]
    return [
        CameraClips(str(Path(camera.name, prefix.strip("-_ ."))), list(files.values()), [])
        for prefix, files in series.items()
    ]


def _split_by_numbers(camera: CameraClips) -> list[CameraClips]:
    """Numbers in names are counters, unless their clips start together or a few numbers keep taking turns."""
    numbers = [file.said.numbers for file in camera.files]
    if not 1 < len(distinct := sorted(set(numbers))) <= MAX_NUMBERED_CAMERAS:
        return [camera]
    starts = Counter(start for start, _ in set(zip(camera.readings(), numbers, strict=True)))
    start_together = sum(count for count in starts.values() if count > 1) > len(numbers) / 2
    take_turns = sum(1 for _ in groupby(numbers)) >= 3 * len(distinct)
    if not (start_together or take_turns):
        return [camera]
    return [
        camera_of(
            f"{camera.name} ({'-'.join(map(str, own)) or 'no number'})",
            [file for file in camera.files if file.said.numbers == own],
        )
        for own in distinct
    ]
