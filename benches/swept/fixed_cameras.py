"""Counting, and learning from what moves."""

from functools import partial

import cv2
import quickspot as qs

from .case import Contest, Rival, case
from .commands import command, script
from .detecting import CLIPS, decoding
from .inputs import LARGE_CLIP, MANY_PHOTOS, SMALL_TRAFFIC, TRAFFIC, Clip, Inputs, Photos
from .training import trainer


def line_across(clip: Clip) -> tuple[int, ...]:
    return clip.picture.width // 2, 0, clip.picture.width // 2, clip.picture.height


def counting(inputs: Inputs, clip: Clip) -> partial[object]:
    return partial(qs.count, qs.load(inputs.adapted(clip)), inputs.clip(clip), line_across(clip))


@case("count", CLIPS)
def count(inputs: Inputs, clip: Clip) -> Contest:
    return Contest(counting(inputs, clip), inputs.acf(clip.picture, 100, clip.length), decoding(inputs, clip))


@case("count with dask_executor", (LARGE_CLIP,))
def count_on_cluster(inputs: Inputs, clip: Clip) -> Contest:
    from distributed import LocalCluster

    run = counting(inputs, clip)

    def beside_cluster(uses_it: bool) -> object:
        options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "dashboard_address": None}
        with LocalCluster(host="127.0.0.1", scheduler_kwargs={"dashboard": False}, **options) as cluster:
            if not uses_it:
                return run()
            with qs.dask_executor(cluster.scheduler_address) as executor:
                return run(executor=executor)

    floor = Rival("starting a cluster and counting without it", partial(beside_cluster, False))
    return Contest(partial(beside_cluster, True), floor=floor)


@case("quickspot count", (LARGE_CLIP,))
def count_command(inputs: Inputs, clip: Clip) -> Contest:
    line = ",".join(map(str, line_across(clip)))
    ours = command("count", inputs.adapted(clip), inputs.clip(clip), "--line", line)
    floor = script("a decoding script", "decode", inputs.clip(clip))
    return Contest(ours, inputs.acf(clip.picture, 100, clip.length), floor)


@case("find_movers", (TRAFFIC,))
def find_movers(inputs: Inputs, clip: Clip) -> Contest:
    frames = [frame.image for frame in qs.read_frames(inputs.clip(clip), ":20")]

    def subtract() -> object:
        return list(map(cv2.createBackgroundSubtractorMOG2().apply, frames))

    peer = Rival("OpenCV's MOG2 on each frame", subtract, clip.length / len(frames))
    return Contest(partial(qs.find_movers, inputs.clip(clip)), peer, decoding(inputs, clip))


@case("quickspot train --fixed-camera", (SMALL_TRAFFIC, TRAFFIC))
def train_without_labels(inputs: Inputs, clip: Clip) -> Contest:
    ours = command("train", inputs.clip(clip), "--fixed-camera", "-o", inputs.output / "model.qs")
    return Contest(ours, trainer(inputs))


@case("sample_sheet", (MANY_PHOTOS,))
def sample_sheet(inputs: Inputs, photos: Photos) -> Contest:
    dataset = inputs.dataset(photos)
    floor = Rival("decoding", lambda: list(dataset.pixels(range(photos.count))))
    return Contest(partial(qs.sample_sheet, dataset, photos.count), floor=floor)
