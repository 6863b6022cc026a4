"""Reading the site file, and rewriting its geometry."""

import re
import tomllib

import numpy as np
import pytest
from quickspot.counting.lines import line_of, lines_of
from quickspot.counting.secret import Secret
from quickspot.counting.site import read_site
from quickspot.counting.site_writer import write_geometry
from quickspot.counting.zones import zone_of

SITE = """\
timezone = "Europe/Berlin"  # the shop
every = "15min"
mqtt = "mqtt://user:hunter2@127.0.0.1:1883"

[cameras.door]  # over the till
source = "rtsp://admin:${DOOR_PASSWORD}@camera/live"
model = "door.qs"
# drawn in May
lines.entrance = { ends = [200, 0, 200, 576], right = "in", left = "out" }  # the mat
lines.aisle = [0, 300, 400, 300]
zones.queue = [[300, 200], [500, 200], [500, 400], [300, 400]]
ground = [[0, 0, 0, 0], [100, 0, 5, 0], [100, 100, 5, 5], [0, 100, 0, 5]]

[cameras.yard]  # behind
source = "clips/yard"
model = "person"
"""
HEADINGS = """\
[cameras.door]  # over the till
[cameras.door.lines.entrance]  # the mat
ends = [200, 0, 200, 576]
right = "in"
left = "out"
[cameras.yard]  # behind
[cameras.door.zones]
queue = [300, 200, 500, 200, 500, 400]
"""
DOTTED = """\
cameras.door.lines.entrance.ends = [200, 0, 200, 576]  # the mat
cameras.door.lines.entrance.left = 'out'
cameras.yard.model = 'person'
"""
INLINE = "[cameras]\ndoor = { lines = { entrance = [200, 0, 200, 576] } }  # the mat\nyard = {}\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "site.toml").write_bytes(text.encode())
        return tmp_path / "site.toml"

    return save


@pytest.mark.parametrize("text", [SITE, "\ufeff" + SITE.replace("\n", "\r\n")], ids=["plain", "notepad"])
def test_a_site_is_typed_data(saved, tmp_path, text):
    site = read_site(saved(text))
    door, yard = site.camera("door"), site.camera("yard")
    assert (str(site.timezone), site.every) == ("Europe/Berlin", 900)
    assert [line.directions for line in door.lines] == [("in", "out"), ("down", "up")]
    assert door.zones[0].corners[1] == (500, 200)
    assert door.ground.metres(np.array([[50.0, 20]]), (640, 480))[0] == pytest.approx([2.5, 1])
    assert (door.model, yard.model) == (str(tmp_path / "door.qs"), "person")
    assert yard.source.reveal() == str(tmp_path / "clips/yard")
    with pytest.raises(ValueError, match=r"door, yard.*--camera"):
        site.camera()
    with pytest.raises(ValueError, match="no camera 'gate'"):
        site.camera("gate")
    assert read_site(saved("[cameras.door]\nsource = 0")).camera().source.reveal() == "0"


def test_passwords_are_expanded_late_and_never_shown(saved, monkeypatch):
    monkeypatch.delenv("DOOR_PASSWORD", raising=False)
    site = read_site(saved(SITE))
    source = site.camera("door").source
    with pytest.raises(ValueError, match="DOOR_PASSWORD is not set"):
        source.reveal()
    monkeypatch.setenv("DOOR_PASSWORD", "hunter2/#@")
    assert source.reveal() == "rtsp://admin:hunter2%2F%23%40@camera/live"
    assert "hunter2" not in f"{site} {site!r} {source} {site.mqtt}"
    monkeypatch.setenv("URL", "rtsp://a:b@camera/live")
    assert (Secret("${URL}").reveal(), str(Secret("${URL}"))) == ("rtsp://a:b@camera/live", "${URL}")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("Europe/Berlin", "Berlin", "timezone: .*Europe/Berlin"),
        ('"15min"', '"often"', "every: "),
        ('"15min"', "true", "every: it must be text"),
        ("mqtt://user", "user", "mqtt: give"),
        (':1883"', ":1883", "line 3.*in mqtt"),
        ('"door.qs"', '"C:\\models\\door.qs"', "in model.*single quotes"),
        ("model =", "modle =", "cameras.door.modle: .*did you mean model"),
        ('model = "person"', 'every = "1h"', "cameras.yard.every: .*top of the file"),
        ("[cameras.yard]", "[camera.yard]", "camera: .*did you mean cameras"),
        ("${DOOR_PASSWORD}", "hunter2${", "cameras.door.source: "),
        ("ends = [200, 0, 200, 576], ", "", "lines.entrance.ends: it is missing"),
        ("200, 0, 200, 576", "200, 0, 200", "lines.entrance.ends: "),
        ("200, 0, 200, 576", "200, 0, 200, nan", "lines.entrance: "),
        ('right = "in"', 'up = "in"', "lines.entrance: .*right and left, not up"),
        ('right = "in"', 'right = "out"', "lines.entrance: .*different names"),
        ('right = "in"', "right = 1", "lines.entrance.right: "),
        ("[500, 200], [500, 400], ", "", "zones.queue: "),
        ("[500, 200]", "[500]", "zones.queue: "),
        ("[100, 100, 5, 5]", "[50, 0, 2.5, 0]", "cameras.door.ground: .*plane"),
        ("[100, 100, 5, 5]", "[100, 100, 5,5, 5]", "cameras.door.ground: "),
        ('model = "person"', 'calibration = "none.xml"', "cameras.yard.calibration: .*no such file"),
        (SITE, "", "cameras: there must be one"),
    ],
)
def test_a_wrong_file_names_the_key(saved, right, wrong, message):
    with pytest.raises(ValueError, match=f"site.toml.*{message}") as raised:
        read_site(saved(SITE.replace(right, wrong)))
    assert "hunter2" not in str(raised.value)


def test_a_calibration_needs_its_unit(saved, tmp_path):
    (tmp_path / "lens.json").write_text(
        '{"K": [500, 0, 320, 0, 500, 240, 0, 0, 1], "rvec": [3.14159265, 0, 0], "tvec": [0, 0, 5000]}'
    )
    text = "[cameras.top]\ncalibration = 'lens.json'\n"
    with pytest.raises(ValueError, match=r"calibration_unit: .*5,000.00 m above"):
        read_site(saved(text))
    ground = read_site(saved(text + "calibration_unit = 'mm'")).camera().ground
    assert ground.metres(np.array([[420.0, 240]]), (640, 480))[0] == pytest.approx([1, 0], abs=1e-6)


@pytest.mark.parametrize(
    "text", [SITE, HEADINGS, DOTTED, INLINE], ids=["usual", "headings", "dotted", "inline"]
)
def test_geometry_is_rewritten_and_the_rest_kept(saved, text):
    def the_rest(path):
        content = tomllib.loads(path.read_text("utf-8"))
        for camera in content["cameras"].values():
            camera.pop("lines", None), camera.pop("zones", None)
        return content

    path = saved(text)
    before, door = the_rest(path), read_site(path).camera("door")
    write_geometry(path, "door", door.lines, door.zones)
    assert path.read_text("utf-8") == text

    lines = [line_of("entrance", (0, 9.5, 90, 9), {"up": "in"}), line_of('Tür "2".b', (5, 0, 5, 90))]
    zones = [zone_of(name, [(0, 0), (90, 0), (90, 90.5)]) for name in ("till", "shelf")]
    for name, geometry in (
        ("door", (lines, zones)),
        ("yard", (lines, zones)),
        ("door", ([], [])),
        ("door", (lines, [])),
    ):
        write_geometry(path, name, *geometry)
        camera = read_site(path).camera(name)
        assert (set(camera.lines), set(camera.zones), the_rest(path)) == (*map(set, geometry), before)
        if name == "yard":
            assert {*re.findall("#.*", path.read_text("utf-8"))} == {*re.findall("#.*", text)}


def test_a_refused_change_leaves_the_file(saved):
    path, line = saved(SITE), line_of("a", (0, 0, 9, 9))
    for camera, lines in (("gate", [line]), ("door", [line, line])):
        with pytest.raises(ValueError, match=r"no camera|twice"):
            write_geometry(path, camera, lines, [])
    assert [file.read_text() for file in path.parent.iterdir()] == [SITE]


def test_a_line_can_be_added_by_hand_after_the_first_was_saved(saved):
    site = saved('[cameras.door]\nmodel = "person"\n')
    write_geometry(site, "door", lines_of({"the mat": (1, 0, 1, 9), "sill": (5, 0, 5, 9)}), [])
    site.write_text(site.read_text() + "lines.step = [9, 0, 9, 9]\n")
    assert [line.name for line in read_site(site).camera("door").lines] == ["the mat", "sill", "step"]
