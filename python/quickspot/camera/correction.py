"""Adapting trees: a last stage, trained on one scene, that corrects the score by a bounded amount."""

from dataclasses import dataclass, replace

from ..model import BoostedModel, Planes, Refiner, Stage, Suppression, TreeClassifier
from ..settings import Trees
from ..training.boosting import Recipe
from ..training.candidates import plane_names
from ..training.job import Job
from ..training.learner import Learner
from ..training.mining import mine, near_misses, random_negatives
from ..training.picks import Jitter, pick_objects
from ..training.refinement import habit_of_labels

SETTINGS = Trees(features=("colour", "haar", "hog", "background"))
POSITIVES, MOST_COPIES, NEGATIVES = 4000, 20, 4000


@dataclass(frozen=True)
class Trust:
    """How closely the correction follows its labels. `reach` is the most that it changes the log-odds."""

    recipe: Recipe
    jitter: Jitter
    reach: float


RECIPE = Recipe(trees=256, depth=4, shrinkage=0.15, candidates=128, working_set=1500, enough_loss=1e-3)
IN_OWN_LABELS = Trust(RECIPE, Jitter(0.4, 0.05, 0.05), reach=2.0)
# Real labels have the hard cases in them, which take more trees, and they bring a jitter of their own.
IN_REAL_LABELS = Trust(replace(RECIPE, trees=768, enough_loss=1e-4), Jitter(0.25, 0.03, 0.05), reach=2.5)


def with_correction(model: BoostedModel, job: Job, labelled: bool, mirror: bool) -> BoostedModel:
    trust = IN_REAL_LABELS if labelled else IN_OWN_LABELS
    window = job.objects.window(2, job.objects.usual_height, margin=2)
    planes = Planes(window, plane_names(SETTINGS.features, job.scenes.has_colour, cheap=True))
    positives = pick_objects(job, POSITIVES, MOST_COPIES)
    learner = Learner(job, replace(SETTINGS, mirror=mirror), planes, positives, trust.jitter, 2 * NEGATIVES)
    negatives = near_misses(job, NEGATIVES // 4).joined(random_negatives(job, NEGATIVES // 4))
    for member in model.members:
        proposer = replace(member, stages=member.stages[:1])
        negatives = negatives.joined(mine(job, proposer, NEGATIVES // len(model.members), "Mining the scene"))
    forest = learner.learn(negatives, trust.recipe, "Learning the scene").forest
    # One clip's labels are too few, and too alike, to learn more than this from.
    refiner = habit_of_labels(job, model, window) if labelled else Refiner()
    stage = Stage(
        TreeClassifier(planes, forest, refiner), Suppression(1.0), RECIPE.unit, carry=1.0, reach=trust.reach
    )
    members = (replace(member, stages=(*member.stages, stage)) for member in model.members)
    return replace(model, members=tuple(members))


def without_correction(model: BoostedModel) -> BoostedModel:
    """The model as it was before any adapting, so that corrections never pile up."""
    members = (
        replace(member, stages=tuple(stage for stage in member.stages if stage.reach is None))
        for member in model.members
    )
    return replace(model, members=tuple(members))
