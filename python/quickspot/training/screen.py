"""A cheap look at each doubtful proposal, which spares the judges most of them."""

from dataclasses import replace

import numpy as np

from ..model import Member, Shortcut, Stage, TreeClassifier
from .boosting import NO_FLOOR
from .scan import PROPOSAL_THINNING

# In half log-odds: a proposal that scans above SURE needs no screening, and any other must stay above FLOOR.
SURE, FLOOR = 0.3, -0.6
FIRST_CHECKPOINT = 8
# The time that is saved goes to more proposals at each object, whose vote places it better.
MAX_IOU, SCREENED_LEAD = 0.7, 4.0


def with_screen(scanner: Member, screen: Stage) -> Member:
    """`screen` only rejects: it adds nothing to a score."""
    assert isinstance(screen.classifier, TreeClassifier)
    floors = np.full_like(screen.classifier.forest.floors, NO_FLOOR)
    floors[FIRST_CHECKPOINT - 1 :] = round(FLOOR / screen.gain)
    classifier = replace(screen.classifier, forest=replace(screen.classifier.forest, floors=floors))
    screen = replace(screen, classifier=classifier, gain=0.0, carry=1.0, shortcut=Shortcut(-1e3, SURE))
    (scan,) = scanner.stages
    scan = replace(scan, thinning=replace(scan.thinning, max_iou=MAX_IOU))
    return replace(scanner, stages=(scan, screen), lead=SCREENED_LEAD)


def without_screen(member: Member) -> Member:
    scan, second, *later = member.stages
    if second.gain:
        return member
    return replace(member, stages=(replace(scan, thinning=PROPOSAL_THINNING), *later))
