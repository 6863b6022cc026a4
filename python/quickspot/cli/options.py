"""Arguments that several commands share."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])

annotations = click.argument(
    "annotations", metavar="ANNOTATIONS", help="A file or folder: COCO, VOC, YOLO, CVAT, CSV, MOT and more."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
blur = click.option("--blur", is_flag=True, help="Blur the detected objects in the pictures written.")
frames = click.option(
    "--frames", metavar="A:B[:STEP]", help="Only these frames, such as 0:400 or ::30. The first is 0."
)
label = click.option("--label", metavar="NAME", help="The class, where the annotations have several.")
labels = click.option(
    "--label", "labels", multiple=True, metavar="NAME", help="Only this class. May be repeated."
)
max_height = click.option(
    "--max-height", type=float, metavar="PX", help="Look for objects up to this height."
)
min_height = click.option(
    "--min-height", type=float, metavar="PX", help="Look for objects from this height up."
)
model = click.argument(
    "model",
    metavar="MODEL",
    help="A bundled model (person, vehicle, street, car-side), a .qs or .onnx file, or hf:OWNER/NAME.",
)
model_output = click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
report = click.option("--report", metavar="FILE.html", help="Also write a page with pictures.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://head:8786."
)
seed = click.option("--seed", default=0, metavar="N", help="The same seed gives the same model.")
source = click.option(
    "--source", metavar="PATH", help="The video or image folder, where the annotations don't say."
)
teacher = click.option(
    "--teacher", metavar="MODEL", help="A neural network that labels a few dozen frames to learn from."
)


def tracking(command: Command) -> Command:
    """The options of `count` and `track` that say how video is read and followed."""
    own = (
        click.option(
            "--start",
            multiple=True,
            metavar="TIME",
            help="When the video began, such as '2026-05-04 06:30', if its file names do not say. "
            "Give it once, or once for each source.",
        ),
        click.option(
            "--timezone",
            metavar="NAME",
            help="The camera's time zone, such as Europe/Berlin. By default, this machine's.",
        ),
        click.option(
            "--fps", type=float, metavar="N", help="Frames a second, for images or a video that misstates it."
        ),
        frames,
        click.option(
            "--min-confidence",
            default=0.5,
            metavar="P",
            help="The confidence that a detection needs to start a track.",
        ),
    )
    for option in reversed((*own, min_height, max_height, scheduler)):
        command = option(command)
    return command
