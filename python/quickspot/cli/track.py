"""`quickspot track`."""

from typing import Any

import click

import quickspot as qs

from ..base.atomic import check_not_an_input
from . import options
from .console import Failures, running_job, say


@click.command()
@options.model
@click.argument(
    "sources",
    nargs=-1,
    required=True,
    metavar="SOURCE...",
    help="Videos, folders of clips or frames, camera numbers or stream URLs.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="A .db file, which `count` reads without the video, a .csv or a .txt (MOT). "
    "By default CSV is printed.",
)
@click.option("--draw", metavar="PATH", help="A video or folder for the frames with their tracks.")
@options.blur
@options.labels
@options.tracking
def track(
    model: str,
    sources: tuple[str, ...],
    output: str | None,
    labels: tuple[str, ...],
    start: tuple[str, ...],
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Follow objects through video, and keep their tracks."""
    detector, failures = qs.load(model).only(*labels), Failures()
    for path in filter(None, (output, settings["draw"])):
        check_not_an_input(path, [model])
    with running_job(scheduler, failures, prints_as_it_goes=not output) as job:
        tracked = qs.track(detector, sources, output, start=start or None, **job, **settings)
    if output and tracked.frames:
        say(f"Wrote {output}, which has {tracked.tracks:,} track{'s' * (tracked.tracks != 1)}")
    failures.exit_if_any()
