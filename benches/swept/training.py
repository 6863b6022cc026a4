"""Making detectors. No peer trains from Python, so the baselines are stated in H."""

from functools import partial

import cv2
import numpy as np
import peers
import quickspot as qs

from .case import Contest, Rival, case
from .inputs import FEW_PHOTOS, LARGE_PHOTOS, MANY_PHOTOS, MEDIUM, Inputs, Photos, Picture

# The least that ACF's trainer took on any set: 200 frames of PETS. The others that were tried took as long.
TRAINER_H = 310


def trainer(inputs: Inputs) -> Rival:
    return inputs.in_h("ACF's trainer", TRAINER_H)


def train(method: str, inputs: Inputs, photos: Photos) -> Contest:
    dataset = inputs.dataset(photos)
    floor = Rival("decoding", partial(peers.decode_photos, *(image.source for image in dataset.images)))
    return Contest(partial(inputs.train, method, photos), trainer(inputs), floor)


for name, sets in {
    "Trees": (FEW_PHOTOS, MANY_PHOTOS, LARGE_PHOTOS),
    "Selectors": (FEW_PHOTOS,),
    "ISM": (FEW_PHOTOS,),
    "Chamfer": (FEW_PHOTOS,),
}.items():
    case(f"train {name}", sets)(partial(train, name.lower()))


@case("train Trees, 12 classes on 30 photos")
def train_classes(inputs: Inputs, _: str) -> Contest:
    dataset = qs.read_dataset(inputs.data / "chess/train.json", frames=":30")
    return Contest(partial(qs.train, dataset), trainer(inputs))


@case("OnlineSelectors.update", (MEDIUM,))
def update(inputs: Inputs, picture: Picture) -> Contest:
    """Beside OpenCV's tracker, which learns online from Haar features at each update."""
    learner, image = qs.OnlineSelectors(inputs.model("selectors")), inputs.picture(picture)
    tracker = cv2.TrackerMIL.create()
    tracker.init(image, (90, 100, 70, 200))
    ours = partial(learner.update, image, np.array([90, 100, 160, 300]), True)
    return Contest(ours, Rival("cv2.TrackerMIL", partial(tracker.update, image)))


def study(inputs: Inputs) -> str:
    labels = inputs.photos(FEW_PHOTOS)
    text = (
        f"[sets.few]\nannotations = '{labels}'\n[[experiments]]\nname = 'One'\ntrain = 'few'\ntest = 'few'\n"
    )
    return str(inputs.made("study.toml", lambda path: path.write_text(text)))
