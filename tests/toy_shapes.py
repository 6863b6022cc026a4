"""Drawn objects with masks, for the shape methods."""

import cv2
import numpy as np
import quickspot as qs

KEY = (
    np.array(
        [
            (-3, -5),
            (3, -5),
            (3, -1),
            (0.5, -1),
            (0.5, 1.5),
            (3, 1.5),
            (3, 3),
            (0.5, 3),
            (0.5, 5),
            (-1.5, 5),
            (-1.5, -1),
            (-3, -1),
        ]
    )
    / 10
)


def texture(seed, width, height, grain=5):
    coarse = np.random.default_rng(seed).integers(
        30, 226, (height // grain + 2, width // grain + 2), np.uint8
    )
    return cv2.resize(coarse, None, fx=grain, fy=grain, interpolation=cv2.INTER_CUBIC)[:height, :width].copy()


def ground(random, width=220, height=170):
    image = cv2.resize(random.integers(120, 220, (4, 5, 3), np.uint8), (width, height))
    for start in random.integers(0, (width, height), (8, 2)):
        end = start + random.integers(-40, 40, 2)
        cv2.line(image, start.tolist(), end.tolist(), random.integers(60, 255, 3).tolist(), 3)
    return image


def draw_key(image, centre, height, shade=30):
    """Returns the key's box and mask."""
    outline = KEY * height + centre
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.round(outline - 0.5).astype(np.int32)], 255)
    image[mask > 0] = shade
    return np.array([*outline.min(axis=0), *outline.max(axis=0)]), mask


def key_photo(random):
    image = ground(random)
    box, mask = draw_key(
        image, random.uniform((50, 70), (170, 100)), random.uniform(105, 125), random.integers(70)
    )
    return qs.LabelledImage(image, box[None], mask=mask)


def key_photos(count=10, seed=0):
    random = np.random.default_rng(seed)
    return qs.Dataset([key_photo(random) for _ in range(count)], "key")


def mask_iou(first, second):
    return ((first > 0) & (second > 0)).sum() / ((first > 0) | (second > 0)).sum()
