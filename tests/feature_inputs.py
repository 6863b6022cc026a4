"""Images and regions for the tests of features."""

import cv2
import numpy as np
from hypothesis import strategies as st


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def texture(*shape):
    """Smooth enough for gradients to have a direction."""
    return cv2.normalize(cv2.GaussianBlur(noise(*shape), (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)


@st.composite
def images(draw, least=1):
    """Grey or colour, and noisy, full of ties, black and white, or flat."""
    shape = [
        draw(st.integers(least, least + 20)),
        draw(st.integers(least, least + 70)),
        *draw(st.sampled_from([(), (3,)])),
    ]
    pixels = noise(*shape, seed=draw(st.integers(0, 999)))
    return draw(
        st.sampled_from([pixels, pixels % 3, pixels // 128 * 255, np.full_like(pixels, pixels.flat[0])])
    )


@st.composite
def regions(draw, image, width=1, height=1):
    """A region of the image of at least the given size."""
    x1, y1 = draw(st.integers(0, image.shape[1] - width)), draw(st.integers(0, len(image) - height))
    return x1, y1, draw(st.integers(x1 + width, image.shape[1])), draw(st.integers(y1 + height, len(image)))


def batches(image, width=1, height=1):
    return st.lists(regions(image, width, height), min_size=1, max_size=4)


def windows(image, count, width, height):
    corners = np.random.default_rng(1).integers(
        0, (image.shape[1] - width + 1, len(image) - height + 1), (count, 2)
    )
    return np.hstack([corners, np.add(corners, (width, height))])
