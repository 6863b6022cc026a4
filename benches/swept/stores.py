"""Tables, workbooks and pages from a store of tracks, at a junction that sees a million in a week."""

import csv
from collections import deque
from functools import partial
from operator import attrgetter
from pathlib import Path

import quickspot as qs
from quickspot.counting.csv_tables import COLUMNS, FIELDS
from quickspot.tracking.store import Store
from serving import fetched, serving
from surveys import WEEK_LINES, write_week
from xlsxwriter import Workbook

from .case import Contest, Rival, Workload, case
from .commands import importing
from .inputs import Inputs

ZONE = [600, 400, 1300, 400, 1300, 900, 600, 900]
# The shares of a week that are timed.
TENTH, FIFTIETH = 1 / 10, 1 / 50
A_WEEK, A_DAY = "a week's million tracks", "a day's 140,000 tracks"


def store_of(inputs: Inputs, share: float) -> Path:
    def write(path: Path) -> None:
        write_week(path, share)
        lines = "".join(f"lines.{line.replace('=', ' = [')}]\n" for line in WEEK_LINES)
        path.with_suffix(".toml").write_text(f"[cameras.junction]\n{lines}zones.z = {ZONE}")

    return inputs.made(f"{1 / share:.0f}th of a week.db", write)


def counting(inputs: Inputs, share: float) -> partial[qs.Counts]:
    return partial(qs.count, store := store_of(inputs, share), site=store.with_suffix(".toml"))


def read_tracks(path: Path) -> None:
    with Store(path) as store:
        deque(store.tracks("junction"), 0)


def ready_tables(counts: qs.Counts) -> list[list[tuple[object, ...]]]:
    fields = {name: [FIELDS.get(column, column) for column in COLUMNS[name]] for name in COLUMNS}
    return [list(map(attrgetter(*fields[name]), counts.table(name))) for name in COLUMNS]


@case("count a store into counts.csv", workload=Workload(A_WEEK, 1 / TENTH))
def counts_table(inputs: Inputs, _: str) -> Contest:
    store = store_of(inputs, TENTH)
    ours = partial(qs.count, store, lines=WEEK_LINES, output=inputs.output / "counts.csv")
    return Contest(ours, floor=Rival("reading the tracks", partial(read_tracks, store)))


@case("count a store into every table", workload=Workload(A_WEEK, 1 / TENTH))
def every_table(inputs: Inputs, _: str) -> Contest:
    ours = counting(inputs, TENTH)
    tables = ready_tables(ours())

    def write() -> None:
        read_tracks(store_of(inputs, TENTH))
        with (inputs.output / "rows.csv").open("w", newline="") as file:
            deque(map(csv.writer(file).writerows, tables), 0)

    floor = Rival("reading the tracks, and csv.writer on ready rows", write)
    return Contest(partial(ours, output=f"{inputs.output}/tables/"), floor=floor)


@case("count a store into a workbook", workload=Workload(A_DAY, 1 / 7 / FIFTIETH))
def workbook(inputs: Inputs, _: str) -> Contest:
    ours = counting(inputs, FIFTIETH)
    tables = ready_tables(ours())

    def write() -> None:
        with Workbook(inputs.output / "rows.xlsx", {"constant_memory": True}) as book:
            for rows in tables:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)

    floor = Rival("XlsxWriter on ready rows", write)
    return Contest(partial(ours, output=inputs.output / "survey.xlsx"), floor=floor)


@case("count a store of 100,000 tracks, with a report")
def report(inputs: Inputs, _: str) -> Contest:
    ours = counting(inputs, TENTH)
    return Contest(partial(ours, report=inputs.output / "survey.html"), floor=Rival("counting", ours))


@case("quickspot serve and a table of 100,000 tracks", ("counts", "events.csv"))
def serve(inputs: Inputs, table: str) -> Contest:
    store = store_of(inputs, TENTH)

    def ours() -> None:
        with serving(store) as url:
            if len(fetched(f"{url}/api/{table}?since=2026-05-01T00:00")) < 10_000:
                raise SystemExit(f"the service gave no {table}")

    return Contest(ours, floor=importing("fastapi, numpy, uvicorn"))
