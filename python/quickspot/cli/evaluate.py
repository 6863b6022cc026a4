"""`quickspot evaluate`."""

import json
from typing import Annotated

from typer import Argument, Exit, Option

import quickspot as qs

from ..data.atomic import check_not_an_input
from ..data.paths import suffix_of
from . import options
from .console import Failures, say, say_notes


def evaluate(
    annotations: options.Annotations,
    detections: Annotated[
        str, Argument(metavar="DETECTIONS|MODEL", help="A .csv, .json or .txt file, or a model to run.")
    ],
    source: options.Source = None,
    label: options.Label = None,
    frames: options.Frames = None,
    rule: Annotated[
        str | None, Option(metavar="iou|uiuc|ism", help="When a box is right; else as the annotations say.")
    ] = None,
    min_height: options.MinHeight = None,
    max_height: options.MaxHeight = None,
    min_confidence: Annotated[float, Option(metavar="P", help="Where to give precision and recall.")] = 0.5,
    aspect: Annotated[float | None, Option(metavar="RATIO", help="Give all boxes this width/height.")] = None,
    ignore_below: Annotated[float | None, Option(metavar="PX", help="Ignore lower objects.")] = None,
    region: Annotated[str | None, Option(metavar="MASK", help="White where objects count.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Score detections, or a model, against labelled boxes."""
    from ..data.result_readers import READERS

    dataset = qs.read_dataset(annotations, source=source, label=label, frames=frames)
    scored = detections if suffix_of(detections) in READERS else qs.load(detections)
    if report is not None:
        check_not_an_input(report, [annotations, detections])
    failures = Failures()
    result = qs.evaluate(
        dataset,
        scored,
        rule,
        min_height=min_height,
        max_height=max_height,
        confidence=min_confidence,
        aspect=aspect,
        ignore_below=ignore_below,
        region=region,
        report=report,
        on_error=failures,
    )
    say_notes(dataset.notes)
    if report is not None:
        say(f"Wrote {report}")
    print(json.dumps(result.as_dict()) if as_json else result)
    if failures.count:
        raise Exit(1)
