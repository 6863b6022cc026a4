"""`quickspot evaluate`."""

import json

import click

import quickspot as qs

from ..base.atomic import check_not_an_input
from ..base.paths import suffix_of
from . import options
from .console import Failures, say, say_notes


@click.command()
@options.annotations
@click.argument(
    "detections", metavar="DETECTIONS|MODEL", help="A .csv, .json or .txt file, or a model to run."
)
@options.source
@options.labels
@options.frames
@click.option(
    "--rule", metavar="iou|uiuc|ism", help="How boxes are matched. By default as the annotations say, or iou."
)
@options.min_height
@options.max_height
@click.option("--min-confidence", default=0.5, metavar="P", help="The threshold for precision and recall.")
@click.option("--aspect", type=float, metavar="RATIO", help="Give all boxes this width/height.")
@click.option("--ignore-below", type=float, metavar="PX", help="Ignore objects under this height.")
@click.option("--region", metavar="MASK", help="An image that is white where objects count.")
@options.report
@options.as_json
def evaluate(
    annotations: str,
    detections: str,
    source: str | None,
    labels: tuple[str, ...],
    frames: str | None,
    rule: str | None,
    min_height: float | None,
    max_height: float | None,
    min_confidence: float,
    aspect: float | None,
    ignore_below: float | None,
    region: str | None,
    report: str | None,
    as_json: bool,
) -> None:
    """Score detections, or a model, against labelled boxes."""
    from ..datasets.results import READERS

    dataset = qs.read_dataset(annotations, source=source, frames=frames)
    scored = detections if suffix_of(detections) in READERS else qs.load(detections)
    if report is not None:
        check_not_an_input(report, [annotations, detections])
    failures = Failures()
    result = qs.evaluate(
        dataset,
        scored,
        rule,
        label=labels,
        min_height=min_height,
        max_height=max_height,
        confidence=min_confidence,
        aspect=aspect,
        ignore_below=ignore_below,
        region=region,
        report=report,
        on_error=failures,
    )
    say_notes([*dataset.notes, *result.notes])
    if report is not None:
        say(f"Wrote {report}")
    print(json.dumps(result.as_dict()) if as_json else result)
    failures.exit_if_any()
