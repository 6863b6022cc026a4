"""Small drawn data sets that train in a second."""

import cv2
import numpy as np
import quickspot as qs

QUICK = {"trees": 64, "positives": 600, "negatives": 1500, "refit": False}
QUICK_SELECTORS = {
    "selectors": 8,
    "weak_per_selector": 4,
    "pool": 200,
    "screening": 128,
    "positives": 300,
    "negatives": 400,
    "hard_negatives": 60,
    "overlap": 0.88,
    "refit": False,
}


def clutter(random, width=200, height=150):
    image = cv2.resize(random.integers(60, 200, (6, 8, 3), np.uint8), (width, height))
    for _ in range(14):
        start = random.integers(0, (width, height))
        end = start + random.integers(-30, 30, 2)
        cv2.line(image, start.tolist(), end.tolist(), random.integers(0, 255, 3).tolist(), 3)
    return image


def draw_flag(image, box, angle=0, mirrored=False):
    """A dark flag on a light card: an object that is both handed and upright."""
    x1, y1, x2, y2 = box
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    card = [(-4, -4), (4, -4), (4, 4), (-4, 4)]
    flag = [(-3, 3), (-3, -3), (3, -3), (3, -1), (-1, -1), (-1, 3)]
    for outline, colour in ((card, (235, 235, 220)), (flag, (30, 20, 90))):
        points = np.array(outline) / 8 * [(x2 - x1) * (-1 if mirrored else 1), y2 - y1]
        points = points @ [[cos, sin], [-sin, cos]] + [(x1 + x2) / 2, (y1 + y2) / 2] - 0.5
        cv2.fillPoly(image, [np.round(points * 16).astype(np.int32)], colour, cv2.LINE_AA, 4)


def photo(random, height=None, **pose):
    image = clutter(random)
    height = height or random.uniform(36, 64)
    corner = random.uniform(8, np.array([192, 142]) - [0.75 * height, height])
    box = np.array([*corner, corner[0] + 0.75 * height, corner[1] + height])
    draw_flag(image, box, **pose)
    return qs.LabelledImage(image, box[None])


def photos(count=40, seed=0, **pose):
    random = np.random.default_rng(seed)
    return qs.Dataset([photo(random, **pose) for _ in range(count)], "flag")
