"""`quickspot count`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

import quickspot as qs

from ..data.atomic import check_not_an_input
from . import options
from .console import Failures, executor_at, say, showing_job


def count(
    model: options.Model,
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...", help="Videos, folders of clips or frames, camera numbers or stream URLs."
        ),
    ],
    line: Annotated[
        list[str],
        Option(metavar="X1,Y1,X2,Y2", help="In pixels, on the ground. Repeatable; NAME= may come first."),
    ],
    every: Annotated[str, Option(metavar="TIME", help="The interval, such as 30s, 15min or 1h.")] = "15min",
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE.csv", help="Without it, the table is printed.")
    ] = None,
    draw: Annotated[
        str | None, Option(metavar="PATH", help="A video or folder for lines, tracks and totals.")
    ] = None,
    plot: Annotated[str | None, Option(metavar="FILE", help="Counts over time: .png, .svg or .pdf.")] = None,
    start: Annotated[
        list[str] | None,
        Option(metavar="TIME", help="The first frame's: '2026-05-04 06:30'. Once, or once for each source."),
    ] = None,
    fps: Annotated[
        float | None, Option(metavar="N", help="Frames a second, for images or a video that misstates it.")
    ] = None,
    frames: options.Frames = None,
    min_confidence: Annotated[float, Option(metavar="P", help="What a box needs to start a track.")] = 0.5,
    min_height: options.MinHeight = None,
    max_height: options.MaxHeight = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Count the objects that cross lines, by direction and time."""
    from ..data.sources import is_live

    detector = qs.load(model)
    for path in filter(None, (output, draw, plot)):
        check_not_an_input(path, [model])
    failures = Failures()
    prints_as_it_goes = output is None and sys.stdout.isatty() and any(map(is_live, sources))
    with executor_at(scheduler) as executor, showing_job(not prints_as_it_goes) as progress:
        counts = qs.count(
            detector,
            sources,
            line,
            sys.stdout if output is None else output,
            every=every,
            start=start,
            fps=fps,
            draw=draw,
            plot=plot,
            frames=frames,
            min_confidence=min_confidence,
            min_height=min_height,
            max_height=max_height,
            executor=executor,
            progress=progress,
            on_error=failures,
        )
    if output and counts.rows:
        for text in (f"Wrote {output}", *str(counts).splitlines()):
            say(text)
    if failures.count:
        raise Exit(1)
