"""The examples in the README and the manual run, and what the pages name exists."""

import dataclasses
import json
import re
import shutil
import socket
from contextlib import chdir, redirect_stdout
from io import StringIO

import cv2
import numpy as np
import pytest
import quickspot as qs
from doc_pages import PAGES, ROOT, Command, anchors_of, examples_of, prose_of
from doc_stand_ins import StandIns
from quickspot.cli import app, main
from quickspot.demo.run import FILES
from quickspot.model.settings import Method
from quickspot.study.plan import read_study

# Training is cut down to these, so the examples prove their calls and not their accuracy.
MOST = {"trees": 32, "rounds": 1, "positives": 300, "negatives": 600, "selectors": 4, "pool": 40}
MOST |= {"hard_negatives": 30, "objects": 8}
SMALLER = {
    "labelling.sampling.MAX_FRAMES": 20,
    "training.trees.box_regression.MAX_INPUTS": 300,
    "training.trees.box_regression.MIN_SAMPLES": 300,
}
# Of a video without labels, only so many frames are watched.
WATCHED = slice(60)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder that `quickspot demo` leaves, and what it prints. It is slow, so it runs only here."""
    with chdir(folder := tmp_path_factory.mktemp("demo")), redirect_stdout(StringIO()) as printed:
        assert main(["demo"]) == 0
    return folder / "quickspot-demo", printed.getvalue()


def make_quick_and_offline(monkeypatch):
    check, capture = Method.__post_init__, cv2.VideoCapture

    def cut_down(settings):
        check(settings)
        object.__setattr__(settings, "refit", False)
        for name in MOST.keys() & {field.name for field in dataclasses.fields(settings)}:
            object.__setattr__(settings, name, min(getattr(settings, name), MOST[name]))

    def first_and_last_run(path):
        study = read_study(path)
        return dataclasses.replace(study, seeds=study.seeds[:1], trials=(study.trials[0], study.trials[-1]))

    def files_only(source, *options):
        if isinstance(source, int) or "://" in str(source):
            pytest.fail(f"an example opens {source}, which is not a file")
        return capture(source, *options)

    for name, value in SMALLER.items():
        monkeypatch.setattr(f"quickspot.{name}", value)
    monkeypatch.setattr("quickspot.labelling.segments.watched", lambda *_: WATCHED)
    monkeypatch.setattr(Method, "__post_init__", cut_down)
    monkeypatch.setattr("quickspot.study.compare.read_study", first_and_last_run)
    monkeypatch.setattr(cv2, "VideoCapture", files_only)
    monkeypatch.setattr("quickspot.video.live.open_url", files_only)
    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "connect_ex")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("an example reaches for a host"))
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture
def run_examples(stand_ins, tmp_path, monkeypatch, request):
    """Runs a page's examples in order, in one folder and one namespace, as a reader would."""

    def run(text):
        examples = [example for example in examples_of(text) if example.text != "quickspot demo"]
        if any("quickspot-demo/" in example.text for example in examples):
            shutil.copytree(request.getfixturevalue("demo")[0], tmp_path / "quickspot-demo")
        make_quick_and_offline(monkeypatch)
        monkeypatch.chdir(tmp_path)
        namespace = {"__name__": "__main__", "qs": qs, "np": np, "cv2": cv2}
        for example in examples:
            if isinstance(example, Command):
                assert set(example.options) <= options_of(example.arguments[0]), example.text
            if not example.can_run:
                continue
            stand_ins.copy_files(example.text, tmp_path)
            if isinstance(example, Command):
                assert main(example.arguments) == 0, example.text
            else:
                namespace |= stand_ins.values(example.names - namespace.keys())
                exec(example.compiled, namespace)

    return run


def options_of(name):
    command = app if name.startswith("-") else app.commands[name]
    return {"--help", *(option for parameter in command.params for option in parameter.opts)}


@each_page
def test_the_examples_run(page, run_examples):
    run_examples(page.read_text(encoding="utf-8"))


def test_the_demo_finds_its_pedestrians_and_counts_by_class(demo):
    folder, printed = demo
    assert {path.name for path in folder.iterdir()} == set(FILES)
    assert json.loads((folder / "scores.json").read_text())["f"] > 0.85
    assert sum(1 for _ in qs.read_frames(folder / "annotated.mp4")) == 120
    assert "annotated.mp4" in printed and "report.html" in printed.splitlines()[-1]
    rows = [line.split()[2:] for line in printed.splitlines() if line.startswith(("west ", "east "))]
    for name in ("person", "car"):
        counted, true = np.array([row[1:] for row in rows if row[0] == name], int).T
        assert len(true) == 4 and abs(counted - true).sum() <= 0.15 * true.sum()
    assert (folder / "report.html").read_text(encoding="utf-8").count('class="counted"') > 60


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```\npip install . && .venv/bin/quickspot inspect nobody  # a remark\n```", AssertionError),
        ("```sh\nquickspot inspect \\\n  nobody\n```", AssertionError),
        ("```\nquickspot demo [--folder FOLDER]\n```", AssertionError),
        ("```python\nqs.load('person').find(image)\n```", AttributeError),
    ],
)
def test_a_stale_example_fails(run_examples, text, error):
    with pytest.raises(error):
        run_examples(text)


def test_few_examples_are_left_out():
    examples = [example for page in PAGES for example in examples_of(page.read_text(encoding="utf-8"))]
    assert sum(example.can_run for example in examples) > max(40, 0.8 * len(examples))


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    for target in re.findall(r"\]\(([^):]+)\)", prose_of(page)):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        assert not anchor or anchor in anchors_of(file), target


@each_page
def test_the_python_names_and_the_project_s_files_exist(page):
    text = page.read_text(encoding="utf-8")
    assert set(re.findall(r"\bqs\.(\w+)", text)) <= set(qs.__all__)
    paths = re.findall(r"\b(?:benches|scripts|rust|tests)/[\w/-]+\.\w+", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_api_page_lists_exactly_the_public_names():
    rows = re.findall(
        r"^\| `([\w.]+)", (ROOT / "docs/reference/api.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    public = []
    for name in qs.__all__:
        members = getattr(getattr(qs, name), "__all__", None)
        public += [f"{name}.{member}" for member in members] if members else [name]
    assert sorted(rows) == sorted(public)
