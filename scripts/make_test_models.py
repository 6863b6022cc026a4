"""Trains the tiny models in tests/models on the tests' drawn data, and records what they find.

They prove that files of a format version stay readable. Once a version is released, keep its files.
"""

import json
import sys
from pathlib import Path

import quickspot as qs

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from made_files import write_image  # noqa: E402
from toy_camera import footage  # noqa: E402
from toy_data import QUICK, QUICK_SELECTORS, photos  # noqa: E402
from toy_shapes import key_photos  # noqa: E402

SHAPES = {"mirror": False, "refit": False}
EVERY_FAMILY = ("colour", "haar", "hog", "lbp", "covariance")


def main() -> None:
    flag, key = photos(1, seed=9).images[0], key_photos(1, seed=50).images[0]
    jobs = {
        "trees": (photos(), qs.Trees(**QUICK), flag),
        "selectors": (photos(20), qs.Selectors(**QUICK_SELECTORS, features=EVERY_FAMILY), flag),
        "camera": (
            footage(range(60)),
            qs.Trees(**QUICK, features=("hog", "colour", "mbh", "background")),
            footage([70]).images[0],
        ),
        "ism": (key_photos(), qs.ISM(**SHAPES, entries=100, chamfer=True), key),
        "chamfer": (key_photos(), qs.Chamfer(**SHAPES), key),
    }
    folder, expected = TESTS / "models", {}
    for name, (dataset, method, scene) in jobs.items():
        write_image(folder / f"{name}.jpg", scene.source)
        detector = qs.train(dataset, method)
        detector.save(folder / f"{name}.qs")
        found = detector.detect(next(qs.read_frames(folder / f"{name}.jpg")).image)
        expected[name] = {
            "drawn": scene.boxes.tolist(),
            "xyxy": found.xyxy.tolist(),
            "score": found.score.tolist(),
        }
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items())
    (folder / "found.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
