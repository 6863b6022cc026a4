"""`quickspot train`."""

from pathlib import Path

import click

import quickspot as qs

from ..base.atomic import check_output
from ..base.paths import PathLike
from . import options
from .console import Failures, say_notes, showing_progress
from .sheet import sheet_beside, write_sheet


@click.command()
@click.argument(
    "annotations",
    metavar="ANNOTATIONS",
    help="COCO, VOC, YOLO, CVAT, CSV, MOT and more; or, with --fixed-camera, a video with no labels.",
)
@options.model_output
@options.source
@options.labels
@options.frames
@options.teacher
@click.option("--negatives", metavar="FOLDER", help="Images without the object, or a list of them.")
@click.option("--fixed-camera", is_flag=True, help="The images are one camera's frames.")
@click.option("--method", default="trees", metavar="NAME", help="trees, selectors, ism or chamfer.")
@click.option("--features", metavar="LIST", help="Feature families, such as hog,lbp.")
@click.option("--masks", metavar="FOLDER", help="Masks named like the images, for ism and chamfer.")
@click.option("--no-mirror", is_flag=True, help="For objects whose mirror image is something else.")
@click.option("--rotate", metavar="DEGREES", help="Also learn the objects turned by up to this angle.")
@options.seed
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="One of the method's settings. May be repeated.",
)
def train(
    annotations: str,
    output: str,
    source: str | None,
    labels: tuple[str, ...],
    frames: str | None,
    teacher: str | None,
    negatives: str | None,
    fixed_camera: bool,
    method: str,
    features: str | None,
    masks: str | None,
    no_mirror: bool,
    rotate: str | None,
    seed: int,
    assignments: tuple[str, ...],
) -> None:
    """Train a detector from labelled boxes, or from motion."""
    from ..datasets.discovery import is_footage
    from ..datasets.read import add_negatives
    from ..labelling.check import checked
    from ..labelling.find import check_fixed_camera, dataset_of, label_movers
    from ..model.settings import ShapeMethod, parse_settings
    from ..video.sources import files_of

    named = {"features": features, "mirror": "false" if no_mirror else None, "rotate": rotate}
    named["fixed_camera"] = "true" if fixed_camera else None
    values = {key: value for key, value in named.items() if value is not None}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise ValueError(f"--set takes KEY=VALUE, not {assignment!r}")
        if values.setdefault(key, value) != value:
            raise ValueError(f"{key} is set twice, to {values[key]} and to {value}")
    settings = parse_settings(method, values)
    if masks is not None and not isinstance(settings, ShapeMethod):
        raise ValueError(f"--masks is for --method ism or chamfer; {settings.name} learns from boxes")

    failures = Failures()
    is_unlabelled = source is None and is_footage(annotations)
    if is_unlabelled:
        check_fixed_camera(annotations, settings)
        if masks is not None:
            raise ValueError("--masks needs annotations; what moves has masks of its own")
        others = add_negatives(qs.Dataset([]), negatives)
        inputs: set[PathLike] = {
            *files_of([annotations]),
            *filter(None, [teacher]),
            *others.label_files,
            *others.files,
        }
        check_output(output, inputs)
        sheet = sheet_beside(Path(output), inputs)
        with showing_progress() as progress:
            notes: list[str] = []
            movers = label_movers(
                annotations,
                settings,
                notes,
                frames=frames,
                label=labels,
                teacher=None if teacher is None else qs.load(teacher),
                progress=progress,
                on_error=failures,
            )
            dataset = dataset_of(movers, settings, notes)
        write_sheet(sheet, movers)
        dataset = dataset.with_negatives(others.images)
    elif teacher is not None:
        raise ValueError("--teacher makes labels, so it is for a video that has none")
    else:
        dataset = qs.read_dataset(
            annotations, source=source, label=labels, frames=frames, negatives=negatives, masks=masks
        )
        check_output(output, {*dataset.label_files, *dataset.files})
    dataset = dataset.without_missing_files()
    say_notes(dataset.notes)
    with showing_progress() as progress:
        detector = qs.train(dataset, settings, seed=seed, progress=progress, on_error=failures)
        detector = checked(detector, movers, progress) if is_unlabelled else detector
    detector.save(output)
    say_notes(detector.notes)
    print(f"Wrote {output}" + (f", which finds {detector.label}" if len(detector.classes) > 1 else ""))
    if held_out := detector.held_out:
        print(f"Held out ({held_out.objects} objects in {held_out.images} images): {held_out}")
    elif not is_unlabelled:
        print("There was too little data to hold any out, so precision and recall are unknown")
    failures.exit_if_any()
