"""The workbook, read back by another library."""

import csv
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
import quickspot as qs
from made_tracks import NOON, rightward, store_of, tracks_of
from quickspot.counting import sheet, workbook
from quickspot.counting.summary import Flows, peak_hour_text

LINES = {"west": (150, 0, 150, 200), "east": (250, 0, 250, 200)}
ZONE = {"box": (150, 50, 250, 50, 250, 150, 150, 150)}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def survey(quarters, start=NOON, spans=()):
    """A store with so many cars in each quarter of an hour, and no video where that is None."""
    times = [900 * at + 10 + 5 * car for at, cars in enumerate(quarters) for car in range(cars or 0)]
    seen = [(900 * at, 900 * at + 900, "seen") for at, cars in enumerate(quarters) if cars is not None]
    Path("survey.db").unlink(missing_ok=True)
    store_of(tracks_of(*map(rightward, times)), [*seen, *spans], "survey.db", start).close()
    return "survey.db"


def sheets(file="results.xlsx"):
    return {page.title: list(page.values) for page in openpyxl.load_workbook(file)}


def test_every_table_is_as_in_a_folder():
    for output in ("results.xlsx", "results/"):
        qs.count(survey([2, None, 3]), lines=LINES, zones=ZONE, output=output)
    book = sheets()
    for path in Path("results").iterdir():
        texts = [["" if cell is None else str(cell) for cell in row] for row in book[path.stem]]
        rows = [[cell.lstrip("'") for cell in row] for row in csv.reader(path.read_text().splitlines())]
        assert texts == rows and len(rows) > 1
    assert book["counts"][1][1:5] == (datetime(2026, 5, 4, 12), "west", "right", 2)


def test_turning_counts_show_totals_the_peak_hour_and_what_is_missing():
    store = survey([1, 2, 8, 4, None, 6, 1], spans=[(900, 1000, "dark")])
    qs.count(store, lines=LINES, output="results.xlsx")
    _, peak, movements, heads, *rows = sheets()["Turning counts"]
    assert (
        "12:30:00 to 2026-05-04 13:30:00, 18 of all classes, coverage 75.0%, peak hour factor 0.56" in peak[0]
    )
    assert (movements[4::3], heads[3:7]) == (("west → east", "east → west"), ("Total", "car", "bus", "All"))
    assert rows[1][:8] == (datetime(2026, 5, 4, 12, 15), 1, "dark", 2, 2, 0, 2, 0)
    assert rows[4][:5] == (datetime(2026, 5, 4, 13), 0, "no video", None, None)
    assert [(row[0], row[3]) for row in rows[7:]] == [("Total", 22), ("Peak hour", 18)]


@pytest.mark.parametrize(
    ("quarters", "every", "expected"),
    [
        ([1, 1, 1, 1, *[None] * 5, 9], "15min", (90, 9, 0.25)),
        ([1, 2, 3, 4, 1], "5min", (0, 10, 1)),
        ([1, 0, 0, 0, 2, 0, 0, 0], "1h", (60, 2, 1)),
        ([1, 2, 3], "15min", None),
        ([1] * 9, "25min", None),
    ],
)
def test_the_peak_hour(quarters, every, expected):
    [tally] = qs.count(survey(quarters, start=None), lines=LINES, every=every).tallies
    peak = Flows.of_turns(tally).peak_hour
    assert (peak and (peak.start / timedelta(minutes=1), peak.count, peak.coverage)) == expected


@pytest.mark.parametrize(("seen", "is_named"), [(5, False), (9, True)])
def test_a_busier_hour_with_missing_video_is_named_beside_the_peak(seen, is_named):
    store = survey([5, 5, 5, 5, 0, 0, 0, 0, None, None, seen, seen], start=None)
    [tally] = qs.count(store, lines=LINES).tallies
    text = peak_hour_text(Flows.of_turns(tally))
    assert text.startswith("Peak hour: 00:00:00 to 01:00:00, 20 of")
    assert text.endswith("The hour from 02:00:00 was busier, but only 50% of it has video.") == is_named


@pytest.mark.parametrize("name", ["=1+1", "{=A1}", "007", "http://a.example", "<r><t>x</t></r>", "a;=b & 東"])
def test_names_stay_text(name):
    qs.count(survey([1]), lines={name: LINES["west"], "east": LINES["east"]}, output="results.xlsx")
    book = openpyxl.load_workbook("results.xlsx")
    cells = [cell for page in book for row in page for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert book["counts"]["C2"].value == book["turns"]["C2"].value == name


def test_what_a_sheet_cannot_hold_goes_on(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 9)
    monkeypatch.setattr(workbook, "MAX_COLUMNS", 7)
    workbook.write_workbook(qs.count(survey([10]), lines=LINES), file := BytesIO())
    book = sheets(file)
    pages = [book[name] for name in ("events", "events (2)", "events (3)")]
    assert [len(page) for page in pages] == [9, 9, 5] and len({page[0] for page in pages}) == 1
    rows = [row for name in book if name.startswith("Turning") for row in book[name]]
    assert {"west → east", "east → west"} <= {row[4] for row in rows}
