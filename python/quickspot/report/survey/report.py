"""The report of a count: for each recording, its totals and the pictures that bear them out."""

from datetime import timedelta
from typing import Any

import numpy as np

from ...base.paths import PathLike
from ...counting.counts import Counts
from ...counting.coverage import usable_video
from ...counting.doubts import ADVICE
from ...counting.summary import Flows, peak_hour_text
from ...counting.tally import Tally
from ...counting.times import length_text, time_text
from ...outputs.blurring import blurred_scene
from ...tracking.new_clips import is_at_hand
from ...tracking.replay import sample_tracks, stored_scene
from ...tracking.spans import Periods
from ...tracking.store import Store
from ..page import jpeg_url, write_page
from . import charts
from .scene import Scene
from .slit_scans import slit_scans
from .svg import SYMBOLS, WIDTH, colour

# These bound the page's size and the time to make it. Further recordings get only their totals.
MAX_PICTURED = 12
# Stretches of video, shared among the recordings, and the least that each gets.
MAX_WINDOWS, MIN_WINDOWS = 8, 2
MAX_TRACKS, MAX_GAPS_LISTED = 20_000, 12


def write_report(counts: Counts, store: Store, path: PathLike, blur: bool = False) -> None:
    """Writes the page for `counts`, which were made from `store`. With `blur`, nobody can be recognised."""
    tallies = [tally for tally in counts.tallies if len(tally.coverage)]
    windows = max(MIN_WINDOWS, MAX_WINDOWS // len(tallies))
    recordings = [
        _figures(tally, store) | (_pictures(tally, store, windows, blur) if index < MAX_PICTURED else {})
        for index, tally in enumerate(tallies)
    ]
    write_page(
        path,
        "survey.html",
        title=f"Counts of {tallies[0].info.name}"
        if len(tallies) == 1
        else f"Counts of {len(tallies)} recordings",
        recordings=recordings,
        without_video=[tally.info.name for tally in counts.tallies if not len(tally.coverage)],
        is_blurred=blur,
        every=length_text(counts.every),
        advice=ADVICE,
        symbols=SYMBOLS,
        time_text=time_text,
        peak_hour_text=peak_hour_text,
        size={"width": WIDTH, "height": charts.HEIGHT, "speeds": charts.SPEED_WIDTH},
    )


def _figures(tally: Tally, store: Store) -> dict[str, Any]:
    start, stop = store.extent(tally.info.name) or (0, 0)
    lines, usable = Flows.at_lines(tally), float(tally.coverage.seconds.sum())
    present = set(np.concatenate([tally.crossings["class_id"], tally.stays["class_id"]]).tolist())
    gaps = sorted(tally.gaps(), key=lambda gap: gap.start - gap.stop)[:MAX_GAPS_LISTED]  # type: ignore[operator]
    return {
        "tally": tally,
        "period": [time_text(each) for each in tally.clock.times(np.array([start, stop]))],
        "usable": time_text(timedelta(seconds=usable)),
        "coverage": usable / (stop - start),
        "gaps": sorted(gaps, key=lambda gap: gap.start),
        "lines": lines,
        "unexplained": np.bincount(
            2 * tally.movements.unexplained["line"] + ~tally.movements.unexplained["is_forward"],
            minlength=len(lines.movements),
        ).tolist(),
        "turns": Flows.of_turns(tally) if len(tally.rules.lines) > 1 else None,
        "colours": {name: colour(index) for index, name in enumerate(tally.info.classes)},
        "present": [name for index, name in enumerate(tally.info.classes) if index in present],
        "zones": [row for number in range(len(tally.rules.zones)) for row in _zone_rows(tally, number)],
    }


def _zone_rows(tally: Tally, number: int) -> list[dict[str, Any]]:
    """One for each class that entered, or an empty one."""
    stays, name, rows = tally.stays[tally.stays["zone"] == number], tally.rules.zones[number].name, []
    for class_id in np.unique(stays["class_id"]).tolist():
        own = stays[stays["class_id"] == class_id]
        dwell, peaks = (
            own["left"] - own["entered"],
            tally.coverage.occupancy(own["entered"], own["left"])[:, 2],
        )
        row = {"zone": name, "class": tally.info.classes[class_id], "entries": len(own), "peak": peaks.max()}
        row |= {
            "mean": dwell.sum() / tally.coverage.seconds.sum(),
            "dwell": dwell.mean(),
            "longest": dwell.max(),
        }
        rows.append(row)
    return rows or [{"zone": name, "entries": 0}]


def _pictures(tally: Tally, store: Store, windows: int, blur: bool) -> dict[str, Any]:
    info, rules = tally.info, tally.rules
    assert info.size
    tracks = sample_tracks(store, info.name, rules.class_ids(info.classes), MAX_TRACKS)
    spans, image, scene = store.spans(info.name), stored_scene(store, info.name), Scene(info.size, rules)
    timeline = charts.Timeline(tally, spans, *(store.extent(info.name) or (0, 0)))
    clips = [clip for clip in store.clips(info.name) if is_at_hand(clip)]
    at_hand = Periods((clip.start, clip.stop if clip.stop > clip.start else np.inf) for clip in clips)
    strips = (
        slit_scans(tally, clips, usable_video(spans) & at_hand, tracks, windows, blur) if rules.lines else []
    )
    shown = sum(strip.axis.stop - strip.axis.start for strip in strips[0]) if strips else 0
    return {
        "scene": scene,
        "scene_url": None if image is None else jpeg_url(blurred_scene(image) if blur else image),
        "paths": scene.paths(tracks),
        "heat_url": scene.heat_url(tracks),
        "timeline": timeline,
        "line_charts": [timeline.of_line(number) for number in range(len(rules.lines))],
        "zone_charts": [timeline.of_zone(number) for number in range(len(rules.zones))],
        "speeds": charts.speeds_at_lines(tally),
        "has_ground": rules.ground_of(info) is not None,
        "strips": strips,
        "shown": time_text(timedelta(seconds=shown)),
        "is_sampled": shown < tally.coverage.seconds.sum() - 1,
    }
