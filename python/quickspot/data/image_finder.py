"""Finding the images that annotations name, which were often labelled in another folder or system."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from .paths import is_image, visible_entries

# Where COCO, CVAT, Roboflow and Pascal VOC keep images: beside the annotations, or a few levels up.
IMAGE_FOLDERS = ("images", "JPEGImages", "img")
LEVELS_UP = 3


def as_path(written: str) -> Path:
    """A path as any system wrote it."""
    return Path(written.strip().strip('"').replace("\\", "/"))


def name_key(name: str) -> str:
    """The same for names that Windows or macOS takes for one."""
    return normalize("NFC", name).casefold()


def upward(folder: Path, levels: int) -> list[Path]:
    """`folder` and those above it, nearest first."""
    return [folder, *folder.resolve().parents[:levels]]


class ImageFinder:
    """Looks in `source` if there is one, and else in the usual places around `folder`, then in `also`."""

    def __init__(self, folder: Path, source: Path | None, also: Iterable[Path] = ()) -> None:
        if source and not source.is_dir():
            raise ValueError(
                f"the annotations name image files, so --source must be their folder, not {source}"
            )
        around = [place / name for place in upward(folder, LEVELS_UP) for name in IMAGE_FOLDERS]
        self._folders = [source] if source else [folder, *filter(Path.is_dir, [*also, *around])]
        self._listings: dict[Path, dict[str, Path]] = {}

    def by_stem(self, stem: str) -> Path | None:
        found = (self._listing(folder).get(name_key(stem)) for folder in self._folders)
        return next(filter(None, found), None)

    def by_name(self, name: Path, least_parts: int = 1) -> Path | None:
        """The file with the longest end of the path `name`, in any letter case and with any suffix."""
        starts = range(max(1, len(name.parts) - least_parts + 1))
        ends = [Path(*name.parts[start:]) for start in starts]
        places = [folder / end for end in ends for folder in self._folders]
        if exact := next(filter(Path.is_file, places), None):
            return exact
        if least_parts > len(name.parts):
            return None
        stem = name_key(name.stem if is_image(name) else name.name)
        return next(filter(None, (self._listing(place.parent).get(stem) for place in places)), None)

    def of_list(self, names: Sequence[Path]) -> list[str]:
        """A path for each name, also for those that are missing. No two names are given one file."""
        keys = [tuple(map(name_key, (*name.parent.parts, name.stem))) for name in set(names)]
        longest = max(map(len, keys), default=0)
        telling = (
            parts for parts in range(1, longest + 1) if len({key[-parts:] for key in keys}) == len(keys)
        )
        least_parts = next(telling, longest + 1)
        return [str(self.by_name(name, least_parts) or self.expected(name)) for name in names]

    def expected(self, name: Path) -> Path:
        """What to call an image that was not found."""
        return self._folders[0] / name

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listings:
            images = filter(is_image, visible_entries(folder)) if folder.is_dir() else ()
            self._listings[folder] = {name_key(image.stem): image for image in images}
        return self._listings[folder]
