"""Peers and floors that are timed both as calls and as processes: `python peers.py FUNCTION ARGUMENT...`.

Each imports only what it needs, as a user's script would.
"""

import sys


def decode(*sources: str) -> None:
    import cv2

    for source in sources:
        if source.endswith(".jpg"):
            cv2.imread(source)
            continue
        video = cv2.VideoCapture(source)
        while video.read()[0]:
            pass


def transcode(source: str, output: str) -> None:
    import cv2

    video = cv2.VideoCapture(source)
    size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    writer = cv2.VideoWriter(output, cv2.VideoWriter.fourcc(*"mp4v"), 25, size)
    while (frame := video.read()[1]) is not None:
        writer.write(frame)
    writer.release()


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
