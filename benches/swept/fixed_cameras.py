"""Adapting, tracking and counting on video."""

from functools import partial

import cv2
import numpy as np
import peers
import quickspot as qs
from quickspot.base.boxes import iou
from scipy.optimize import linear_sum_assignment

from .case import DECODING_GOAL, ONCE, Contest, Rival, Workload, case, command
from .clips import FPS, HD_CROWD, HD_STREET, SMALL_STREET, UHD_STREET, Clip
from .commands import script
from .inputs import Inputs
from .training import trainer

# Frames are drawn and encoded for so many seconds, since both sides are slow at it.
DRAWN_SECONDS = 2
TEN_MINUTES_DRAWN = Workload("10 minutes", 600 / DRAWN_SECONDS)


@case("quickspot adapt", (HD_STREET, HD_CROWD), ONCE)
def adapt(inputs: Inputs, clip: Clip) -> Contest:
    return Contest(inputs.adapting(clip), trainer(inputs))


@case("quickspot train --fixed-camera", (SMALL_STREET,), ONCE)
def train_without_labels(inputs: Inputs, clip: Clip) -> Contest:
    ours = command("train", inputs.clip(clip), "--fixed-camera", "-o", inputs.output / "model.qs")
    return Contest(ours, trainer(inputs))


@case("find_movers", (SMALL_STREET,), ONCE)
def find_movers(inputs: Inputs, clip: Clip) -> Contest:
    frames = [frame.image for frame in qs.read_frames(inputs.clip(clip), ":20")]

    def subtract() -> object:
        return list(map(cv2.createBackgroundSubtractorMOG2().apply, frames))

    peer = Rival("OpenCV's MOG2 on each frame", subtract, clip.length / len(frames))
    return Contest(partial(qs.find_movers, inputs.clip(clip)), peer, inputs.decoding(clip))


def count(model: str, inputs: Inputs, clip: Clip) -> Contest:
    detector = qs.load(inputs.adapted(clip) if model == "adapted" else model)
    ours = partial(qs.count, detector, inputs.clip(clip), clip.line)
    ours(frames=":3")  # imports are not paid for again each hour
    return Contest(ours, floor=inputs.decoding(clip))


case("count adapted", (SMALL_STREET, HD_STREET, UHD_STREET, HD_CROWD))(partial(count, "adapted"))
case("count street", (SMALL_STREET, HD_STREET, UHD_STREET))(partial(count, "street"))
case("count person", (HD_CROWD, UHD_STREET))(partial(count, "person"))


@case("track adapted into a table", (HD_CROWD,))
def track_to_table(inputs: Inputs, clip: Clip) -> Contest:
    ours = partial(qs.track, qs.load(inputs.adapted(clip)), inputs.clip(clip), inputs.output / "tracks.csv")
    return Contest(ours, floor=inputs.decoding(clip))


def on_folder(name: str, inputs: Inputs, clip: Clip) -> Contest:
    copies, line = inputs.copies(clip), ",".join(map(str, clip.line))
    more = ["--line", line, "--report", inputs.output / "report.html"] * (name == "count")
    output = inputs.output / ("survey.xlsx" if name == "count" else "survey.db")
    ours = command(name, inputs.adapted(clip), copies[0].parent, "-o", output, *more)
    floor = script("a decoding script", "decode_video", *copies, goal=DECODING_GOAL)
    return Contest(ours, floor=floor, reset=inputs.clear_output)


case("quickspot track on a folder", (SMALL_STREET,), ONCE)(partial(on_folder, "track"))
case("quickspot count on a folder, with a report", (SMALL_STREET,), ONCE)(partial(on_folder, "count"))


def transcoding(inputs: Inputs, clip: Clip, step: int = 1) -> Rival:
    files = str(inputs.clip(clip)), str(inputs.output / "copy.mp4")
    return Rival("decoding and encoding", partial(peers.transcode, *files, FPS * DRAWN_SECONDS, step))


@case("count adapted, drawn and blurred", (HD_CROWD,), TEN_MINUTES_DRAWN)
def count_and_draw(inputs: Inputs, clip: Clip) -> Contest:
    options = {"draw": inputs.output / "drawn.mp4", "blur": True, "frames": slice(FPS * DRAWN_SECONDS)}
    ours = partial(qs.count, qs.load(inputs.adapted(clip)), inputs.clip(clip), clip.line, **options)
    return Contest(ours, floor=transcoding(inputs, clip, 2))  # it draws only the frames that it detects in


@case("detect_to_files adapted, drawn and blurred", (HD_STREET,), TEN_MINUTES_DRAWN)
def detect_and_draw(inputs: Inputs, clip: Clip) -> Contest:
    options = {"draw": inputs.output / "drawn.mp4", "blur": True, "frames": slice(FPS * DRAWN_SECONDS)}
    files = inputs.clip(clip), inputs.output / "found.json"
    ours = partial(qs.detect_to_files, qs.load(inputs.adapted(clip)), *files, **options)
    return Contest(ours, floor=transcoding(inputs, clip))


@case("count with dask_executor", (SMALL_STREET,), ONCE)
def count_on_cluster(inputs: Inputs, clip: Clip) -> Contest:
    from distributed import LocalCluster

    run = partial(qs.count, qs.load(inputs.adapted(clip)), inputs.clip(clip), clip.line)

    def beside_cluster(uses_it: bool) -> object:
        options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "dashboard_address": None}
        with LocalCluster(host="127.0.0.1", scheduler_kwargs={"dashboard": False}, **options) as cluster:
            if not uses_it:
                return run()
            with qs.dask_executor(cluster.scheduler_address) as executor:
                return run(executor=executor)

    floor = Rival("starting a cluster and counting without it", partial(beside_cluster, False))
    return Contest(partial(beside_cluster, True), floor=floor)


@case("Tracker.update", ("10 objects", "300 objects"), Workload("an hour", 360))
def update(_: Inputs, objects: str) -> Contest:
    """Ten seconds of walkers, at ten frames a second. Any tracker must at least match boxes by overlap."""
    random, count = np.random.default_rng(0), int(objects.split()[0])
    places, steps = random.uniform(0, (1920, 1080), (count, 2)), random.normal(0, 3, (count, 2))
    corners = (places + number * steps + random.normal(0, 1, places.shape) for number in range(100))
    boxes = [np.hstack([each, np.add(each, (30, 80))]).astype(np.float32) for each in corners]
    frames = [qs.Detections(each, *np.full((2, count), 0.9, np.float32)) for each in boxes]

    def ours() -> None:
        tracker = qs.Tracker()
        for number, found in enumerate(frames):
            tracker.update(found, number / 10)

    def match() -> object:
        return [linear_sum_assignment(-overlaps) for overlaps in map(iou, boxes, boxes[1:])]

    return Contest(ours, floor=Rival("IoU and SciPy's assignment", match))
