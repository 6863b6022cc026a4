"""The one check of an image that a user hands to the core."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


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
