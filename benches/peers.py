"""Peers and floors that are timed both as calls and as processes: `python peers.py FUNCTION ARGUMENT...`.

Each imports only what it needs, as a user's script would.
"""

import sys


def decode_photos(*paths: str) -> None:
    import cv2

    for path in paths:
        cv2.imread(path)


def decode_video(*paths: str) -> None:
    import av

    for path in paths:
        with av.open(path) as file:
            for _ in file.decode(video=0):
                pass


def transcode(source: str, output: str, frames: int, step: int) -> None:
    """By way of BGR, which drawing needs, and with the settings of quickspot's own videos."""
    from itertools import islice

    import av

    with av.open(source) as given, av.open(output, "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "veryfast", "crf": "20"})
        stream.codec_context.width, stream.codec_context.height = (
            given.streams.video[0].codec_context.width,
            given.streams.video[0].codec_context.height,
        )
        for frame in islice(given.decode(video=0), 0, frames, step):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="bgr24"), "bgr24")))
        file.mux(stream.encode())


def hotcoco_ap(truth_file: str, results_file: str) -> float:
    """At IoU 0.5 and one range of areas alone, which is the least work that it can be asked for."""
    import hotcoco

    truth = hotcoco.COCO(truth_file)
    peer = hotcoco.COCOeval(truth, truth.load_res(results_file), "bbox")
    settings = peer.params
    settings.iou_thrs, settings.max_dets = [0.5], [100]
    settings.area_rng, settings.area_rng_lbl = [[0, 1e10]], ["all"]
    peer.params = settings
    peer.evaluate()
    peer.accumulate()
    return float(peer.eval["precision"].mean())


def blank_plots(count: str) -> None:
    from io import BytesIO

    from matplotlib.figure import Figure

    for _ in range(int(count)):
        figure = Figure()
        figure.subplots().plot([0, 1])
        figure.savefig(BytesIO(), format="png")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
