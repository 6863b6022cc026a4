"""Training `Trees`: a small forest that scans, then a large one on what the first proposes."""

from dataclasses import replace

from ..model import Member, Planes, Refiner, Stage, Suppression, TreeClassifier
from ..settings import Trees
from .boosting import Boosted, Recipe
from .candidates import plane_names
from .cascade import crop_floors, scan_floors
from .job import Job
from .learner import Learner
from .mining import mine, random_negatives
from .picks import Jitter, pick_objects
from .refinement import train_refiner

LEVELS_PER_OCTAVE = 4
MOST_COPIES = 40

SCAN_TREES = (32, 64, 256)
SCAN_RECIPE = Recipe(trees=0, depth=3, shrinkage=0.25, candidates=128, working_set=2000, enough_loss=1e-3)
SCAN_POSITIVES, SCAN_NEGATIVES = 6000, 15_000
# The scan meets an object up to half a cell and half a level off.
SCAN_JITTER = Jitter(0.3, 0.05, 0.04)
SCAN_REFINER_JITTER = Jitter(0.7, 0.12, 0.04)
# Background peaks for each window: in use, and when the next stage needs negatives.
PROPOSAL_RATE, MINING_RATE = 1 / 1200, 1 / 400
PROPOSAL_THINNING = Suppression(0.6, 1.0, 1.0)

CROP_JITTER = Jitter(0.25, 0.03, 0.05)
CROP_REFINER_JITTER = Jitter(0.6, 0.08, 0.04)
CROP_THINNING = Suppression(0.7, 1.0, 1.0)
WORKING_SET = 2500
ENOUGH_LOSS = 1e-5
# The weight of the scan's score in the final one.
SCAN_CARRY = 0.3
# Cells of context around the object: in the scan, and in crops by their cell size.
SCAN_MARGIN, CROP_MARGINS = 1.5, {2: 1.5, 4: 3}
# The most cells that the object fills.
SCAN_CELLS, CROP_CELLS = 200, 250
SCAN_MINING_WINDOWS = 12e6
# Earlier rounds only have to find hard negatives, which this many times fewer, bolder trees do as well.
HASTE = 8
# The share of its own negatives that the large forest may reject early: in use, and when mining.
DROPPED, DROPPED_IN_MINING = 0.25, 0.1


def train_trees(job: Job, settings: Trees) -> Member:
    scanner, eager_scanner = _train_scan(job, settings)
    judges = [
        _train_judge(job, settings, eager_scanner, f"Stage {number + 2}") for number in range(settings.judges)
    ]
    # Each look is at the box that the last one refined, and every other one is in a mirror. The final score
    # is the mean of theirs.
    looks = judges if len(judges) > 1 else judges * 2
    stages = [replace(looks[0], carry=len(looks) * SCAN_CARRY)]
    for count, look in enumerate(looks[1:], 2):
        mirrored = settings.mirror and count % 2 == 0
        stages.append(replace(look, gain=look.gain / count, carry=1 - 1 / count, mirrored=mirrored))
    return replace(scanner, stages=(*scanner.stages, *stages))


def _train_scan(job: Job, settings: Trees) -> tuple[Member, Member]:
    """The first stage as it will be used, and with lower floors for mining."""
    objects = job.objects
    window = objects.window(2, objects.min_height, margin=SCAN_MARGIN, most_cells=SCAN_CELLS)
    planes = Planes(window, plane_names(settings.features, job.scenes.has_colour, cheap=True))
    positives = pick_objects(job, min(SCAN_POSITIVES, settings.positives), MOST_COPIES)
    most_negatives = min(SCAN_NEGATIVES, settings.negatives)
    learner = Learner(job, settings, planes, positives, SCAN_JITTER, most_negatives)

    def member(boosted: Boosted, refiner: Refiner, rate: float) -> Member:
        def of(classifier: TreeClassifier) -> Member:
            stage = Stage(classifier, PROPOSAL_THINNING, SCAN_RECIPE.unit)
            return Member((stage,), objects.min_height, objects.max_height, LEVELS_PER_OCTAVE)

        unchecked = TreeClassifier(planes, boosted.forest, Refiner())
        return of(
            TreeClassifier(planes, scan_floors(job, of(unchecked), boosted, learner.samples, rate), refiner)
        )

    each = most_negatives // len(SCAN_TREES)
    negatives = random_negatives(job, each)
    for number, trees in enumerate(SCAN_TREES, 1):
        step = f"Stage 1, round {number}"
        boosted = learner.learn(negatives, replace(SCAN_RECIPE, trees=trees), f"{step}: boosting")
        if number < len(SCAN_TREES):
            so_far = member(boosted, Refiner(), PROPOSAL_RATE)
            negatives = mine(job, so_far, each, f"{step}: mining", SCAN_MINING_WINDOWS * number)
    refiner = train_refiner(job, planes, SCAN_REFINER_JITTER, settings.mirror)
    return member(boosted, refiner, PROPOSAL_RATE), member(boosted, refiner, MINING_RATE)


def _train_judge(job: Job, settings: Trees, scanner: Member, name: str) -> Stage:
    objects = job.objects
    fills_large_cells = objects.usual_height**2 * objects.aspect >= 4**2 * CROP_CELLS
    cell = settings.cell or (4 if fills_large_cells else 2)
    window = objects.window(cell, objects.usual_height, margin=CROP_MARGINS[cell], most_cells=CROP_CELLS)
    planes = Planes(window, plane_names(settings.features, job.scenes.has_colour, cheap=False))
    final = Recipe(
        settings.trees, settings.depth, settings.shrinkage, settings.candidates, WORKING_SET, ENOUGH_LOSS
    )
    each = settings.negatives // min(2, settings.rounds)
    negatives = mine(job, scanner, each, f"{name}, round 1: mining")
    if not len(negatives):
        negatives = random_negatives(job, each)
    # Later rounds find no more than the first, and room that stays empty still costs time to clear.
    each = len(negatives)
    room = min(settings.negatives, each * settings.rounds)
    learner = Learner(
        job, settings, planes, pick_objects(job, settings.positives, MOST_COPIES), CROP_JITTER, room
    )

    for number in range(1, settings.rounds + 1):
        haste = 1 if number == settings.rounds else HASTE
        recipe = replace(
            final, trees=max(16, final.trees // haste), shrinkage=min(1, final.shrinkage * haste**0.5)
        )
        boosted = learner.learn(negatives, recipe, f"{name}, round {number}: boosting")
        forest = crop_floors(boosted, learner.samples, DROPPED if haste == 1 else DROPPED_IN_MINING)
        stage = Stage(TreeClassifier(planes, forest, Refiner()), Suppression(1.0), recipe.unit, SCAN_CARRY)
        if number < settings.rounds:
            so_far = replace(scanner, stages=(*scanner.stages, stage))
            negatives = mine(job, so_far, each, f"{name}, round {number + 1}: mining")
    if learner.samples.negatives < settings.negatives // 8 and not job.notes:
        job.notes.append(
            f"mining found only {learner.samples.negatives} of the {settings.negatives} hard negatives "
            "wanted; more images without the object (--negatives) would mean fewer false alarms"
        )
    refiner = train_refiner(job, planes, CROP_REFINER_JITTER, settings.mirror)
    return replace(stage, classifier=TreeClassifier(planes, forest, refiner), thinning=CROP_THINNING)
