"""All that a recording's tracks did at its lines and zones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..tracking.store import RecordingInfo
from ..tracking.tracks import MOTION, Tracks
from .crossings import CROSSING, Crossings, crossings_of
from .doubts import edge_too_near, unexplained, without_flicker
from .rules import Rules
from .speed import speeds_kmh
from .zones import VISIT, Visits, visits_of


@dataclass(frozen=True, eq=False)
class Movements:
    """The `crossings` of every class and those of `unexplained` motion, in the order of time; the `visits`;
    and for each line that is too near an edge of the frame, that edge."""

    crossings: Crossings
    unexplained: Crossings
    visits: Visits
    near_edges: dict[str, str]


def movements_of(batches: Iterable[Tracks], info: RecordingInfo, rules: Rules) -> Movements:
    crossings, visits, sample = [np.empty(0, CROSSING)], [np.empty(0, VISIT)], Tracks.empty()
    if info.size is None:
        return Movements(crossings[0], crossings[0], visits[0], {})
    rules.check_in_frame(info.size, info.name)
    lines, wanted = (
        [line.in_frame(info.size, info.name) for line in rules.lines],
        rules.class_ids(info.classes),
    )
    ground = rules.ground_of(info)
    for tracks in batches:
        crossings.append(found := without_flicker(crossings_of(tracks, lines), tracks))
        if ground:
            found["speed"] = speeds_kmh(ground, tracks, found["index"], found["seconds"], info.size)
        if rules.zones or not len(sample):
            objects = tracks[np.isin(tracks.class_id, wanted)]
            sample = sample if len(sample) else objects
            visits.append(visits_of(objects, rules.zones, info.size))
    found = np.concatenate(crossings)
    crossings.clear()
    order = np.argsort(found["seconds"], kind="stable")
    is_motion = found["class_id"][order] == MOTION
    motion, found = found.take(order[is_motion]), found.take(order[~is_motion])
    edges = {line.name: edge for line in rules.lines if (edge := edge_too_near(line, info.size, sample))}
    return Movements(found, unexplained(motion, found), np.concatenate(visits), edges)
