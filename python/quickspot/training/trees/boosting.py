"""Real AdaBoost (Schapire and Singer, 1999) with shrinkage and integer leaves.

A tree's splits are searched on a random subset of the features, and on examples drawn by weight. Its leaves,
and the new weights, come from all the examples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...model.classifiers import NO_THRESHOLD, Forest
from .samples import Samples

# The half log-odds of the largest leaf, before shrinkage.
LEAF_RANGE = 2.0
# Gathering candidate features from the samples costs as much as growing a few trees, so this many trees share
# one pool, which holds this many times the candidates that one level tries.
TREES_PER_POOL = 16
POOL_PER_CANDIDATE = 6
# Added to a leaf's positive and negative weight, out of a total of 1, to pull light leaves toward 0.
SMOOTHING = 1e-3

Pairs = NDArray[np.uint32]


@dataclass(frozen=True)
class BoostingParameters:
    """`working_set` is about how many examples the splits are searched on. Boosting stops early once the
    mean exponential loss is under `target_loss`."""

    trees: int
    depth: int
    shrinkage: float
    candidates: int
    working_set: int
    target_loss: float

    @property
    def unit(self) -> float:
        """The half log-odds that a leaf of 1 stands for."""
        return self.shrinkage * LEAF_RANGE / _core.MAX_LEAF

    @property
    def pool_size(self) -> int:
        """The number of features in a pool, which the core keeps in blocks."""
        return self._blocks_tried * POOL_PER_CANDIDATE * _core.BLOCK_FEATURES

    def draw_blocks(self, random: np.random.Generator) -> NDArray[np.uint32]:
        """For each level of a tree, the blocks of the pool that it tries."""
        order = random.random((self.depth, self._blocks_tried * POOL_PER_CANDIDATE)).argsort(axis=1)
        return order[:, : self._blocks_tried].astype(np.uint32)

    @property
    def _blocks_tried(self) -> int:
        return -(-self.candidates // _core.BLOCK_FEATURES)


@dataclass(frozen=True, eq=False)
class BoostingResult:
    """A forest with no rejection thresholds yet. `traces` (checkpoints, samples) has each sample's running
    sum of leaves at each checkpoint of the soft cascade.
    """

    forest: Forest
    traces: NDArray[np.int32]


def boost(
    samples: Samples,
    parameters: BoostingParameters,
    draw_pairs: Callable[[int], Pairs],
    random: np.random.Generator,
    report: Callable[[int, int], None],
) -> BoostingResult:
    """`draw_pairs(n)` gives n candidate features, each as two rows of the samples to subtract."""
    leaf_count = 1 << parameters.depth
    signs = np.where(samples.is_positive, 1, -1)
    class_offsets = samples.is_positive * leaf_count
    weights = np.where(samples.is_positive, 0.5 / samples.positives, 0.5 / samples.negatives)
    sums, loss = np.zeros(samples.count, np.int32), 1.0
    leaves: list[NDArray[np.int8]] = []
    splits, traces = [], []
    while len(leaves) < parameters.trees and loss > parameters.target_loss:
        rows, chances = draw_working_set(weights, parameters.working_set, random)
        pool = _core.Pool(samples.columns, rows, draw_pairs(parameters.pool_size))
        for _ in range(TREES_PER_POOL):
            importance = weights[rows] / chances
            signed = (importance * signs[rows] * (2**30 / importance.sum())).astype(np.int32)
            blocks = parameters.draw_blocks(random)
            splits.append(pool.grow(signed, blocks))
            slots = _core.route(samples.columns, splits[-1], samples.count) + class_offsets
            totals = np.bincount(slots, weights, 2 * leaf_count)
            values = _leaf_values(*totals.reshape(2, -1))
            leaves.append(values)
            factors = np.exp(parameters.unit * np.concatenate([values, -values]))
            normaliser = float((totals * factors).sum())
            weights *= (factors / normaliser).take(slots)
            loss *= normaliser
            sums += np.tile(values.astype(np.int32), 2).take(slots)
            if len(leaves) % _core.TREES_PER_CHECK == 0:
                traces.append(sums.copy())
        report(min(len(leaves), parameters.trees), parameters.trees)
    report(parameters.trees, parameters.trees)
    forest = Forest(np.concatenate(splits), np.array(leaves), np.full(len(traces), NO_THRESHOLD, np.int32))
    return BoostingResult(forest, np.array(traces))


def draw_working_set(
    weights: NDArray[np.float64], size: int, random: np.random.Generator
) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """Examples drawn in proportion to weight, and the chance that each had. `weights` add up to 1."""
    chances = np.minimum(weights * size, 1)
    rows = np.flatnonzero(random.random(len(weights)) < chances)
    return rows.astype(np.uint32), chances[rows]


def _leaf_values(negative: NDArray[np.float64], positive: NDArray[np.float64]) -> NDArray[np.int8]:
    half_log_odds = np.log((positive + SMOOTHING) / (negative + SMOOTHING)) / 2
    return np.asarray(np.round((half_log_odds / LEAF_RANGE).clip(-1, 1) * _core.MAX_LEAF), np.int8)
