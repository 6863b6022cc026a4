"""The CPU time to score a COCO results file, beside pycocotools'. Both read the files."""

import argparse
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import quickspot as qs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from coco_peer import peer_ap, random_case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help="each has 100 detections")
    with TemporaryDirectory() as folder:
        truth, results = Path(folder, "truth.json"), Path(folder, "results.json")
        for path, content in zip(
            (truth, results), random_case(0, parser.parse_args().images, 100), strict=True
        ):
            path.write_text(json.dumps(content))
        del content
        contenders = {
            "quickspot": lambda: qs.evaluate(qs.read_dataset(truth), results).coco_ap,
            "pycocotools": lambda: peer_ap(truth, results),
        }
        for name, score in contenders.items():
            start = time.process_time()
            print(f"{name:12} AP {score():.9f} in {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
