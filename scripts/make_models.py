"""Trains the bundled models from public data sets, and writes them into the package."""

import argparse
from dataclasses import replace
from pathlib import Path

import quickspot as qs
from quickspot.camera.haste import with_floor, with_shortcut
from quickspot.detector import BUNDLED

PERSON = (
    "Upright people, from 50 px high. Trained on the 614 training photos of the INRIA Person data set, "
    "labelled by Dalal and Triggs (CVPR 2005). Other people in them were model-labelled, and ignored."
)
CAR_SIDE = (
    "Cars seen from the side, in grey, from 34 px high. Trained on the 1,050 training patches of the UIUC "
    "Image Database for Car Detection, collected by Agarwal, Awan and Roth."
)
# Below this height a person has too few pixels for the large window.
HANDOVER = 84
# Floors that were set on small people let more proposals through than large ones need.
SCAN_FLOOR = -1.8


def person(data: Path) -> qs.Detector:
    dataset = qs.read_dataset(data / "inria/train.json")
    # Both members mine from the smallest size up, which gives three times the negatives.
    thorough = qs.Trees(
        min_height=50, judges=2, rounds=3, positives=16_000, negatives=24_000, held_out=0.25, refit=True
    )
    large = qs.train(dataset, replace(thorough, cell=4, trees=1280)).record
    small = qs.train(dataset, replace(thorough, cell=2, trees=768)).record
    members = (
        replace(small.model.members[0], max_height=HANDOVER),
        replace(
            with_shortcut(with_floor(large.model.members[0], SCAN_FLOOR)),
            min_height=HANDOVER,
            max_height=None,
        ),
    )
    return qs.Detector(
        replace(large, model=replace(large.model, members=members), notes=(), description=PERSON)
    )


def car_side(data: Path) -> qs.Detector:
    dataset = replace(qs.read_dataset(data / "uiuc/train"), label="car")
    return qs.Detector(
        replace(qs.train(dataset, qs.Trees(refit=True)).record, notes=(), description=CAR_SIDE)
    )


def main() -> None:
    makers = {"person": person, "car-side": car_side}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", choices=makers)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else makers:
        detector = makers[name](arguments.data)
        detector.save(BUNDLED / f"{name}.qs")
        print(name, detector.held_out)


if __name__ == "__main__":
    main()
