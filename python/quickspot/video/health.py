"""When a camera's picture was unusable, or gave cause for doubt.

`frozen` and `blind` are missing video. `dark` and `moved` are doubts: counting goes on. A quiet scene is none
of them, since even where compression repeats a frame, the sensor's noise makes each key frame differ. Nor is
an unlit road blind, since lights pass along it.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..base.images import Image
from ..base.opencv import cv2
from .picture_measure import (
    MEASURE_PERIOD,
    OVERVIEW_PERIOD,
    Grey,
    PictureMeasure,
    PictureMeter,
    is_due,
    middle_rows,
    overview_of,
)
from .views import BLACK, Views

__all__ = ["Fault", "PictureJudge", "PictureMeter"]

Word = Literal["frozen", "blind", "dark", "moved"]

# How long each must last, in seconds. `moved` outlasts a bus that stops in front of the lens.
MIN_SECONDS: dict[Word, float] = {"frozen": 30.0, "blind": 5.0, "dark": 10.0, "moved": 30.0}
# A still picture waits so many seconds for the key frame that shows whether it is frozen.
MAX_KEY_INTERVAL = 600.0
# That wait is needless if noise shows between key frames: where this share of the pixels usually changes.
NOISY_SHARE = 0.5
# A black picture is an unlit scene for so many seconds after lights were seen in the dark. One that is black
# from the start waits the second number of seconds for some. Headlights may fill it for the third.
MAX_UNLIT, FIRST_LIGHTS, MAX_GLARE = 1800.0, 120.0, 10.0
# The rest are in grey levels. A picture is blank with less detail and shading than these.
BLANK_DETAIL, BLANK_SHADING = 0.4, 0.8
# It is covered with less detail than this, if that is also less than this share of the scene's usual detail.
# Bare asphalt has no more, so the level alone would not do.
COVERED_DETAIL, COVERED_SHARE = 1.5, 0.12
# Encoding a frozen picture again changes the mean pixel by less than the first, and none by the second.
FROZEN_CHANGE, MOTION_CHANGE = 0.2, 12
# The share of the picture that a burnt-in clock may change.
MAX_CLOCK_SHARE = 0.05
# A picture is dark if all but its lamps is below this level, and spans less than this range.
DARK_LEVEL, DARK_RANGE = 32, 8


class Fault(NamedTuple):
    """From `start` to `stop`, in the seconds that the judge was given."""

    start: float
    stop: float
    word: Word


@dataclass
class _Run:
    """A condition that has held from `start` to `stop`, and for `earlier` seconds before a pause. While it
    may have a harmless cause, it must also outlast `patience` seconds."""

    word: Word
    start: float | None = None
    stop: float = 0.0
    earlier: float = 0.0
    patience: float = 0.0

    @property
    def faults(self) -> list[Fault]:
        needed = max(MIN_SECONDS[self.word], self.patience)
        if self.start is None or self.earlier + self.stop - self.start < needed:
            return []
        return [Fault(self.start, self.stop, self.word)]

    def update(self, seconds: float, holds: bool) -> list[Fault]:
        if not holds:
            ended, self.start, self.earlier = self.faults, None, 0.0
            return ended
        self.start, self.stop = seconds if self.start is None else self.start, seconds
        return []


class PictureJudge:
    """Turns one camera's measures into faults.

    `reference` is a picture of the scene that the model was made for, grey or BGR at any size, or several in
    different light. Without one, the recording's start stands in. `has_motion` says whether anything at all
    has moved so far.

    >>> meter, judge, black = PictureMeter(), PictureJudge(), np.zeros((90, 160), np.uint8)
    >>> _ = [judge.step(seconds, meter.measure(black, seconds)) for seconds in range(9)]
    >>> judge.finish()
    [Fault(start=0, stop=8, word='blind')]
    """

    def __init__(self, reference: Image | Sequence[Image] | None = None) -> None:
        pictures = (
            [] if reference is None else [reference] if isinstance(reference, np.ndarray) else reference
        )
        greys = [_grey(picture) for picture in pictures]
        self._views = Views([overview_of(grey) for grey in greys])
        given = (PictureMeasure.from_bytes(PictureMeter().measure(grey, 0)).detail for grey in greys)
        self._details = deque(given, maxlen=round(60 / MEASURE_PERIOD))
        self._runs = {word: _Run(word) for word in MIN_SECONDS}
        self._last = self._last_measure = self._last_overview = -math.inf
        self._is_dark = self.has_motion = False
        self._recognitions = 0
        self._still: Grey | None = None
        self._moving = np.zeros((), bool)
        self._has_key_frame = False
        self._changed_shares: deque[float] = deque(maxlen=round(10 / MEASURE_PERIOD))
        # When a mostly black picture last showed something, unless it has been bright since.
        self._last_lights = -math.inf
        self._runs["blind"].patience = FIRST_LIGHTS if all(map(_is_black, greys)) else 0.0

    @property
    def ongoing(self) -> list[Fault]:
        """The faults that have lasted long enough and not yet ended, as far as they have come."""
        return [fault for run in self._runs.values() for fault in run.faults]

    @property
    def settled(self) -> float:
        """No fault that is not yet known will start before these seconds: at most half a second ago,
        while the picture is plainly alive."""
        pending = (run.start for run in self._runs.values() if run.start is not None and not run.faults)
        return min(pending, default=self._last)

    def step(self, seconds: float, measure: bytes) -> list[Fault]:
        """Takes a frame's `PictureMeter.measure`, and returns the faults that have just ended."""
        self._last = seconds
        if not measure:
            return []
        has_motion, is_predicted, detail, shading, samples, overview = PictureMeasure.from_bytes(measure)
        self.has_motion |= has_motion
        self._has_key_frame |= not is_predicted
        # The first measure of each period counts. The meter's seconds, and so its periods, begin elsewhere.
        if not is_due(self._last_measure, seconds, MEASURE_PERIOD):
            return []
        overview = overview if is_due(self._last_overview, seconds, OVERVIEW_PERIOD) else None
        self._last_measure, self._last_overview = (
            seconds,
            self._last_overview if overview is None else seconds,
        )
        is_empty, is_black = self._is_empty(detail, shading, overview), _is_black(samples)
        if overview is not None and not is_empty:
            levels = np.sort(overview, axis=None)
            low, high = levels[round(0.05 * (levels.size - 1))], levels[round(0.9 * (levels.size - 1))]
            self._is_dark = bool(high < DARK_LEVEL and high - low < DARK_RANGE)
            if not self._is_dark:
                self._views.see(overview)
        is_unlit = is_empty and is_black and seconds - self._last_lights < MAX_UNLIT
        ended = self._end_stillness(seconds, samples, is_empty)
        blind = self._runs["blind"]
        if not is_empty:
            if is_black or seconds - self._last_lights > MAX_GLARE:
                self._last_lights = seconds if is_black else -math.inf
            if is_black and blind.patience and blind.start is not None and not blind.faults:
                self._runs["dark"].start, self._runs["dark"].stop = blind.start, blind.stop
                blind.start, is_unlit = None, True
        if not (is_empty and is_black):
            blind.patience = 0.0
        holds: dict[Word, bool] = {
            "frozen": not is_empty,
            "blind": is_empty and not is_unlit,
            "dark": is_unlit or (not is_empty and (self._is_dark or self._views.is_unknown_night)),
            "moved": not is_empty and not self._is_dark and self._views.has_moved,
        }
        return ended + [
            fault for word, run in self._runs.items() for fault in run.update(seconds, holds[word])
        ]

    def finish(self) -> list[Fault]:
        """Ends and returns the ongoing faults, at the end or at a pause. The judge can go on afterwards."""
        ended = []
        if self._runs["blind"].start is not None:  # no lights came
            self._runs["blind"].patience = 0.0
        for run in self._runs.values():
            if run.start is not None:
                run.stop = self._last
                ended += run.faults
                run.earlier += run.stop - run.start
                run.start = None
        self._last = self._last_measure = self._last_overview = -math.inf
        return ended

    def _is_empty(self, detail: float, shading: float, overview: Grey | None) -> bool:
        """Whether the picture shows nothing of the scene."""
        usual = sorted(self._details)[len(self._details) // 4] if self._details else 0.0
        is_blank = detail < BLANK_DETAIL and shading < BLANK_SHADING
        if not (is_blank or detail < min(COVERED_DETAIL, COVERED_SHARE * usual)):
            self._recognitions = 0
            self._details.append(detail)
            return False
        if overview is not None:
            self._recognitions = self._recognitions + 1 if self._views.recognises(overview) else 0
        # Noise may resemble the scene once.
        return self._recognitions < 2

    def _end_stillness(self, seconds: float, samples: Grey, is_empty: bool) -> list[Fault]:
        """Ends the run of still pictures, unless this is one more."""
        run, has_key_frame, self._has_key_frame = self._runs["frozen"], self._has_key_frame, False
        if not is_empty and self._is_still(samples):
            run.patience *= not has_key_frame
            return []
        ended, shares = run.update(seconds, False), self._changed_shares
        if self._still is not None and not (has_key_frame or is_empty):
            shares.append(np.count_nonzero(samples != self._still) / samples.size)
        is_noisy = sum(share > NOISY_SHARE for share in shares) > len(shares) / 2
        run.patience = 0.0 if is_noisy else MAX_KEY_INTERVAL
        self._still, self._moving = samples, np.zeros(samples.shape, bool)
        return ended

    def _is_still(self, samples: Grey) -> bool:
        """Whether nothing but a clock has changed since the picture last did."""
        if self._still is None:
            return False
        change, middle = cv2.absdiff(samples, self._still), middle_rows(len(samples))
        self._moving |= change >= MOTION_CHANGE
        if self._moving[middle].any() or self._moving.mean() > MAX_CLOCK_SHARE:
            return False
        # Pixels at black or white show no noise, so a night scene is judged by its lit parts.
        is_lit = (self._still > BLACK + 2) & (self._still < 235) & ~self._moving
        return bool(is_lit.any() and change[is_lit].mean() < FROZEN_CHANGE)


def _is_black(grey: Grey) -> bool:
    """Whether most of it is."""
    return bool(2 * np.count_nonzero(grey < DARK_LEVEL) > grey.size)


def _grey(picture: Image) -> Grey:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8) if picture.ndim == 3 else picture
