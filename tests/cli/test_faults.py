"""Full disks and Ctrl-C."""

import csv
import json
import signal
import socket
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, moving_box, write_image, write_text, write_video
from quickspot.cli import main
from toy_data import QUICK, photos

resource = pytest.importorskip("resource", reason="a full disk is made with a POSIX limit")


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A module that is first imported on a full disk would leave half a .pyc file, which Python cannot load.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write_video(tmp_path / "clip.avi", 16)


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def lefts_in(path):
    text = Path(path).read_text()
    if path.endswith(".json"):
        return [record["bbox"][0] for record in json.loads(text)]
    assert text.endswith("\n")
    return [float(row["x1"]) for row in csv.DictReader(text.splitlines())]


def press_control_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_keeps_the_old_file_and_every_whole_frame(suffix, exists):
    output, done = f"found{suffix}", []
    if exists:
        Path(output).write_text("old")
    with pytest.raises(OSError, match=r"cannot write .*found"), disk_full_after(400):
        qs.detect_to_files(WhiteBoxFinder(), "clip.avi", output, on_frame=lambda frame, _: done.append(frame))
    rows = lefts_in(f"found.partial{suffix}" if exists else output)
    assert rows == [moving_box(frame.number)[0] for frame in done] != []
    assert not exists or Path(output).read_text() == "old"


def test_only_a_finished_run_replaces_earlier_outputs(caplog):
    def stop(frame, _):
        if frame.number == 2:
            raise KeyboardInterrupt

    outputs = [write_text(Path(name), "old") for name in ("found.csv", "drawn.avi", "found.partial.csv")]
    with pytest.raises(KeyboardInterrupt):
        qs.detect_to_files(WhiteBoxFinder(), "clip.avi", "found.csv", draw="drawn.avi", on_frame=stop)
    assert [path.read_text() for path in outputs] == ["old"] * 3
    assert "found.partial-2.csv" in caplog.text
    assert len(lefts_in("found.partial-2.csv")) == len(list(qs.read_frames("drawn.partial.avi"))) == 3

    before = set(Path().iterdir())
    qs.detect_to_files(WhiteBoxFinder(), "clip.avi", "found.csv", draw="drawn.avi")
    assert len(lefts_in("found.csv")) == len(list(qs.read_frames("drawn.avi"))) == 16
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("name", ["drawn.avi", "drawn.mp4", "drawn.mkv"])
def test_a_video_that_did_not_fit_is_an_error_and_costs_no_results(name):
    Path(name).write_text("old")
    with pytest.raises(OSError, match="cannot write"), disk_full_after(1200):
        qs.detect_to_files(WhiteBoxFinder(), "clip.avi", "found.csv", draw=name)
    assert Path(name).read_text() == "old"
    assert len(lefts_in("found.csv")) == 16
    assert {path.name for path in Path().iterdir()} == {"clip.avi", "found.csv", name}


@pytest.mark.parametrize("output", ["set/a.txt", "set/a.png", "set/classes.txt"])
def test_a_model_never_overwrites_a_file_of_its_data_set(output, capsys):
    write_image(Path("set/a.png"), np.zeros((40, 40), np.uint8))
    write_text(Path("set/a.txt"), "0 0.5 0.5 0.5 0.5")
    write_text(Path("set/classes.txt"), "car")
    assert main(["train", "set", "-o", output]) == 1
    assert "would overwrite an input" in capsys.readouterr().err


def test_training_reports_damaged_images_and_learns_from_the_rest(capsys):
    for index, photo in enumerate(photos(12).images):
        (x1, y1, x2, y2), file = photo.boxes[0], write_image(Path(f"set/{index}.jpg"), photo.source)
        row = f"0 {(x1 + x2) / 400} {(y1 + y2) / 300} {(x2 - x1) / 200} {(y2 - y1) / 150}"
        write_text(file.with_suffix(".txt"), row)
    Path("set/3.jpg").write_text("<html>Not found</html>")
    Path("set/7.jpg").write_bytes(Path("set/7.jpg").read_bytes()[:2000])
    assert (
        main(["train", "set", "-o", "flag.qs", *(f"--set={key}={value}" for key, value in QUICK.items())])
        == 1
    )
    errors = [line.split()[1] for line in capsys.readouterr().err.splitlines() if line.startswith("error:")]
    assert errors == ["set/3.jpg", "set/7.jpg"]
    assert len(qs.load("flag.qs").detect(photos(1).images[0].source)) == 1


@pytest.mark.parametrize("count", [1, 2])
def test_control_c_does_not_wait_for_a_large_image(flag_detector, monkeypatch, threads, count):
    released, finished = threading.Event(), threading.Event()

    def stuck(*_):
        press_control_c()
        released.wait(20)
        finished.set()

    threads(count)
    monkeypatch.setattr("quickspot.detection.boosted.BoostedEngine.start", lambda *_: stuck)
    with pytest.raises(KeyboardInterrupt):
        list(flag_detector.detect_many([np.zeros((3000, 4000), np.uint8)]))
    assert not finished.is_set()
    released.set()
    assert finished.wait(20)


def test_control_c_does_not_wait_for_a_silent_camera():
    with socket.create_server(("127.0.0.1", 0)) as server:
        held = []
        thread = threading.Thread(target=lambda: (held.append(server.accept()[0]), press_control_c()))
        thread.start()
        with pytest.raises(KeyboardInterrupt):
            next(qs.read_frames(f"rtsp://127.0.0.1:{server.getsockname()[1]}/live"))
        thread.join()
        with held[0] as connection:
            assert connection.recv(7) == b"OPTIONS"
            connection.settimeout(0.05)
            # The decoder has not hung up, so it is still waiting for its answer.
            with pytest.raises(TimeoutError):
                while connection.recv(4096):
                    pass
