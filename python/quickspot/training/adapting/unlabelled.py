"""Adapting with no annotations: label the footage, train candidates, and keep the best.

The candidates, from the one that keeps most of what the base knows to the one that keeps least:

1. the base with a correction;
2. that, with a new scan beside it;
3. the new scan alone;
4. blobs.

A later one is trained only if those before leave motion unexplained, and is kept only if it does clearly
better. A crowd's motion is one blob, which can rank nothing, so a crowd always gets the third.
"""

from collections.abc import Callable
from dataclasses import replace

from ...base.detections import Detections
from ...base.images import Image
from ...datasets.dataset import Dataset
from ...detection.class_choice import ClassChoice
from ...labelling.background import thumbnail_of
from ...labelling.check import Checked, check, or_blobs, with_findings
from ...labelling.footage import Footage
from ...labelling.labels import OBJECT, Labels, weigh
from ...labelling.motion.movers import find_motion
from ...labelling.pseudo_labels import detect_in, pseudo_labels
from ...labelling.teacher import ask
from ...model.adaptation import Adaptation
from ...model.boosted import ClassGroup
from ...model.camera import Camera
from ..common.classes import without_rare_classes
from ..selectors.online import selectors_of
from .lesson import Lesson, too_few
from .new_scan import MIN_OBJECTS, in_place_of, on_its_own, train_scans

TRAINING_FRAMES = 100
# A candidate with this merit is good enough, and a later one must gain this much on the best so far.
GOOD_ENOUGH, CLEAR_GAIN = 0.9, 0.08
# A crowd's labels miss many of its people, who are learnt as background. These log-odds make up for that.
CROWD_BIAS = 1.0
# Its scan's boxes may fall short. The band of heights goes this much lower, or it would lose children.
CROWD_SLACK = 0.9


def label(
    lesson: Lesson,
    footage: Footage,
    own_classes: tuple[str, ...],
    classes: tuple[str, ...],
    teacher: Callable[[Image], Detections] | None,
) -> Labels:
    """Labels of `classes`. The base, which has `own_classes`, is asked if it has any of them."""
    found: list[Detections] = []
    if set(own_classes) & set(classes):
        camera = replace(lesson.geometry.camera.resized(footage.size), plane=None, group_planes=())
        model = replace(lesson.as_it_is(camera).apply(lesson.start), classes=own_classes)
        choice = ClassChoice(classes, tuple(classes.index(c) if c in classes else -1 for c in own_classes))
        found = [choice.apply(each) for each in detect_in(footage, model, lesson.report, "Finding objects")]
        footage = footage.without_ghosts([each.xyxy[each.score > 0] for each in found])
    motion, is_timid = find_motion(footage, lesson.report), selectors_of(lesson.start) is not None
    base = pseudo_labels(found, footage, motion, is_timid) if found else None
    return weigh(
        footage, motion, classes, base, ask(teacher, footage, motion, lesson.report) if teacher else {}
    )


def best_adaptation(lesson: Lesson, labels: Labels, own_classes: tuple[str, ...]) -> Adaptation:
    """In the pixels of the footage, which may have been shrunk."""
    footage, notes = labels.footage, lesson.notes
    dataset, has_base = labels.dataset(TRAINING_FRAMES), labels.is_named and labels.classes == own_classes
    if not has_base and dataset.box_counts.sum() >= MIN_OBJECTS:
        dataset = without_rare_classes(dataset, notes)
    if labels.motion.is_unsteady:
        notes.append("most of the picture changes from frame to frame, so is the camera fixed?")
    groups = lesson.start.groups if has_base else [ClassGroup(tuple(range(len(dataset.classes))))]
    camera = lesson.geometry.fitted(dataset, footage.scale, groups, notes).resized(footage.size)
    traffic = labels.motion.usual.traffic if labels.motion.usual else None
    camera = replace(camera, scene=thumbnail_of(footage.scene), traffic=traffic)
    candidates = _Candidates(lesson, labels)
    if dataset.box_counts.sum() < MIN_OBJECTS:
        if labels.is_named and not has_base:
            raise ValueError(f"{too_few(dataset.box_counts.sum())}: give a longer recording")
        notes.append(too_few(dataset.box_counts.sum()))
        if not has_base:  # the sizes of what moved say nothing of the base's objects
            known = lesson.geometry.camera.resized(footage.size)
            camera = replace(camera, plane=known.plane, group_planes=known.group_planes)
        candidates.offer(lesson.as_it_is(camera))
    elif has_base and labels.is_crowd and not selectors_of(lesson.start):
        candidates.offer(_for_crowd(lesson, dataset, camera))
    else:
        context = lesson.context(dataset, camera)
        assert context.camera
        if has_base:
            candidates.offer(corrected := lesson.improved(context, is_annotated=False))
        if not has_base:
            (scan,) = train_scans(context, groups, lesson.mirror)
            candidates.offer(Adaptation(context.camera, on_its_own(context, scan)))
        elif not selectors_of(lesson.start) and (labels.taught or candidates.best.merit < GOOD_ENOUGH):
            scans = train_scans(context, groups, lesson.mirror)
            candidates.offer(lesson.with_scans(corrected, scans))
            candidates.offer(
                Adaptation(context.camera, in_place_of(lesson.start.for_frames_of(footage.size), scans))
            )
    best, adaptation = candidates.best, candidates.adaptation
    best = best if labels.is_crowd else or_blobs(best, labels, lesson.report)
    assert best.model.camera
    if best is not candidates.best:
        adaptation = Adaptation(best.model.camera, best.model)
    if best.model.classes == (OBJECT,) != own_classes:
        why = (
            "blobs cannot tell classes apart"
            if labels.is_named
            else "next to nothing that moves could be named"
        )
        notes.append(f"{why}, so all that moves is counted as `{OBJECT}`")
    return replace(adaptation, camera=with_findings(best.model.camera, best, labels, notes))


def _for_crowd(lesson: Lesson, dataset: Dataset, camera: Camera) -> Adaptation:
    """A new scan for people. It learns the half-hidden ones from their tracks, and the base scores those too
    low for a correction to make up."""
    plane = camera.plane and replace(camera.plane, low=CROWD_SLACK * camera.plane.low)
    planes = camera.group_planes and (plane, *camera.group_planes[1:])
    context = lesson.context(dataset, replace(camera, plane=plane, group_planes=planes))
    assert context.camera
    base = lesson.start.for_frames_of((camera.width, camera.height))
    scans = [scan.rescaled(1, CROWD_BIAS) for scan in train_scans(context, base.groups[:1], lesson.mirror)]
    return Adaptation(context.camera, in_place_of(base, scans))


class _Candidates:
    """Keeps the best of those offered."""

    best: Checked
    adaptation: Adaptation

    def __init__(self, lesson: Lesson, labels: Labels) -> None:
        self._lesson, self._labels = lesson, labels

    def offer(self, adaptation: Adaptation) -> None:
        checked = check(adaptation.apply(self._lesson.start), self._labels, self._lesson.report)
        if not hasattr(self, "best") or checked.merit > self.best.merit + CLEAR_GAIN:
            self.best, self.adaptation = checked, adaptation
