"""Surveys: a week's store and its recount; and events, visits, occupancy and turns against the truth."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import quickspot as qs
from common import argument_parser, run_python
from quickspot.tracking.spans import SEEN, Span
from quickspot.tracking.store import RecordingInfo, Store
from quickspot.tracking.thinning import compact
from quickspot.tracking.tracks import Tracks, offsets

WEEK, TRACKS, PATHS = 7 * 86400, 1_000_000, 2000
CLASSES = ("person", "car", "truck", "bus", "two-wheeler")
WEEK_LINES = ("a=400,0,400,1080", "b=1500,0,1500,1080", "c=0,500,1920,500", "d=0,900,1920,800")
PETS_PLACES = {"west": 250, "middle": 450, "east": 620}
PETS_ZONES = {
    "square": (300, 200, 600, 200, 600, 400, 300, 400),
    "left half": (0, 0, 384, 0, 384, 576, 0, 576),
}


def made_up_paths(random: np.random.Generator) -> Tracks:
    """Curves across a 1080p frame, of 3 to 20 s at 10 detections a second, with 5% of jitter."""
    seconds, boxes = [], []
    for length in random.integers(30, 200, PATHS):
        share = np.linspace(0, 1, length)[:, None]
        start, bend, end = random.uniform((0, 200), (1920, 1080), (3, 2))
        feet = (1 - share) ** 2 * start + 2 * share * (1 - share) * bend + share**2 * end
        size = feet[:, 1:] * random.uniform(0.05, 0.2, 2)
        box = np.hstack([feet - size * (0.5, 1), feet + size * (0.5, 0)])
        boxes.append(box + random.normal(0, 0.05, box.shape) * np.tile(size, 2))
        seconds.append(np.arange(length) / 10)
    starts, classes = offsets(list(map(len, seconds))), random.integers(0, len(CLASSES), PATHS)
    points = np.concatenate(seconds), np.concatenate(boxes), np.ones(starts[-1])
    return compact(Tracks(np.arange(PATHS) + 1, classes, starts, *points))


def write_week(path: Path, share: float = 1) -> None:
    """Or only its first `share`."""
    random, rounds = np.random.default_rng(0), TRACKS // PATHS
    paths, info = made_up_paths(random), RecordingInfo("junction", CLASSES, 1777845600.0, "UTC", (1920, 1080))
    with Store(path, writable=True) as store, store.transaction():
        store.put_recording(info)
        store.put_spans(info.name, [Span(0, share * WEEK, SEEN)])
        for number in range(round(share * rounds)):
            starts = (number + np.sort(random.random(PATHS))) * (WEEK - 20) / rounds
            shifted = replace(
                paths, ids=paths.ids + number * PATHS, seconds=paths.seconds + starts[paths.owner]
            )
            store.put_tracks(info, shifted, Tracks.empty())


def week(folder: Path) -> None:
    write_week(store := folder / "week.db")
    print(f"a week of {TRACKS:,} tracks: {store.stat().st_size / TRACKS:.0f} bytes a track")
    command = ["-m", "quickspot", "count", str(store), *(f"--line={line}" for line in WEEK_LINES)]
    zone = "--zone=z=600,400,1300,400,1300,900,600,900"
    for what, more in (
        ("the counts of four lines", ["-o", f"{folder}/week.csv"]),
        ("every table, with a zone too", [zone, "-o", f"{folder}/week/"]),
    ):
        used = run_python([*command, *more])
        print(f"  {what}: {used.cpu_seconds:.1f} s of CPU, {used.megabytes:.0f} MB")


def adapted(base: str, video: Path, models: Path) -> qs.Detector:
    if not (path := models / f"{video.parent.name}-{video.stem}.qs").exists():
        qs.adapt(qs.load(base), video).save(path)
    return qs.load(path)


def timing(data: Path, models: Path) -> None:
    """Each true crossing may be claimed once."""
    totals = np.zeros(2, int)
    for path in sorted((data / "clips").glob("*.json")):
        clip = json.loads(path.read_text())
        video = path.with_name(clip["video"])
        try:
            events = qs.count(adapted(clip["kind"], video, models), video, clip["lines"]).events
        except ValueError as error:
            print(f"  {path.stem}: {error}")
            continue
        free, near = sorted(clip["events"], key=lambda true: true["seconds"]), 0
        for event in events:
            same = (
                true for true in free if (true["line"], true["direction"]) == (event.line, event.direction)
            )
            if match := next((true for true in same if abs(true["seconds"] - event.seconds) <= 1), None):
                free.remove(match)
                near += 1
        print(f"  {path.stem}: {near} of {len(events)}")
        totals += near, len(events)
    print(f"counted crossings within a second of a true one: {totals[0]} of {totals[1]}")


def room(data: Path, models: Path) -> None:
    video = data / "clips/room.mp4"
    width, height = next(qs.read_frames(video)).size
    whole = (0, 0, width, 0, width, height, 0, height)
    visits = qs.count(adapted("person", video, models), video, zones=whole).visits
    true = json.loads(video.with_suffix(".json").read_text())["visits"]
    print("room, true:   ", [(start, round(stop - start, 1)) for start, stop in true])
    print("room, counted:", [(round(each.entered.total_seconds(), 1), each.dwell_seconds) for each in visits])


def true_turns(paths: list[np.ndarray]) -> Counter[tuple[str, str]]:
    """Between different lines, with a margin of 5 px about each."""
    turns: Counter[tuple[str, str]] = Counter()
    for xs in paths:
        crossed = []
        for name, place in PETS_PLACES.items():
            aside = np.flatnonzero(abs(xs - place) > 5)
            crossed += [(frame, name) for frame in aside[1:][np.diff(xs[aside] > place)]]
        if crossed and min(crossed)[1] != max(crossed)[1]:
            turns[min(crossed)[1], max(crossed)[1]] += 1
    return turns


def pets(data: Path, models: Path) -> None:
    video, rows = data / "pets09/video.mp4", np.loadtxt(data / "pets09/gt.txt", delimiter=",")
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    feet, frames = rows[:, 2:4] - 1 + rows[:, 4:6] * [0.5, 1], rows[:, 0].max()
    lines = {name: (x, 0, x, 576) for name, x in PETS_PLACES.items()}
    counts = qs.count(adapted("person", video, models), video, lines, zones=PETS_ZONES)
    for zone in counts.zones:
        corners = np.float32(PETS_ZONES[zone.zone]).reshape(-1, 2)
        true = sum(cv2.pointPolygonTest(corners, point, False) >= 0 for point in feet.tolist()) / frames
        print(f"PETS, mean occupancy of the {zone.zone}: {zone.mean_occupancy:.3f}, truly {true:.3f}")
    true = true_turns([feet[rows[:, 1] == track, 0] for track in np.unique(rows[:, 1])])
    found = Counter({(each.from_line, each.to_line): each.count for each in counts.turns})
    found = Counter({pair: count for pair, count in found.items() if pair[0] != pair[1]})
    off = (true - found).total() + (found - true).total()
    print(f"PETS, turns: {found.total()}, truly {true.total()}; summed over the pairs, off by {off}")
    print(
        f"  {counts.one_line_share:.0%} of tracks crossed one line; counted {dict(+found)}, true {dict(true)}"
    )


def main() -> None:
    parser, parts = argument_parser(__doc__), {"timing": timing, "room": room, "pets": pets}
    parser.add_argument("--only", nargs="+", choices=["week", *parts], default=["week", *parts])
    parser.add_argument("--models", type=Path, help="a folder in which to keep the adapted models")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        if "week" in arguments.only:
            week(Path(name))
        for part in (parts[each] for each in arguments.only if each in parts):
            part(arguments.data, arguments.models or Path(name))


if __name__ == "__main__":
    main()
