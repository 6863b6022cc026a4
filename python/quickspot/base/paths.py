"""Which files are images or videos, and in what order."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .urls import public_name

PathLike = str | os.PathLike[str]

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
    | {".pbm", ".pgm", ".pnm", ".ppm"}
)
# Photos that are not decoded: phones' HEIC, cameras' raw files, and rarer formats.
OTHER_PHOTO_SUFFIXES = frozenset(
    {".heic", ".heif", ".hif", ".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
    | {".exr", ".gif", ".hdr", ".jxl", ".psd", ".tga"}
)
# These tell a folder's clips from its other files. A video that is named by itself may have any suffix.
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dav", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".mxf", ".ogv", ".ts", ".webm", ".wmv"}
)
DIGITS = re.compile(r"(\d+)")
# How many files are searched, to suggest a subfolder when a folder has no images.
FILES_TRIED = 1000


def suffix_of(path: PathLike) -> str:
    return _as_path(path).suffix.lower()


def is_image(path: PathLike) -> bool:
    return suffix_of(path) in IMAGE_SUFFIXES


def is_video(path: PathLike) -> bool:
    return suffix_of(path) in VIDEO_SUFFIXES


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts frame10 after frame9."""
    parts: list[Any] = DIGITS.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def visible_entries(folder: PathLike) -> list[Path]:
    """What `folder` holds, in natural order, without hidden files such as macOS's ._photo.jpg."""
    return [_as_path(folder) / entry.name for entry in _visible(folder)]


def entries_but_images(folder: Path) -> list[Path]:
    """The `visible_entries` that are not images. Skipping those early lists a large data set quickly."""
    return [folder / entry.name for entry in _visible(folder, tuple(IMAGE_SUFFIXES))]


def _visible(folder: PathLike, unwanted: tuple[str, ...] = ()) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [each for each in entries if each.name[0] != "." and not each.name.lower().endswith(unwanted)]
    return sorted(kept, key=lambda entry: natural_order(entry.name))


def images_in(folder: PathLike, sought: str = "images") -> list[Path]:
    """The image files of `folder` in natural order; there must be some."""
    images = [path for path in visible_entries(existing(folder)) if is_image(path) and not path.is_dir()]
    if not images:
        inner = next((file.parent for file in _nearby_files(Path(folder)) if is_image(file)), None)
        hint = "".join(f"; {note}" for note in other_photos_note(folder))
        hint += f"; did you mean {inner}?" if inner else ""
        raise ValueError(f"{folder} holds no {sought} (its subfolders are not searched){hint}")
    return images


def other_photos_note(folder: PathLike) -> list[str]:
    """A note on the photos in `folder` whose format is not read and that have no twin, if there are any."""
    names: list[tuple[str, str]] = []
    with suppress(OSError, ValueError):
        names = [os.path.splitext(name) for name in os.listdir(folder) if name[0] != "."]  # noqa: PTH122, PTH208
    if not (others := [(stem, suffix) for stem, suffix in names if suffix.lower() in OTHER_PHOTO_SUFFIXES]):
        return []
    twins = {stem for stem, suffix in names if suffix.lower() in IMAGE_SUFFIXES}
    kinds = Counter(suffix[1:].upper() for stem, suffix in others if stem not in twins)
    counted = " and ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    return [f"{counted} photos in {folder} are left out; convert them to JPEG or PNG"] if kinds else []


def subfolder_images_note(folder: Path) -> list[str]:
    """A note on the images in the subfolders of `folder`, which are not read with it, if there are any."""
    inner: list[Path] = []
    with suppress(OSError):
        inner += (
            file
            for own in entries_but_images(folder)
            if own.is_dir()
            for file in files_under(own)
            if is_image(file)
        )
    return [f"{len(inner)} images in subfolders, such as {file.parent}, are left out" for file in inner[:1]]


def _nearby_files(folder: Path) -> Iterator[Path]:
    """The first few of `files_under`, those of a subfolder named images before the others."""
    with suppress(OSError):
        places = [*filter(Path.is_dir, [folder / "images"]), folder]
        yield from islice(chain.from_iterable(map(files_under, places)), FILES_TRIED)


def files_under(folder: Path) -> Iterator[Path]:
    """The visible files of `folder` and of its subfolders, except linked ones, which may lead in a circle."""
    for entry in _visible(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(folder / entry.name)
        elif not (entry.is_symlink() and Path(entry).is_dir()):
            yield folder / entry.name


def within_limit(path: PathLike, max_bytes: int) -> Path:
    file = existing(path)
    if file.stat().st_size > max_bytes:
        raise ValueError(f"{path} is too large: the limit for its kind is {round(max_bytes / 2**20):,} MB")
    return file


def existing(path: PathLike) -> Path:
    if not (file := _as_path(path)).exists():
        raise FileNotFoundError(f"{public_name(path)}: no such file or folder")
    return file


def _as_path(path: PathLike) -> Path:
    # Path(path) is slow enough to matter over thousands of label files.
    return path if isinstance(path, Path) else Path(path)
