"""The contact sheet that `adapt` and `train` write of the labels that they make."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.atomic import check_not_an_input
from ..base.paths import PathLike

if TYPE_CHECKING:
    from ..labelling.labels import Labels


def sheet_beside(model: Path, inputs: Collection[PathLike]) -> Path:
    """The contact sheet's path. In an input folder it gets a subfolder, or it would be read as a frame."""
    sheet = model.with_name(f"{model.stem}.samples.jpg")
    if model.parent.is_dir() and any(model.parent.samefile(path) for path in inputs if Path(path).is_dir()):
        sheet = sheet.with_suffix("") / sheet.name
    check_not_an_input(sheet, inputs)
    return sheet


def write_sheet(path: Path, labels: "Labels") -> None:
    from ..base.image_file import write_image

    if (sheet := labels.sheet()) is not None:
        path.parent.mkdir(exist_ok=True)
        write_image(path, sheet)
        print(f"Wrote {path}, which shows what is learnt in green, and what is left out in red")
