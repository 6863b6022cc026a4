"""Frozen, blind, dark and moved pictures are told from quiet, faint and knocked ones."""

from io import BytesIO
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from quickspot.video.health import PictureJudge, PictureMeter

RATE = 4


def scene(seed=0):
    blocks = np.random.default_rng(seed).integers(60, 200, (15, 24), np.uint8)
    return cv2.GaussianBlur(cv2.resize(blocks, (160, 96), interpolation=cv2.INTER_NEAREST), (0, 0), 1)


def filmed(picture, seconds, gain=1.0, offset=0.0, noise=2):
    grain = np.random.default_rng(seconds).normal(0, noise, (196, 160))
    lit = 16 + (picture - 16.0) * gain + offset
    return [(lit + grain[(37 * n) % 100 :][:96]).clip(0, 255).astype(np.uint8) for n in range(RATE * seconds)]


def with_clock(frames):
    return [cv2.putText(f.copy(), f"12:{n // RATE:04}", (2, 9), 0, 0.3, 255) for n, f in enumerate(frames)]


def compressed(frames, crf, key_seconds=5):
    """The pictures, and the number of key frames up to each."""
    buffer = BytesIO()
    with av.open(buffer, "w", "mp4") as file:
        options = {"crf": str(crf), "g": str(key_seconds * RATE), "preset": "veryfast"}
        stream = file.add_stream("libx264", RATE, options, width=160, height=96)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        file.mux(stream.encode())
    with av.open(BytesIO(buffer.getvalue())) as file:
        decoded = list(file.decode(video=0))
    return [frame.to_ndarray()[:96] for frame in decoded], np.cumsum([f.key_frame for f in decoded]).tolist()


def faults(frames, keys=None, reference=None, chunk=None, meter_ahead=0):
    judge, found = PictureJudge(reference), []
    for number, frame in enumerate(frames):
        if number % (chunk or len(frames)) == 0:
            meter = PictureMeter()
        measure = meter.measure(frame, number / RATE + meter_ahead, keys and keys[number])
        found += judge.step(number / RATE, measure)
    return [(word, start, stop) for start, stop, word in found + judge.finish()]


def between(middle):
    """After 12 s of the scene, and before 12 more."""
    return filmed(scene(), 12) + middle + filmed(scene(), 12)


def about(word, start, stop, slack=0.5):
    return [(word, pytest.approx(start, abs=slack), pytest.approx(stop, abs=slack))]


@pytest.mark.parametrize("captioned", [list, with_clock])
def test_a_frozen_picture_is_missing(captioned):
    frames = captioned(between(filmed(scene(), 1)[:1] * 45 * RATE))
    assert faults(frames) == about("frozen", 12, 57)
    assert faults(*compressed(frames, 20)) == about("frozen", 14, 55, slack=4)
    assert faults(frames, chunk=7) == faults(frames)


def test_the_meter_s_clock_need_not_be_the_judge_s():
    assert faults(filmed(scene(), 40), meter_ahead=0.26) == []
    frozen = between(filmed(scene(), 1)[:1] * 45 * RATE)
    assert faults(frozen, meter_ahead=0.26) == about("frozen", 12, 57)


def test_a_noisy_picture_needs_no_key_frame_to_show_that_it_froze():
    frames = between(filmed(scene(), 1)[:1] * 45 * RATE)
    assert faults(frames, [1] * len(frames)) == about("frozen", 12, 57)


@pytest.mark.parametrize("key_seconds", [5, 47])
def test_repeats_between_key_frames_are_a_quiet_scene(key_seconds):
    frames, keys = compressed(filmed(scene(), 100), 32, key_seconds)
    assert np.mean([np.array_equal(a, b) for a, b in pairwise(frames)]) > 0.5
    assert faults(frames, keys) == []
    assert bool(faults(frames)) == (key_seconds > 30)


def test_noise_is_no_motion():
    meter, judge = PictureMeter(), PictureJudge()
    for number, grain in enumerate(np.random.default_rng(0).integers(0, 24, (60, 96, 96), np.uint8)):
        judge.step(number / 10, meter.measure(scene()[:, :96] + grain, number / 10))
    assert not judge.has_motion


def test_motion_without_noise_is_not_frozen():
    frames = [cv2.circle(scene(), (n % 160, 50), 4, 255, -1) for n in range(40 * RATE)]
    assert faults(frames) == []


@pytest.mark.parametrize("captioned", [list, with_clock])
@pytest.mark.parametrize(
    "cover",
    [
        filmed(scene(), 40, gain=0, noise=0),
        filmed(scene(), 40, gain=0, offset=90, noise=4),
        filmed(np.tile(np.linspace(30, 120, 160), (96, 1)), 40),
    ],
    ids=["black", "grey", "shaded"],
)
def test_a_black_or_covered_picture_is_blind_and_nothing_else(cover, captioned):
    assert faults(captioned(between(cover))) == about("blind", 12, 52)


def test_bare_ground_is_not_blind():
    ground = np.tile(np.linspace(90, 110, 160), (96, 1))
    assert faults(filmed(ground, 20)) == []


def test_night_with_lamps_is_no_missing_video():
    night = cv2.circle(np.full((96, 160), 16, np.uint8), (60, 40), 9, 150, -1)
    frames = [np.maximum(frame, 16) for frame in filmed(cv2.GaussianBlur(night, (0, 0), 2), 40, offset=-4)]
    assert [word for word, *_ in faults(frames)] == ["dark"]


def test_an_unlit_road_between_headlights_is_dark_until_none_has_come_for_long(monkeypatch):
    black = filmed(scene(), 20, gain=0, noise=1)
    car = [cv2.circle(frame.copy(), (10 * n, 50), 6, 250, -1) for n, frame in enumerate(black[:16])]
    road = (black + car) * 2 + black * 2
    assert faults(road) == about("dark", 0, 88)
    monkeypatch.setattr("quickspot.video.health.MAX_UNLIT", 25)
    assert sorted(faults(road)) == about("blind", 73, 88, slack=1) + about("dark", 0, 72, slack=1)


@pytest.mark.parametrize(
    "reference", [None, cv2.cvtColor(cv2.resize(scene(), (480, 288)), cv2.COLOR_GRAY2BGR)]
)
def test_doubts(reference):
    def after(*change, **light):
        return faults(between(filmed(*change, 40, **light)), None, reference)

    assert after(scene(), gain=0.25) == after(scene(), gain=0.35, offset=110) == []
    assert after(np.roll(scene(), 5, axis=1)) == []
    assert after(scene(), gain=0.04) == about("dark", 12, 52, slack=3)
    assert after(np.roll(scene(), 24, axis=1)) == after(scene(1)) == about("moved", 14, 54, slack=3)


def test_a_model_of_another_scene_is_doubted_at_once():
    assert faults(filmed(scene(), 40), None, scene(1)) == about("moved", 0, 40)
    assert faults(filmed(scene(), 40), None, [scene(1), scene()]) == []
    assert faults(filmed(scene(), 40, gain=0.3), None, scene(1)) == about("dark", 0, 40)


def test_a_fault_is_known_while_it_lasts_and_goes_on_after_a_pause():
    meter, judge, black = PictureMeter(), PictureJudge(), np.zeros((96, 160), np.uint8)

    def show(frame, *times):
        for seconds in times:
            judge.step(seconds, meter.measure(frame, seconds))

    show(scene(), 0)
    assert not judge.has_motion
    show(black, 1, 2, 3)
    assert (judge.ongoing, judge.settled, judge.has_motion) == ([], 1, True)
    show(black, 7)
    assert (judge.ongoing, judge.settled) == ([(1, 7, "blind")], 7)
    assert judge.finish() == [(1, 7, "blind")]
    show(black, 100, 101)
    assert judge.finish() == [(100, 101, "blind")]
