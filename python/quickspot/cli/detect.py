"""`quickspot detect`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

import quickspot as qs

from ..data.atomic import check_not_an_input
from . import options
from .console import Failures, executor_at, say, showing_job


def detect(
    model: options.Model,
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...", help="Images, videos, folders of either, camera numbers or stream URLs."
        ),
    ],
    output: Annotated[
        str | None,
        Option(
            "-o", "--output", metavar="FILE", help=".csv, .json (COCO) or .txt (MOT); else CSV is printed."
        ),
    ] = None,
    draw: Annotated[str | None, Option(metavar="PATH", help="An image, folder or video to draw to.")] = None,
    masks: Annotated[
        str | None, Option(metavar="FOLDER", help="Where to write a shape model's masks.")
    ] = None,
    frames: options.Frames = None,
    min_confidence: Annotated[float, Option(metavar="P", help="0 keeps all that can be ranked.")] = 0.5,
    min_height: options.MinHeight = None,
    max_height: options.MaxHeight = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find objects in images and video."""
    detector = qs.load(model)
    for path in filter(None, (output, draw)):
        check_not_an_input(path, [model])
    failures = Failures()
    with executor_at(scheduler) as executor, showing_job(bool(output) or not sys.stdout.isatty()) as progress:
        totals = qs.detect_to_files(
            detector,
            sources,
            output,
            draw=draw,
            masks=masks,
            frames=frames,
            on_error=failures,
            executor=executor,
            progress=progress,
            min_confidence=min_confidence,
            min_height=min_height,
            max_height=max_height,
        )
    if output and totals.frames:
        say(f"Wrote {output} (frames: {totals.frames}, detections: {totals.detections})")
    if failures.count:
        raise Exit(1)
