"""`quickspot adapt`."""

from pathlib import Path

import click

import quickspot as qs

from ..base.atomic import check_output
from ..base.paths import files_under
from . import options
from .console import say_notes, showing_progress
from .sheet import sheet_beside, write_sheet


@click.command()
@click.argument(
    "model", metavar="MODEL", help="The model to start from: person, vehicle, street or a .qs file."
)
@click.argument("source", metavar="SOURCE", help="A video, a folder of clips or frames, a camera or a URL.")
@options.model_output
@options.frames
@click.option("--annotations", metavar="FILE", help="Labelled boxes for this video, if you have any.")
@options.teacher
@options.labels
@click.option("--calibration", metavar="FILE", help="The camera's Tsai or OpenCV calibration.")
@click.option(
    "--object-height",
    type=float,
    metavar="UNITS",
    help="The objects' real height, in the calibration's units.",
)
@click.option("--region", metavar="MASK", help="An image that is white where objects may stand.")
@click.option(
    "--negatives-only", is_flag=True, help="For --method selectors models: learn only from false alarms."
)
@options.seed
def adapt(
    model: str,
    source: str,
    output: str,
    frames: str | None,
    annotations: str | None,
    teacher: str | None,
    labels: tuple[str, ...],
    calibration: str | None,
    object_height: float | None,
    region: str | None,
    negatives_only: bool,
    seed: int,
) -> None:
    """Fit a detector to one fixed camera, with no labels."""
    from ..labelling.labels import Labels
    from ..video.sources import files_of

    detector = qs.load(model)
    label_files = files_under(Path(annotations)) if annotations and Path(annotations).is_dir() else ()
    others = filter(None, (annotations, teacher, calibration, region))
    inputs = [model, *others, *label_files, *files_of([source])]
    check_output(output, inputs)
    sheet = None if annotations else sheet_beside(Path(output), inputs)
    made: list[Labels] = []
    with showing_progress() as progress:
        adapted = qs.adapt(
            detector,
            source,
            frames=frames,
            annotations=annotations,
            teacher=None if teacher is None else qs.load(teacher),
            label=labels,
            calibration=calibration,
            object_height=object_height,
            region=region,
            negatives_only=negatives_only,
            seed=seed,
            progress=progress,
            on_labels=made.append,
        )
    adapted.save(output)
    if sheet:
        write_sheet(sheet, made[0])
    say_notes(adapted.notes)
    print(f"Wrote {output}, which finds {adapted.label}")
