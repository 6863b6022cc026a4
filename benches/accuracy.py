"""Accuracy of the bundled models, and of default training, on public test sets."""

from dataclasses import dataclass
from pathlib import Path

import quickspot as qs
from common import argument_parser


@dataclass(frozen=True)
class Split:
    """Annotations and their source, inside the data folder."""

    annotations: str
    source: str | None = None
    frames: str | None = None

    def read(self, data: Path) -> qs.Dataset:
        source = data / self.source if self.source else None
        return qs.read_dataset(data / self.annotations, source=source, frames=self.frames)


TESTS = {
    "INRIA": Split("inria/test.json"),
    "PETS": Split("pets09/test.json", "pets09/video.mp4"),
    "CAVIAR": Split("caviar/test.json", "caviar/video.mpg"),
    "Stadtmitte": Split("stadtmitte/test.json", "stadtmitte/img1"),
    "Crossing": Split("tud/crossing.json"),
    "UIUC": Split("uiuc/test.json"),
}
TRAINING = {
    "INRIA": Split("inria/train.json"),
    "UIUC": Split("uiuc/train"),
    "PETS": Split("pets09/gt.txt", "pets09/video.mp4", "0:400"),
}
COLUMNS = {"miss rate": "miss_rate", "AP": "ap", "EER": "eer", "best F": "best_f", "F at 0.5": "f"}


def report(data: Path, test: str, model: str, detector: qs.Detector, min_height: int | None = None) -> None:
    figures = qs.evaluate(TESTS[test].read(data), detector, min_height=min_height).as_dict()
    name = f"{model}, min_height={min_height}" if min_height else model
    print(f"{test:12}{name:24}" + "".join(f"{figures[key]:10.3f}" for key in COLUMNS.values()), flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=["bundled", "trained"], help="leave out the other half")
    parser.add_argument("--sets", nargs="+", choices=list(TESTS), default=list(TESTS))
    parser.add_argument("--seed", type=int, default=0, help="of training")
    arguments = parser.parse_args()
    print(f"{'test set':12}{'model':24}" + "".join(f"{title:>10}" for title in COLUMNS))
    if arguments.only != "trained":
        for test in arguments.sets:
            model = "car-side" if test == "UIUC" else "person"
            report(arguments.data, test, model, qs.load(model))
            if test == "INRIA":
                report(arguments.data, test, model, qs.load(model), min_height=100)
    if arguments.only != "bundled":
        for test in filter(TRAINING.__contains__, arguments.sets):
            detector = qs.train(TRAINING[test].read(arguments.data), seed=arguments.seed)
            report(arguments.data, test, "default training", detector)


if __name__ == "__main__":
    main()
