"""Training `Trees`: a small forest that scans, then a large one on what the first proposes."""

from dataclasses import replace

from ..model import Member
from ..settings import Trees
from .job import Job
from .judges import SCAN_CARRY, train_judges, train_screen
from .refinement import with_step
from .scan import train_scan
from .screen import with_screen

# The share of its refiner's shift that a look applies. Regression falls short of a far object, so the first
# goes further. Boxes that all move the whole way again end up sharing one error, which no vote averages out.
FIRST_STEP, LATER_STEP = 1.2, 0.5


def train_trees(job: Job, settings: Trees) -> Member:
    scanner, eager_scanner = train_scan(job, settings)
    judges = train_judges(job, settings, eager_scanner)
    if settings.screen:
        scanner = with_screen(scanner, train_screen(job, settings, eager_scanner))
    # Each look is at the box that the last one refined, and every other one is in a mirror. The final score
    # is the mean of theirs.
    looks = judges if len(judges) > 1 else judges * 2
    stages = [replace(with_step(looks[0], FIRST_STEP), carry=len(looks) * SCAN_CARRY)]
    for count, look in enumerate(looks[1:], 2):
        mirrored = settings.mirror and count % 2 == 0
        look = with_step(look, LATER_STEP)
        stages.append(replace(look, gain=look.gain / count, carry=1 - 1 / count, mirrored=mirrored))
    return replace(scanner, stages=(*scanner.stages, *stages))
