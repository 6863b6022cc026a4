"""Joining the pieces of a broken track, by the motion on both sides of the gap.

A line is fitted to each end of each piece. A link's cost is twice the negative log-likelihood of the two ends
being one object's, up to a constant, under the tracker's model of motion. Lengths are in units of √area.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.boxes import centres, sizes
from .doubles import MIN_NESTED
from .tracklet import BOX, CONFIDENCE, SECONDS, Tracklet, are_kin
from .tracks import Floats, Indices

# The longest gap of each round, in seconds. Short gaps go first, so long ones are judged on longer pieces.
MAX_GAPS = (2.0, 4.0)
# Two pieces may also overlap by this long, as when a turn started a second track before the first was lost.
MAX_OVERLAP = 0.5
# No link leaves a track this long without a confident box. A post may give weak ones all day.
MAX_UNSURE = 8.0
MAX_COST = 8.0
# A chain whose confidences add up to this is taken to be as likely a false alarm as an object.
STRAY_CONFIDENCE = 6.0
# A detector may pass from a part of an object to the whole, as from a head to a body, and the two ends then
# disagree in place and size. It is taken to have, at this cost, if one ends within MAX_OVERLAP of the
# other's start, and they are nested as doubles are.
HANDOVER_COST = 4.0
# An end is fitted to this many seconds. A detector's errors persist, so its boxes are worth only so many.
FIT_SECONDS = 1.5
MAX_INDEPENDENT = 5
# What follows a piece is known this long after its end.
LOOK_AHEAD = MAX_GAPS[-1] + FIT_SECONDS

# Standard deviations: of a detected centre, at a confidence of 0 and of 1; of a velocity that is unknown; of
# the change in velocity over a second, at rest and as a share of the velocity; of the logarithm of an end's
# height, and of its change in a second.
CENTRE_NOISE = (0.1, 0.06)
SPEED_SPREAD = 1.0
PROCESS_NOISE, SPEED_NOISE = 0.12, 0.3
HEIGHT_NOISE, GROWTH_NOISE = 0.12, 0.05
# People do turn on the spot, so the cost of a change in velocity levels off beyond this.
TURN_COST = 8.0


class Ends(NamedTuple):
    """One end of each of T chains of pieces. The last axis is T; pairs of values are (2, T)."""

    seconds: Floats
    centre: Floats
    velocity: Floats
    size: Floats
    centre_variance: Floats
    velocity_variance: Floats

    def at(self, index: Indices) -> "Ends":
        return Ends(*(values[..., index] for values in self))


def joined(pieces: Sequence[Tracklet], horizon: float, frame_size: tuple[int, int] | None) -> list[Tracklet]:
    """The pieces that remain, once each that ended before `horizon` is absorbed by its continuation.

    Later pieces compete for links too, but theirs are left to be decided when more is known.
    """
    points = np.concatenate([piece.points for piece in pieces])
    chains = [[index] for index in range(len(pieces))]
    for max_gap in MAX_GAPS:
        chain_of = np.empty(len(pieces), np.int64)
        for number, chain in enumerate(chains):
            chain_of[chain] = number
        owner = np.repeat(chain_of, [len(piece) for piece in pieces])
        members = [[pieces[index] for index in chain] for chain in chains]
        successors = _links(members, points, owner, max_gap, frame_size)
        chains = _linked(chains, successors)
    absorbed = set()
    for before, after in (pair for chain in chains for pair in pairwise(chain)):
        if pieces[before].last < horizon:
            pieces[after].absorb(pieces[before])
            absorbed.add(before)
    return [piece for index, piece in enumerate(pieces) if index not in absorbed]


def _links(
    chains: list[list[Tracklet]],
    points: Floats,
    owner: Indices,
    max_gap: float,
    frame_size: tuple[int, int] | None,
) -> dict[int, int]:
    """Each chain's successor, if it has one. The cheapest links are taken first."""
    first, last = np.array([(chain[0].first, chain[-1].last) for chain in chains]).T
    gaps = first - last[:, None]
    is_later = (first > first[:, None]) & (last > last[:, None])
    has_ended = np.array([[chain[-1].has_ended] for chain in chains])
    earlier, later = np.nonzero(has_ended & is_later & (gaps > -MAX_OVERLAP) & (gaps <= max_gap))
    ends = _fit(points, owner, last).at(earlier), _fit(points, owner, first).at(later)
    families = np.array([max(piece.family for piece in chain) for chain in chains])
    # Only among people and vehicles. What has no name may be blobs, which merge and split all the time.
    hands_over = _hands_over(*ends) & (families[earlier] > 0)
    costs = np.minimum(_costs(*ends), np.where(hands_over, HANDOVER_COST, np.inf))
    # Some stray box lies in line with almost any end, so a link also pays for the chance that a side is one.
    doubt = 2 * np.log1p(STRAY_CONFIDENCE / np.bincount(owner, points[:, CONFIDENCE]).clip(1e-6))
    costs += doubt[earlier] + doubt[later]
    if frame_size:
        costs[_leaves_and_enters(*ends, frame_size)] = np.inf
    order = np.argsort(costs, kind="stable")[: (costs < MAX_COST).sum()]
    successors: dict[int, int] = {}
    taken = set()
    for before, after in zip(earlier[order].tolist(), later[order].tolist(), strict=True):
        if before in successors or after in taken or not are_kin(families[before], families[after]):
            continue
        last_sure = max(first[before], *(piece.last_sure for piece in chains[before]))
        next_sure = min(last[after], *(piece.first_sure for piece in chains[after]))
        if next_sure - last_sure <= MAX_UNSURE:
            successors[before] = after
            taken.add(after)
            families[before] = families[after] = max(families[before], families[after])
    return successors


def _linked(chains: list[list[int]], successors: dict[int, int]) -> list[list[int]]:
    linked = []
    for head in sorted(set(range(len(chains))) - set(successors.values())):
        linked.append(list(chains[number := head]))
        while number in successors:
            linked[-1] += chains[number := successors[number]]
    return linked


def _fit(points: Floats, owner: Indices, seconds: Floats) -> Ends:
    """Weighted least squares of each chain's centres near its `seconds`, with a prior on the slope."""
    lag = points[:, SECONDS] - seconds[owner]
    is_near = np.abs(lag) <= FIT_SECONDS
    points, owner, lag = points[is_near], owner[is_near], lag[is_near]
    weight = np.interp(points[:, CONFIDENCE], [0, 1], CENTRE_NOISE) ** -2
    weight /= np.maximum(np.bincount(owner) / MAX_INDEPENDENT, 1)[owner]

    def sums(*columns: Floats | float) -> Floats:
        return np.array([np.bincount(owner, weight * column) for column in columns], np.float64)

    total, moment, inertia = sums(1, lag, lag**2)
    inertia += SPEED_SPREAD**-2
    determinant = total * inertia - moment**2
    path = centres(points[:, BOX]).T
    level, trend = sums(*path), sums(*path * lag)
    centre = (inertia * level - moment * trend) / determinant
    velocity = (total * trend - moment * level) / determinant
    size = sums(*sizes(points[:, BOX]).T) / total
    return Ends(seconds, centre, velocity, size, inertia / determinant, total / determinant)


def _hands_over(before: Ends, after: Ends) -> NDArray[np.bool_]:
    """For each pair: whether one takes the other's place at once, and does not go the opposite way."""
    gap = after.seconds - before.seconds
    apart = after.centre - before.centre - gap * (before.velocity + after.velocity) / 2
    reach = (before.size + after.size) / 2 - np.abs(apart)
    shared = reach.clip(0, np.minimum(before.size, after.size)).prod(0)
    is_nested = shared >= MIN_NESTED * np.minimum(before.size.prod(0), after.size.prod(0))
    is_prompt = gap <= MAX_OVERLAP + 1e-3
    return np.asarray(is_nested & is_prompt & ((before.velocity * after.velocity).sum(0) > 0))


def _leaves_and_enters(before: Ends, after: Ends, frame_size: tuple[int, int]) -> NDArray[np.bool_]:
    """For each pair: whether one walks out of the frame and the other in. That is seldom one who turned."""
    gap, frame = (after.seconds - before.seconds).clip(0), np.array(frame_size)[:, None]
    places = np.array([before.centre + gap * before.velocity, after.centre - gap * after.velocity])
    return np.asarray(((places < 0).all(0) | (places > frame).all(0)).any(0))


def _costs(before: Ends, after: Ends) -> Floats:
    """For each pair: how ill their joint velocity carries one to the other, and speeds and sizes agree."""
    gap = after.seconds - before.seconds
    span, scale = np.abs(gap), (before.size * after.size).prod(0) ** 0.25
    share = after.velocity_variance / (before.velocity_variance + after.velocity_variance)
    velocity = (share * before.velocity + (1 - share) * after.velocity) / scale
    rate = PROCESS_NOISE**2 + (SPEED_NOISE * velocity) ** 2

    miss = (after.centre - before.centre) / scale - gap * velocity
    drift = share * before.velocity_variance + rate * (span * (1 / 3 - share * (1 - share)) + 1 / 4)
    miss_variance = before.centre_variance + after.centre_variance + span**2 * drift
    turn = (after.velocity - before.velocity) / scale
    turn_variance = before.velocity_variance + after.velocity_variance + rate * (span + 1)
    growth = np.log(after.size[1] / before.size[1])
    growth_variance = HEIGHT_NOISE**2 + (GROWTH_NOISE * span) ** 2 * (1 + (velocity**2).sum(0))

    distance = (miss**2 / miss_variance).sum(0) + growth**2 / growth_variance
    distance += TURN_COST * np.log1p((turn**2 / turn_variance).sum(0) / TURN_COST)
    spread = (miss_variance * turn_variance).prod(0) * growth_variance / HEIGHT_NOISE**2
    return np.asarray(distance + np.log(spread))
