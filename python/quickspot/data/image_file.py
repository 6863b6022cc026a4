"""Reading and writing one image."""

from typing import cast

import numpy as np

from ..images import Image
from .atomic import replacing
from .paths import PathLike, existing, suffix_of


def read_image(path: PathLike, *, upright: bool = True, any_depth: bool = False) -> Image:
    """The image as 8-bit grey (H, W) or BGR (H, W, 3). `upright` applies its EXIF rotation.

    `any_depth` keeps 16 bits, in which masks may number their objects.
    """
    import cv2

    # cv2.imread cannot open accented paths on Windows, and never says why it failed.
    data = np.frombuffer(existing(path).read_bytes(), np.uint8)
    flags = cv2.IMREAD_ANYCOLOR | (cv2.IMREAD_ANYDEPTH if any_depth else 0)
    try:
        image = cv2.imdecode(data, flags | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION))
    except cv2.error:
        image = None
    if image is None:
        raise ValueError(f"{path} cannot be decoded: it is damaged, too large or not an image")
    return cast(Image, image)


def write_image(path: PathLike, image: Image) -> None:
    import cv2

    try:
        encoded, data = cv2.imencode(suffix_of(path), image)
    except cv2.error:
        encoded = False
    if not encoded:
        raise ValueError(f"cannot write {path}: OpenCV cannot store this image in that format; try .png")
    with replacing(path) as temporary:
        temporary.write_bytes(data.tobytes())
