"""`quickspot count`."""

import sys
from collections import Counter
from typing import Any

import click

import quickspot as qs

from ..base.atomic import check_not_an_input
from . import options
from .console import Failures, loading, running_job, say


@click.command()
@click.argument(
    "model",
    metavar="MODEL",
    help="The model that `adapt` wrote, or any other. Or a .db file from `track`, which needs no SOURCE.",
)
@click.argument(
    "sources",
    nargs=-1,
    metavar="SOURCE...",
    help="Videos, folders of clips or frames, camera numbers or stream URLs. With no line or zone, photos.",
)
@click.option(
    "--line",
    "lines",
    multiple=True,
    metavar="X1,Y1,X2,Y2",
    help="A line on the ground, by its ends in pixels; NAME= may come first. May be repeated.",
)
@click.option(
    "--zone",
    "zones",
    multiple=True,
    metavar="NAME=X,Y,X,Y,X,Y...",
    help="An area on the ground, by its corners in pixels. May be repeated.",
)
@click.option("--site", metavar="FILE.toml", help="Lines, zones and ground points from a site file.")
@click.option("--camera", metavar="NAME", help="Which camera, if the site, store or folder has several.")
@options.labels
@click.option("--every", metavar="TIME", help="The interval, such as 30s or 1h.  [default: 15min]")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A folder or .xlsx file for every table, turns included, or a .csv file for the counts alone. "
    "By default the counts are printed.",
)
@click.option("--draw", metavar="PATH", help="Write a video, or a folder of frames, with tracks and totals.")
@click.option("--plot", metavar="FILE", help="Write a chart of the counts: .png, .svg or .pdf.")
@click.option("--report", metavar="FILE.html", help="Write a page with pictures to check the counts by.")
@click.option(
    "--preview", metavar="FILE.jpg", help="Only draw the scene with a pixel grid, to help place lines."
)
@options.blur
@options.tracking
def count(
    model: str,
    sources: tuple[str, ...],
    output: str | None,
    labels: tuple[str, ...],
    start: tuple[str, ...],
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Count the objects that cross lines and visit zones."""
    with loading():
        from ..base.paths import suffix_of
        from ..tasks.count import count as count_objects
        from ..tracking.store import SUFFIXES
        from ..video.sources import is_live

    is_store = suffix_of(model) in SUFFIXES
    if not (is_store or sources):
        raise click.UsageError("give a model and then a source, as in `count camera.qs monday/`")
    detector = model if is_store else qs.load(model)
    for path in filter(None, (output, *(settings[name] for name in ("draw", "plot", "report", "preview")))):
        check_not_an_input(path, [model])
    failures, has_events = Failures(), output is not None and suffix_of(output) != ".csv"
    prints_as_it_goes = output is None and any(map(is_live, sources))
    with running_job(scheduler, failures, prints_as_it_goes) as job:
        counts = count_objects(
            detector,
            sources,
            output=sys.stdout if output is None else output,
            label=labels,
            speeds=has_events or settings["report"] is not None,
            start=start or None,
            **job,
            **settings,
        )
    if output and (summary := str(counts)):
        for text in (f"Wrote {output}", *summary.splitlines()):
            say(text)
        if has_events and len({line for line, _ in counts.totals}) > 1:
            _say_turns(counts)
    if counts.rows and isinstance(detector, qs.Detector) and not (detector.camera or detector.network):
        say(f"note: {model} is not adapted to this camera, so what it misses raises no doubt; see `adapt`")
    if settings["preview"]:
        say(f"Wrote {settings['preview']}, and counted nothing")
    elif settings["report"] and counts.has_video:
        say(f"Wrote {settings['report']}")
    failures.exit_if_any()


def _say_turns(counts: "qs.Counts") -> None:
    totals = Counter[tuple[str, str]]()
    for turn in counts.turns:
        totals[turn.from_line, turn.to_line] += turn.count
    for (first, last), total in (+totals).items():
        say(f"from {first} to {last}: {total}")
    if share := counts.one_line_share:
        say(
            f"{share:.0%} of the tracks that crossed a line crossed only one. "
            "If all traffic must cross two, the turns are too low by about as much"
        )
