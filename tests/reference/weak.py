"""The weak classifiers from their definitions. Values are shaped (N, d), and weights sum to 1."""

import numpy as np


def uniforms(seed, count):
    """The core's random numbers: PCG64 on stream 0."""
    generator = np.random.PCG64()
    generator.state = generator.state | {"state": {"state": seed + 1, "inc": 1}}
    return np.random.Generator(generator.advance(1)).random(count)


def least_threshold_error(scalars, labels, weights):
    errors = [weights[(scalars > cut) != labels].sum() for cut in np.unique(scalars)]
    return min(min(errors), 1 - max(errors))


def nearest(points, values):
    return ((values[:, None] - points) ** 2).sum(-1).argmin(1)


def draw(weights, count, offset):
    if np.count_nonzero(weights) <= count:
        return np.flatnonzero(weights)
    marks = (np.arange(count) + offset) / count * weights.sum()
    return np.unique(np.searchsorted(weights.cumsum(), marks, "right"))


def class_means(values, labels, weights):
    return [np.average(values, 0, weights * (labels == label)) for label in (False, True)]


def kmeans(values, labels, weights, clusters, iterations, seed):
    """The centres and their labels."""
    offset, positives = uniforms(seed, 1)[0], (clusters - 2) // 2
    drawn = [
        *draw(weights * ~labels, clusters - 2 - positives, offset),
        *draw(weights * labels, positives, offset),
    ]
    centres = np.array([*class_means(values, labels, weights), *values[drawn]])
    for _ in range(iterations):
        assigned = nearest(centres, values)
        for cluster in np.unique(assigned[weights > 0]):
            centres[cluster] = np.average(values, 0, weights * (assigned == cluster))
    assigned = nearest(centres, values)
    used = np.unique(assigned[weights > 0])
    return centres[used], np.bincount(assigned, np.where(labels, weights, -weights))[used] > 0


def nearest_neighbour(values, labels, weights, limit, seed):
    """The prototypes and their labels."""
    offset, negative, positive = uniforms(seed, 1)[0], weights * ~labels, weights * labels
    positives = min(max(limit // 2, limit - np.count_nonzero(negative)), np.count_nonzero(positive))
    kept = [*draw(negative, limit - positives, offset), *draw(positive, positives, offset)]
    return values[kept], labels[kept]


def random_vector(values, weights, seed):
    counted = values[weights > 0]
    return counted.min(0) + uniforms(seed, values.shape[1]) * np.ptp(counted, axis=0)


def fisher(values, labels, weights):
    negative, positive = class_means(values, labels, weights)
    scatter = sum(
        np.atleast_2d(np.cov(values.T, aweights=weights * side, ddof=0)) for side in (labels, ~labels)
    )
    ridge = max(1e-3 * scatter.diagonal().mean(), 1e-30)
    direction = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), positive - negative)
    return direction / np.linalg.norm(direction)
