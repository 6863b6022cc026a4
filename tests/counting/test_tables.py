"""The tables, from made-up tracks."""

import csv
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import quickspot as qs
from made_files import write_text
from made_tracks import BERLIN, NOON, rightward, store_of, tracks_of
from quickspot.cli import main
from quickspot.counting.clock import Clock
from quickspot.counting.counts import tabulate
from quickspot.counting.lines import lines_of
from quickspot.counting.rules import Rules
from quickspot.counting.zones import zones_of
from quickspot.tracking.tracks import MOTION

GATE = {"gate": (200, 0, 200, 200)}
ZONE = {"box": (150, 50, 250, 50, 250, 150, 150, 150)}
SITE = """
timezone = "Asia/Tokyo"
every = "30s"
[cameras.road]
lines.gate = { ends = [200, 0, 200, 200], right = "in", left = "out" }
lines.exit = { ends = [280, 0, 280, 200] }
zones.box = [[150, 50], [250, 50], [250, 150], [150, 150]]
ground = [[0, 0, 0, 0], [400, 0, 40, 0], [400, 200, 40, 20], [0, 200, 0, 20]]
"""


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def count(tracks, spans=((0, 60, "seen"),), start=None, lines=GATE, **options):
    Path("survey.db").unlink(missing_ok=True)
    store_of(tracks, spans, "survey.db", start).close()
    return qs.count("survey.db", lines=lines, **options)


def read(path, **options):
    return list(csv.reader(Path(path).read_text().splitlines(), **options))


def test_there_is_a_row_for_each_class_and_a_label_picks_some():
    tracks = tracks_of(rightward(5), rightward(8), rightward(9), classes=[0, 1, 1])
    rows = [(row.direction, row.class_name, row.count) for row in count(tracks).rows]
    assert rows == [("right", "car", 1), ("right", "bus", 2), ("left", "car", 0), ("left", "bus", 0)]
    buses = count(tracks, label="bus")
    assert [row.count for row in buses.rows] == [2, 0] and [event.track for event in buses.events] == [2, 3]
    with pytest.raises(ValueError, match="no class 'tram'; the classes are car, bus"):
        count(tracks, label=["bus", "tram"])


def test_missing_video_lowers_the_coverage_and_is_never_a_zero(caplog):
    spans = [(0, 15, "seen"), (30, 70, "seen"), (18, 20, "damaged"), (45, 60, "frozen"), (60, 62, "dark")]
    counts = count(tracks_of(rightward(5)), [*spans, (65, 69, "dark")], every=10, label="car")
    assert [(row.start.seconds, row.coverage, row.is_partial, row.doubt) for row in counts.rows[::2]] == [
        (0, 1, False, ""),
        (10, 0.5, True, ""),
        (30, 1, False, ""),
        (40, 0.5, True, "frozen"),
        (60, 1, False, "dark"),
    ]
    assert [(gap.start.seconds, gap.stop.seconds, gap.cause) for gap in counts.gaps] == [
        (15, 18, "paused"),
        (18, 20, "damaged"),
        (20, 30, "paused"),
        (45, 60, "frozen"),
    ]
    assert caplog.text.count("marked `dark`, the first at 00:01:00") == 1 and "1 more gap" in caplog.text


def test_motion_that_no_track_explains_marks_its_line_and_interval(caplog):
    shadows = [rightward(at + 0.1, y=110) for at in (3, 5, 7)]
    missed = [rightward(at, y=190) for at in (23, 25, 45)]
    tracks = tracks_of(*map(rightward, (3, 5, 7)), *shadows, *missed, classes=[0] * 3 + [MOTION] * 6)
    counts = count(tracks, lines=GATE | {"far": (350, 0, 350, 200)}, every=20, label="car")
    assert [(row.start.seconds, row.line) for row in counts.rows[::2] if row.doubt] == [(20, "gate")]
    assert counts.totals["gate", "right"] == len(counts.events) == 3
    assert caplog.text.count("unexplained") == 1 and "--teacher" in caplog.text


@pytest.mark.parametrize(
    ("xs", "doubt"),
    [([180, 220], "unexplained"), ([190, 210], ""), ([100, 230, 110], "unexplained")],
    ids=["travels", "flickers in place", "comes back"],
)
def test_only_motion_that_travels_across_a_line_raises_a_doubt(xs, doubt):
    paths = [[(at + step, x, 100) for step, x in enumerate(xs)] for at in (5, 15, 25)]
    assert {row.doubt for row in count(tracks_of(*paths, classes=[MOTION] * 3)).rows} == {doubt}


def starts(zone, start, hours, every):
    clock = Clock(datetime.fromisoformat(start).replace(tzinfo=zone).timestamp(), zone, every)
    edges = clock.edges(0, 3600 * hours - 1)
    return [f"{time:%d %H:%M}" for time in clock.times(edges[:-1])], (np.diff(edges) / 3600).tolist()


def test_intervals_follow_the_clock_through_its_changes():
    assert starts(BERLIN, "2026-10-25 01:00", 4, 3600) == (
        [f"25 0{hour}:00" for hour in (1, 2, 2, 3)],
        [1] * 4,
    )
    assert starts(BERLIN, "2026-10-24 12:00", 48, 86400) == (
        ["24 00:00", "25 00:00", "26 00:00"],
        [24, 25, 24],
    )
    assert starts(BERLIN, "2026-03-29 01:00", 3, 7200) == (["29 00:00", "29 03:00", "29 04:00"], [2, 1, 2])
    assert starts(ZoneInfo("America/Santiago"), "2026-09-05 12:00", 24, 86400) == (
        ["05 00:00", "06 01:00"],
        [24, 23],
    )
    assert starts(ZoneInfo("Asia/Kathmandu"), "2026-05-04 06:30", 1, 3600) == (
        ["04 06:00", "04 07:00"],
        [1, 1],
    )


def test_a_repeated_hour_is_told_apart_by_its_offset():
    start = datetime(2026, 10, 25, 2, tzinfo=BERLIN).timestamp()
    count(tracks_of(rightward(5), rightward(3605)), [(0, 7200, "seen")], start, every="1h", output="out.csv")
    assert [(row[1], row[4], row[8]) for row in read("out.csv")[1::4]] == [
        ("2026-10-25 02:00:00", "1", "+02:00"),
        ("2026-10-25 02:00:00", "1", "+01:00"),
    ]
    [row, *_] = qs.count("survey.db", lines=GATE, timezone="America/New_York").rows
    assert (row.start, row.utc_offset) == (datetime(2026, 10, 24, 20), timedelta(hours=-4))


def test_clips_decades_apart_cost_no_time():
    counts = count(tracks_of(rightward(1)), [(0, 2, "seen"), (1.7e9, 1.7e9 + 2, "seen")], 86400.0, every=1)
    assert [row.start.year for row in counts.rows[::4]] == [1970, 1970, 2023, 2023]


def test_turns_are_a_tracks_first_and_last_lines():
    lines = {"west": (50, 0, 50, 200), "middle": (200, 0, 200, 200), "east": (350, 0, 350, 200)}
    through, back = [(1, 10, 100), (25, 390, 100)], [(30, 10, 100), (32, 100, 100), (34, 10, 100)]
    counts = count(tracks_of(through, back, rightward(9), rightward(19)), lines=lines, every=20, label="car")
    made = [(turn.start.seconds, turn.from_line, turn.to_line, turn.count) for turn in counts.turns]
    assert [turn for turn in made if turn[-1]] == [(0, "west", "east", 1), (20, "west", "west", 1)]
    assert len(made) == 3 * 9 and counts.one_line_share == 0.75


def test_a_zones_figures_are_over_the_usable_video():
    def standing(start, stop):
        return [(start, 200, 100), (stop, 200, 100)]

    tracks = tracks_of(standing(2, 25), standing(4, 6), standing(6, 7), standing(32, 50))
    spans = [(0, 60, "seen"), (35, 45, "frozen")]
    counts = count(tracks, spans, lines=(), zones=ZONE, every=20, label="car", output="out.csv")
    assert [row[4:] for row in read("out.csv")[1:]] == [
        ["3", "1.05", "2", "8.67"],
        ["1", "0.5333", "1", "3"],
        ["1", "0.3333", "1", "5"],
    ]
    assert [visit.dwell_seconds for visit in counts.visits] == [23, 2, 1, 3, 5]


def test_a_site_gives_names_zones_speeds_and_the_clock(capsys):
    store_of(
        tracks_of(rightward(5.5), [(40, 230, 100), (42, 130, 100)]), path="survey.db", start=NOON
    ).close()
    write_text(Path("site.toml"), SITE)
    assert main(["count", "survey.db", "--site", "site.toml", "--label", "car", "-o", "results/"]) == 0
    said = capsys.readouterr().err
    assert "from gate to exit: 1\n50% of the tracks that crossed a line crossed only one" in said
    tables = {path.stem: path.read_text().splitlines() for path in Path("results").iterdir()}
    assert tables.pop("counts")[:2] == [
        "source,start,line,direction,count,class,coverage,doubt,utc_offset",
        "road,2026-05-04 19:00:00,gate,in,1,car,1,,+09:00",
    ]
    assert tables.pop("turns")[:3:2] == [
        "source,start,from,to,class,count",
        "road,2026-05-04 19:00:00,gate,exit,car,1",
    ]
    assert tables == {
        "events": [
            "source,time,seconds,track,class,line,direction,speed_kmh",
            "road,2026-05-04 19:00:05,5.5,1,car,gate,in,36",
            "road,2026-05-04 19:00:06,6.3,1,car,exit,right,36",
            "road,2026-05-04 19:00:40,40.6,2,car,gate,out,18",
        ],
        "zones": [
            "source,start,zone,class,entries,mean_occupancy,peak_occupancy,mean_dwell_seconds",
            "road,2026-05-04 19:00:00,box,car,1,0.0333,1,1",
            "road,2026-05-04 19:00:30,box,car,1,0.0533,1,1.6",
        ],
        "visits": [
            "source,track,class,zone,entered,left,dwell_seconds",
            "road,1,car,box,2026-05-04 19:00:05,2026-05-04 19:00:06,1",
            "road,2,car,box,2026-05-04 19:00:40,2026-05-04 19:00:41,1.6",
        ],
        "gaps": ["source,start,stop,cause"],
    }


@pytest.mark.parametrize("separator", ",;\t")
def test_names_stay_text_whatever_separator_a_spreadsheet_expects(separator):
    names = ["=1+1", "a;=1+1", "b\t@SUM(1)", 'c;"=1"', "d\n-1", "e,=1"]
    lines = {name: (150 + index, 0, 150 + index, 200) for index, name in enumerate(names)}
    count(tracks_of(rightward(5)), lines=lines, zones={"+z;-1": ZONE["box"]}, output="results")
    for path in Path("results").iterdir():
        with path.open(newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_a_range_of_time_gives_the_rows_that_the_whole_gives():
    paths = [rightward(at) for at in range(3, 600, 7)] + [[(50, 200, 100), (500, 210, 100)]]
    store = store_of(tracks_of(*paths), [(0, 250, "seen"), (280, 600, "seen")], start=NOON)
    rules = Rules(lines_of(GATE | {"b": (250, 0, 250, 200)}), zones_of(ZONE), every=60)
    whole, part = tabulate(store, rules), tabulate(store, rules, since=NOON + 130, until=NOON + 300)
    for name in ("counts", "turns", "zones"):
        assert list(part.table(name)) == [row for row in whole.table(name) if row.start.minute in (2, 3, 4)]
    assert list(part.events) == [event for event in whole.events if 120 <= event.seconds < 300]
    assert part.gaps == whole.gaps


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "needs a line or a zone"),
        ("--line 200,0,200,200 --draw a.mp4", "--draw needs the video"),
        ("--line 200,0,200,200 --start 2026-05-04", "--start needs the video"),
        ("--line 200,0,200,200 road.mp4", "with no sources"),
        ("--line 200,0,200,200 --camera door", "no recording named door, only road"),
        ("--line 500,0,500,200", "outside the frame of road, which is 400x200"),
        ("--zone z=500,0,600,0,600,99", "the zone z is outside the frame"),
        ("--zone z=0,0,60,0,60,99 --zone z=0,0,70,0,70,99", "the zone z is given twice"),
        ("--line 200,0,200,200 --timezone Mars", "not a time zone"),
    ],
)
def test_a_mistake_with_a_store_is_named(arguments, cause, capsys):
    store_of(tracks_of(rightward(5)), path="survey.db").close()
    assert main(["count", "survey.db", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err
