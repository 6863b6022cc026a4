"""Draws the README's picture: the demo's street, counted by a detector that was trained with no labels."""

import tempfile
from pathlib import Path

import cv2
import quickspot as qs
from quickspot.demo.clip import write_clip

PICTURE = Path(__file__).parents[1] / "docs/counting.jpg"
LENGTH = 500


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        video, labels, drawn = (Path(folder) / name for name in ("street.mp4", "street.json", "drawn.mp4"))
        write_clip(video, labels, LENGTH)
        detector = qs.train(video, qs.Trees(fixed_camera=True))
        print(qs.count(detector, video, {"pavement": (320, 170, 320, 360)}, draw=drawn).totals)
        cv2.imwrite(str(PICTURE), next(qs.read_frames(drawn, "-1:")).image)


if __name__ == "__main__":
    main()
