"""Anisotropic Huber-L1 flow in double precision. Vectors are stacked along the first axis, x then y."""

import numpy as np

EDGE_WEIGHT, EPSILON, PRIMAL_STEP, DUAL_STEP = 3, 0.005, 0.1, 1.25


def at(values, dx=0, dy=0):
    """The neighbours in that direction; the border repeats."""
    height, width = values.shape[-2:]
    rows, columns = (np.arange(height) + dy).clip(0, height - 1), (np.arange(width) + dx).clip(0, width - 1)
    return values[..., rows, :][..., columns]


def filtered(values, taps):
    """`taps` maps offsets to weights, used along both axes."""
    across = sum(weight * at(values, dx=offset) for offset, weight in taps.items())
    return sum(weight * at(across, dy=offset) for offset, weight in taps.items())


def halved(image):
    return filtered(image, {-1: 1 / 8, 0: 3 / 8, 1: 3 / 8, 2: 1 / 8})[::2, ::2]


def doubled(flow, shape):
    return (
        2 * filtered(flow.repeat(2, 1).repeat(2, 2), {-1: 0.25, 0: 0.5, 1: 0.25})[:, : shape[0], : shape[1]]
    )


def gradient(image):
    taps = {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}
    return np.array(
        [sum(w * at(image, k * dx, k * dy) for k, w in taps.items()) for dx, dy in np.eye(2, dtype=int)]
    )


def catmull_rom(distance):
    d = abs(distance)
    return np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)


def warped(image, flow):
    """The image where the flow points, and whether that is inside it."""
    height, width = image.shape
    target = np.indices(image.shape)[::-1] + flow
    x, y = target[0].clip(0, width - 1), target[1].clip(0, height - 1)
    result = 0
    for row in (y.astype(int) + dy for dy in range(-1, 3)):
        for column in (x.astype(int) + dx for dx in range(-1, 3)):
            pixels = image[row.clip(0, height - 1), column.clip(0, width - 1)]
            result = result + pixels * catmull_rom(x - column) * catmull_rom(y - row)
    return result, (abs(target - [x, y]) < 0.5).all(axis=0)


def divergence(flux):
    across, down = flux[:, 0, :, :-1], flux[:, 1, :-1]
    return np.diff(across, axis=2, prepend=0, append=0) + np.diff(down, axis=1, prepend=0, append=0)


def solve(first, second, data_weight, warps, all_warps, steps):
    flow = np.zeros((2, *first.shape))
    if min(first.shape) >= 24:
        flow = doubled(
            solve(halved(first), halved(second), data_weight, all_warps, all_warps, steps), first.shape
        )
    edges = gradient(first)
    length = np.hypot(*edges)
    normal = edges / np.maximum(length, 1e-6)
    tensor = np.eye(2)[..., None, None] + (np.exp(-EDGE_WEIGHT * length**0.5) - 1) * normal * normal[:, None]
    dual = np.zeros((2, *flow.shape))
    for _ in range(warps):
        moved, inside = warped(second, flow)
        slope = (edges + gradient(moved)) / 2 * inside
        offset, ahead = moved - first - (slope * flow).sum(0), flow
        for _ in range(steps):
            differences = np.stack([at(ahead, dx=1) - ahead, at(ahead, dy=1) - ahead], axis=1)
            dual = (dual + DUAL_STEP * (tensor * differences[:, None]).sum(2)) / (1 + DUAL_STEP * EPSILON)
            dual /= np.maximum(1, np.linalg.norm(dual, axis=1, keepdims=True))
            new = flow + PRIMAL_STEP * divergence((tensor * dual[:, None]).sum(2))
            to_zero = (offset + (slope * new).sum(0)) / np.maximum((slope**2).sum(0), 1e-12)
            new -= slope * to_zero.clip(-data_weight * PRIMAL_STEP, data_weight * PRIMAL_STEP)
            flow, ahead = new, 2 * new - flow
        flow = np.median([at(flow, dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)], axis=0)
    return flow


def huber_l1(first, second, data_weight, warps, steps):
    first, second = (filtered(image / 255, {-1: 0.2, 0: 0.6, 1: 0.2}) for image in (first, second))
    return solve(first, second, data_weight, warps, 2 * warps, steps).transpose(1, 2, 0)
