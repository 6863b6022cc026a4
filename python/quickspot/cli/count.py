"""`quickspot count`."""

import sys
from typing import Any

import click

import quickspot as qs

from ..base.atomic import check_not_an_input
from . import options
from .console import Failures, loading, running_job, say


@click.command()
@click.argument(
    "model", metavar="MODEL", help="A model, or a store that `track` wrote, which needs no source."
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
    help="In pixels, on the ground. Repeatable; NAME= may come first.",
)
@click.option(
    "--zone",
    "zones",
    multiple=True,
    metavar="NAME=X,Y,X,Y,X,Y...",
    help="A polygon's corners in pixels, on the ground. Repeatable.",
)
@click.option("--site", metavar="FILE.toml", help="Lines, zones and ground points from a site file.")
@click.option("--camera", metavar="NAME", help="Which camera of the site, the store or the tree of clips.")
@options.labels
@click.option("--every", metavar="TIME", help="The interval, such as 30s or 1h.  [default: 15min]")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="The counts (.csv), or every table (.xlsx, FOLDER/). Else it prints.",
)
@click.option("--draw", metavar="PATH", help="A video or folder for lines, tracks and totals.")
@click.option("--plot", metavar="FILE", help="Counts over time: .png, .svg or .pdf.")
@click.option("--report", metavar="FILE.html", help="A page of evidence, to check the counts by.")
@click.option(
    "--preview", metavar="FILE.jpg", help="Draw the lines, zones and a grid on the scene; count nothing."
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
    """Count the objects that cross lines and visit zones, by class and time."""
    with loading():
        from ..base.paths import suffix_of
        from ..tasks.count import count as count_objects
        from ..tracking.store import SUFFIXES
        from ..video.sources import is_live

    is_store = suffix_of(model) in SUFFIXES
    if not (is_store or sources):
        raise click.UsageError("Missing argument 'SOURCE...'.")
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
        has_turns = has_events and len({line for line, _ in counts.totals}) > 1
        if has_turns and (share := counts.one_line_share) is not None:
            say(f"{share:.0%} of the tracks that crossed a line crossed only one, and so went to no other")
    if settings["preview"]:
        say(f"Wrote {settings['preview']}, and counted nothing")
    elif settings["report"] and counts.has_video:
        say(f"Wrote {settings['report']}")
    failures.exit_if_any()
