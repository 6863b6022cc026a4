"""The images that a user hands to the core."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import PIL.Image

Image = NDArray[np.uint8]
AnyImage: TypeAlias = "Image | NDArray[np.uint16] | PIL.Image.Image"

MAX_PIXELS = 1 << 28
MAX_SIDE = 1 << 15
# What sensors deliver in 16-bit files.
SENSOR_BITS = (8, 10, 12, 14, 16)


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ValueError(
            f"{name} is too large, at {width}x{height}: the limits are {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE:,} pixels a side"
        )


def checked_image(image: object) -> Image:
    """`image` as a C-ordered uint8 array, shaped (H, W) or (H, W, 3); it is copied only if it must be."""
    if image is None:
        raise TypeError("the image is None; cv2.imread returns None for a file that it cannot read")
    if not isinstance(image, np.ndarray):
        raise TypeError(f"the image must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise TypeError(f"the image must have dtype uint8, not {image.dtype}")
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or image.size == 0:
        raise ValueError(f"the image must be shaped (H, W) or (H, W, 3) and not empty, not {image.shape}")
    return np.ascontiguousarray(image)


def grey_or_bgr(image: object, rgb: bool = False) -> Image:
    """`checked_image` for photos, which may also have alpha or 16 bits, be RGB, or be PIL images."""
    if hasattr(image, "getexif"):
        image, rgb = _from_pil(image), True
    if isinstance(image, np.ndarray) and image.ndim >= 2 and image.size:
        check_size("the image", image.shape[1], image.shape[0])
        pixels = image[..., :-1] if image.shape[2:] == (4,) else image
        pixels = pixels[..., ::-1] if rgb and pixels.ndim == 3 else pixels
        image = _eight_bits(pixels) if pixels.dtype.str[1:] == "u2" else pixels
    return checked_image(image)


def _eight_bits(image: NDArray[Any]) -> Image:
    # A 12-bit camera's picture would be nearly black if its top byte were taken.
    used = int(image.max()).bit_length()
    narrow: Image = (image >> (next(bits for bits in SENSOR_BITS if bits >= used) - 8)).astype(np.uint8)
    return narrow


def _from_pil(image: Any) -> NDArray[Any]:
    from PIL.ImageOps import exif_transpose

    check_size("the image", *image.size)
    upright = exif_transpose(image)
    if upright.mode.startswith("I"):
        return np.asarray(upright).clip(0, 0xFFFF).astype(np.uint16)
    if upright.mode == "F":
        return np.asarray(upright)  # refused later, as its scale is unknown
    return np.asarray(upright.convert("L" if upright.mode in ("1", "L", "LA") else "RGBA"))


def grey_of(image: Image) -> Image:
    from .opencv import cv2

    image = checked_image(image)
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
