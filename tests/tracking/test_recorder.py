import numpy as np
import pytest
from quickspot.tracking import tracklet
from quickspot.tracking.recorder import TrackRecorder
from quickspot.tracking.tracks import Tracks
from toy_tracks import CLASSES, frame


def recorded(frames, look_ahead=True, take_every=1, frame_size=None):
    recorder, parts = TrackRecorder(look_ahead=look_ahead), []
    recorder.frame_size = frame_size
    for number, found in enumerate(frames):
        recorder.update(found, number / 10)
        if number % take_every == 0:
            parts.append(recorder.take_finished())
    recorder.finish()
    return Tracks.concatenate([*parts, recorder.take_finished()])


def ends(tracks):
    """Each track's first and last x."""
    return sorted(tracks.feet[np.column_stack([tracks.starts[:-1], tracks.starts[1:] - 1]), 0].tolist())


def behind_a_kiosk(*walkers, **options):
    """Each walker is x at the start, and pixels a frame. They are hidden for three seconds."""
    shown = [abs(number - 50) > 15 for number in range(101)]
    return [frame(*[(x + n * step, 100) for x, step in walkers] * shown[n], **options) for n in range(101)]


@pytest.mark.parametrize("look_ahead", [False, True])
def test_a_track_has_all_its_boxes_from_the_first(look_ahead):
    frames = [frame((4 * n, 100), label="car" if n % 3 else "truck") for n in range(20)]
    tracks = recorded(frames, look_ahead)
    assert (tracks.ids.tolist(), CLASSES[tracks.class_id[0]]) == ([1], "car")
    np.testing.assert_array_equal(tracks.xyxy, np.concatenate([found.xyxy for found in frames]))
    np.testing.assert_allclose(tracks.seconds, np.arange(20) / 10)


def test_a_few_near_whole_boxes_name_a_track_against_many_that_are_far_or_cut():
    heights = 20 * 1.05 ** np.arange(40)
    labels = ["car"] * 24 + ["truck"] * 10 + ["car"] * 6
    frames = [frame((200, 2 * h), size=(h, h), label=label) for h, label in zip(heights, labels, strict=True)]
    voted = [recorded(frames, frame_size=(400, rows)).class_id.tolist() for rows in (215, 400)]
    assert voted == [[CLASSES.index("truck")], [CLASSES.index("car")]]


@pytest.mark.parametrize(("ends_at_gaps", "gap", "count"), [(False, 4, 1), (True, 4, 2), (True, 8, 1)])
def test_a_track_outlasts_a_moment_unseen_unless_it_is_short_and_ends_at_gaps(ends_at_gaps, gap, count):
    recorder = TrackRecorder(ends_at_gaps=ends_at_gaps)
    for n in range(20):
        recorder.update(frame(*[(4 * n, 100)] * (not gap <= n < gap + 4)), n / 10)
    recorder.finish()
    assert len(recorder.take_finished()) == count


def test_only_look_ahead_joins_across_a_long_gap():
    frames = behind_a_kiosk((0, 4))
    assert ends(recorded(frames, look_ahead=False)) == [[0, 136], [264, 400]]
    tracks = recorded(frames)
    assert (tracks.ids.tolist(), ends(tracks)) == ([1], [[0, 400]])


def test_two_who_pass_while_hidden_keep_their_ways():
    assert ends(recorded(behind_a_kiosk((0, 2), (200, -2)))) == [[0, 200], [200, 0]]


@pytest.mark.parametrize("other", [{"label": "car"}, {"size": (50, 125)}])
def test_a_track_is_not_joined_to_another_kind_or_size(other):
    assert len(recorded(behind_a_kiosk((0, 4))[:50] + behind_a_kiosk((0, 4), **other)[50:])) == 2


def test_one_who_leaves_is_not_joined_to_one_who_enters():
    leaving = [frame((x, 100)) for x in range(0, 200, 4)]
    assert len(recorded([*leaving, *[frame()] * 25, *leaving[::-1]])) == 2


@pytest.mark.parametrize(("width", "count"), [(200, 2), (400, 1)])
def test_a_turn_while_unseen_is_believed_only_inside_the_frame(width, count):
    leaving = [frame((x, 100)) for x in range(100, 196, 2)]
    frames = [*leaving, *[frame()] * 10, *leaving[::-1]]
    assert len(recorded(frames, frame_size=(width, 300))) == count


def test_a_track_of_a_head_goes_on_as_that_of_the_body():
    head = [frame((x, 60), size=(12, 24)) for x in range(0, 20, 2)]
    assert ends(recorded(head + [frame((x, 100), size=(24, 64)) for x in range(20, 80, 2)])) == [[0, 78]]


def test_a_stray_box_does_not_prolong_a_track_and_a_sure_piece_does():
    start = [*(frame((4 * n, 100)) for n in range(30)), *[frame()] * 20]
    assert ends(recorded([*start, frame((200, 100), confidence=0.04)])) == [[0, 116]]
    assert ends(recorded([*start, frame((200, 100)), frame((204, 100))])) == [[0, 204]]


def test_nothing_is_joined_across_a_pause():
    recorder = TrackRecorder(look_ahead=True)
    for number in (*range(35), *range(65, 100)):
        recorder.update(frame((4 * number, 100)), number / 10)
    recorder.finish()
    assert len(recorder.take_finished()) == 2


@pytest.mark.parametrize("look_ahead", [False, True])
def test_a_fast_car_in_three_frames_is_a_track(look_ahead):
    frames = [frame((x, 100), size=(90, 40), label="car") for x in (0, 100, 200)]
    assert ends(recorded([*frames, frame()], look_ahead)) == [[0, 200]]


@pytest.mark.parametrize("step", [4, 30, 60])
def test_a_car_that_is_hidden_for_half_a_second_is_one_track(step):
    frames = [frame(*[(n * step, 100)] * (not 6 <= n < 11), size=(60, 40), label="car") for n in range(17)]
    assert ends(recorded(frames)) == [[0, 16 * step]]


def test_a_cab_that_is_seen_before_its_lorry_is_no_second_track():
    cab, lorry = (50, 50), (130, 60)
    frames = [frame((x + 50, 100), size=cab, label="car") for x in range(0, 50, 10)]
    frames += [frame((x + 50, 100), (x, 100), size=[cab, lorry], label="car") for x in range(50, 250, 10)]
    frames += [frame((x, 100), size=lorry, label="truck") for x in range(250, 300, 10)]
    assert ends(recorded(frames)) == [[50, 290]]


def test_two_who_walk_side_by_side_are_two():
    assert len(recorded([frame((x, 100), (x + 11, 103)) for x in range(0, 300, 4)])) == 2


def test_a_post_does_not_prolong_the_track_of_one_who_stopped_there():
    frames = [frame((x, 100)) for x in np.linspace(4, 0, 40).cumsum()]
    tracks = recorded(frames + [frame((80, 100), confidence=0.1)] * 600)
    assert len(tracks) == 1
    assert tracks.last[0] < 15


def crowd(seconds):
    random = np.random.default_rng(0)
    starts, rows = random.uniform(-8, seconds, seconds), random.uniform(50, 400, seconds)
    for now in np.arange(0, seconds, 0.1):
        x = 40 * (now - starts)
        is_seen = (x > 0) & (x < 320) & (abs(x - 160) > 45) & (random.random(len(x)) < 0.9)
        yield frame(*np.column_stack([x, rows])[is_seen])


def test_the_tracks_do_not_depend_on_when_they_are_taken():
    often, once = recorded(crowd(40)), recorded(crowd(40), take_every=1000)
    assert len(set(often.ids)) == len(often) > 20
    for part in ("ids", "starts", "seconds", "xyxy"):
        np.testing.assert_array_equal(getattr(often, part), getattr(once, part))


def test_tracks_are_held_only_for_seconds():
    recorder, taken = TrackRecorder(look_ahead=True), 0
    for number, found in enumerate(crowd(60)):
        recorder.update(found, number / 10)
        taken += len(recorder.take_finished())
    assert taken > 30
    assert recorder.unfinished().last.min() > 60 - 12


@pytest.mark.parametrize("look_ahead", [False, True])
def test_a_track_that_stands_for_long_keeps_its_path_in_few_points(look_ahead, monkeypatch):
    monkeypatch.setattr(tracklet, "MAX_POINTS", 128)
    places = np.concatenate([np.linspace(4, 0, 40), np.zeros(1500), np.linspace(0, 4, 40)]).cumsum()
    tracks = recorded([frame(*[(x, 100)] * (n % 100 < 95)) for n, x in enumerate(places)], look_ahead)
    assert len(tracks) == 1
    assert len(tracks.seconds) <= 128
    boxes = tracks.boxes_at(np.zeros(len(places), int), np.arange(len(places)) / 10)
    np.testing.assert_allclose(boxes[:, 0] + 10, places, atol=1)
