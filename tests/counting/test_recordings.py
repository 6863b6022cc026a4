"""Counting recordings as recorders really write them."""

import csv
import signal
import subprocess
import sys
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, picture, write_image
from quickspot.cli import main
from quickspot.counting.times import time_text

LINE = (80, 0, 80, 96)
GROUND = cv2.resize(np.random.default_rng(0).integers(30, 110, (12, 20, 3), np.uint8), (160, 96))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walk(frames=20, start=10, stop=150):
    """Crosses LINE halfway through."""
    places = np.linspace(start, stop, frames).astype(int)
    return [GROUND | picture([x - 10, 30, x + 10, 70], size=(160, 96)) for x in places]


def back():
    return walk(20, 150, 10)


def empty(frames):
    return list(GROUND + np.random.default_rng(frames).integers(0, 7, (frames, 96, 160, 1), np.uint8))


def video(name, images, times=None):
    """At 10 frames a second, or at these times."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with av.open(name, "w") as file:
        stream = file.add_stream("libx264", 10, {"preset": "ultrafast", "crf": "16", "threads": "1"})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.time_base = (
            160,
            96,
            Fraction(1, 1000),
        )
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts = round(1000 * (number / 10 if times is None else times[number]))
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return name


def count(source, **options):
    return qs.count(WhiteBoxFinder(), source, LINE, **options)


def seen(counts):
    return [(time_text(row.start), row.direction, row.count) for row in counts.rows if row.count]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate(name):
    times = [*np.arange(50) / 25, *2 + np.arange(40) / 5]
    counts = count(video(name, empty(50) + walk() + empty(20), times), every=3)
    assert seen(counts) == [("00:00:03", "right", 1)] and len(counts.rows) == 8 and not counts.gaps


def test_a_pause_inside_a_file_is_a_gap():
    counts = count(video("a.mp4", walk() + back(), [*np.arange(20) / 10, *122 + np.arange(20) / 10]), every=5)
    assert seen(counts) == [("00:00:00", "right", 1), ("00:02:00", "left", 1)] and len(counts.rows) == 4
    assert [(gap.start.seconds, gap.stop.seconds, gap.cause) for gap in counts.gaps] == [(2, 122, "paused")]


def test_clips_take_their_times_from_their_names():
    for name, images in (("070000", walk()), ("071500", back()), ("083000", walk())):
        video(f"day/door_20260504_{name}.mp4", images)
    counts = count("day", timezone="Europe/Berlin")
    assert [start[11:16] for start, *_ in seen(counts)] == ["07:00", "07:15", "08:30"]
    assert {(row.coverage, row.utc_offset.seconds) for row in counts.rows} == {(0.002, 7200)}


def test_hour_folders_are_in_utc_and_their_cameras_stay_apart():
    for name in ("13/door/59.58", "14/door/00.00", "14/yard/00.00"):
        video(f"2026-05-04/{name}.mp4", walk())
    rows = [row for row in count("2026-05-04", timezone="Europe/Berlin").rows if row.count]
    assert [(row.source[-4:], f"{row.start:%H:%M}") for row in rows] == [
        ("door", "15:45"),
        ("door", "16:00"),
        ("yard", "16:00"),
    ]
    assert {row.source[-4:] for row in count("2026-05-04", camera="yard").rows} == {"yard"}
    with pytest.raises(ValueError, match="no recording named gate"):
        count("2026-05-04", camera="gate")


def test_what_clips_share_counts_once():
    images = empty(20) + walk() + empty(20)
    video("clips/door-20260504134135.mp4", images[:40])
    for suffix in ("mp4", "mkv"):
        video(f"clips/door-20260504134137.{suffix}", images[20:])
    assert [number for *_, number in seen(count("clips"))] == [1]


def test_the_start_of_summer_time():
    counts = count(
        video("a.mp4", empty(40) + walk()), every=2, start="2026-03-29 01:59:58", timezone="Europe/Berlin"
    )
    assert [f"{row.start:%H:%M:%S}" for row in counts.rows[::2]] == ["01:59:58", "03:00:00", "03:00:02"]
    assert sum(row.count for row in counts.rows) == 1


@pytest.mark.parametrize(
    ("dead", "cause"), [([walk()[3]] * 220, "frozen"), ([0 * GROUND] * 220, "blind"), (empty(220), None)]
)
def test_a_frozen_or_black_picture_is_missing_video_and_a_quiet_scene_is_not(dead, cause):
    counts = count(video("a.mp4", walk() + dead + walk(), np.arange(260) / 5), every=10)
    assert [gap.cause for gap in counts.gaps] == [cause] * bool(cause) and len(seen(counts)) == 2
    middle = [row.doubt for row in counts.rows if 10 <= row.start.seconds < 40]
    assert middle == ([] if cause else [""] * 6)


def test_a_short_freeze_is_missing_video_and_one_who_stands_still_is_not():
    caught, rest = walk()[:6], walk()[6:]
    frozen = count(video("a.mp4", caught + caught[-1:] * 100 + empty(10) + walk()), every=3)
    assert [(gap.start.seconds, gap.stop.seconds, gap.cause) for gap in frozen.gaps] == [(0, 10, "frozen")]
    assert [row.start.seconds for row in frozen.rows[::2]] == [0, 9, 12]
    waiting = count(video("b.mp4", caught + caught[-1:] * 100 + rest), every=3)
    assert not waiting.gaps and seen(waiting) == [("00:00:09", "right", 1)]


def test_a_box_that_blinks_in_a_quiet_scene_is_no_freeze():
    class Blinking(WhiteBoxFinder):
        calls = 0

        def detect(self, image, **options):
            self.calls += 1
            return super().detect(image, **options)[: self.calls % 5]

    parked = video("a.mp4", walk()[3:4] * 120 + walk()[4:])
    assert not qs.count(Blinking(), parked, LINE).gaps


def test_a_short_file_that_is_frozen_throughout_gives_no_zeros_from_a_store_either():
    video("clips/1.mp4", [walk()[3]] * 30)
    qs.track(WhiteBoxFinder(), "clips", "survey.db")
    with pytest.raises(ValueError, match="nothing moves in clips"):
        qs.count("survey.db", lines=LINE)
    for name, images in (("clips/2.mp4", walk()), ("clips/3.mp4", walk()[-1:] * 10)):
        video(name, images)
        qs.track(WhiteBoxFinder(), "clips", "survey.db")
        assert len(seen(qs.count("survey.db", lines=LINE))) == 1


def test_a_black_picture_is_found_in_a_store_that_gets_one_short_clip_at_a_time():
    for number, images in enumerate([walk(), *[[0 * GROUND] * 20] * 4]):
        video(f"clips/{number}.mp4", images)
        qs.track(WhiteBoxFinder(), "clips", "survey.db")
    assert qs.count("survey.db", lines=LINE).gaps == count("clips").gaps != ()


def test_a_line_at_the_edge_gets_a_note(caplog):
    qs.count(WhiteBoxFinder(), video("a.mp4", walk()), {"door": (157, 0, 157, 96), "middle": LINE})
    assert "the line door is so near the right edge" in caplog.text and "middle" not in caplog.text


def test_photos_get_a_row_for_each_class_zeros_too(monkeypatch, capsys):
    class Sorter(WhiteBoxFinder):
        classes = ("left", "right")

        def detect(self, image, **options):
            found = super().detect(image, **options)
            sides = found.xyxy[:, 0] > 48
            return qs.Detections(
                found.xyxy, found.confidence, found.score, class_id=sides, class_names=self.classes
            )

    monkeypatch.setattr(qs, "load", lambda _: Sorter())
    write_image(Path("photos/a.png"), picture([2, 2, 12, 42], [20, 2, 30, 42], [60, 2, 70, 42]))
    write_image(Path("photos/b.png"), picture())
    assert main(["count", "sorter", "photos"]) == 0
    rows = [row.removeprefix(str(Path("photos/a"))[:-1]) for row in capsys.readouterr().out.splitlines()]
    assert rows == ["source,class,count", "a.png,left,2", "a.png,right,1", "b.png,left,0", "b.png,right,0"]
    assert (
        main(["count", "sorter", video("a.mp4", walk())]) == 1 and "needs a line" in capsys.readouterr().err
    )


class Camera(BaseHTTPRequestHandler):
    """One walk, and then nobody."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=b")
        self.end_headers()
        for number, image in enumerate(empty(10) + walk() + empty(500)):
            jpeg = cv2.imencode(".jpg", image)[1].tobytes()
            head = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            try:
                self.wfile.write(head + jpeg + b"\r\n")
            except OSError:
                return
            if number == 45:
                self.server.has_walked.set()
            time.sleep(0.06)

    def log_message(self, *_):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
def test_a_service_manager_can_stop_and_restart_a_live_count():
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, totals = f"http://me:s3cret@127.0.0.1:{server.server_port}/video", []
        code = (
            f"import quickspot as q, made_files as m; q.count(m.WhiteBoxFinder(), {url!r}, {LINE}, 'a.csv')"
        )
        for stop in (signal.SIGTERM, signal.SIGHUP):
            server.has_walked = threading.Event()
            reset = f"import signal; signal.signal({stop.value}, signal.SIG_DFL); "
            with subprocess.Popen(
                [sys.executable, "-c", reset + code], env={"PYTHONPATH": ":".join(sys.path)}
            ) as run:
                server.has_walked.wait(30)
                run.send_signal(stop)
            rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
            totals.append(sum(int(row["count"]) for row in rows))
        server.shutdown()
    assert totals == [1, 2] and len(rows) == 2 * len({row["start"] for row in rows})
    assert not any(b"s3cret" in path.read_bytes() for path in Path().iterdir())
