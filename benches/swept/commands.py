"""The command line, as whole processes."""

import peers

from .case import ONCE, Contest, Rival, case, command
from .inputs import FEW_PHOTOS, LARGE, Inputs, Photos, Picture
from .label_files import MILLION, annotations, detections
from .training import study, trainer


def script(name: str, function: str, *arguments: object, goal: float | None = None) -> Rival:
    return Rival(name, [peers.__file__, function, *map(str, arguments)], goal=goal)


def importing(modules: str) -> Rival:
    return Rival(f"import {modules}", ["-c", f"import {modules}"])


@case("quickspot --help")
def show_help(*_: object) -> Contest:
    return Contest(command("--help"), floor=importing("click"))


@case("quickspot inspect")
def inspect(*_: object) -> Contest:
    return Contest(command("inspect", "person"), floor=importing("numpy, click"))


@case("quickspot detect person", (LARGE,), ONCE)
def detect_in_photo(inputs: Inputs, picture: Picture) -> Contest:
    photo = inputs.photo(picture)
    ours = command("detect", "person", photo, "--min-height", 100)
    return Contest(ours, inputs.acf(picture, 100), script("a decoding script", "decode_photos", photo))


@case("quickspot evaluate of a million detections", ("JSON", "CSV"))
def evaluate(inputs: Inputs, form: str) -> Contest:
    labels = annotations(inputs, "COCO", MILLION.boxes) / "labels.json"
    peer = script("hotcoco", "hotcoco_ap", labels, detections(inputs, "COCO", MILLION))
    return Contest(command("evaluate", labels, detections(inputs, form, MILLION)), peer)


@case("quickspot train", (FEW_PHOTOS,))
def train(inputs: Inputs, photos: Photos) -> Contest:
    return Contest(command("train", inputs.photos(photos), "-o", inputs.output / "model.qs"), trainer(inputs))


@case("quickspot demo, which is run_demo")
def demo(inputs: Inputs, _: str) -> Contest:
    return Contest(command("demo", "-o", inputs.output / "demo"), trainer(inputs))


@case("quickspot compare, of one configuration")
def compare(inputs: Inputs, _: str) -> Contest:
    ours = command("compare", study(inputs), "-o", inputs.output / "study")
    return Contest(ours, trainer(inputs), reset=inputs.clear_output)
