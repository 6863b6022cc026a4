"""Live counting, on a made-up clock."""

import csv
import io
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from made_tracks import BERLIN, CLASSES, NOON, observed
from quickspot.counting.csv_tables import files_for
from quickspot.counting.lines import lines_of
from quickspot.counting.live import LiveTables
from quickspot.counting.rules import Rules
from quickspot.counting.zones import zones_of
from quickspot.tracking.pipeline import Pipeline
from quickspot.tracking.store import RecordingInfo

GATE = {"gate": (200, 0, 200, 200)}
TABLE, RECORD = Path("live.csv"), Path(".live.csv.live")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def traffic(now):
    """One crosses x = 200 at 2 s, and every 5 s after."""
    return [(100 + 50 * (now % 5), 100)] * (now % 5 < 4)


class Camera:
    def __init__(self, pipeline, now):
        self.pipeline, self.now = pipeline, now

    def run(self, until, scene=traffic):
        """With no `scene`, it is dead."""
        for now in np.arange(self.now, until - 0.01, 0.1).round(1).tolist():
            if scene:
                self.pipeline.step(observed(0, scene(now), unix_time=NOON + now))
            else:
                self.pipeline.tick(NOON + now)
            if self.pipeline.is_due:
                self.pipeline.save()
        self.now = until


@contextmanager
def counting(now, output=TABLE, is_killed=False, lines=GATE, zones=(), every=20):
    info = RecordingInfo("road", CLASSES, NOON + now, str(BERLIN))
    rules = Rules(lines_of(lines), zones_of(zones), every=every, labels=["car"])
    files, stream = ({}, output) if isinstance(output, io.StringIO) else (files_for(output, "counts"), None)
    with LiveTables(info, rules, "counts", files, stream) as tables:
        pipeline = Pipeline(tables.store, info, is_live=True)
        pipeline.on_save.append(lambda *_: tables.update(pipeline.settled, pipeline.has_finished))
        yield Camera(pipeline, now)
        if not is_killed:
            pipeline.finish()
            pipeline.save()


def table(path=TABLE):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def rightward(path=TABLE):
    rows = (row for row in table(path) if row["direction"] == "right" and row["line"] == "gate")
    return [(row["start"][-5:], int(row["count"]), round(float(row["coverage"]), 1)) for row in rows]


def gaps(path="live.csv.gaps.txt"):
    return [(row["start"][-5:], row["stop"][-5:], row["cause"]) for row in table(path)]


def test_intervals_close_by_the_clock_and_a_gap_is_written_as_it_happens(caplog):
    with counting(0) as camera:
        camera.run(30)
        assert not TABLE.exists()  # its tracks may yet be joined
        camera.run(47, None)
        assert rightward() == [("00:00", 4, 1), ("00:20", 2, 0.5)] and gaps() == [
            ("00:30", "00:46", "offline")
        ]
        camera.run(70, None)
        camera.run(80)
    assert rightward()[2:] == [("01:00", 2, 0.5)] and gaps() == [("00:30", "01:10", "offline")]
    assert caplog.text.count("no video from 2026-05-04 12:00:30 (offline)") == 1


@pytest.mark.parametrize("how", ["stopped", "killed", "without its record", "saved by an editor"])
def test_a_restart_ends_the_interrupted_interval_as_one_row(how):
    with counting(0, is_killed=how == "killed") as camera:
        camera.run(30.05)
    if how == "without its record":
        RECORD.unlink()
    if how == "saved by an editor":
        respelt = TABLE.read_bytes().replace(b"\n", b"\r\n").replace(b" 12:", b"T12:")
        TABLE.write_bytes(b"\xef\xbb\xbf" + respelt.rstrip())
    with counting(35) as camera:
        camera.run(50)
    assert rightward() == [("00:00", 4, 1), ("00:20", 3, pytest.approx(0.75, abs=0.06)), ("00:40", 2, 0.5)]
    if how in ("stopped", "killed"):
        assert gaps() == [("00:30", "00:35", "stopped")]


@pytest.mark.parametrize(
    "scene",
    [
        lambda now: [(50 * now - 900, 100), (50 * now - 896, 103)] * (20 < now < 24),
        lambda now: [(200 + 20 * (now - 22), 100)] * (17 < now < 21.3 or 22.7 < now < 26),
    ],
    ids=["seen as two boxes", "hidden on the line"],
)
def test_tracks_that_a_kill_left_unjoined_count_once(scene):
    with counting(0, is_killed=True) as camera:
        camera.run(27, scene)
    with counting(35) as camera:
        camera.run(40, lambda _: [])
    assert [count for _, count, _ in rightward()] == [0, 1]


def test_a_kill_during_a_write_is_mended_and_a_restart_days_later_keeps_the_rows():
    with counting(0) as camera:
        camera.run(30)
    TABLE.write_bytes(TABLE.read_bytes()[:-30])
    with counting(3 * 86400) as camera:
        camera.run(3 * 86400 + 10)
    assert rightward() == [("00:00", 4, 1), ("00:20", 2, 0.5), ("00:00", 2, 0.5)]


def test_the_backlog_that_a_stream_opens_with_counts_in_its_own_interval():
    with counting(21) as camera:
        camera.now = 10
        camera.run(30)
    assert rightward() == [("00:00", 2, 0.5), ("00:20", 2, 0.5)]


def test_a_table_may_be_moved_away_while_the_count_runs():
    with counting(0) as camera:
        camera.run(35)
        TABLE.rename("monday.csv")
        camera.run(50)
    assert rightward("monday.csv") == [("00:00", 4, 1)] and rightward() == [
        ("00:20", 4, 1),
        ("00:40", 2, 0.5),
    ]


def test_a_table_that_was_deleted_begins_anew():
    with counting(0) as camera:
        camera.run(10)
    TABLE.unlink()
    with counting(10, every=60) as camera:
        camera.run(15)
    assert rightward() == [("00:00", 1, 0.1)]


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"lines": {"door": GATE["gate"]}}, "lines"),
        ({"every": 60}, "intervals"),
        ({"every": 10}, "intervals"),
    ],
)
def test_a_table_of_other_rules_is_refused_and_left_untouched(change, what, has_record):
    with counting(0) as camera:
        camera.run(30)
    if not has_record:
        RECORD.unlink()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(ValueError, match=f"live.csv has other {what}"), counting(35, **change):
        pass
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_moved_line_other_columns_or_sorted_rows_are_refused():
    with counting(0) as camera:
        camera.run(5)
    with pytest.raises(ValueError, match="other lines"), counting(9, lines={"gate": (250, 0, 250, 200)}):
        pass
    header, *rows = TABLE.read_text().splitlines(keepends=True)
    TABLE.write_text("".join([header, *rows, *(row.replace("12:00:00", "11:00:00") for row in rows)]))
    with pytest.raises(ValueError, match="other rows at its end"), counting(9):
        pass
    TABLE.write_text(old := "source,start,line,direction,count\nroad,2026-05-04 12:00:00,gate,right,1\n")
    with pytest.raises(ValueError, match="other columns"), counting(9):
        pass
    assert TABLE.read_text() == old


def test_one_who_waits_on_the_line_while_the_interval_closes_counts_once():
    def waiting(now):
        return [(np.interp(now, [15, 18, 40, 43], [100, 203, 203, 300]), 100)] * (15 < now < 43)

    with counting(0) as camera:
        camera.run(70, waiting)
    assert [count for _, count, _ in rightward()] == [0, 1, 0, 0]


def test_a_track_that_is_broken_on_the_line_as_the_interval_closes_is_joined():
    def hidden(now):
        return [(200 + 20 * (now - 19), 100)] * (14 < now < 17.3 or 20.7 < now < 26)

    with counting(0) as camera:
        camera.run(50, hidden)
    assert [count for _, count, _ in rightward()] == [1, 0, 0]


def test_a_folder_gets_every_table_and_a_restart_splits_no_row():
    layout = {
        "lines": GATE | {"b": (250, 0, 250, 200)},
        "zones": {"z": (150, 50, 250, 50, 250, 150, 150, 150)},
    }
    Path("out").mkdir()
    for start, stop in ((0, 30), (35, 200)):
        with counting(start, "out", **layout) as camera:
            camera.run(stop)
    by_interval = [4, 3] + [4] * 8
    assert [count for _, count, _ in rightward("out/counts.csv")] == by_interval
    assert [int(row["count"]) for row in table("out/turns.csv")[1::4]] == by_interval
    assert [int(row["entries"]) for row in table("out/zones.csv")] == by_interval
    assert len({row["track"] for row in table("out/visits.csv")}) == len(table("out/visits.csv")) == 39
    assert len(table("out/events.csv")) == 2 * 39 and gaps("out/gaps.csv") == [("00:30", "00:35", "stopped")]


def test_printed_rows_come_once_and_old_tracks_are_dropped():
    with counting(0, printed := io.StringIO()) as camera:
        camera.run(305)
        assert camera.pipeline.store.track_count() < 25
    TABLE.write_text(printed.getvalue())
    assert [count for _, count, _ in rightward()] == [4] * 15 + [1]


def test_too_few_frames_for_the_speed_are_a_doubt():
    with counting(0) as camera:
        camera.run(20)
        for now in np.arange(20, 40, 0.8).tolist():
            camera.pipeline.step(observed(0, traffic(now), unix_time=NOON + now))
        camera.now = 40.1
    assert [row["doubt"] for row in table()[::2]][:2] == ["", "slow"]
