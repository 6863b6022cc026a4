"""Rendering an HTML template, with its pictures embedded as data URLs."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import __version__
from ..base.atomic import replacing
from ..base.images import Image
from ..base.paths import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def write_page(path: PathLike, template: str, **values: object) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template(template).render(version=__version__, **values)
    with replacing(path) as temporary:
        # The page names files, and a file name may be any bytes.
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def jpeg_url(image: Image, quality: int = 82) -> str:
    from ..base.opencv import cv2

    return data_url(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes(), "jpeg")


def plotted(plot: Callable[["Axes"], object], size: tuple[float, float] = (4.6, 3.6)) -> str:
    """Run `plot` on new axes of `size` inches, and return a PNG data URL. It leaves pyplot alone."""
    from matplotlib.figure import Figure

    figure, picture = Figure(size), io.BytesIO()
    plot(figure.add_subplot())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's text has the names too
        figure.savefig(picture, format="png", dpi=100, bbox_inches="tight")
    return data_url(picture.getvalue(), "png")
