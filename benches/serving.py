"""`quickspot serve`: what many RTSP cameras cost, and how fast the page opens on a week of tracks.

The cameras need mediamtx and ffmpeg, and the page Chromium. On Linux only.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import numpy as np
import quickspot as qs
from common import argument_parser
from quickspot.video.probe import probe
from surveys import WEEK_LINES, write_week

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from programs import H264, ffmpeg
from rtsp_server import RtspServer

SIZE, FPS = (640, 360), 15
# Cameras share so many publishers, each at another place in the clip.
PUBLISHERS = 8
# In the first seconds, cameras connect and make their pictures of the scene.
WARM_UP = 35


@contextmanager
def serving(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "quickspot", "serve", str(path), "--port", "0"]
    with (
        (log := path.with_suffix(".log")).open("w") as file,
        subprocess.Popen(command, stderr=file) as service,
    ):
        try:
            while not (url := re.search(r"http://\S+\n", log.read_text())):
                if service.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.05)
            yield url[0].strip()
        finally:
            service.terminate()


def fetched(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read().decode()


def usage(url: str) -> np.ndarray:
    """The time, the service's CPU seconds, its frames, and its megabytes."""
    text, names = (
        fetched(f"{url}/metrics"),
        ("process_cpu_seconds", "quickspot_frames_total", "process_resident"),
    )
    cpu, frames, memory = (sum(map(float, re.findall(rf"^{name}\S* (\S+)$", text, re.M))) for name in names)
    return np.array([time.time(), cpu, frames, memory / 1e6])


def prepared(data: Path, name: str, folder: Path) -> tuple[Path, Path, list[float]]:
    """A clip as a camera would send it, a model adapted to it, and its line. Those in `folder` are reused."""
    clip = json.loads((data / f"clips/{name}.json").read_text())
    original, video, model = data / "clips" / clip["video"], folder / f"{name}.mp4", folder / f"{name}.qs"
    if not model.exists():
        scaling = f"scale={SIZE[0]}:{SIZE[1]},setsar=1,fps={FPS}"
        ffmpeg("-i", original, "-an", "-vf", scaling, *H264, "-bf", 0, "-g", 2 * FPS, "-b:v", "512k", video)
        qs.adapt(qs.load(clip["kind"]), video).save(model)
    scale = np.tile(np.divide(SIZE, probe(original).size), 2)
    return video, model, (scale * next(iter(clip["lines"].values()))).round().tolist()


def crossings_in_a_loop(video: Path, model: Path, line: list[float], folder: Path) -> int:
    """From a file that plays the clip three times: those of the second, which has a jump at each end."""
    ffmpeg("-stream_loop", 2, "-i", video, "-c", "copy", thrice := folder / "thrice.mp4")
    length = probe(video).duration
    return sum(
        length <= event.seconds < 2 * length for event in qs.count(qs.load(model), thrice, line).events
    )


def cameras(video: Path, model: Path, line: list[float], count: int, minutes: float, folder: Path) -> None:
    expected, length = crossings_in_a_loop(video, model, line, folder), probe(video).duration
    server, urls, began = RtspServer(folder), [], time.time()
    try:
        server.start()
        for number in range(min(count, PUBLISHERS)):
            urls.append(server.publish(video, f"camera{number}"))
            time.sleep(0.53)
        camera = '[cameras.c{}]\nsource = "{}"\nmodel = "{}"\nlines.a = {}\n'
        text = (camera.format(each, urls[each % len(urls)], model.resolve(), line) for each in range(count))
        (site := folder / "site.toml").write_text("".join(text))
        with serving(site) as url:
            time.sleep(WARM_UP)
            samples = [usage(url)]
            for _ in range(steps := max(2, round(minutes))):
                time.sleep(60 * minutes / steps)
                samples.append(usage(url))
                seconds, cpu, frames, _ = samples[-1] - samples[-2]
                figures = f"{cpu / seconds:.2f} cores, {frames / seconds / count:.1f} frames a second each"
                print(
                    f"  {(samples[-1][0] - samples[0][0]) / 60:4.1f} min: {figures}, {samples[-1][3]:.0f} MB"
                )
            time.sleep(5)  # for the last crossings to be saved
    finally:
        before = sum(os.times()[2:4])
        server.stop()
    sending = (sum(os.times()[2:4]) - before) / (time.time() - began)
    times, memory = np.array(samples)[:, [0, 3]].T
    seconds, cpu, frames, _ = samples[-1] - samples[0]
    growth = 3600 * np.polyfit(times[len(times) // 3 :] - times[0], memory[len(times) // 3 :], 1)[0]
    received = count * FPS * seconds
    print(f"{count} cameras: {cpu / seconds:.2f} cores, {1000 * cpu / received:.2f} ms for each frame sent")
    print(f"detected in {frames / received:.0%} of them; the server and publishers took {sending:.2f} cores")
    print(f"memory: at most {memory.max():.0f} MB, and {growth:+.0f} MB an hour after the first third")
    loops, counts = int(seconds // length), qs.count(site.with_suffix(".db"), lines=line, speeds=False)
    moments = np.concatenate([tally.info.start + tally.crossings["seconds"] for tally in counts.tallies])
    counted, wanted = (
        ((moments >= times[0]) & (moments < times[0] + loops * length)).sum(),
        count * loops * expected,
    )
    print(
        f"crossings in {loops} loops: {counted:,}, and {wanted:,} from the file ({counted / wanted - 1:+.1%})"
    )
    slow = len({row.source for row in counts.rows if "slow" in row.doubt})
    gaps = sum(times[0] < gap.stop.timestamp() and gap.start.timestamp() < times[-1] for gap in counts.gaps)
    print(f"cameras with rows marked slow: {slow}; gaps: {gaps}")


def page(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    if not (store := folder / "week.db").exists():
        write_week(store)
    lines = "".join(f"lines.{name} = [{ends}]\n" for name, ends in (line.split("=") for line in WEEK_LINES))
    zone = "zones.z = [600, 400, 1300, 400, 1300, 900, 600, 900]"
    store.with_suffix(".toml").write_text(f'timezone = "Europe/Berlin"\n[cameras.junction]\n{lines}{zone}')
    with serving(store) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, session = browser.new_page(), browser.new_browser_cdp_session()

        def browser_cpu() -> float:
            return sum(each["cpuTime"] for each in session.send("SystemInfo.getProcessInfo")["processInfo"])

        tab.wait_for_timeout(3000)  # the browser goes on starting
        tab.set_default_timeout(120_000)
        for what, act, title in (
            ("opening the page, on the last day", lambda: tab.goto(url), "15 min"),
            ("all seven days", lambda: tab.get_by_role("button", name="All").click(), "60 min|1 h"),
            ("opening it again", tab.reload, "15 min"),
        ):
            drawing, before = browser_cpu(), usage(url)
            act()
            tab.wait_for_function(
                f"() => /by ({title})/.test(document.getElementById('chart-title').textContent)"
            )
            seconds, cpu = (usage(url) - before)[:2]
            drawing = browser_cpu() - drawing
            print(f"{what}: {seconds:.2f} s; CPU: the service {cpu:.2f} s, Chromium {drawing:.2f} s")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=("cameras", "page"))
    parser.add_argument("--cameras", type=int, default=32)
    parser.add_argument("--minutes", type=float, default=30, help="at least the clip's length")
    parser.add_argument("--clip", default="freeway", help="of clips/; a long one, as each loop has a jump")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the week, the clip and its model are kept"
    )
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with TemporaryDirectory() as scratch:
        (kept := given.keep or Path(scratch)).mkdir(exist_ok=True)
        if given.only != "cameras":
            page(kept)
        if given.only != "page":
            cameras(*prepared(given.data, given.clip, kept), given.cameras, given.minutes, Path(scratch))
