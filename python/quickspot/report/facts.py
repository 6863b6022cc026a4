"""What a model is and how it was trained, in words."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from textwrap import fill
from typing import Any

from ..base.text import printable
from ..detection.detector import Detector
from ..model.boosted import BoostedModel, Stage
from ..model.camera import Camera
from ..model.classifiers import SelectorClassifier
from ..model.shape import ChamferModel, ISMModel
from .chosen import distinct_stages

Facts = Iterator[tuple[str, str]]


@dataclass(frozen=True, repr=False)
class Inspection:
    """What a model is and how it was trained, from `inspect`. It prints as a table.

    Attributes:
        facts: Descriptions by name, such as "label" and "object heights".
        families: A boosted model's number of features in each family, after training and after any adapting.
        settings: The training settings, as `--set` takes them.
        notes: Remarks from training or adapting.
    """

    facts: dict[str, str]
    families: dict[str, dict[str, int]]
    settings: dict[str, str]
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[tuple[str, str]]:
        rows = list(self.facts.items())
        for name, counts in self.families.items():
            total = sum(counts.values())
            shares = ", ".join(f"{family} {count / total:.0%}" for family, count in counts.items())
            rows.append((name, shares))
        if self.settings:
            rows.append(("trained with", " ".join(f"{key}={value}" for key, value in self.settings.items())))
        return rows + [("note", note) for note in self.notes]

    def __repr__(self) -> str:
        width = max(len(name) for name, _ in self.rows()) + 2
        wrap = partial(fill, width=110, subsequent_indent=" " * width, break_on_hyphens=False)
        return "\n".join(
            wrap(printable(text), initial_indent=name.ljust(width)) for name, text in self.rows()
        )


def facts_of(detector: Detector) -> Facts:
    record, model = detector.record, detector.record.model
    yield "label", detector.label
    if record.description:
        yield "description", record.description
    yield "object heights", heights_text(*detector.heights)
    if isinstance(model, BoostedModel):
        yield from _classes(model)
        yield from _boosted(model)
    else:
        yield from _shape(model)
    if detector.camera:
        yield from _camera(detector.camera)
    if scores := record.held_out:
        counts = f"{scores.objects} objects in {scores.images} images"
        yield "held out", f"{counts}: {scores}"


def heights_text(low: float, high: float) -> str:
    return f"from {low:.0f} px" if high == math.inf else f"{low:.0f} to {high:.0f} px"


def named_stages(model: BoostedModel) -> dict[str, Stage]:
    """By their window's number and their heights too, where the model has several."""
    return {
        (f"window {number}, " if len(model.shapes) > 1 else "")
        + f"stage {branch.stages.index(stage) + 1}"
        + (f", {heights_text(*branch.heights)}" if len(branches) > 1 else ""): stage
        for number, branches in enumerate(model.shapes, 1)
        for branch in branches
        for stage in distinct_stages(branch.stages)
    }


def group_name(model: BoostedModel, group: int) -> str:
    return ", ".join(model.part(group).classes)


def _classes(model: BoostedModel) -> Facts:
    for number, branches in enumerate(model.shapes if len(model.shapes) > 1 else (), 1):
        window = branches[0].stages[0].classifier.window
        shape = f"{window.object_width / window.object_height:.2f} times as wide as high"
        heights = heights_text(branches[0].heights[0], branches[-1].heights[1])
        yield f"window {number}", f"{group_name(model, branches[0].group)}: {shape}, {heights}"
    with_heads = [(index, group.head) for index, group in enumerate(model.groups) if group.head]
    for number, (index, head) in enumerate(with_heads, 1):
        name = "class head" if len(with_heads) == 1 else f"class head {number}"
        yield name, f"{len(head.leaves)} trees tell apart {group_name(model, index)}"


def _boosted(model: BoostedModel) -> Facts:
    for name, stage in named_stages(model).items():
        classifier, window = stage.classifier, stage.classifier.window
        if isinstance(classifier, SelectorClassifier):
            what = f"{len(classifier.tallies)} selectors of {classifier.tallies.shape[1]} weak classifiers"
        else:
            what = f"{len(classifier.forest.leaves)} trees of depth {classifier.forest.depth}"
        origin = ", from adapting" if stage.role == "correction" else ""
        yield name, f"{what} in a {window.columns * window.cell}x{window.rows * window.cell} window{origin}"


def _shape(model: ISMModel | ChamferModel) -> Facts:
    yield "standard object", f"{model.sizes.width:.0f}x{model.sizes.height:.0f} px"
    if isinstance(model, ISMModel):
        yield "features", f"{model.features.descriptor} at {model.features.keypoints} points"
        yield "codebook", f"{len(model.codebook.entries)} entries, {len(model.occurrences.links)} occurrences"
    if model.silhouettes:
        yield "silhouettes", str(len(model.silhouettes.masks))


def _camera(camera: Camera) -> Facts:
    yield "camera", f"{camera.width}x{camera.height}" + (f", flow by {camera.flow}" if camera.flow else "")
    for number, plane in enumerate(camera.group_planes or (camera.plane,), 1):
        if plane is None:
            continue
        name = f"ground plane {number}" if camera.group_planes else "ground plane"
        formula = f"{plane.per_x:.3f} x {plane.per_y:+.3f} y {plane.at_origin:+.1f}"
        yield name, f"height = {formula} at the feet, times {plane.low:.2f} to {plane.high:.2f}"
    if camera.region is not None:
        yield "region", f"{(camera.region > 0).mean():.0%} of the frame"
