"""From video, a store of tracks or photos to tables of counts."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from datetime import timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ..base.detections import DEFAULT_CONFIDENCE
from ..base.paths import PathLike, suffix_of
from ..base.progress import Progress
from ..counting.counts import Counts, tabulate
from ..counting.lines import Lines, lines_of
from ..counting.notes import Notes
from ..counting.rules import DEFAULT_EVERY, Rules
from ..counting.times import Moment, interval_seconds
from ..counting.zones import Zones, zones_of
from ..detection.detector import Detector
from ..detection.engine import DetectionOptions
from ..jobs.job import Job
from ..jobs.lock import locked
from ..tracking.scene import LiveScene, save_scene
from ..tracking.store import SUFFIXES, RecordingInfo, Store
from ..video.clock import timezone_named
from ..video.frame_range import FrameRange, frame_slice
from ..video.probe import quick_probe
from ..video.sources import (
    ErrorHandler,
    Source,
    frames_of,
    is_live,
    listed,
    source_name,
)
from .cameras import picked_recordings
from .count_outputs import Outputs
from .following import Feed, Follower
from .footage import Footage
from .photos import A_LINE, count_photos

if TYPE_CHECKING:
    from concurrent.futures import Executor

log = logging.getLogger("quickspot")


def count(
    detector: Detector | PathLike,
    sources: Source | Iterable[Source] = (),
    lines: Lines = (),
    output: PathLike | TextIO | None = None,
    *,
    zones: Zones = (),
    site: PathLike | None = None,
    camera: str | None = None,
    label: str | Sequence[str] = (),
    every: str | float | timedelta | None = None,
    start: Moment | Sequence[Moment] | None = None,
    timezone: str | tzinfo | None = None,
    fps: float | None = None,
    draw: PathLike | None = None,
    plot: PathLike | None = None,
    report: PathLike | None = None,
    preview: PathLike | None = None,
    blur: bool = False,
    speeds: bool = True,
    frames: FrameRange = None,
    min_confidence: float = DEFAULT_CONFIDENCE,
    min_height: float | None = None,
    max_height: float | None = None,
    executor: "Executor | None" = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
) -> Counts:
    """Counts the objects that cross lines and visit zones, by class and interval.

    An object's place is the middle of its box's bottom edge. With no line or zone, the sources must be
    photos, and the objects in each are counted.

    Args:
        detector: a `Detector`; or the path of a store that `track` wrote, which needs no sources.
        sources: videos, folders of clips or of frames, cameras or streams.
        lines: (x1, y1, x2, y2) in pixels: one, a list, or a dict by name.
        output: a .csv file or an open file for the counts; a folder or an .xlsx workbook for every table.
        zones: a polygon's corners in pixels: one, a list, or a dict by name.
        site: a site file, whose lines and zones are added, and whose ground points give speeds.
        camera: which of the site's cameras, and of those in a store or a tree of clips, if there are several.
        label: the class or classes to count; by default all.
        every: the interval, such as "30s" or "1h"; by default the site's, or 15 minutes.
        start: the date and time of the first frame, for all sources or one for each. By default it is read
            from the clips' paths.
        timezone: a name such as "Europe/Berlin"; by default the site's, the store's or the machine's.
        fps: replaces the sources' frame rate.
        plot: a picture of the counts over time.
        report: an .html page of evidence for the counts.
        preview: a picture of the scene with the lines, the zones and a grid of pixels. It is all that is
            written, and nothing is counted.
        blur: makes what was detected unrecognisable in `draw`, `report` and `preview`.
        speeds: whether events get their speeds, where the ground is known. They can take as long as the rest.

    The other arguments are as in `detect_to_files`.
    """
    rules = replace(
        _rules(lines, zones, site, camera, label, every, timezone, not preview), has_speeds=speeds
    )
    sources, main = listed(sources), "counts" if rules.lines else "zones" if rules.zones else "photos"
    if preview is not None:
        from .preview import Preview

        picture = Preview(preview, rules, camera, site is None, blur)
        if isinstance(detector, str | os.PathLike):
            _check_store(detector, "counts", ["sources"] * bool(sources))
            picture.of_store(detector)
        else:
            picture.of_sources(detector, sources, frame_slice(frames))
        return Counts((), timedelta(seconds=rules.every))
    if isinstance(detector, str | os.PathLike):
        settings: dict[str, object] = {
            "draw": draw,
            "start": start,
            "fps": fps,
            "frames": frames,
            "sources": sources or None,
        }
        settings |= {"min-height": min_height, "max-height": max_height, "scheduler": executor}
        settings["min-confidence"] = None if min_confidence == DEFAULT_CONFIDENCE else min_confidence
        _check_store(detector, main, [name for name, value in settings.items() if value is not None])
        outputs = Outputs.checked(output, plot, main, [detector], None, report, blur)
        return _count_store(detector, rules, camera, site, outputs)
    outputs = Outputs.checked(output, plot, main, sources, draw, report, blur)
    # A network's many classes would get in each other's way. Otherwise a track's class is voted first.
    if main == "photos" or getattr(detector, "network", None):
        detector, rules = detector.only(*rules.labels), replace(rules, labels=())
    rules.class_ids(detector.classes)
    chosen, options = frame_slice(frames), DetectionOptions(min_confidence, min_height, max_height)
    if main == "photos":
        running = {"output": outputs.table, "executor": executor, "progress": progress, "on_error": on_error}
        photos = count_photos(detector, sources, chosen, options, draw, blur, **running)
        return outputs.write(Counts((), timedelta(seconds=rules.every), photos=photos))
    zone = timezone_named(rules.timezone)
    footage = Footage(
        detector, sources, start, zone, options, fps, chosen, draw, blur, executor, progress, on_error
    )
    _check_geometry(sources, rules)
    job = footage.job(outputs.table)
    names = [plan.recording.name if plan.recording else source_name(plan.source) for plan in job.plans]
    is_tree = len(job.plans) > len(sources)
    job.plans = [
        job.plans[index] for index in picked_recordings(names, camera, must_match=is_tree or site is None)
    ]
    return _count_footage(footage, job, replace(rules, timezone=zone), outputs)


def _count_store(
    path: PathLike, rules: Rules, camera: str | None, site: PathLike | None, outputs: Outputs
) -> Counts:
    with Store(path) as store, locked(outputs.table) if outputs.table else nullcontext():
        recordings = store.recordings()
        picked = picked_recordings([info.name for info in recordings], camera, must_match=site is None)
        _check_motion(recordings := [recordings[index] for index in picked])
        counts = _tabulated(store, rules, recordings)
        if not counts.has_video:
            raise ValueError(f"{path} holds no usable video, so there is nothing to count")
        return outputs.write(counts, store)


def _count_footage(footage: Footage, job: Job, rules: Rules, outputs: Outputs) -> Counts:
    """Tracks into a temporary store, and counts that."""
    is_any_live, has_report = False, outputs.report is not None
    with Follower(footage, job, rules, has_report) as follower, Store() as store:
        try:
            for feed in follower.feeds():
                ends = footage.frames.stop is not None
                if feed.is_live and len(job.plans) == 1 and outputs.can_grow(feed.info.name, ends):
                    return _count_live(follower, feed, rules, outputs, ends)
                is_any_live |= feed.is_live
                pipeline, is_streamed = (
                    follower.pipeline(feed, store),
                    has_report and is_live(feed.plan.source),
                )
                follower.follow(feed, pipeline, LiveScene(pipeline).see if is_streamed else None)
                if has_report and not is_streamed:
                    save_scene(store, pipeline.info.name, footage.fps)
        except KeyboardInterrupt:
            if is_any_live:  # that is how such a job ends
                outputs.write(_tabulated(store, rules, store.recordings()), store)
            raise
        try:
            _check_motion(store.recordings())
        except ValueError:
            job.forget()
            raise
        counts = _tabulated(store, rules, store.recordings())
        if counts.tallies and not (counts.has_video or job.has_failures):
            raise ValueError(
                f"{counts.tallies[0].info.name} has no usable video, so there is nothing to count"
            )
        return outputs.write(counts, store)


def _count_live(follower: Follower, feed: Feed, rules: Rules, outputs: Outputs, ends: bool) -> Counts:
    from ..counting.live import LiveTables

    with LiveTables(feed.info, rules, outputs.main, outputs.files, outputs.stream, ends) as tables:
        pipeline = follower.pipeline(feed, tables.store)
        pipeline.on_save.append(lambda *_: tables.update(pipeline.settled, pipeline.has_finished))
        try:
            follower.follow(feed, pipeline)
        except KeyboardInterrupt:  # that is how such a job ends
            outputs.save_plot(tables.counts)
            if not pipeline.frames:
                log.warning("note: no frame of %s had come, so nothing was counted", feed.info.name)
            raise
        outputs.save_plot(counts := tables.counts)
        return counts


def _check_motion(recordings: Sequence[RecordingInfo]) -> None:
    """A quiet night among other recordings is a true zero. A whole job of nothing is a wrong file."""
    still = [info.name for info in recordings if info.is_still]
    if still and len(still) == sum(info.size is not None for info in recordings):
        others = f" or in the {len(still) - 1} other sources" if len(still) > 1 else ""
        raise ValueError(f"nothing moves in {still[0]}{others}, so there is nothing to count")
    for name in still:
        log.warning("note: nothing moves in %s", name)


def _tabulated(store: Store, rules: Rules, recordings: Iterable[RecordingInfo]) -> Counts:
    counts, notes = tabulate(store, rules, recordings), Notes()
    for tally in counts.tallies:
        notes.of_gaps(tally.gaps())
        notes.of_rows(tally)
    return counts


def _rules(
    lines: Lines,
    zones: Zones,
    site: PathLike | None,
    camera: str | None,
    label: str | Sequence[str],
    every: str | float | timedelta | None,
    timezone: str | tzinfo | None,
    needs_any: bool,
) -> Rules:
    rules = Rules(lines_of(lines), zones_of(zones), labels=[label] if isinstance(label, str) else label or ())
    if site is not None:
        from ..counting.site import read_site

        read = read_site(site)
        view = read.camera(camera)
        lines_and_zones = (*view.lines, *rules.lines), (*view.zones, *rules.zones)
        if not any(lines_and_zones) and needs_any:
            raise ValueError(f"the camera {view.name} has no line or zone in {site}")
        rules = Rules(*lines_and_zones, view.ground, read.every or DEFAULT_EVERY, read.timezone, rules.labels)
    rules = rules if every is None else replace(rules, every=interval_seconds(every))
    return rules if timezone is None else replace(rules, timezone=timezone_named(timezone))


def _check_store(path: PathLike, main: str, settings: Sequence[str]) -> None:
    if settings and suffix_of(path) not in SUFFIXES:
        raise TypeError(f"counting a source needs a Detector, such as qs.load({os.fspath(path)!r})")
    if "sources" in settings:
        raise ValueError(
            f"{path} is a store, which is counted alone, with no sources; name the other arguments"
        )
    if settings:
        raise ValueError(f"--{settings[0]} needs the video, and {path} holds only tracks; give it to `track`")
    if main == "photos":
        raise ValueError(f"counting needs {A_LINE}")


def _check_geometry(sources: Sequence[Source], rules: Rules) -> None:
    """Now, and not after hours of work on other sources. Damage is reported in its turn."""
    if len(sources) == 1 and not is_live(sources[0]) and all(size := quick_probe(Path(str(sources[0]))).size):
        # The size that a lone video states saves decoding. If it is turned, its first frame soon tells.
        with suppress(ValueError):
            return rules.check_in_frame(size, str(sources[0]))
    for source in (source for source in sources if not is_live(source)):
        with closing(frames_of([source], slice(1), lambda _: None)) as first:
            for frame in first:
                rules.check_in_frame(frame.size, str(source))
