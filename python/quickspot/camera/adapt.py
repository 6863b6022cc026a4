"""Adapting a detector to one fixed camera."""

from dataclasses import replace

from ..data.frame_range import FrameRange
from ..data.paths import PathLike
from ..data.sources import Source, check_source, is_live
from ..detector import Detector
from ..images import Image
from ..model import BoostedModel
from ..progress import Progress, silent

FEWEST_OBJECTS = 20


def adapt(
    detector: Detector,
    source: Source,
    *,
    frames: FrameRange = None,
    annotations: PathLike | None = None,
    label: str | None = None,
    calibration: PathLike | None = None,
    object_height: float | None = None,
    region: PathLike | Image | None = None,
    negatives_only: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Detector:
    """A new detector for the fixed camera that made `source`: faster there, and as a rule better.

    It needs no labels, but uses those in `annotations`, of the class `label`. `calibration` is a Tsai or
    OpenCV file to take the ground plane from; `object_height`, in its units, is otherwise measured. `region`
    is a mask, light where objects' feet may be.

    Selectors learn online from the scene's false alarms and its objects or, with `negatives_only`, from the
    false alarms alone.
    """
    import numpy as np

    from ..data.annotations import read_dataset
    from ..selectors.adapting import emboldened, with_online_updates
    from ..selectors.online import selectors_of
    from ..training.geometry import measure_objects
    from ..training.job import Job, generator
    from ..training.scenes import Scenes
    from .calibration_file import read_calibration
    from .correction import SETTINGS, with_correction, without_correction
    from .footage import backgrounds, frame_size, sample_dataset
    from .groups import for_groups
    from .haste import hastened
    from .new_ground import on_new_ground
    from .self_labelling import sightings, usual_score
    from .stretches import sample_recording
    from .viewing import camera_for, for_frames_of, read_region

    if not isinstance(detector, Detector):
        raise TypeError(f"adapt needs a Detector, as load gives, not {type(detector).__name__}")
    base = detector.record.model
    if not isinstance(base, BoostedModel):
        raise ValueError("only boosted detectors adapt; train a shape model on the camera's video instead")
    selectors = selectors_of(base)
    if negatives_only and not selectors:
        raise ValueError("negatives_only is for selectors, and this detector has trees")
    check_source(source)
    if annotations is None and label is not None:
        raise ValueError("label picks a class of the annotations, and there are none")
    if annotations is not None and is_live(source):
        raise ValueError("annotations need the video file or the folder that they label, not a live source")
    if object_height is not None and not (calibration and 0 < object_height < np.inf):
        raise ValueError("object_height must be above 0, and needs a calibration for its units")
    report, random = progress or silent, generator(seed)
    lens = None if calibration is None else read_calibration(calibration)
    flow = detector.camera.flow if detector.camera else None
    if annotations is None:
        footage = sample_recording(source, frames, report, flow)
    else:
        footage = sample_dataset(
            read_dataset(annotations, source=str(source), label=label, frames=frames), report, flow
        )
    size, notes = frame_size(footage), list(footage.notes)
    mask = None if region is None else read_region(region, size)
    behind = backgrounds(footage)
    if annotations is not None:
        footage, behind = on_new_ground(footage, behind, range(len(behind)), random)
    scenes = Scenes.read(footage, SETTINGS, random, report, behind)

    base = for_frames_of(without_correction(base), size)
    seen = sightings(base, scenes, report)
    if annotations is None:
        seen = emboldened(seen) if selectors else seen
        boxes = np.concatenate([each.boxes[each.is_sure] for each in seen.values()])
    else:
        boxes = scenes.boxes()
    camera = camera_for(boxes, size, notes, lens, object_height, base.camera)
    camera = replace(camera, region=camera.region if mask is None else mask, flow=flow)
    if annotations is None:
        scenes = replace(
            scenes, items=[seen[scene.image].labelled(scene, camera.plane) for scene in scenes.items]
        )
    model = replace(base if selectors or detector.camera else for_groups(base), camera=camera)
    if scenes.object_count < FEWEST_OBJECTS:
        notes.append(f"only {scenes.object_count} objects were seen, too few to learn the scene's look from")
    else:
        job = Job(
            scenes, measure_objects(scenes, SETTINGS, any_size=False), random, report, notes, camera=camera
        )
        mirror = "mirror=false" not in detector.record.settings
        if selectors:
            model = with_online_updates(model, selectors, job, mirror, negatives_only)
        else:
            usual = usual_score(seen.values())
            members = tuple(hastened(member, usual) for member in model.members)
            model = with_correction(replace(model, members=members), job, annotations is not None, mirror)
    return Detector(replace(detector.record, model=model, held_out=None, notes=tuple(notes)))
