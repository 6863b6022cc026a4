"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

Annotations = Annotated[
    str, Argument(metavar="ANNOTATIONS", help="A file or folder: COCO, VOC, YOLO, LabelMe, MOT and more.")
]
Source = Annotated[
    str | None, Option(metavar="PATH", help="The video or image folder, where the annotations don't say.")
]
Label = Annotated[str | None, Option(metavar="NAME", help="The class, where the annotations have several.")]
Frames = Annotated[str | None, Option(metavar="A:B[:STEP]", help="A Python slice of the frames, from 0.")]
MinHeight = Annotated[float | None, Option(metavar="PX", help="Look for objects from this height up.")]
MaxHeight = Annotated[float | None, Option(metavar="PX", help="Look for objects up to this height.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A model file, or a bundled model's name.")]
ModelOutput = Annotated[str, Option("-o", "--output", metavar="MODEL", help="The model file to write.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same model.")]
Report = Annotated[str | None, Option(metavar="FILE.html", help="Also write a page with pictures.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://head:8786.")
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of the table.")]
