"""The command line, as whole processes."""

import peers

from .case import Contest, Rival, case
from .detecting import CLIPS
from .files import COUNTS
from .inputs import FEW_PHOTOS, LARGE, LARGE_CLIP, SMALL, Clip, Inputs, Photos, Picture
from .label_files import annotations, detections
from .training import study, trainer


def command(*arguments: object) -> list[str]:
    return ["-m", "quickspot", *map(str, arguments)]


def script(name: str, function: str, *arguments: object) -> Rival:
    return Rival(name, [peers.__file__, function, *map(str, arguments)])


def importing(modules: str) -> Rival:
    return Rival(f"import {modules}", ["-c", f"import {modules}"])


@case("import quickspot")
def start(*_: object) -> Contest:
    return Contest(["-c", "import quickspot"], importing("cv2"))


@case("quickspot --help")
def show_help(*_: object) -> Contest:
    return Contest(command("--help"), floor=importing("click"))


@case("quickspot inspect")
def inspect(*_: object) -> Contest:
    return Contest(command("inspect", "person"), floor=importing("numpy, click"))


@case("quickspot detect person", (SMALL, LARGE))
def detect_in_photo(inputs: Inputs, picture: Picture) -> Contest:
    photo = inputs.photo(picture)
    ours = command("detect", "person", photo, "--min-height", 100)
    return Contest(ours, inputs.acf(picture, 100), script("a decoding script", "decode", photo))


@case("quickspot detect adapted", CLIPS)
def detect_in_clip(inputs: Inputs, clip: Clip) -> Contest:
    ours = command("detect", inputs.adapted(clip), inputs.clip(clip), "-o", inputs.output / "found.csv")
    floor = script("a decoding script", "decode", inputs.clip(clip))
    return Contest(ours, inputs.acf(clip.picture, 100, clip.length), floor)


@case("quickspot evaluate", COUNTS)
def evaluate(inputs: Inputs, count: int) -> Contest:
    files = annotations(inputs, "COCO", count) / "labels.json", detections(inputs, "COCO", count)
    return Contest(
        command("evaluate", *files), script("hotcoco", "hotcoco_ap", *files), importing("numpy, click")
    )


@case("quickspot train", (FEW_PHOTOS,))
def train(inputs: Inputs, photos: Photos) -> Contest:
    return Contest(command("train", inputs.photos(photos), "-o", inputs.output / "model.qs"), trainer(inputs))


@case("quickspot adapt", (LARGE_CLIP,))
def adapt(inputs: Inputs, clip: Clip) -> Contest:
    ours = command("adapt", "person", inputs.clip(clip), "-o", inputs.output / "model.qs")
    return Contest(ours, trainer(inputs))


@case("quickspot demo")
def demo(inputs: Inputs, _: str) -> Contest:
    return Contest(command("demo", "-o", inputs.output / "demo"), trainer(inputs))


@case("quickspot compare")
def compare(inputs: Inputs, _: str) -> Contest:
    ours = command("compare", study(inputs), "-o", inputs.output / "study")
    return Contest(ours, trainer(inputs), reset=inputs.clear_output)
