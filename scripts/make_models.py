"""Trains the bundled models from public data sets, and writes them into the package."""

import argparse
from dataclasses import replace
from pathlib import Path

import quickspot as qs
import roads
from quickspot.model.boosted import ScaleBranch
from quickspot.model.bundled import BUNDLED
from quickspot.training.adapting.tuning import SCORE_GATE

PERSON = (
    "Upright people, from 50 px high. Trained on the 614 training photos of the INRIA Person data set, "
    "labelled by Dalal and Triggs (CVPR 2005). Other people in them were model-labelled, and ignored."
)
CAR_SIDE = (
    "Cars seen from the side, in grey, from 34 px high. Trained on the 1,050 training patches of the UIUC "
    "Image Database for Car Detection, collected by Agarwal, Awan and Roth."
)
VEHICLE = (
    "Cars, trucks, buses and two-wheelers, from 16 px high. Trained on three sets of road photos from "
    "Roboflow Universe (CC BY 4.0): vehicle_detection_yolov8 by farzad, whose classes were model-labelled; "
    "atl-version-2 by finalproject-bqip3; and highway-object-detection by Universitas Tidar."
)
# Below this height a person has too few pixels for the large window.
HANDOVER_HEIGHT = 84
# The log-odds that a person gains for each doubling of that height.
SIZE_BIAS = 0.5
# Pyramid levels an octave. The large window's box regression bridges them, so a fourth finds no more.
LARGE_LEVELS = 3
# Log-odds that no box reaches: the last stage improves the ranking of confident boxes too.
NO_UPPER_GATE = 99
VEHICLE_SETTINGS = qs.Trees(min_height=16, relight=1, trees=1024, held_out=0.1, refit=False)
# In log-odds. Cars are far commoner on roads than among the samples.
VEHICLE_PRIOR = (1.5, 0.0, 0.0, 0.0)
# The usual height of each class's box over that of a car in the same place.
VEHICLE_HEIGHTS = (1.0, 2.1, 2.1, 1.0)


def with_damped_aspect(branch: ScaleBranch) -> ScaleBranch:
    """Halves the last stage's change of aspect. Widths that follow every arm and stride do worse in NMS."""
    return replace(branch, stages=(*branch.stages[:-1], branch.stages[-1].with_step(1, aspect_step=0.5)))


def person(data: Path) -> qs.Detector:
    dataset = qs.read_dataset(data / "inria/train.json")
    # Both scale branches mine from the smallest size up, which gives three times the negatives.
    thorough = qs.Trees(
        min_height=50, judges=2, positives=16_000, negatives=24_000, held_out=0.25, refit=True
    )
    # Relit copies help with large people in photos, and cost accuracy on small ones in video.
    large = qs.train(dataset, replace(thorough, cell=4, relight=2, screen=True)).record
    small = qs.train(dataset, replace(thorough, cell=2, trees=1024)).record
    upper = with_damped_aspect(large.model.branches[0]).with_last_stage_gated(-SCORE_GATE, NO_UPPER_GATE)
    branches = (
        replace(with_damped_aspect(small.model.branches[0]), max_height=HANDOVER_HEIGHT),
        replace(
            upper,
            min_height=HANDOVER_HEIGHT,
            max_height=None,
            size_bias=SIZE_BIAS,
            levels_per_octave=LARGE_LEVELS,
        ),
    )
    return qs.Detector(
        replace(large, base=replace(large.model, branches=branches), notes=(), description=PERSON)
    )


def vehicle(data: Path) -> qs.Detector:
    record = qs.train(roads.training_data(data), VEHICLE_SETTINGS).record
    (group,) = record.model.groups
    group = replace(group, head=replace(group.head, bias=VEHICLE_PRIOR), relative_heights=VEHICLE_HEIGHTS)
    branches = tuple(replace(branch, max_height=None) for branch in record.model.branches)
    model = replace(record.model, branches=branches, groups=(group,))
    # The held-out photos show scenes that were trained on, so their figures say little.
    return qs.Detector(replace(record, base=model, held_out=None, notes=(), description=VEHICLE))


def car_side(data: Path) -> qs.Detector:
    dataset = replace(qs.read_dataset(data / "uiuc/train"), label="car")
    return qs.Detector(
        replace(qs.train(dataset, qs.Trees(refit=True)).record, notes=(), description=CAR_SIDE)
    )


def main() -> None:
    makers = {"person": person, "vehicle": vehicle, "car-side": car_side}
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
