"""Making trees spend less on doubtful boxes. A stream can afford that: it follows what it has found."""

from dataclasses import replace

import numpy as np

from ..model import Member, Shortcut, TreeClassifier

# Beyond these log-odds either way, one more look changes nothing.
UNSURE = 3.5
# The half log-odds that a window needs from the scan.
SCAN_FLOOR = -1.4


def hastened(member: Member, usual_score: float) -> Member:
    """The scan gets stricter only where the usual object scores far beyond doubt."""
    return with_shortcut(with_floor(member, SCAN_FLOOR) if usual_score > 2 * UNSURE else member)


def with_floor(member: Member, floor: float) -> Member:
    """The scan passes only windows with half log-odds of at least `floor`."""
    scan, *later = member.stages
    assert isinstance(scan.classifier, TreeClassifier)
    forest = scan.classifier.forest
    rise = max(0, floor / scan.gain - forest.floors[-1]) * np.linspace(0, 1, len(forest.floors)) ** 0.5
    forest = replace(forest, floors=(forest.floors + rise).astype(np.int32))
    return replace(member, stages=(replace(scan, classifier=replace(scan.classifier, forest=forest)), *later))


def with_shortcut(member: Member, sure: float = UNSURE) -> Member:
    """The last look is averaged with those before it, so it is taken only at boxes in doubt: those of
    log-odds from -UNSURE to `sure`."""
    *earlier, last = member.stages
    looks = sum(stage.gain != 0 for stage in earlier)
    if looks < 2:
        return member
    alone = last.carry * looks / (looks - 1)
    shortcut = Shortcut((-UNSURE - last.bias) / alone, (sure - last.bias) / alone, alone)
    return replace(member, stages=(*earlier, replace(last, shortcut=shortcut)))
