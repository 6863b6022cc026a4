"""`quickspot detect`."""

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
    help="Images, videos, folders of either, camera numbers or stream URLs.",
)
@click.option("-o", "--output", metavar="FILE", help=".csv, .json (COCO) or .txt (MOT); else CSV is printed.")
@click.option("--draw", metavar="PATH", help="An image, folder or video to draw to.")
@options.blur
@click.option("--masks", metavar="FOLDER", help="Where to write a shape model's masks.")
@click.option("--coco-ids", metavar="TRUTH", help="COCO annotations whose ids a .json output takes.")
@options.labels
@options.frames
@click.option("--min-confidence", default=0.5, metavar="P", help="0 keeps all that can be ranked.")
@options.min_height
@options.max_height
@options.scheduler
def detect(
    model: str,
    sources: tuple[str, ...],
    output: str | None,
    labels: tuple[str, ...],
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find objects in images and video."""
    detector, failures = qs.load(model).only(*labels), Failures()
    for path in filter(None, (output, settings["draw"])):
        check_not_an_input(path, [model])
    with running_job(scheduler, failures, prints_as_it_goes=not output) as job:
        totals = qs.detect_to_files(detector, sources, output, **job, **settings)
    if output and totals.frames:
        say(f"Wrote {output} (frames: {totals.frames}, detections: {totals.detections})")
    failures.exit_if_any()
