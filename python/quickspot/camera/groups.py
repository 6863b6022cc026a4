"""Making trees that were trained on photos keep the partly hidden members of a group.

A stream looks where it expects each object, so boxes start near their objects, and a long step of refinement
only draws a hidden one's box onto its neighbour.
"""

from dataclasses import replace

import numpy as np

from ..model import BoostedModel, Member, Stage, Suppression, TreeClassifier
from ..training.boosting import NO_FLOOR
from ..training.refinement import with_step
from ..training.screen import without_screen

SCAN_STEP, FIRST_LOOK_STEP = 0.6, 0.5
# In half log-odds: how much lower the judges' floors are, since memory can make up for a poor look.
LENIENCE = 1.5
# The least overlap that is allowed, and the share of its span that the vote keeps.
MAX_IOU, MAX_COVER, VOTE_SHARE = 0.45, 0.8, 0.55


def for_groups(model: BoostedModel) -> BoostedModel:
    rule = model.suppression
    rule = Suppression(
        max(rule.max_iou, MAX_IOU), max(rule.max_cover, MAX_COVER), VOTE_SHARE * rule.vote_span
    )
    return replace(model, members=tuple(map(_patient, model.members)), suppression=rule)


def _patient(member: Member) -> Member:
    member = without_screen(member)
    scan, first, *later = member.stages
    looks = (_lowered(look, LENIENCE / first.gain) for look in (with_step(first, FIRST_LOOK_STEP), *later))
    # A camera fixes the sizes of objects, so those say nothing more.
    return replace(member, stages=(with_step(scan, SCAN_STEP), *looks), lead=None, size_bias=0.0)


def _lowered(look: Stage, leaves: float) -> Stage:
    assert isinstance(look.classifier, TreeClassifier)
    floors = np.maximum(look.classifier.forest.floors - leaves, NO_FLOOR).astype(np.int32)
    return replace(
        look, classifier=replace(look.classifier, forest=replace(look.classifier.forest, floors=floors))
    )
