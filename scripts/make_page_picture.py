"""Makes docs/pictures/serving.jpg: the page, on a made-up day of the demo's street. Needs Chromium."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from playwright.sync_api import sync_playwright
from quickspot.demo.scenery import HEIGHT, WIDTH, street
from quickspot.demo.traffic import Car, Walker
from quickspot.tracking.spans import SEEN, Span
from quickspot.tracking.store import RecordingInfo, Store
from quickspot.tracking.tracks import Tracks

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from served import Served  # noqa: E402

SITE = """
every = "30min"
[cameras."High Street"]
lines.road = { ends = [430, 160, 430, 228], right = "to town", left = "from town" }
lines.pavement = { ends = [500, 240, 500, 360], right = "east", left = "west" }
zones."bus stop" = [[110, 240], [270, 240], [290, 320], [80, 320]]
"""
MIDNIGHT, HOUR, ARRIVALS, POINTS = 1777845600.0, 3600, 9000, 8


def made_up_day(random: np.random.Generator) -> Tracks:
    """Most go right in the morning, and left in the evening."""
    classes, seconds, boxes = [], [], []
    for number in range(ARRIVALS):
        is_car = number % 5 < 2
        actor = Car(random) if is_car else Walker(random)
        peak, spread = (13, 4) if random.random() < 0.6 else (8, 1) if actor.speed > 0 else (17.3, 1.2)
        x = np.linspace(0, WIDTH, POINTS)[:: 1 if actor.speed > 0 else -1]
        y = actor.y + np.cumsum(random.normal(0, 0.6 if is_car else 2.5, POINTS))
        classes.append(int(is_car))
        seconds.append(random.normal(peak, spread) % 23.9 * HOUR + abs(x - x[0]) / abs(10 * actor.speed))
        boxes.append(np.column_stack([x - 15, y - actor.height, x + 15, y]))
    points = np.concatenate(seconds), np.concatenate(boxes), np.ones(ARRIVALS * POINTS)
    return Tracks(np.arange(ARRIVALS) + 1, np.array(classes), POINTS * np.arange(ARRIVALS + 1), *points)


def write_day(folder: Path) -> Path:
    random = np.random.default_rng(0)
    info = RecordingInfo("High Street", ("person", "car"), MIDNIGHT, "Europe/Berlin", (WIDTH, HEIGHT))
    (folder / "site.toml").write_text(SITE)
    with Store(path := folder / "survey.db", writable=True) as store:
        store.put_recording(info)
        store.put_scene(info.name, cv2.imencode(".jpg", street(random))[1].tobytes())
        seen = [Span(0, 11 * HOUR, SEEN), Span(12 * HOUR, 24 * HOUR, SEEN)]
        store.put_spans(
            info.name, [*seen, Span(11 * HOUR, 12 * HOUR, "offline"), Span(HOUR, 3 * HOUR, "dark")]
        )
        store.put_tracks(info, made_up_day(random), Tracks.empty())
    return path


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        Served(write_day(Path(folder))) as served,
        sync_playwright() as driver,
    ):
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 935}, device_scale_factor=0.8)
        page.goto(served.url)
        page.wait_for_selector("body:not(.stale) #chart svg")
        page.wait_for_timeout(1000)
        page.screenshot(path=ROOT / "docs/pictures/serving.jpg", quality=78)
