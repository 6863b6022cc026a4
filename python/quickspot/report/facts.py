"""What a model is and how it was trained, in words."""

import math
from collections.abc import Iterator

from ..detector import Detector
from ..model import BoostedModel, Camera, SelectorClassifier, Stage
from ..shape.model import ChamferModel, ISMModel
from .chosen import distinct_stages

Facts = Iterator[tuple[str, str]]


def facts_of(detector: Detector) -> Facts:
    record, model = detector.record, detector.record.model
    yield "label", record.label
    if record.description:
        yield "description", record.description
    yield "object heights", heights_text(*detector.heights)
    if isinstance(model, BoostedModel):
        yield from _boosted(model)
    else:
        yield from _shape(model)
    if detector.camera:
        yield from _camera(detector.camera)
    if scores := record.held_out:
        counts = f"{scores.objects} objects in {scores.images} images"
        yield "held out", f"precision {scores.precision:.3f}, recall {scores.recall:.3f} ({counts})"


def heights_text(low: float, high: float) -> str:
    return f"from {low:.0f} px" if high == math.inf else f"{low:.0f} to {high:.0f} px"


def named_stages(model: BoostedModel) -> dict[str, Stage]:
    return {
        f"stage {member.stages.index(stage) + 1}"
        + (f", {heights_text(*member.heights)}" if len(model.members) > 1 else ""): stage
        for member in model.members
        for stage in distinct_stages(member.stages)
    }


def _boosted(model: BoostedModel) -> Facts:
    for name, stage in named_stages(model).items():
        own, window = stage.classifier, stage.classifier.window
        if isinstance(own, SelectorClassifier):
            what = f"{len(own.tallies)} selectors of {own.tallies.shape[1]} weak classifiers"
        else:
            what = f"{len(own.forest.leaves)} trees of depth {own.forest.depth}"
        origin = "" if stage.reach is None else ", from adapting"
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
    if plane := camera.plane:
        formula = f"{plane.per_x:.3f} x {plane.per_y:+.3f} y {plane.at_origin:+.1f}"
        yield "ground plane", f"height = {formula} at the feet, times {plane.low:.2f} to {plane.high:.2f}"
    if camera.region is not None:
        yield "region", f"{(camera.region > 0).mean():.0%} of the frame"
