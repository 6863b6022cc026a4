"""A study's results: each trial's figures over its seeds, as text and as CSV."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from statistics import mean, stdev

from ..base.atomic import replacing
from ..outputs.csv_cells import text_cell
from .plan import Study, Trial
from .runs import Run

# Each measure's heading and decimals. Recall and precision are those of the best F.
MEASURES = {
    "recall": ("recall", 3),
    "precision": ("precision", 3),
    "best_f": ("best F", 3),
    "eer": ("EER", 3),
    "ap": ("AP", 3),
    "miss_rate": ("miss rate", 3),
    "fps": ("frames/s", 1),
    "places": ("places", 0),
    "training_seconds": ("training (s)", 1),
}
NAMES = ("experiment", "configuration", "train", "test", "adapt")
TABLE, RUNS, CURVES = "table.csv", "runs.csv", "curves.csv"


def measures_of(run: Run) -> dict[str, float | None]:
    precision, recall, _ = run.curve.at(run.curve.best_threshold)
    others = {key: getattr(run if hasattr(run, key) else run.curve, key) for key in list(MEASURES)[2:]}
    return {"recall": recall, "precision": precision} | others


@dataclass(frozen=True)
class Row:
    """A trial and its runs, one for each seed."""

    trial: Trial
    runs: tuple[Run, ...] = field(repr=False)

    @property
    def label(self) -> str:
        return self.trial.configuration + (
            "" if self.trial.adapt == "none" else f", adapt={self.trial.adapt}"
        )

    def mean(self, measure: str) -> float | None:
        return mean(values) if (values := self._values(measure)) else None

    def deviation(self, measure: str) -> float | None:
        """The standard deviation over the seeds; None with one seed."""
        return stdev(values) if len(values := self._values(measure)) > 1 else None

    def text(self, measure: str) -> str:
        parts = (self.mean(measure), self.deviation(measure))
        return " ± ".join(f"{part:.{MEASURES[measure][1]}f}" for part in parts if part is not None)

    def _values(self, measure: str) -> list[float]:
        return [value for run in self.runs if (value := measures_of(run)[measure]) is not None]


@dataclass(frozen=True)
class Comparison:
    """The results of `compare`. It prints as a table.

    Attributes:
        study: The study that was run.
        rows: One for each configuration, test set and adaptation. `row.mean("best_f")` and
            `row.deviation("best_f")` summarise a measure over the seeds.
        failures: A message for each run that failed.
    """

    study: Study
    rows: tuple[Row, ...]
    failures: tuple[str, ...]

    def groups(self) -> dict[tuple[str, str], list[Row]]:
        """The rows of each experiment and test set."""
        groups: dict[tuple[str, str], list[Row]] = {}
        for row in self.rows:
            groups.setdefault((row.trial.experiment, row.trial.test), []).append(row)
        return groups

    def __str__(self) -> str:
        blocks = []
        for (experiment, test), rows in self.groups().items():
            figure, width = rows[0].trial.figure, max(len(row.label) for row in rows)
            lines = (f"  {row.label:{width}}  {row.text(figure)}  {row.text('fps'):>7}" for row in rows)
            blocks.append("\n".join([f"{experiment}, on {test}: {MEASURES[figure][0]}, frames/s", *lines]))
        return "\n\n".join(blocks).replace("±", "+-")  # not every terminal has it


def rows_of(trials: Sequence[Trial], runs: Iterable[Run]) -> tuple[Row, ...]:
    order = {trial: index for index, trial in enumerate(trials)}
    ranked = sorted(runs, key=lambda run: order[run.trial])
    return tuple(Row(trial, tuple(group)) for trial, group in groupby(ranked, lambda run: run.trial))


def write_tables(rows: Sequence[Row], folder: Path) -> None:
    runs = [run for row in rows for run in row.runs]
    _write_csv(folder / TABLE, map(_summary, rows))
    _write_csv(
        folder / RUNS,
        (
            _names(run.trial) | {"seed": run.seed, **measures_of(run), "model": f"cache/{run.model.name}"}
            for run in runs
        ),
    )
    _write_csv(folder / CURVES, (point for run in runs for point in _points(run)))


def _names(trial: Trial) -> dict[str, object]:
    return {name: getattr(trial, name) for name in NAMES}


def _summary(row: Row) -> dict[str, object]:
    cells = _names(row.trial) | {"seeds": len(row.runs)}
    for measure in MEASURES:
        cells |= {measure: row.mean(measure), f"{measure}_sd": row.deviation(measure)}
    return cells


def _points(run: Run) -> Iterator[dict[str, object]]:
    curve = run.curve
    columns = {"score": curve.thresholds, "recall": curve.recall, "precision": curve.precision}
    columns["false_alarms_per_image"] = curve.false_alarms / curve.images
    for point in curve.corners:
        yield _names(run.trial) | {"seed": run.seed} | {key: part[point] for key, part in columns.items()}


def _write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(_cell, row.values()))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return text_cell(value)
    return f"{value:.6g}" if isinstance(value, float) else value
