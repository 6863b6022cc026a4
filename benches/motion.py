"""Trees with motion features on the highway: trained on a part of its training frames, scored on the rest."""

import time
from dataclasses import replace

import cv2
import quickspot as qs
from common import argument_parser

TRAINING, SCORED = "469:900:4", "900:1100"
APPEARANCE = "colour,haar,hog,lbp,covariance"
MODELS = [
    ("mbh", "dis"),
    ("imh", "dis"),
    ("mbh", "huber_l1"),
    ("mbh,imh", "dis"),
    (APPEARANCE, "dis"),
    (f"{APPEARANCE},mbh,imh", "dis"),
    (f"{APPEARANCE},mbh,imh,background", "dis"),
]


def main() -> None:
    highway = argument_parser(__doc__).parse_args().data / "highway"
    cv2.setNumThreads(1)
    qs.set_thread_count(1)
    training, scored = (
        qs.read_dataset(highway / "gt.txt", source=highway / "video.mp4", frames=frames)
        for frames in (TRAINING, SCORED)
    )
    pixels = scored.pixels(range(len(scored.images)))
    in_memory = [replace(image, source=each) for image, each in zip(scored.images, pixels, strict=True)]
    video, stills = (replace(scored, images=in_memory, in_time_order=order) for order in (True, False))
    print(f"{'features':52}{'flow':10}{'F':>6}{'on stills':>11}{'ms a frame':>12}")
    for features, flow in MODELS:
        settings = qs.Trees(features=tuple(features.split(",")), flow=flow, fixed_camera=True)
        detector = qs.train(training, settings)
        start = time.process_time()
        best_f = qs.evaluate(video, detector).best_f
        milliseconds = 1000 * (time.process_time() - start) / len(video.images)
        figures = f"{best_f:6.3f}{qs.evaluate(stills, detector).best_f:11.3f}{milliseconds:12.1f}"
        print(f"{features:52}{settings.flow_in_use or '':10}{figures}", flush=True)


if __name__ == "__main__":
    main()
