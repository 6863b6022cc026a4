import json

import numpy as np
import pytest
import quickspot as qs
from coco_peer import peer_ap, random_case
from made_files import write_json, write_text
from quickspot.cli import main
from quickspot.outputs.result_writers import writing_results

LABELLED = {"car": [0, 1, 2], "bus": [3], "two-wheeler": [4]}
# Each row's place, confidence and class: two cars are found, one is called a bus, and one is made up.
FOUND = [(0, 0.9, "car"), (1, 0.8, "Car"), (2, 0.95, "bus"), (3, 0.7, "bus"), (7, 0.6, "car")]
FOUND += [(4, 0.4, "motorcycle"), (8, 0.99, "dog")]


def box_at(place):
    return [20 * place, 0, 20 * place + 10, 10]


def dataset_of(labelled=LABELLED):
    boxes = np.array([box_at(place) for places in labelled.values() for place in places], float)
    class_id = np.repeat(range(len(labelled)), list(map(len, labelled.values())))
    return qs.Dataset([qs.LabelledImage("a.png", boxes, class_id=class_id)], classes=list(labelled))


def write_found(folder, rows=FOUND, last_column="class"):
    lines = [f"a.png,{str(box_at(place))[1:-1]},{confidence},{name}" for place, confidence, name in rows]
    return write_text(folder / "found.csv", "\n".join([f"source,x1,y1,x2,y2,score,{last_column}", *lines]))


@pytest.mark.parametrize("seed", range(4))
def test_the_mean_is_pycocotools(tmp_path, seed, capsys):
    truth, results = random_case(seed, images=30, detections_each=40)
    # 8 is labelled and never detected, and 9 detected and never labelled.
    truth["categories"] = [{"id": own, "name": f"kind {own}"} for own in (7, 2, 9, 5, 8)]
    random = np.random.default_rng(seed)
    for rows, last in ((truth["annotations"], 8), (results, 9)):
        for row in rows:
            row["category_id"] = int(random.choice([2, 5, 7, last], p=[0.5, 0.3, 0.1, 0.1]))
    files = write_json(tmp_path / "truth.json", truth), write_json(tmp_path / "found.json", results)
    assert main(["evaluate", *map(str, files), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["coco_ap"] == pytest.approx(peer_ap(*files), abs=1e-9)
    assert list(figures["classes"]) == ["kind 7", "kind 2", "kind 5", "kind 8"]
    for name, own in figures["classes"].items():
        assert own == qs.evaluate(qs.read_dataset(files[0], label=name), files[1]).as_dict()


def test_classes_match_by_name_and_the_figures_are_means(tmp_path):
    result = qs.evaluate(dataset_of(), write_found(tmp_path))
    assert {name: own.ap for name, own in result.classes.items()} == {
        "car": 2 / 3,
        "bus": 0.5,
        "two-wheeler": 1,
    }
    assert (result.ap, result.recall, result.objects) == pytest.approx((13 / 18, 5 / 9, 5))
    assert result.confusion.tolist() == [[2, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
    assert result.notes == ("detections of dog are not scored",)
    assert str(result).splitlines()[3].split()[:3] == ["bus", "1", "0.500"]


def test_a_class_with_no_objects_is_not_in_the_means(tmp_path):
    result = qs.evaluate(dataset_of({"bus": [3], "dog": []}), write_found(tmp_path))
    assert (list(result.classes), result.ap, result.confusion[2, 1]) == (["bus"], 0.5, 1)
    assert "the means leave out dog" in result.notes[-1]


def test_labels_of_one_class_take_all_detections_unless_some_are_picked(tmp_path):
    dataset, found = dataset_of().merged("vehicle"), write_found(tmp_path)
    result = qs.evaluate(dataset, found)
    assert (result.max_recall, result.precision, result.classes) == (1, 4 / 6, {})
    assert "all scored as vehicle" in result.notes[0]
    assert qs.evaluate(dataset, found, label="vehicle") == result
    assert qs.evaluate(dataset, found, label=["car", "bus", "truck"]).precision == 4 / 5
    with pytest.raises(ValueError, match="no class 'cra'"):
        qs.evaluate(dataset, found, label="cra")


def test_labels_of_one_class_leave_out_other_things_if_the_detections_share_its_name(tmp_path):
    found = write_found(tmp_path)
    assert qs.evaluate(dataset_of({"dog": [8]}), found).precision == 1
    cars = qs.evaluate(dataset_of({"car": [0, 1, 2, 3]}), found)
    assert (cars.recall, cars.precision) == (1, 4 / 5) and "car, Car, bus" in cars.notes[0]


def test_a_label_picks_among_both_labels_and_detections(tmp_path):
    found = write_found(tmp_path)
    each = qs.evaluate(dataset_of(), found).classes
    assert qs.evaluate(dataset_of(), found, label="BUS") == each["bus"]
    assert qs.evaluate(dataset_of(), found, label=["car", "bus"]).ap == pytest.approx(7 / 12)
    with pytest.raises(ValueError, match="no class name is in common"):
        qs.evaluate(dataset_of(), write_found(tmp_path, FOUND[:5]), label="two-wheeler")


def test_no_name_in_common_is_an_error_but_no_detection_is_not(tmp_path):
    with pytest.raises(
        ValueError, match="annotations have car, bus, two-wheeler, and the detections have dog"
    ):
        qs.evaluate(dataset_of(), write_found(tmp_path, FOUND[-1:]))
    with pytest.raises(ValueError, match="name no class"):
        qs.evaluate(dataset_of(), write_found(tmp_path, last_column="remark"))
    with pytest.raises(ValueError, match="the detections have person"):
        qs.evaluate(dataset_of(), qs.load("person"))  # a.png is absent, so this is before any detecting
    nothing = qs.evaluate(dataset_of(), write_found(tmp_path, []))
    assert (nothing.ap, nothing.miss_rate, nothing.confusion[:, -1].tolist()) == (0, 1, [3, 1, 1, 0])


@pytest.mark.parametrize(("region_class", "precision"), [(-1, 1), (0, 1), (1, 2 / 3)])
def test_a_region_is_ignored_for_its_own_class_or_for_all(tmp_path, region_class, precision):
    (image,) = dataset_of().images
    ignored = {"ignore": np.array([box_at(7)], float), "ignore_class_id": np.array([region_class])}
    image = qs.LabelledImage("a.png", image.boxes, class_id=image.class_id, **ignored)
    dataset = qs.Dataset([image], classes=list(LABELLED))
    assert qs.evaluate(dataset, write_found(tmp_path)).classes["car"].precision == precision


def test_the_report_has_each_class_and_the_confusion_matrix(tmp_path):
    found = write_found(tmp_path, [(0, 0.9, "<b>$car"), (1, 0.8, "<b>$car")])
    qs.evaluate(dataset_of({"<b>$car": [0], "bus": [1]}), found, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;$car" in page
    assert '<th scope="row">bus</th><td class="number wrong">1</td>' in page
    assert "no detection is named bus" in page


def test_mot_text_is_scored_by_its_class_numbers_or_by_the_names_beside_it(tmp_path):
    rows = "1,1,1,1,9,9,1,3,1\n1,2,21,1,9,9,1,5,1\n"
    truth = qs.read_dataset(write_text(tmp_path / "gt/gt.txt", rows))
    boxes, scores = np.array([[0, 0, 9, 9], [20, 0, 29, 9]], np.float32), np.ones(2, np.float32)
    all_threes = qs.Detections(boxes, scores, scores, class_id=np.zeros(2, int), class_names=truth.classes)
    with writing_results(found := tmp_path / "found.txt") as writer:
        writer.write(qs.Frame("clip.avi", 0, np.zeros((9, 29), np.uint8)), all_threes)
    each = qs.evaluate(truth, found).classes
    assert (each["3"].precision, each["3"].recall, each["5"].recall) == (0.5, 1, 0)

    write_text(tmp_path / "gt/labels.txt", "a\nb\ncar\nd\nbus")
    named = qs.read_dataset(tmp_path / "gt/gt.txt")
    with pytest.raises(ValueError, match=r"names from a labels\.txt beside it"):
        qs.evaluate(named, found)
    write_text(tmp_path / "labels.txt", "bus\nvan\ncar")
    assert [own.recall for own in qs.evaluate(named, found).classes.values()] == [1, 0]
