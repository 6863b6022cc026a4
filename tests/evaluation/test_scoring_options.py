import json

import numpy as np
import pytest
import quickspot as qs
from coco_peer import peer_ap, random_case
from made_files import picture, write_coco, write_image, write_json, write_text
from quickspot.cli import main


@pytest.mark.parametrize("seed", range(20))
def test_coco_ap_is_pycocotools(tmp_path, seed):
    truth, results = random_case(seed, images=1 + seed, detections_each=1 + 3 * (seed % 7))
    files = write_json(tmp_path / "truth.json", truth), write_json(tmp_path / "found.json", results)
    assert qs.evaluate(qs.read_dataset(files[0]), files[1]).coco_ap == pytest.approx(
        peer_ap(*files), abs=1e-12
    )


@pytest.fixture
def figures(tmp_path, monkeypatch, capsys):
    """On the left a hit, a box too wide and a false alarm; on the right a low miss and a false alarm."""
    monkeypatch.chdir(tmp_path)
    write_coco(tmp_path / "truth.json", {"a.png": [[0, 0, 10, 30], [25, 0, 35, 30], [70, 0, 80, 12]]})
    rows = ["0,0,10,30,0.9", "15,0,45,30,0.8", "0,32,10,62,0.3", "70,32,80,62,0.7"]
    write_text(
        tmp_path / "found.csv", "source,x1,y1,x2,y2,score\n" + "".join(f"a.png,{row}\n" for row in rows)
    )
    write_image(tmp_path / "left.png", picture([0, 0, 48, 64]))

    def run(options):
        code, (out, errors) = (
            main(f"evaluate truth.json found.csv --json {options}".split()),
            capsys.readouterr(),
        )
        return errors if code else [json.loads(out)[key] for key in ("objects", "precision", "recall")]

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [3, 1 / 3, 1 / 3]),
        ("--min-confidence 0.85", [3, 1, 1 / 3]),
        ("--aspect 0.33", [3, 2 / 3, 2 / 3]),
        ("--ignore-below 20", [2, 1 / 3, 1 / 2]),
        ("--region left.png", [2, 1 / 2, 1 / 2]),
    ],
)
def test_each_option(figures, options, expected):
    assert figures(options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--min-confidence 50", "0 to 1"),
        ("--aspect 0", "above 0"),
        ("--ignore-below nan", "0 or more"),
        ("--ignore-below 99", "high enough"),
        ("--region absent.png", "absent.png"),
        ("--report found.csv", "overwrite an input"),
        ("--report left.png", "must end in .html"),
    ],
)
def test_a_bad_option_is_one_line(figures, options, cause):
    (line,) = figures(options).splitlines()
    assert cause in line


def test_the_verdicts_list_the_worst_first(figures):
    verdicts = qs.evaluate(qs.read_dataset("truth.json"), "found.csv", aspect=1 / 3).verdicts
    assert verdicts.results.score[verdicts.false_alarms()].tolist() == [0.7, 0.3]
    assert verdicts.misses(0.85).tolist() == [2, 1]
    assert verdicts.object_scores.tolist() == [0.9, 0.8, -np.inf]


@pytest.mark.parametrize(("lowest", "is_noted"), [(0.52, True), (0.05, False)])
def test_a_file_that_was_cut_at_the_default_confidence_gets_a_note(tmp_path, lowest, is_noted):
    truth = write_coco(tmp_path / "truth.json", {"a.png": [[0, 0, 10, 30], [25, 0, 35, 30]]})
    found = write_text(tmp_path / "found.csv", f"source,x1,y1,x2,y2,confidence\na.png,0,0,10,30,{lowest}\n")
    assert ("--min-confidence 0" in str(qs.evaluate(qs.read_dataset(truth), found).notes)) == is_noted
