"""What every way of adapting starts from: a camera's labelled frames, ready to train on."""

from dataclasses import dataclass, replace

import numpy as np

from ...base.progress import Progress
from ...datasets.dataset import Dataset
from ...labelling.sampling import backgrounds
from ...model.adaptation import Adaptation
from ...model.boosted import BoostedModel, ScaleBranch
from ...model.camera import Camera
from ..common.background_swap import with_swapped_backgrounds
from ..common.camera_frames import relit, with_scene
from ..common.context import TrainingContext
from ..common.geometry import measure_objects
from ..common.scenes import Scenes
from ..selectors.online import selectors_of
from .correction import SETTINGS, train_correction
from .geometry import Geometry
from .new_scan import train_scans
from .selectors import with_online_updates
from .tuning import OCCLUSION, early_exit_for

MIN_OBJECTS = 20
# In a round of mining. One scene has few kinds of false alarm.
MAX_WINDOWS = 8e6


@dataclass(frozen=True, eq=False)
class Lesson:
    """`start` is the model to improve, in the pixels of the source's frames. Trees start from their base, so
    that corrections never pile up, and selectors go on learning."""

    start: BoostedModel
    geometry: Geometry
    mirror: bool
    negatives_only: bool
    random: np.random.Generator
    report: Progress
    notes: list[str]

    def as_it_is(self, camera: Camera) -> Adaptation:
        """The adaptation that learns nothing but the camera."""
        if selectors_of(self.start):
            return Adaptation(camera, retrained=self.start.for_frames_of((camera.width, camera.height)))
        return Adaptation(camera, occlusion=None if self.start.camera else OCCLUSION)

    def context(self, footage: Dataset, camera: Camera) -> TrainingContext:
        """For `footage` with boxes, and a `camera` of its size. The context's camera has the scene."""
        behind, every = backgrounds(footage), range(len(footage.images))
        camera = with_scene(camera, footage, behind)
        footage, behind = relit(footage, behind, every, self.random)
        footage, behind = with_swapped_backgrounds(footage, behind, every, self.random)
        scenes = Scenes.read(footage, SETTINGS, self.random, self.report, behind)
        objects = measure_objects(scenes, SETTINGS, any_size=False)
        return TrainingContext(
            scenes, objects, self.random, self.report, self.notes, camera=camera, max_windows=MAX_WINDOWS
        )

    def improved(self, context: TrainingContext, is_annotated: bool) -> Adaptation:
        """Trees with a correction, or selectors after online updates."""
        assert context.camera
        adaptation = self.as_it_is(context.camera)
        if context.scenes.object_count < MIN_OBJECTS:
            self.notes.append(too_few(context.scenes.object_count))
            return adaptation
        model = adaptation.apply(self.start)
        if selectors := selectors_of(model):
            updated = with_online_updates(model, selectors, context, self.mirror, self.negatives_only)
            return replace(adaptation, retrained=updated)
        adaptation = replace(adaptation, early_exit=early_exit_for(model, context))
        part, own = adaptation.apply(self.start).part(0), context.scenes.of_classes(model.groups[0].class_ids)
        # A stage gives its boxes its window's shape, so it can follow only a group that has one shape.
        if len(part.shapes) == 1 and own.object_count >= MIN_OBJECTS:
            objects, camera = measure_objects(own, SETTINGS, any_size=False), context.camera.for_group(0)
            first = replace(context, scenes=own, objects=objects, camera=camera)
            adaptation = replace(
                adaptation, correction=train_correction(part, first, is_annotated, self.mirror)
            )
        if is_annotated and len(model.shapes) > 1:
            adaptation = self.with_scans(adaptation, train_scans(context, model.groups, self.mirror))
        return adaptation

    def with_scans(self, adaptation: Adaptation, scans: list[ScaleBranch]) -> Adaptation:
        return replace(adaptation, scans=tuple(replace(scan, shape=len(self.start.shapes)) for scan in scans))


def too_few(count: int) -> str:
    return f"only {count} objects were seen, too few to learn the scene's look from"
