"""Interest points, edges and descriptors in plain NumPy, in double precision."""

import numpy as np
from scipy import ndimage

from .shape import distance_transform


def blur(plane, sigma):
    return ndimage.gaussian_filter(plane, sigma, mode="nearest", radius=int(np.ceil(3 * sigma)))


def sigma_of(level):
    return 1.6 * 2 ** ((level - 1) / 3)


def scale_space(grey):
    octaves, first = [], blur(grey.astype(float), np.sqrt(sigma_of(0) ** 2 - 0.25))
    while min(first.shape) >= 8:
        levels = [first]
        for level in range(5):
            levels.append(blur(levels[-1], np.sqrt(sigma_of(level + 1) ** 2 - sigma_of(level) ** 2)))
        octaves.append(levels)
        first = levels[3][::2, ::2]
    return octaves


def filtered(plane, kernel):
    """0 on the border."""
    return np.pad(ndimage.correlate(plane, np.array(kernel, float))[1:-1, 1:-1], 1)


def curvature(plane):
    xx, yy = filtered(plane, [[1, -2, 1]]), filtered(plane, [[1], [-2], [1]])
    xy = filtered(plane, np.outer([-1, 0, 1], [-1, 0, 1])) / 4
    return xx + yy, xx * yy - xy**2


def responses(levels, level, detector, tolerance):
    """The response, and where the detector's other tests pass."""
    if detector == "dog":
        stack = np.diff(levels, axis=0)[level - 1 : level + 2]
        is_extreme = np.zeros(stack[1].shape, bool)
        for signed in (stack, -stack):
            below, at, above = ndimage.maximum_filter(signed, (1, 3, 3))
            is_extreme |= (signed[1] == at) & (at > (1 - tolerance) * np.maximum(below, above).clip(0))
        trace, determinant = curvature(stack[1])
        return np.abs(stack[1]) * 1.5 / np.log(2), is_extreme & (10 * trace**2 < 121 * determinant)
    if detector == "hessian-laplace":
        response = sigma_of(level) ** 2 * curvature(levels[level])[1].clip(0) ** 0.5
    else:
        gx, gy = (filtered(levels[level - 1], kernel) / 2 for kernel in ([[-1, 0, 1]], [[-1], [0], [1]]))
        xx, yy, xy = (blur(product, sigma_of(level)) for product in (gx * gx, gy * gy, gx * gy))
        response = sigma_of(level - 1) * (xx * yy - xy**2 - 0.04 * (xx + yy) ** 2).clip(0) ** 0.25
    passes = response == ndimage.maximum_filter(response, 3)
    if detector != "harris":
        laplacians = [
            sigma_of(near) ** 2 * np.abs(curvature(levels[near])[0]) for near in range(level - 1, level + 2)
        ]
        passes &= laplacians[1] >= (1 - tolerance) * np.max(laplacians, axis=0)
    return response, passes


def find(grey, detector, threshold, tolerance):
    """Rows of x, y, the side of the octave's pixel and the response, with no sub-pixel refinement."""
    points = []
    for octave, levels in enumerate(scale_space(grey)):
        for level in (1, 2, 3):
            response, passes = responses(levels, level, detector, tolerance)
            for y, x in np.argwhere((passes & (response > threshold))[2:-2, 2:-2]) + 2:
                points.append([x * 2**octave + 0.5, y * 2**octave + 0.5, 2**octave, response[y, x]])
    return np.reshape(points, (-1, 4))


def canny(plane, thresholds):
    """Which pixels are edges, their orientations, and the gradient."""
    gx, gy = (np.pad(ndimage.sobel(plane, axis)[1:-1, 1:-1], 1) / 8 for axis in (1, 0))
    magnitude, orientation = np.hypot(gx, gy), np.round(np.arctan2(gy, gx) / (np.pi / 4)).astype(int) % 4
    ridge = np.zeros(plane.shape, bool)
    for number, step in enumerate(np.array([(0, 1), (1, 1), (1, 0), (1, -1)])):
        before, after = np.roll(magnitude, step, (0, 1)), np.roll(magnitude, -step, (0, 1))
        ridge |= (orientation == number) & (magnitude > before) & (magnitude >= after)
    ridge = np.pad(ridge[2:-2, 2:-2], 2)
    low, high = thresholds(magnitude.max())
    edges = ndimage.binary_propagation(
        ridge & (magnitude >= high), np.ones((3, 3)), ridge & (magnitude >= low)
    )
    return edges, orientation, gx, gy


def padded_patch(grey, x, y, radius):
    step = 2 * radius / 25
    level = round(3 * np.log2(0.8 * step / sigma_of(0)))
    octave = max(level, 0) // 3
    source = grey.astype(float) if level < -1 else scale_space(grey)[octave][max(level, 0) % 3]
    offsets = step * np.arange(-14, 15) - 0.5
    places = np.meshgrid((y + offsets) / 2**octave, (x + offsets) / 2**octave, indexing="ij")
    return ndimage.map_coordinates(source, places, order=1, mode="nearest")


def describe(grey, x, y, radius, descriptor):
    patch = padded_patch(grey, x, y, radius)
    if descriptor == "patch":
        values = (patch[2:-2, 2:-2] - patch[2:-2, 2:-2].mean()).ravel()
        return values / np.linalg.norm(values) if np.linalg.norm(values) > 12.5 else 0 * values
    edges, _, gx, gy = canny(patch, lambda largest: (max(1, 0.1 * largest), max(2, 0.2 * largest)))
    if descriptor == "local-chamfer":
        inner = edges[2:-2, 2:-2]
        return np.append(inner / max(inner.sum(), 1), distance_transform(inner) / 5 * inner.any())
    histogram = np.zeros((9, 4))
    for row, column in np.argwhere(edges):
        radius, angle = np.hypot(column - 14, row - 14), np.arctan2(row - 14, column - 14)
        centre, *rings = (
            np.interp(radius, [2, 6, 11, 12.5, 13.5], ring)
            for ring in ([1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 1, 0])
        )
        quarters = [
            np.interp(angle, (np.arange(4) + 0.5) * np.pi / 2, own, period=2 * np.pi) for own in np.eye(4)
        ]
        turns = np.cos(2 * (np.arctan2(gy[row, column], gx[row, column]) - np.arange(4) * np.pi / 4)).clip(0)
        weight = np.hypot(gx[row, column], gy[row, column])
        histogram += weight * np.outer([centre, *np.outer(rings, quarters).ravel()], turns / turns.sum())
    return np.sqrt(histogram.ravel() / max(histogram.sum(), 1e-30))
