"""What has happened at a camera since a reader last asked: crossings, running totals and occupancy.

The store is the queue. A reader keeps only its place, so it can stay away for days and miss nothing.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from typing import Any

import numpy as np

from ..counting.crossings import Crossings
from ..counting.ledger import Ledger
from ..counting.lines import Ends, Line
from ..counting.live import LOOK_BACK
from ..counting.movements import movements_of
from ..counting.rules import Rules
from ..tracking.recorder import JOINING_SECONDS
from ..tracking.spans import SEEN
from ..tracking.store import RecordingInfo, Store
from ..video.clock import timezone_named

# A reader catches up by at most so many seconds of video at a time.
STEP_SECONDS = 600.0
# Occupancy is that of so many seconds ago, since a track is not seen in every frame.
OCCUPANCY_DELAY = 1.5
BEGINNING = -1e12


@dataclass(frozen=True)
class LinePlace:
    """Crossings before `since` are not news, as the line was not there. `totals` are forward and back."""

    ends: Ends
    since: float
    totals: tuple[dict[str, int], dict[str, int]] = field(default_factory=lambda: ({}, {}))
    reported: list[tuple[int, int, bool, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """How far a reader has got, in the recording's seconds, and at each line by its name. Plain data.

    `row` is the store's `last_row` then, by which clips that reach a folder out of order are found."""

    seconds: float = BEGINNING
    lines: dict[str, LinePlace] = field(default_factory=dict)
    row: int | None = None

    @classmethod
    def at_end(cls, store: Store, name: str) -> "Place":
        extent = store.extent(name) if store.recording(name) else None
        return cls(extent[1]) if extent else cls()


@dataclass(frozen=True)
class News:
    """`occupancy` is by zone and class; it is None until the reader has caught up."""

    place: Place
    crossings: list[dict[str, Any]]
    occupancy: dict[str, dict[str, int]] | None


def news_since(place: Place, store: Store, info: RecordingInfo, rules: Rules, is_live: bool) -> News:
    """The same place and store always give the same totals, so news that is told twice counts once."""
    with store.transaction(writes=False):
        last = (store.extent(info.name) or (BEGINNING, BEGINNING))[1]
        seen = (span.start for span in store.spans(info.name, place.seconds) if span.kind == SEEN)
        until = max(place.seconds, min(last, max(place.seconds, min(seen, default=last)) + STEP_SECONDS))
        start, row = place.seconds - LOOK_BACK, None if is_live else store.last_row(info.name)
        late = () if place.row is None else store.tracks_added(info.name, place.row, start)
        found = movements_of(chain(late, store.tracks(info.name, start, until)), info, rules)
        open_tracks = store.open_tracks(info.name)
    # These may yet change their ids. The next batch of a folder's clips gives new ones to all that are open.
    unsettled = [
        track for track, start in open_tracks.items() if not is_live or start > last - JOINING_SECONDS
    ]
    crossings = found.crossings[~np.isin(found.crossings["track"], unsettled)]
    lines, messages = {}, []
    for index, line in enumerate(rules.lines):
        old = place.lines.get(line.name) or LinePlace(line.ends, place.seconds)
        old = old if old.ends == line.ends else LinePlace(line.ends, place.seconds, old.totals)
        mine = crossings[(crossings["line"] == index) & (crossings["seconds"] >= old.since)]
        mine["line"] = 0  # the order of the lines may change
        ledger, totals = Ledger(old.reported), (dict(old.totals[0]), dict(old.totals[1]))
        new = ledger.take_new(mine, open_tracks, until)
        messages += _messages(new, line, totals, info, rules)
        lines[line.name] = replace(old, totals=totals, reported=ledger.reported)
    visits, moment = found.visits, last - OCCUPANCY_DELAY
    inside = visits[(visits["entered"] <= moment) & (visits["left"] > moment)]
    occupancy = {
        zone.name: {
            name: int(((inside["zone"] == index) & (inside["class_id"] == class_id)).sum())
            for class_id, name in enumerate(info.classes)
        }
        for index, zone in enumerate(rules.zones)
    }
    messages.sort(key=lambda message: message["seconds"])
    return News(Place(until, lines, row), messages, occupancy if until >= last else None)


def _messages(
    new: Crossings,
    line: Line,
    totals: tuple[dict[str, int], dict[str, int]],
    info: RecordingInfo,
    rules: Rules,
) -> list[dict[str, Any]]:
    """Also adds to the `totals`."""
    messages, zone = [], rules.timezone or timezone_named(info.timezone)
    for seconds, track, class_id, is_forward, speed in new[
        ["seconds", "track", "class_id", "is_forward", "speed"]
    ].tolist():
        name, by_class = info.classes[class_id], totals[not is_forward]
        by_class[name] = by_class.get(name, 0) + 1
        time = None if info.start is None else datetime.fromtimestamp(info.start + seconds, zone)
        messages.append(
            {
                "source": info.name,
                "time": time and time.isoformat(timespec="milliseconds"),
                "seconds": round(seconds, 3),
                "track": track,
                "class": name,
                "line": line.name,
                "direction": line.directions[not is_forward],
                "speed_kmh": None if np.isnan(speed) else round(speed, 1),
                "total": sum(by_class.values()),
            }
        )
    return messages
