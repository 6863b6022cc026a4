import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, moving_box, write_coco, write_text, write_video
from quickspot.cli import main
from quickspot.demo.clip import write_clip
from toy_data import QUICK


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command beside a labelled clip, where the model `finder` exists: (code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    load = qs.load
    monkeypatch.setattr(qs, "load", lambda name: WhiteBoxFinder() if name == "finder" else load(name))
    write_video(Path("clip.avi"))
    write_coco(Path("truth.json"), {frame: [moving_box(frame)] for frame in range(10)})
    return lambda command: (main(command.split()), *capfd.readouterr())


def test_detect_then_evaluate(run):
    assert run("detect finder clip.avi -o out.csv --frames :5")[:2] == (0, "")
    figures = json.loads(run("evaluate truth.json out.csv --json")[1])
    assert (figures["objects"], figures["ap"], figures["eer"], figures["precision"]) == (10, 0.5, 0.5, 1)
    assert "average precision            1.000" in run("evaluate truth.json finder --source clip.avi")[1]


def test_one_bad_source_is_reported_and_the_rest_are_done(run):
    write_text(Path("bad.jpg"), "junk")
    code, rows, errors = run("detect finder bad.jpg absent.mp4 clip.avi")
    assert (code, len(rows.splitlines())) == (1, 11)
    assert [line.split()[1] for line in errors.splitlines()] == ["bad.jpg", "absent.mp4:"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("detct", "No such command"),
        ("detect finder", "Missing argument"),
        ("detect finder clip.avi --min-confidence high", "--min-confidence"),
        ("detect absent.qs clip.avi", "absent.qs"),
        ("detect truth.json clip.avi", "truth.json"),
        ("detect finder 100", "cannot open camera 100"),
        ("evaluate truth.json finder", "--source"),
        ("train truth.json --source clip.avi -o absent/model.qs", "its folder does not exist"),
        ("train truth.json --source clip.avi -o clip.avi", "overwrite an input"),
        ("train truth.json -o model.qs --set nonsense", "KEY=VALUE"),
        ("train truth.json -o model.qs --set nonsense=1", "nonsense"),
        ("train truth.json -o model.qs --rotate 5 --set rotate=9", "rotate is set twice"),
    ],
)
def test_an_error_is_one_line(run, command, cause):
    code, printed, errors = run(command)
    assert (code != 0, printed, len(errors.splitlines())) == (True, "", 1)
    assert cause in errors


@pytest.fixture
def server(tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            """Its log would show the URL's secrets, as the product must not."""

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_streams_secrets_stay_out_of_everything(run, server, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "48")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    good, bad = (f"http://me:secret@{server}/{name}?token=secret" for name in ("clip.avi", "absent.avi"))
    code, rows, errors = run(f"detect finder {good} {bad} --draw drawn --frames :3")
    assert (code, rows.splitlines()[3].split(",")[:2]) == (1, [f"http://{server}", "2"])
    assert f"cannot open the stream at http://{server}" in errors
    misplaced = run(f"detect {good} clip.avi")[2] + run(f"demo {good}")[2]
    assert "secret" not in rows + errors + misplaced + str(list(Path("drawn").iterdir()))


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "quickspot", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in done.stdout
    assert not {"cv2", "rich", "matplotlib", "jinja2"} & {
        line.rpartition("|")[2].strip() for line in done.stderr.splitlines()
    }


def test_importing_loads_no_more_than_the_core():
    code = "import sys, quickspot; print(*sorted(name for name in sys.modules if 'quickspot' in name))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["quickspot", "quickspot._core", "quickspot.base", "quickspot.base.runtime"]


def test_loading_a_model_and_detecting_need_no_opencv():
    code = "import sys, numpy, quickspot as qs; qs.load('street').detect(numpy.zeros((99, 99, 3), 'uint8'))"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert not {{'cv2', 'av'}} & set(sys.modules)"], check=True
    )


def test_every_public_name_loads():
    assert all(getattr(qs, name) for name in qs.__all__)
    assert not hasattr(qs, "trian")


def test_train_writes_a_model_and_ends_with_held_out_figures(run):
    write_clip(Path("street.mp4"), Path("street.json"), 24)
    quick = " ".join(f"--set {key}={value}" for key, value in QUICK.items())
    code, printed, messages = run(f"train street.json --source street.mp4 --frames ::2 -o model.qs {quick}")
    assert code == 0, messages
    assert "precision" in printed.splitlines()[-1]
    assert qs.load("model.qs").label == "person"
