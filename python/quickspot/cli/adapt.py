"""`quickspot adapt`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import quickspot as qs

from ..data.atomic import check_output
from ..data.paths import files_under
from . import options
from .console import say_notes, showing_progress


def adapt(
    model: options.Model,
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A video, a folder of frames, a camera or a URL.")
    ],
    output: options.ModelOutput,
    frames: options.Frames = None,
    annotations: Annotated[str | None, Option(metavar="FILE", help="Real boxes, if there are any.")] = None,
    label: options.Label = None,
    calibration: Annotated[str | None, Option(metavar="FILE", help="A Tsai or OpenCV calibration.")] = None,
    object_height: Annotated[
        float | None, Option(metavar="UNITS", help="In the calibration's units.")
    ] = None,
    region: Annotated[str | None, Option(metavar="MASK", help="White where objects may stand.")] = None,
    negatives_only: Annotated[
        bool, Option("--negatives-only", help="Selectors learn from false alarms alone.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Make a better and faster detector for one fixed camera, with no labels."""
    from ..data.sources import files_of

    detector = qs.load(model)
    labels = files_under(Path(annotations)) if annotations and Path(annotations).is_dir() else ()
    check_output(
        output, [model, *filter(None, (annotations, calibration, region)), *labels, *files_of([source])]
    )
    with showing_progress() as progress:
        adapted = qs.adapt(
            detector,
            source,
            frames=frames,
            annotations=annotations,
            label=label,
            calibration=calibration,
            object_height=object_height,
            region=region,
            negatives_only=negatives_only,
            seed=seed,
            progress=progress,
        )
    adapted.save(output)
    say_notes(adapted.notes)
    print(f"Wrote {output}")
