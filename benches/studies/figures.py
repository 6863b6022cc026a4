"""Runs both papers' studies, or reads their finished runs, and draws the curves of docs/methods/papers.md."""

import argparse
from pathlib import Path

import quickspot as qs
from matplotlib.figure import Figure

HERE = Path(__file__).parent
PANELS = {
    "thesis": [("People (tables 3 to 5)", "pets"), ("People (tables 3 to 5)", "caviar")],
    "shape": [("Interest points and descriptors", "crossing"), ("Global Chamfer matching", "crossing")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("results", type=Path, help="gets a folder for each study")
    arguments = parser.parse_args()
    for name, panels in PANELS.items():
        groups = qs.compare(HERE / f"{name}.toml", arguments.results / name, data=arguments.data).groups()
        figure = Figure((13, 3.8), layout="constrained")
        for axes, panel in zip(figure.subplots(1, len(panels)), panels, strict=True):
            curves = {row.label: row.runs[0].curve for row in groups[panel] if row.trial.adapt == "none"}
            qs.plots.recall_precision(curves, axes).set_title(", on ".join(panel), fontsize=10)
        figure.savefig(HERE.parents[1] / "docs/pictures" / f"{name}-curves.png", dpi=80)


if __name__ == "__main__":
    main()
