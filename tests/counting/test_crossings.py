import numpy as np
import pytest
from hypothesis import given
from made_tracks import SIZE, tracks_of
from quickspot.counting.crossings import crossings_of
from quickspot.counting.doubts import edge_too_near
from quickspot.counting.lines import line_of
from quickspot.counting.zones import visits_of, zone_of, zones_of
from quickspot.tracking import thinning
from random_inputs import generators
from reference import counting as reference

MIDDLE = (100, 0, 100, 200)
SQUARE = zone_of("square", (100, 50, 200, 50, 200, 150, 100, 150))


def wandering(random, count=6, steps=40, stride=8):
    feet = random.uniform(70, 130, (count, 1, 2)) + random.normal(0, stride, (count, steps, 2)).cumsum(1)
    seconds = random.uniform(0.05, 0.2, (count, steps, 1)).cumsum(1)
    return tracks_of(*(path[: random.integers(3, steps)] for path in np.dstack([seconds, feet])))


def each(tracks):
    return (tracks[index : index + 1] for index in range(len(tracks)))


def along(xs, y=100):
    """At 10 frames a second, as the pipeline stores it."""
    return thinning.compact(tracks_of([(step / 10, x, y) for step, x in enumerate(xs)]))


def ways(tracks):
    found = np.sort(crossings_of(tracks, [MIDDLE]), order="seconds")
    return ["right" if is_forward else "left" for is_forward in found["is_forward"]]


@given(random=generators)
def test_crossings_equal_the_references(random):
    tracks, lines = wandering(random), [MIDDLE, *map(tuple, random.uniform(40, 160, (4, 4)).tolist())]
    expected = [
        (track.ids[0], number, *crossing)
        for track in each(tracks)
        for number, line in enumerate(lines)
        for crossing in reference.crossings(track.seconds, track.xyxy, line)
    ]
    found = crossings_of(tracks, lines)[["track", "line", "is_forward", "seconds"]].tolist()
    np.testing.assert_allclose(sorted(found), sorted(expected), atol=1e-3)


@given(random=generators)
def test_smoothing_equals_the_reference_and_thinning_stays_close_to_it(random):
    tracks = wandering(random, stride=2)
    smooth = thinning.smoothed(tracks)
    expected = [
        reference.smoothed(one.seconds, one.xyxy, thinning.SMOOTHING_SECONDS, 6) for one in each(tracks)
    ]
    np.testing.assert_allclose(smooth.xyxy, np.concatenate(expected), atol=1e-3)
    thin = thinning.thinned(smooth)
    assert len(thin.seconds) < 0.7 * len(smooth.seconds)
    assert abs(thin.boxes_at(smooth.owner, smooth.seconds) - smooth.xyxy).max() <= 20 * 0.0401


@pytest.mark.parametrize(("reach", "going_back"), [(4, []), (12, ["right", "left"])])
def test_one_who_lingers_on_the_line_counts_once(reach, going_back):
    arrive, sway = [*range(40, 100, 4)], [100 + reach * np.sin(step / 3) for step in range(600)]
    assert ways(along([*arrive, *sway, *range(100, 160, 4)])) == ["right"]
    assert ways(along([*arrive, *sway, *arrive[::-1]])) == going_back


def test_one_who_crosses_and_comes_back_counts_each_way():
    assert ways(along(100 - 50 * np.cos(np.arange(75) / 12))) == ["right", "left"]


def test_going_around_the_end_of_a_line_or_starting_on_it_is_no_crossing():
    assert ways(along(range(40, 160, 4), y=215)) == ways(along([99.5, 104, 108, 112, 116])) == []


@given(random=generators)
def test_the_time_in_a_zone_equals_the_references(random):
    """With boxes so small that nothing is jitter, and a zone with a dent."""
    corners = [(60, 60), (140, 70), (100, 100), (150, 140), (70, 130)]
    path = wandering(random, count=3, steps=12, stride=25)
    paths = (np.column_stack([one.seconds, one.feet.clip(1, 199)]) for one in each(path))
    tracks = tracks_of(*paths, size=(1e-3, 1e-3))
    visits = visits_of(tracks, [zone_of("dented", corners)], SIZE)
    found = np.bincount(visits["track"] - 1, visits["left"] - visits["entered"], 3)
    expected = [reference.seconds_inside(one.seconds, one.xyxy, corners) for one in each(tracks)]
    np.testing.assert_allclose(found, expected, atol=0.01)


def stays(tracks, zone=SQUARE):
    return np.round(visits_of(tracks, [zone], SIZE)[["entered", "left"]].tolist(), 1).tolist()


def test_swaying_on_a_zones_border_is_no_visit_and_ends_none():
    sway = [100 + 3 * np.sin(step / 3) for step in range(200)]
    assert stays(along([*range(40, 100, 4), *sway, *range(96, 40, -4)])) == []
    assert len(stays(along([*range(160, 100, -4), *sway, *range(104, 160, 4)]))) == 1
    assert stays(tracks_of([(0, 50, 100), (2, 250, 100), (4, 50, 100)])) == [[0.5, 1.5], [2.5, 3.5]]


def test_a_path_through_corners_or_a_narrow_zone_is_one_visit():
    assert stays(tracks_of([(0, 75, 25), (1, 100, 50), (6, 225, 175)])) == [[1, 5]]
    assert stays(tracks_of([(0, 50, 100), (1, 150, 100)]), zone_of("", "90,0,93,0,93,200,90,200")) == [
        [0.4, 0.4]
    ]


@pytest.mark.parametrize(("seconds", "y", "visits"), [(0.3, 210, 0), (0.3, 190, 1), (0.8, 210, 1)])
def test_a_glimpse_from_under_the_camera_is_no_visit(seconds, y, visits):
    glimpse = tracks_of([(5, 150, y), (5 + seconds, 160, y)])
    assert len(stays(glimpse, zone_of("all", "0,0,399,0,399,199,0,199"))) == visits


def test_a_side_on_the_frames_edge_takes_in_feet_beyond_it():
    cut_off = tracks_of([(0, 150, 210), (5, 160, 199.9)])
    assert stays(cut_off, zone_of("all", "0,0,399,0,399,199,0,199")) == [[0, 5]]
    through = tracks_of([(2, 10, 100), (21, 390, 100)])  # its box, 20 px wide, takes a second to come and go
    assert stays(through, zone_of("all", "0,0,399,0,399,199,0,199")) == [[1, 22]]
    assert stays(through, zone_of("right", "200,0,399,0,399,199,200,199")) == [[11.5, 22]]
    assert stays(cut_off, zone_of("most", "0,0,399,0,399,190,0,190")) == []


@pytest.mark.parametrize(
    ("zone", "cause"),
    [
        ("a=1,2,3,4", "3 to 200 corners"),
        ("a=0,0,9,0,9,9,5", "3 to 200 corners"),
        ("a=0,0,9,0,9,nan", "3 to 200 corners"),
        ("a=0,0,1,0,1,1", "not shares of the frame"),
        ("a=0,0,50,0,0,50,50,50", "sides of the zone a cross"),
    ],
)
def test_a_wrong_zone_is_named(zone, cause):
    with pytest.raises(ValueError, match=cause):
        zones_of(zone)


def test_a_zone_may_be_given_in_any_form():
    corners = ((0, 0), (9, 0), (9, 9))
    forms = ["z=(0,0) (9,0) (9,9) (0,0)", {"z": np.array(corners)}, {"z": [0, 0, 9, 0, 9, 9]}, corners]
    assert [zone.corners for form in forms for zone in zones_of(form)] == [corners] * 4


@pytest.mark.parametrize(
    ("ends", "edge"),
    [
        ((8, 0, 8, 200), "left"),
        ((395, 0, 393, 200), "right"),
        ((0, 30, 400, 30), "top"),
        ((0, 197, 400, 197), "bottom"),
        ((30, 0, 30, 200), None),
        ((0, 30, 400, 120), None),
    ],
)
def test_a_line_with_no_room_beyond_it_is_found(ends, edge):
    assert edge_too_near(line_of("", ends), SIZE, along(range(20, 380, 4))) == edge
