"""Checking candidate models against the footage's own motion, and saying how well the chosen one does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..base.progress import Progress
from ..detection.detector import Detector
from ..model.boosted import BoostedModel
from ..model.camera import MIN_EXPLAINED, NO_GUESSES, Camera
from .background import spread
from .coverage import Coverage, coverage
from .footage import RUN, frame_budget
from .labels import OBJECT, Labels
from .pseudo_labels import detect_in
from .tracks import link

# The boxes of other traffic that a model remembers.
MAX_OTHERS = 400
# Blobs fit any footage, but they merge in the next crowd, and name nothing. So they are tried only
# beside a poor model, and must win by this much.
BLOB_HANDICAP = 0.12
# People stop and walk together, and blobs lose both, so a model of people is kept from this merit up.
MIN_MERIT_FOR_PEOPLE = 0.6
# Under this share of the motion, the user is told where the rest is.
WELL_EXPLAINED = 0.9
# Models are checked on stretches of this many frames, in which slow objects too can be seen to travel.
STRETCH = 2 * RUN


@dataclass(frozen=True, eq=False)
class Checked:
    """`coverage` is None if nothing moved."""

    model: BoostedModel
    coverage: Coverage | None

    @property
    def merit(self) -> float:
        return self.coverage.merit if self.coverage else 1.0


def check(model: BoostedModel, labels: Labels, report: Progress) -> Checked:
    """Tracks with the model, which has a camera, through the footage."""
    if not any(mover.track.travels for mover in labels.movers):
        return Checked(model, None)
    assert model.camera
    as_counted = replace(model, camera=replace(model.camera, smoothing=NO_GUESSES))
    is_checked = _frames_to_check(labels)
    found = detect_in(labels.footage, as_counted, report, "Checking against the motion", is_checked)
    tracks = link(found, labels.footage.seconds)
    return Checked(model, coverage(tracks, labels.movers, labels.motion, labels.detected, is_checked))


def _frames_to_check(labels: Labels) -> NDArray[np.bool_]:
    """All of one segment's footage, or about as many frames from several: the busiest stretches of each."""
    footage, segments = labels.footage, [indices for indices, _ in labels.footage.by_segment()]
    travel, is_checked = np.zeros(len(footage)), np.zeros(len(footage), bool)
    for mover in labels.movers:
        travel[mover.track.frames] += mover.track.speed
    each = int(frame_budget(footage.size, 1) / STRETCH / len(segments)) + 1
    for indices in segments:
        stretches = [indices[start : start + STRETCH] for start in range(0, len(indices), STRETCH)]
        for stretch in sorted(stretches, key=lambda frames: -travel[frames].sum())[:each]:
            is_checked[stretch] = True
    return is_checked


def or_blobs(best: Checked, labels: Labels, report: Progress) -> Checked:
    """A model that reports blobs, if that clearly beats `best`. Blobs cannot leave out other traffic."""
    camera, usual = best.model.camera, labels.motion.usual
    is_good = best.merit >= (MIN_MERIT_FOR_PEOPLE if "person" in best.model.classes else MIN_EXPLAINED)
    if not (camera and usual) or is_good or labels.other_share > BLOB_HANDICAP:
        return best
    camera = replace(
        camera,
        traffic=replace(usual.traffic, contrast=labels.motion.contrast, blobs_are_objects=True),
        group_planes=(),
    )
    name = labels.classes[0] if not labels.is_named else OBJECT
    # Its branches never run, and only say what heights it has.
    model = BoostedModel(tuple(best.model.shapes[0]), best.model.suppression, camera, (name,))
    blobs = check(model, labels, report)
    return blobs if blobs.merit > best.merit + BLOB_HANDICAP else best


def with_findings(camera: Camera, checked: Checked, labels: Labels, notes: list[str]) -> Camera:
    """The camera with the share of the motion that is explained, and the other traffic. `notes` say both."""
    traffic, found = camera.traffic, checked.coverage
    if not (traffic and found):
        notes.append("nothing was seen to travel through the scene, so the model could not be checked")
        return camera
    if traffic.blobs_are_objects:
        notes.append(
            "the model follows blobs of motion, which did better than trees; it needs video, not stills"
        )
    where = found.worst_place(labels.footage.size) if found.explained < WELL_EXPLAINED else None
    rest = f"; most of the rest is in the {where} of the picture" if where else ""
    notes.append(f"the model explains {found.explained:.0%} of the scene's motion{rest}")
    if found.explained < MIN_EXPLAINED:
        notes.append(
            f"that is under {MIN_EXPLAINED:.0%}, so its counts will be marked `unexplained`: "
            "adapt on more footage, or with --teacher"
        )
    if labels.other_share >= 0.01:
        names = " or ".join(filter(None, (", ".join(labels.classes[:-1]), labels.classes[-1])))
        notes.append(
            f"{labels.other_share:.0%} of all that moves is unlike any {names} here, and will not be counted"
        )
    others = np.vstack([np.empty((0, 4)), *(mover.track.boxes for mover in labels.others)])
    others = others[spread(len(others), MAX_OTHERS)].astype(np.float32)
    return replace(
        camera,
        traffic=replace(
            traffic, contrast=labels.motion.contrast, others=others, explained=round(found.explained, 3)
        ),
    )


def checked(detector: Detector, labels: Labels, report: Progress, notes: Sequence[str] = ()) -> Detector:
    """A detector that was trained on `labels`, or blobs if they do better, with the findings after its
    `notes`. Its precision and recall go, since they say only how well it agrees with labels made by a
    program."""
    record, said = detector.record, [*notes, *detector.notes]
    if isinstance(record.base, BoostedModel) and record.base.camera:
        best = or_blobs(check(record.base.for_frames_of(labels.footage.size), labels, report), labels, report)
        assert best.model.camera
        model = replace(best.model, camera=with_findings(best.model.camera, best, labels, said))
        model = model.for_frames_of(labels.footage.full_size)
        record = replace(record, base=model, label=", ".join(model.classes) or record.label)
    return Detector(replace(record, held_out=None, notes=tuple(said)))
