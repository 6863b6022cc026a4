"""Draws the manual's JPEG pictures from the folder that `quickspot demo` wrote. Needs Chromium.

make_page_picture.py draws that of the service's page.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import quickspot as qs
from playwright.sync_api import sync_playwright
from quickspot.demo.traffic import Pen

PICTURES = Path(__file__).parents[1] / "docs/pictures"
LINES = {"west": (200, 160, 200, 360), "east": (440, 160, 440, 360)}
FRAME = 159
PARTS = ("nut", "washer", "bolt")


def save(name: str, image: np.ndarray) -> None:
    cv2.imwrite(str(PICTURES / f"{name}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 82])


def counting(demo: Path, scratch: Path) -> None:
    detector, video = qs.load(demo / "camera.qs"), demo / "street.mp4"
    qs.count(detector, video, LINES, frames=slice(FRAME), draw=scratch / "drawn.mp4")
    save("counting", next(qs.read_frames(scratch / "drawn.mp4", "-1:")).image)
    qs.count(demo / "survey.db", lines=LINES, preview=scratch / "preview.png")
    save("preview", cv2.imread(str(scratch / "preview.png")))
    sheet = qs.sample_sheet(qs.find_movers(video, frames=":150"))
    save("samples", sheet[: sheet.shape[1] // 6])


def report(demo: Path, scratch: Path) -> None:
    qs.count(demo / "survey.db", lines=LINES, report=scratch / "report.html")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 900}, device_scale_factor=0.9)
        page.goto((scratch / "report.html").as_uri())
        for name, part in (
            ("turns", "h2:text('Turns') + div"),
            ("slit-scan", "h2:text('Slit-scans') ~ * svg"),
        ):
            page.locator(part).last.screenshot(path=PICTURES / f"{name}.jpg", quality=82)


def draw_part(bench: np.ndarray, kind: str, centre: np.ndarray, random: np.random.Generator) -> list[float]:
    """Returns its box."""
    size, metal = random.uniform(20, 27), (random.uniform(175, 225),) * 3
    pen, dark = Pen(bench, tuple(centre), size, 1), (45, 55, 65)
    if kind == "bolt":
        pen.shape([(-0.32, -1.3), (0.32, -1.3), (0.32, 1), (-0.32, 1)], metal)
        pen.shape([(-0.8, 0.75), (0.8, 0.75), (0.8, 1.3), (-0.8, 1.3)], metal)
        for y in np.arange(-1.2, 0.4, 0.2):
            pen.stroke([(-0.3, y), (0.3, y + 0.1)], 0.04, dark)
    else:
        angles = np.linspace(0, 2 * np.pi, 7 if kind == "nut" else 40) + random.uniform(0, 1)
        pen.shape(list(zip(np.cos(angles), np.sin(angles), strict=True)), metal)
        pen.oval(0, 0, 0.45, 0.45, dark)
    half = size * np.array((0.8, 1.3) if kind == "bolt" else (1, 1))
    return [*(centre - half), *(centre + half)]


def bench_photo(random: np.random.Generator) -> qs.LabelledImage:
    grain = cv2.resize(random.normal(0, 9, (80, 6)), (640, 240), interpolation=cv2.INTER_CUBIC)
    bench = (grain[..., None] + (70, 100, 130)).clip(0, 255).astype(np.uint8)
    places = np.array([(x, y) for x in range(60, 640, 128) for y in (70, 175)]) + random.uniform(
        -14, 14, (10, 2)
    )
    kinds = random.integers(len(PARTS), size=len(places))
    boxes = [draw_part(bench, PARTS[kind], place, random) for kind, place in zip(kinds, places, strict=True)]
    return qs.LabelledImage(bench, np.array(boxes), class_id=kinds)


def parts() -> None:
    random = np.random.default_rng(0)
    detector = qs.train(qs.Dataset([bench_photo(random) for _ in range(40)], classes=PARTS))
    print(detector.held_out.objects, detector.held_out.images, detector.held_out)
    photo = bench_photo(random).source
    save("parts", qs.draw(photo, detector.detect(photo)))


if __name__ == "__main__":
    demo = Path(sys.argv[1] if sys.argv[1:] else "quickspot-demo")
    with TemporaryDirectory() as folder:
        counting(demo, Path(folder))
        report(demo, Path(folder))
    parts()
