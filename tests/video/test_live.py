import base64
import csv
import itertools
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import quickspot as qs
from feature_inputs import noise
from made_files import WhiteBoxFinder, moving_box, picture, white_boxes, write_video
from quickspot.base.flow import ESTIMATORS
from quickspot.datasets.results import read_results
from quickspot.labelling.footage import watch
from quickspot.model.camera import Camera
from quickspot.tracking.store import Store
from quickspot.video import live
from quickspot.video.batching import MAX_REST, Batching, decoded_ahead
from quickspot.video.connection import StreamConnection
from quickspot.video.container import Unreachable, open_url
from quickspot.video.frame import Frame
from quickspot.video.packet_queue import PacketQueue
from quickspot.video.source import address_checksum
from quickspot.video.sources import frames_of

PASSWORD = "s3cret-word"
PATIENCE = 20


class Handler(BaseHTTPRequestHandler):
    """Answers each GET with the server's next reply, and the last one for ever."""

    def do_GET(self):
        if not self.is_allowed():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        replies = self.server.replies
        with suppress(ConnectionError):
            (replies.pop(0) if len(replies) > 1 else replies[0])(self)

    def is_allowed(self):
        return (
            self.headers["Authorization"] == f"Basic {base64.b64encode(f'me:{PASSWORD}'.encode()).decode()}"
        )

    def start(self, kind, length=None):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *_):
        pass


def camera(numbers, pause=0):
    """Sends these frames, each with its box at its number, and hangs up."""

    def reply(handler):
        handler.start("multipart/x-mixed-replace; boundary=frame")
        for number in numbers:
            jpeg = cv2.imencode(".jpg", picture(moving_box(number), size=(480, 64)))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            handler.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(pause)

    return reply


def busy(handler):
    handler.send_error(503)


def file(content, length=None):
    def reply(handler):
        handler.start("video/mpeg", length)
        handler.wfile.write(content)

    return reply


@pytest.fixture
def serve(monkeypatch):
    """Starts a server on loopback with these replies, and gives its URL."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(live, "FIRST_WAIT", 0.02)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def start(*replies):
            server.replies = list(replies)
            return f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}/video?key={PASSWORD}"

        yield start
        server.shutdown()


@pytest.fixture
def lagging(monkeypatch):
    """Called with the first frame, makes its reader wait until the whole connection has been received."""
    has_ended, put = threading.Event(), PacketQueue.put

    def paced(queue, connection, clock, packet):
        put(queue, connection, clock, packet)
        if packet is None:
            has_ended.set()
        else:
            has_first.wait(PATIENCE)

    def wait():
        has_first.set()
        assert has_ended.wait(PATIENCE)

    has_first = threading.Event()
    monkeypatch.setattr(PacketQueue, "put", paced)
    return wait


def test_a_slow_reader_gets_the_newest_frame_and_the_one_before_it(serve, lagging):
    frames = frames_of([serve(camera(range(60)), busy)], slice(60), None, with_previous=True)
    assert next(frames).number == 0
    lagging()
    (last,) = frames
    assert (last.number, white_boxes(last.image)) == (59, [moving_box(59)])
    assert white_boxes(last.previous) == [moving_box(58)]


def test_a_motion_model_takes_flow_from_the_frame_that_was_dropped(
    serve, lagging, flag_detector, monkeypatch
):
    pairs = []

    def recorded(frame, previous):
        pairs.append(white_boxes(previous) + white_boxes(frame))
        return np.zeros((*frame.shape, 2), np.float32)

    monkeypatch.setitem(ESTIMATORS, "dis", recorded)
    model = replace(flag_detector.record.model, camera=Camera(480, 64, flow="dis"))
    detector = qs.Detector(flag_detector.record.with_model(model))
    for _ in qs.detect_sources(detector, serve(camera(range(40)), busy), frames=":40"):
        lagging()
    assert pairs == [[moving_box(0), moving_box(0)], [moving_box(38), moving_box(39)]]


def test_a_frame_that_was_not_picked_displaces_none_that_was(serve, lagging):
    frames = frames_of([serve(camera(range(25)), busy)], slice(0, None, 10), None)
    next(frames)
    lagging()
    assert next(frames).number == 20
    frames.close()
    assert "quickspot-receive" not in [thread.name for thread in threading.enumerate()]


def test_a_lost_stream_is_reconnected_with_back_off_and_counts_on(serve, caplog, tmp_path):
    url, output = serve(camera(range(10)), busy, busy, camera(range(10, 30))), tmp_path / "out.csv"
    written = []
    qs.detect_to_files(
        WhiteBoxFinder(),
        url,
        output,
        frames=":30",
        on_frame=lambda frame, _: written.append(
            read_results(output).xyxy[-1].tolist() == moving_box(frame.number)
        ),
    )
    assert all(written)
    assert read_results(output).xyxy[-1].tolist() == moving_box(29)
    assert [message.rpartition(": ")[2].rpartition(" was ")[2] for message in caplog.messages[:3]] == [
        "lost after 10 frames; trying again in 0.02 s",
        "Server returned 5XX Server Error reply; trying again in 0.04 s",
        "Server returned 5XX Server Error reply; trying again in 0.08 s",
    ]


def test_a_camera_is_counted_as_intervals_end_and_on_control_c(serve, tmp_path, monkeypatch):
    walking = camera((min(number // 2, 20 + number // 7 % 4) for number in itertools.count()), pause=0.03)
    output, before = tmp_path / "counts.csv", []

    class Stopped(WhiteBoxFinder):
        def detect(self, image, **options):
            if output.exists() and white_boxes(image) == [moving_box(20)]:
                before.append(output.read_text())
                raise KeyboardInterrupt
            return super().detect(image, **options)

    for name in ("GRACE_SECONDS", "JOINING_SECONDS"):
        monkeypatch.setattr(f"quickspot.counting.live.{name}", 0)
    monkeypatch.setattr("quickspot.tracking.pipeline.LIVE_SAVE_SECONDS", 0.2)
    with pytest.raises(KeyboardInterrupt):
        qs.count(Stopped(), serve(walking), (70, 0, 70, 64), output, every="1s", plot=tmp_path / "plot.png")
    text = output.read_text()
    rows = list(csv.DictReader(text.splitlines()))
    assert text.startswith(before[0]) and 3 <= len(before[0].splitlines()) < len(text.splitlines())
    assert [(row["direction"], row["count"]) for row in rows if row["count"] != "0"] == [("right", "1")]
    assert abs(datetime.fromisoformat(rows[0]["start"]) - datetime.now()) < timedelta(minutes=1)
    assert PASSWORD not in text and (tmp_path / "plot.png").exists()


def test_a_workbook_or_report_of_a_camera_needs_an_end(serve, tmp_path):
    url, line = serve(camera(itertools.cycle(range(20)), pause=0.01)), (70, 0, 70, 64)
    outputs = {"output": tmp_path / "out.xlsx", "report": tmp_path / "out.html"}
    for name, path in outputs.items():
        with pytest.raises(ValueError, match="cannot grow"):
            qs.count(WhiteBoxFinder(), url, line, **{name: path})
    qs.count(WhiteBoxFinder(), url, line, frames=":20", **outputs)
    assert all(path.stat().st_size for path in outputs.values())


def test_two_cameras_of_one_host_are_told_apart_and_neither_is_starved(serve):
    url, line = serve(camera(itertools.cycle(range(20)), pause=0.01)), (70, 0, 70, 64)
    rows = qs.count(WhiteBoxFinder(), [url, url + "2"], line, frames=":5").rows
    assert [source[-4:] for source in dict.fromkeys(row.source for row in rows)] == [" (1)", " (2)"]
    with pytest.raises(ValueError, match="one command for each camera"):
        qs.count(WhiteBoxFinder(), [url, url + "2"], line)


def test_a_jpeg_camera_that_sees_no_change_is_not_taken_for_a_file(serve):
    assert list(qs.read_frames(serve(camera([0] * 5)), ":15"))[-1].number == 14


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.ts"])
def test_a_served_file_ends_with_every_frame(serve, tmp_path, caplog, name):
    content = write_video(tmp_path / name, 15).read_bytes()
    url = serve(
        file(content, len(content)),
    )
    assert [frame.number for frame in qs.read_frames(url)] == list(range(15))
    assert not caplog.messages


def test_an_mp4_is_read_from_a_server_that_cannot_seek(serve, tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (320, 240))
    for seed in range(20):
        writer.write(noise(240, 320, 3, seed=seed))  # too much for the decoder's buffer
    writer.release()
    content = (tmp_path / "a.mp4").read_bytes()
    frames = list(qs.read_frames(serve(file(content, len(content)))))
    assert [frame.number for frame in frames] == list(range(20))
    assert frames[0].source.startswith("http://127.0.0.1:")
    with pytest.raises(OSError, match=r"cannot download the video at http://127.0.0.1:\d+: HTTPError"):
        list(qs.read_frames(serve(file(content, len(content)), busy)))


def test_a_file_served_like_a_stream_does_not_loop(serve, tmp_path, caplog):
    url = serve(file(write_video(tmp_path / "a.ts", 15).read_bytes()))
    assert list(qs.read_frames(url))[-1].number == 14
    assert "starts over" in caplog.messages[-1]


def test_a_download_that_breaks_off_is_reported(serve, tmp_path, caplog):
    content = write_video(tmp_path / "a.avi", 15).read_bytes()
    errors, url = [], serve(file(content[: len(content) * 2 // 3], len(content)))
    assert 3 < len(list(qs.read_frames(url, on_error=errors.append))) < 15
    assert ["is cut off" in str(error) for error in errors] == [True]


def test_a_password_is_in_no_output(serve, tmp_path, flag_detector):
    flag_detector.save(tmp_path / "flag.qs")
    url = serve(camera(range(4)))
    commands = [
        [
            "detect",
            "flag.qs",
            url,
            url.replace("me:", "you:"),
            "--frames",
            ":8",
            "--draw",
            "out/",
            "-o",
            "out.json",
        ],
        ["adapt", "flag.qs", url, "--frames", ":4", "-o", "adapted.qs"],
    ]
    script = f"from quickspot.cli import main; print([main(command) for command in {commands}])"
    run = subprocess.run(
        [sys.executable], input=script, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert run.stdout.endswith("[1, 0]\n")
    assert "was lost after 4 frames" in run.stderr
    assert "cannot open the stream at http://127.0.0.1:" in run.stderr
    assert PASSWORD not in run.stdout + run.stderr
    for path in tmp_path.rglob("*.*"):
        assert PASSWORD.encode() not in path.name.encode() + path.read_bytes()


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
@pytest.mark.parametrize("frames", [None, "::2", ":-1"])
def test_a_cut_off_file_gives_its_frames_and_then_an_error(tmp_path, name, frames):
    path = write_video(tmp_path / name, 15)
    path.write_bytes(path.read_bytes()[:-2500])
    errors = []
    assert 3 <= len(list(qs.read_frames(path, frames, on_error=errors.append))) < 15
    assert [f"{name} is cut off: it ends after" in str(error) for error in errors] == [True]
    assert len(list(qs.read_frames(path, ":3"))) == 3
    watch(path, frames, lambda *_: None, notes := [])
    assert "is cut off" in notes[0]


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mp4"])
def test_only_missing_bytes_make_a_file_cut_off(tmp_path, name):
    path = write_video(tmp_path / name)
    path.write_bytes(path.read_bytes() + b"a trailer")
    assert len(list(qs.read_frames(path))) == 10


def test_a_reader_that_cannot_even_decode_in_time_still_gets_frames(serve, lagging, monkeypatch):
    monkeypatch.setattr(live, "MAX_SKIPPING", 0.02)
    decode = StreamConnection.decode
    monkeypatch.setattr(StreamConnection, "decode", lambda *given: time.sleep(0.01) or decode(*given))
    frames = frames_of([serve(camera(range(30)), busy)], slice(30), None)
    next(frames)
    lagging()
    assert len(list(frames)) >= 5


def test_cameras_of_one_host_stay_apart_in_a_store_and_in_a_table(serve, tmp_path):
    url, store, table = serve(camera(range(9), 0.02)), tmp_path / "a.db", tmp_path / "a.csv"
    door, yard, door_again = f"{url}&channel=1", f"{url}&channel=2", f"{url}2&channel=1"
    for sources in (door, yard, door_again, [yard, door]):
        qs.track(WhiteBoxFinder(), sources, store, frames=":5")
    with Store(store) as opened:
        host = url.partition("@")[2].partition("/")[0]
        assert [info.name for info in opened.recordings()] == [f"http://{host}", f"http://{host} (2)"]
    for source in (door, door_again):
        qs.count(WhiteBoxFinder(), source, (20, 0, 20, 64), table, frames=":5")
    before = table.read_bytes()
    with pytest.raises(ValueError, match="another address on that host"):
        qs.count(WhiteBoxFinder(), yard, (20, 0, 20, 64), table, frames=":5")
    assert table.read_bytes() == before
    assert not any(PASSWORD.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:{secret}@nvr/Streaming/Channels/{camera}01",
        "rtsp://admin:a/{secret}?@nvr:554/cam/realmonitor?channel={camera}&subtype=0",
        "rtsp://nvr/user=admin_password={secret}_channel={camera}_stream=0.sdp",
        "rtsp://nvr/user=admin&password={secret}&channel={camera}&stream=0.sdp",
        "rtsp://nvr/pwd:{secret}/{camera}",
        "http://nvr/video.cgi?camera={camera}&loginuse=a@b.org&loginpas={secret}",
        "https://nvr/{camera}/live.m3u8?Expires={secret}&Signature=a/{secret}",
    ],
)
def test_an_address_s_checksum_depends_on_the_camera_and_not_on_its_secrets(url):
    by_camera = {address_checksum(url.format(camera=number, secret="a")) for number in range(64)}
    by_secret = {address_checksum(url.format(camera=1, secret=secret)) for secret in ("a", "b_2", "c@d")}
    assert (len(by_camera), len(by_secret)) == (64, 1)


def test_a_playlist_that_is_not_ready_is_waited_for(serve):
    url = serve(file(b"#EXT", 4)).replace("/video?", "/live.m3u8?")
    with pytest.raises(Unreachable, match="Invalid data"):
        open_url(url)
    with pytest.raises(ValueError, match="cannot open the stream"):
        open_url(url.replace("live.m3u8", "page"))


@pytest.mark.parametrize(
    ("size", "wait", "delay", "rests"),
    [(1000, 0.1, 0, [MAX_REST]), (40_000, 0.1, 0, []), (1000, 0, 0, []), (1000, 0.1, 1, [])],
    ids=["caught up", "large packets", "a backlog", "late"],
)
def test_a_reader_lets_packets_gather_only_while_that_is_harmless(monkeypatch, size, wait, delay, rests):
    now = itertools.count(step=wait)
    monkeypatch.setattr("quickspot.video.batching.time", SimpleNamespace(monotonic=lambda: next(now)))
    batching, clock = Batching(10), SimpleNamespace(is_settled=True, delay=delay)
    for _ in range(50):
        batching.rest(size, clock, SimpleNamespace(wait=(rested := []).append))
    assert rested == rests


@pytest.mark.parametrize(("seconds", "left"), [(0, [5, 2, 2, 2, 0, 0]), (1, [5, 4, 3, 2, 1, 0])])
def test_only_a_quick_consumer_has_frames_decoded_ahead(monkeypatch, seconds, left):
    now = itertools.count(step=seconds)
    monkeypatch.setattr("quickspot.video.batching.time", SimpleNamespace(monotonic=lambda: next(now)))
    packets, megapixel = list(range(6)), np.zeros((1000, 1000), np.uint8)
    frames = (Frame("camera", packets.pop(0), megapixel) for _ in range(6))
    given = [(frame.number, len(packets)) for frame in decoded_ahead(frames, packets)]
    assert given == list(enumerate(left))
