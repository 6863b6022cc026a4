"""A recording of any length, as a bounded number of stretches, each short enough to have one background."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from ..data.dataset import LabelledImage
from ..data.frame_range import FrameRange
from ..data.paths import existing
from ..data.recording import Recording
from ..data.sources import ErrorHandler, Source, frames_of, is_live
from ..images import Image
from ..training.train import Progress
from .footage import sample_frames, spread, watched

# In frames. In a shorter stretch, slow objects become part of the background.
SHORTEST, LONGEST = 250, 2000
# A longer recording is watched in rounds of stretches. A round decodes about this many pixels.
ROUND_PIXELS = 8e9
ROUND_STRETCHES, MOST_ROUNDS = 8, 4
SAMPLES_EACH = 48


def stretches(
    source: Source,
    frames: FrameRange,
    report: Progress,
    on_error: ErrorHandler,
    *,
    flow: str | None,
    prepare: Callable[[Image], Image],
    has_enough: Callable[[], bool],
    notes: list[str],
) -> Iterator[list[LabelledImage]]:
    """Samples of each stretch. A long recording gets further rounds until the caller `has_enough`."""
    chosen = watched(source, frames)
    recording = None if is_live(source) else Recording.of(existing(str(source)))
    picked = range(recording.length if recording else 0)[chosen]
    length = (
        int(np.clip(ROUND_PIXELS / ROUND_STRETCHES / recording.area, SHORTEST, LONGEST)) if recording else 0
    )
    length = max(length, SAMPLES_EACH * picked.step)
    if not recording or len(picked) * picked.step <= ROUND_STRETCHES * length:
        with closing(frames_of([source], chosen, on_error, with_previous=flow is not None)) as decoded:
            for count in range(ROUND_STRETCHES * MOST_ROUNDS):
                samples = sample_frames(islice(decoded, LONGEST), report, flow, prepare)
                if not samples or (count and (samples[-1].frame or 0) - (samples[0].frame or 0) < SHORTEST):
                    return
                yield samples
                if count + 1 >= ROUND_STRETCHES and has_enough():
                    break
            if next(decoded, None):
                notes.append(f"only the first {(count + 1) * LONGEST} frames were watched")
        return
    step, count = length // SAMPLES_EACH // picked.step, 0
    for index, part in enumerate(_parts(picked, length)):
        if index % ROUND_STRETCHES == 0 and index and has_enough():
            break
        with closing(recording.near(part[::step], SHORTEST, flow is not None, on_error)) as decoded:
            if samples := sample_frames(decoded, report, flow, prepare):
                count += 1
                yield samples
    notes.append(
        f"the recording is long, so {count} stretches of up to {length} frames across it were watched"
    )


def _parts(picked: range, length: int) -> Iterator[range]:
    """Each round's stretches lie across all of `picked`, between those of the rounds before."""
    each = length // picked.step
    count = min(ROUND_STRETCHES * MOST_ROUNDS, len(picked) // each)
    starts = np.linspace(0, len(picked) - each, count).astype(int)
    first = spread(np.arange(count), ROUND_STRETCHES)
    rest = [index for index in range(count) if index not in first]
    for index in first + [
        index for turn in range(MOST_ROUNDS - 1) for index in rest[turn :: MOST_ROUNDS - 1]
    ]:
        yield picked[starts[index] : starts[index] + each]
