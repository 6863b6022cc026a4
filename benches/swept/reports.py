"""Pages and plots, whose floor is matplotlib's time for as many plots of one line."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

import peers
import quickspot as qs
from matplotlib.figure import Figure

from .case import Contest, Rival, case
from .inputs import FEW_PHOTOS, Inputs
from .label_files import TENTH_OF_A_MILLION, annotations, detections


def plots_in(page: Path) -> str:
    return str(page.read_text().count("image/png"))


def page_contest(write: Callable[..., object], page: Path) -> Contest:
    write(report=page)
    floor = Rival("matplotlib", partial(peers.blank_plots, plots_in(page)))
    return Contest(partial(write, report=page), floor=floor)


@case("inspect with a report", ("trees",))
def inspection_page(inputs: Inputs, method: str) -> Contest:
    return page_contest(partial(qs.inspect, inputs.model(method)), inputs.output / "model.html")


@case("evaluate with a report")
def evaluation_page(inputs: Inputs, _: str) -> Contest:
    score = partial(qs.evaluate, inputs.dataset(FEW_PHOTOS), qs.load("person"))
    return page_contest(score, inputs.output / "errors.html")


@case("plots of 100,000 detections", ("miss_rate",))
def plots(inputs: Inputs, name: str) -> Contest:
    dataset = qs.read_dataset(annotations(inputs, "COCO", TENTH_OF_A_MILLION.boxes))
    curve = qs.evaluate(dataset, detections(inputs, "COCO", TENTH_OF_A_MILLION)).curve

    def plot() -> None:
        getattr(qs.plots, name)(curve, Figure().subplots()).figure.savefig(BytesIO(), format="png")

    return Contest(plot, floor=Rival("matplotlib", partial(peers.blank_plots, "1")))
