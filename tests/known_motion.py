"""Pairs of frames whose optical flow is known exactly."""

import cv2
import numpy as np
from skimage.transform import warp


def clouds(height, width, seed=0):
    """A grey texture with detail at several scales."""
    random = np.random.default_rng(seed)
    layers = [
        cv2.GaussianBlur(random.normal(size=(height, width)), (0, 0), blur) * blur for blur in (1, 3, 8)
    ]
    return np.clip(128 + 90 * sum(layers), 0, 255).astype(np.uint8)


def moved(image, flow):
    """The frame in which each pixel has come `flow` from where it was in `image`."""
    # Not cv2.remap, whose cubic moves even a ramp by hundredths of a pixel too much or too little.
    origins = np.indices(image.shape) - flow.transpose(2, 0, 1)[::-1]
    values = warp(image, origins, order=5, mode="symmetric", preserve_range=True)
    return np.rint(values).astype(np.uint8)


def whole_frame(image, shift=(0, 0), degrees=0, zoom=1):
    """Previous frame, frame and flow, when the whole picture moves about its centre."""
    y, x = np.indices(image.shape[:2])
    place = (x - x.mean()) + 1j * (y - y.mean())
    way = place - place / (zoom * np.exp(1j * np.radians(degrees))) + complex(*shift)
    flow = np.dstack([way.real, way.imag]).astype(np.float32)
    return image, moved(image, flow), flow


def objects(image, texture, shifts):
    """Likewise when a row of ellipses, filled with `texture`, move over a still picture."""
    height, width = image.shape
    y, x = np.indices(image.shape)
    previous, frame, flow = image.copy(), image.copy(), np.zeros((height, width, 2), np.float32)
    for index, shift in enumerate(shifts):
        across, down = (x / width * len(shifts) - index - 0.5) / 0.3, (y / height - 0.5) / 0.25
        before = across**2 + down**2 < 1
        way = np.broadcast_to(np.float32(shift), flow.shape)
        after = moved(before * np.uint8(255), way) > 127
        previous[before], frame[after], flow[after] = texture[before], moved(texture, way)[after], shift
    return previous, frame, flow


def endpoint_error(found, flow, margin=8):
    """The mean, away from the border, where pixels come from outside the picture."""
    return float(np.linalg.norm(found - flow, axis=2)[margin:-margin, margin:-margin].mean())
