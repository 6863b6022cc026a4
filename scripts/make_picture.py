"""Draws the README's picture: the demo's street, counted with no labels."""

import sys
import tempfile
from pathlib import Path

import cv2
import quickspot as qs

PICTURE = Path(__file__).parents[1] / "docs/pictures/counting.jpg"
FRAME = 159


def main(demo: Path) -> None:
    """`demo` is the folder that `quickspot demo` wrote."""
    with tempfile.TemporaryDirectory() as folder:
        drawn = Path(folder, "drawn.mp4")
        detector, site = qs.load(demo / "camera.qs"), demo / "site.toml"
        print(qs.count(detector, demo / "street.mp4", site=site, frames=slice(FRAME), draw=drawn))
        cv2.imwrite(str(PICTURE), next(qs.read_frames(drawn, "-1:")).image)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "quickspot-demo"))
