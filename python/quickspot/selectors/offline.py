"""Training `Selectors`: discrete AdaBoost over random features, with hard negatives mined each round."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..model import Member, Reader, SelectorClassifier, Stage, Suppression, Voters, Window
from ..settings import Selectors
from ..training.geometry import Objects
from ..training.job import Job
from ..training.mining import mine, near_misses, random_negatives
from ..training.picks import Jitter, Picks, pick_objects, poses_at, read_samples
from .pool import SMALLEST_SIDE, Pool
from .samples import Floats, Samples

MOST_COPIES = 20
# With its margin, an object of this many cells fills about 32x64 pixels.
OBJECT_CELLS, MARGIN = 320, 2
# In a window of a given size, the object spans at most this share of each side.
OBJECT_SHARE = 0.8
# Each round scans for about this many places, a cell apart.
MINING_PLACES, MINING_OVERLAP = 0.8e6, 0.84
# The offline errors count for as much as this many samples online.
OFFLINE_TALLY = 200.0
# A floor is this far, in summed votes, below all but this share of the training positives.
FLOOR_SLACK, FLOOR_LOSS = 0.5, 0.002
THINNING = Suppression(0.6, 1.0, 2.0)
JIT, NEAR = 0.25, 4


def train_selectors(job: Job, settings: Selectors) -> Member:
    window = _window(job.objects, settings)
    pool = Pool(settings, window, job.scenes.has_colour)
    reader = Reader(
        window,
        pool.sources,
        (int(settings.hog_bins), settings.hog_signed),
        (int(settings.lbp_points), settings.lbp_radius, settings.lbp_mapping),
        (settings.covariance_cues, settings.covariance_vector),
    )
    levels = _levels_per_octave(settings.overlap)
    # The scan meets an object up to half a stride and half a level off.
    across, down = (JIT * max(1, (1 - settings.overlap) * cells) for cells in (window.columns, window.rows))
    jitter = Jitter((across, down), JIT * math.log(2) / levels, 0.03)
    positives = pick_objects(job, settings.positives, MOST_COPIES)
    samples, sampler = Samples(reader, len(positives), settings.negatives), reader.compile()

    def put(slots: NDArray[np.intp], picks: Picks, jitter: Jitter) -> None:
        poses = poses_at(picks, window, jitter, settings.mirror, job.random)
        samples.put(slots, read_samples(job.scenes, picks, poses, sampler))

    def member(classifier: SelectorClassifier, enlargement: float = 1) -> Member:
        low = enlargement * max(job.objects.min_height, window.object_height / 2 + 0.01)
        high = job.objects.max_height and max(job.objects.max_height, low)
        return Member(
            (Stage(classifier, THINNING, max(classifier.weights.sum().item(), 1)),),
            low,
            high,
            _levels_per_octave(classifier.overlap),
        )

    put(np.arange(len(positives)), positives, jitter)
    negatives = near_misses(job, max(1, settings.negatives // NEAR))
    negatives = negatives.joined(random_negatives(job, settings.negatives - len(negatives)))
    put(len(positives) + np.arange(len(negatives)), negatives, Jitter())

    sums, selectors, errors = np.zeros(len(samples.is_positive)), [], []
    for number in range(1, settings.selectors + 1):
        features = pool.draw(settings.pool, job.random)
        voters, own_errors = samples.select(features, samples.weights(sums), settings, job.random)
        selectors.append(voters)
        errors.append(own_errors)
        tallies = OFFLINE_TALLY * np.stack([1 - np.array(errors), errors], axis=-1).clip(0, 1)
        classifier = SelectorClassifier(
            reader, Voters.joined(selectors), tallies, np.full(number, -1, np.float32), settings.overlap
        )
        traces = samples.traces(classifier.chosen, classifier.weights)
        classifier = with_floors(classifier, traces[:, samples.is_positive])
        if settings.hard_negatives and number < settings.selectors:
            wanted = min(settings.hard_negatives, settings.negatives // 2)
            quiet = replace(job, progress=lambda step, done, total: None)
            coarse = replace(classifier, overlap=min(settings.overlap, MINING_OVERLAP))
            # Another smallest height each time, or the coarse grid would meet the same windows again.
            miner = member(coarse, 2 ** (job.random.random() / _levels_per_octave(coarse.overlap)))
            hard = mine(quiet, miner, wanted, "", MINING_PLACES)
            put(samples.easiest_negatives(traces[-1], len(hard)), hard, Jitter())
            traces = samples.traces(classifier.chosen, classifier.weights)
        sums = traces[-1]
        job.report("Selecting features", number, settings.selectors)
        if settings.target_error is not None and samples.error(sums) <= settings.target_error:
            job.notes.append(f"the target error was reached with {number} selectors")
            break
    if not settings.early_rejection:
        classifier = replace(
            classifier, floors=np.append(np.full(number - 1, -1), classifier.floors[-1]).astype(np.float32)
        )
    scanner = member(classifier)
    if not settings.second_look:
        return scanner
    (scan,) = scanner.stages
    again = replace(scan, gain=scan.gain / 2, carry=0.5, mirrored=settings.mirror)
    return replace(scanner, stages=(scan, again))


def with_floors(classifier: SelectorClassifier, positives: Floats) -> SelectorClassifier:
    """With floors that pass the positives whose running sums are given, a row after each selector."""
    floors = np.quantile(positives, FLOOR_LOSS, axis=1, method="lower") - FLOOR_SLACK
    shares = floors / np.maximum(classifier.weights.cumsum(), 1e-9)
    return replace(classifier, floors=shares.clip(-1, 1).astype(np.float32))


def _window(objects: Objects, settings: Selectors) -> Window:
    cell = _core.SELECTOR_CELL
    if settings.window_size is None:
        window = objects.window(cell, objects.usual_height, MARGIN, OBJECT_CELLS)
        return replace(
            window, columns=max(window.columns, SMALLEST_SIDE), rows=max(window.rows, SMALLEST_SIDE)
        )
    columns, rows = (side // cell for side in settings.window_size)
    height = min(rows, columns / objects.aspect) * (OBJECT_SHARE if objects.has_context else 1)
    if min(height, height * objects.aspect) < 1:
        raise ValueError(f"a window of {settings.window} is too small for objects of this shape")
    return Window(cell, columns, rows, height * objects.aspect, height)


def _levels_per_octave(overlap: float) -> int:
    """From one size to the next, each edge moves as far as from one place to the next."""
    return min(max(round(1 / math.log2(1 + 2 * (1 - overlap))), 2), 16)
