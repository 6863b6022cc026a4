"""`quickspot evaluate`."""

import json
from typing import Annotated

from typer import Argument, Option

import quickspot as qs

from ..data.paths import suffix_of
from ..data.result_readers import READERS
from . import options
from .console import say_notes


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
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score detections, or a model, against labelled boxes."""
    dataset = qs.read_dataset(annotations, source=source, label=label, frames=frames)
    scored = detections if suffix_of(detections) in READERS else qs.load(detections)
    result = qs.evaluate(dataset, scored, rule, min_height=min_height, max_height=max_height)
    say_notes(dataset.notes)
    print(json.dumps(result.as_dict()) if as_json else result)
