"""Labels that could be read in more than one way are read rightly, or refused with the cause."""

import re

import pytest
import quickspot as qs
from made_files import picture, write_image, write_json, write_text, write_video
from quickspot.datasets.results import read_results

CAR, ROW = [12, 16, 36, 48], "0 0.25 0.5 0.25 0.5"


def boxes(dataset):
    return [image.boxes.round(2).tolist() for image in dataset.images]


def yolo(folder, row, images="ab", labels="ab"):
    for name in images:
        write_image(folder / f"images/{name}.png", picture())
    for name in labels:
        write_text(folder / f"labels/{name}.txt", row)
    return folder


@pytest.mark.parametrize(
    "row",
    [
        f"{ROW} 12",
        f"{ROW} 0.9 12",
        f"{ROW} 0.9 1",
        f"{ROW} 0.2 0.4 2 0 0 0",
        f"{ROW} 0.2 0.4 1 0.3 0.6 1 0.9",
        "0 0.125 0.25 0.375 0.25 0.375 0.75 0.125 0.75 0.9",
        "0 0.125 0.25 0.375 0.25 0.375 0.75 0.125 0.75 0.9 12",
    ],
)
def test_keypoints_confidences_and_track_ids_are_not_corners(tmp_path, row):
    assert boxes(qs.read_dataset(yolo(tmp_path, row))) == [[CAR]] * 2


def test_keypoints_that_could_be_a_polygon_need_a_word_in_data_yaml(tmp_path):
    with pytest.raises(ValueError, match="may be polygons, or boxes with keypoints") as error:
        qs.read_dataset(yolo(tmp_path, f"{ROW} 0.125 0.75 0.25 0.25"))
    path, *lines = re.search(r"in (\S+), with the line '(.*)' or '(.*)'", str(error.value)).groups()
    for line, box in zip(lines, ([12, 16, 24, 48], CAR), strict=True):
        write_text(tmp_path / path, line)
        assert boxes(qs.read_dataset(tmp_path)) == [[box]] * 2


@pytest.mark.parametrize("name", ["a b.png", "a%20b", "train/a b", "0a3f09bc__0b3f09bc-a_b"])
def test_a_label_file_finds_its_image_under_a_rewritten_name(tmp_path, name):
    yolo(tmp_path, ROW, ["a b", "c", "empty"], [name, "c"])
    assert boxes(qs.read_dataset(tmp_path)) == [[CAR], [CAR], []]


def test_an_image_with_no_label_file_is_told_from_one_with_an_empty_file(tmp_path):
    yolo(tmp_path, ROW, "abc", "a")
    write_text(tmp_path / "labels/b.txt", "")
    dataset = qs.read_dataset(tmp_path)
    assert boxes(dataset) == [[CAR], [], []]
    assert [image.has_label_file for image in dataset.images] == [True, True, False]


def test_two_label_files_that_fit_one_image_leave_it_out(tmp_path):
    dataset = qs.read_dataset(yolo(tmp_path, ROW, "ab", ["0a3f09bc-a", "1a3f09bc-a", "b"]))
    assert boxes(dataset) == [[CAR]] and "1 images have no label file" in dataset.notes[1]


@pytest.mark.parametrize("folder", ["images", "labels"])
def test_a_photo_that_is_labelled_in_another_format_is_not_background(tmp_path, folder):
    write_text(yolo(tmp_path, ROW, "abc", "a") / folder / "b.xml", "<annotation><object/></annotation>")
    write_json(tmp_path / folder / "c.json", {"camera": "north"})
    dataset = qs.read_dataset(write_text(tmp_path / "data.yaml", "train: images\nnames: [car]"))
    assert [image.name[-5] for image in dataset.images] == ["a", "c"]
    assert "in another format" in dataset.notes[0]


def test_yolo_labels_among_voc_files_are_counted_in_a_note(tmp_path):
    write_text(yolo(tmp_path, ROW, "ab", "b") / "labels/a.xml", "<annotation/>")
    assert "1 images have only a .txt file" in qs.read_dataset(tmp_path / "labels").notes[0]


def test_a_label_file_may_lie_beside_its_image_while_the_others_do_not(tmp_path):
    write_text(yolo(tmp_path, ROW, "abc", "a") / "images/b.txt", ROW)
    write_text(tmp_path / "images/c.txt", "a caption")
    assert boxes(qs.read_dataset(tmp_path / "labels")) == [[CAR], [CAR], []]


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_a_photo_whose_label_file_is_in_another_split_is_not_background(tmp_path, layout):
    def folder(kind, split):
        return tmp_path / layout.format(kind=kind, split=split)

    for split, images, labels in (("train", "abc", "a"), ("val", "c", "bc")):
        for name in images:
            write_image(folder("images", split) / f"{name}.png", picture())
        for name in labels:
            write_text(folder("labels", split) / f"{name}.txt", ROW)
    dataset = qs.read_dataset(folder("labels", "train"))
    assert [(image.name[-5], len(image.boxes)) for image in dataset.images] == [("a", 1), ("c", 0)]


def test_a_date_is_no_prefix(tmp_path):
    yolo(tmp_path, ROW, ["20240101-a", "b"], ["20240102-a", "b"])
    assert boxes(qs.read_dataset(tmp_path)) == [[CAR]]


def coco(path, annotations, images=({"id": 1, "file_name": "a.png"},), classes=("car",)):
    categories = [{"id": id, "name": name} for id, name in enumerate(classes, 1)]
    rows = [{"image_id": 1, "bbox": [12, 16, 24, 32]} | own for own in annotations]
    return write_json(path, {"images": images, "annotations": rows, "categories": categories})


def test_another_splits_image_of_the_same_name_is_not_taken(tmp_path):
    write_image(tmp_path / "images/train/a.png", picture())
    with pytest.raises(FileNotFoundError, match="1 of 1 images are missing"):
        qs.read_dataset(coco(tmp_path / "instances_val.json", [{}])).without_missing_files()


def test_only_sets_that_can_be_read_are_recommended(tmp_path):
    coco(tmp_path / "captions.json", [{"bbox": None}])
    good = coco(tmp_path / "instances.json", [{}])
    with pytest.raises(ValueError, match=f"2 sets of annotations; name one, such as {re.escape(str(good))}$"):
        qs.read_dataset(tmp_path)


def test_missing_and_null_ids(tmp_path):
    path = tmp_path / "a.json"
    assert qs.read_dataset(coco(path, [{"category_id": None, "id": None}])).classes == ("car",)
    mixed = qs.read_dataset(coco(path, [{"category_id": 2}, {}], classes=("car", "bus")))
    assert (mixed.classes, mixed.images[0].ignore.tolist()) == (("bus",), [CAR])
    named = [{"file_name": "a.png"}, {"id": None, "file_name": "b.png"}]
    assert boxes(qs.read_dataset(coco(path, [{"image_id": "b"}], named))) == [[], [CAR]]
    with pytest.raises(ValueError, match="2 of them have no 'id'"):
        qs.read_dataset(coco(path, [{}], named))
    with pytest.raises(ValueError, match="no annotation has a 'category_id'"):
        qs.read_dataset(coco(path, [{}], classes=("car", "bus")))


@pytest.mark.parametrize("fault", [{"bbox": [True, 1, 2, 3]}, {"score": False}, {"image_id": True}])
def test_true_and_false_are_not_numbers(tmp_path, fault):
    row = {"image_id": 1, "bbox": [1, 1, 2, 3], "score": 1}
    with pytest.raises(ValueError, match=f"'{next(iter(fault))}' must be"):
        read_results(write_json(tmp_path / "a.json", [row, row | fault]))


def test_a_voc_list_has_names_with_spaces(tmp_path):
    for name in ("a", "a 1", "a b"):
        write_text(tmp_path / f"Annotations/{name}.xml", "<annotation/>")
    dataset = qs.read_dataset(write_text(tmp_path / "ImageSets/Main/car_val.txt", "a 1\na b -1\ngone\n"))
    assert [image.name[-7:-4] for image in dataset.images] == ["a 1", "a b"]
    assert "1 listed images have no XML file" in dataset.notes[0]


def test_photos_are_not_taken_for_a_videos_frames(tmp_path):
    with pytest.raises(ValueError, match="--source must be their folder"):
        qs.read_dataset(coco(tmp_path / "a.json", [{}]), source=write_video(tmp_path / "clip.avi"))


def mot(folder, files, frames):
    for number in files:
        write_image(folder / f"img1/{number:06}.png", picture())
    write_text(folder / "gt/gt.txt", "".join(f"{frame},1,13,17,24,32,1,1,1\n" for frame in frames))
    return folder


@pytest.mark.parametrize(
    ("files", "frames", "labelled"),
    [
        (range(3, 9), [3, 4], [3, 4]),
        (range(60, 64), [1, 2], [60, 61]),
        (range(4), [1, 2], [0, 1]),
        ([1, 6, 11], [6, 11], [6, 11]),
        ([0, 5, 10], [6, 11], [5, 10]),
        ([1, 2, 4], [1, 2, 3, 4], [1, 2, 4]),
    ],
)
def test_mot_frames_go_by_the_numbers_in_file_names_where_those_fit(tmp_path, files, frames, labelled):
    images = qs.read_dataset(mot(tmp_path, files, frames)).images
    assert [(int(image.name[-10:-4]), len(image.boxes)) for image in images] == [(n, 1) for n in labelled]


@pytest.mark.parametrize("frame", [1, 60])
def test_mot_results_may_go_by_position_or_by_name(tmp_path, frame):
    dataset = qs.read_dataset(mot(tmp_path, range(60, 63), [60]))
    assert qs.evaluate(dataset, write_text(tmp_path / "found.txt", f"{frame},-1,13,17,24,32,0.9\n")).ap == 1


def test_frames_that_fit_both_names_and_positions_are_refused(tmp_path):
    with pytest.raises(ValueError, match="no image numbered as frame 3"):
        qs.read_dataset(mot(tmp_path, [1, 2, 4, 5], [1, 2, 3, 4]))


def test_cvat_numbers_frames_from_0_if_the_images_do(tmp_path):
    write_text(tmp_path / "gt/labels.txt", "car")
    assert [image.name[-5] for image in qs.read_dataset(mot(tmp_path, range(3), [0, 1])).images] == ["0", "1"]


@pytest.mark.parametrize(("name", "ignored"), [("MOT17-02", [2, 7, 8, 12]), ("MOT20-01", [2, 6, 7, 8, 12])])
def test_mot_challenge_ignores_only_its_distractors(tmp_path, name, ignored):
    rows = "".join(f"1,{id},{id + 1},1,9,9,{int(id == 1)},{id},1\n" for id in range(1, 14))
    dataset = qs.read_dataset(write_text(tmp_path / name / "gt/gt.txt", rows))
    (image,) = dataset.images
    assert (dataset.label, image.boxes[:, 0].tolist(), image.ignore[:, 0].tolist()) == (
        "person",
        [1],
        ignored,
    )


def cvat_photo_task(folder, numbers, start=0):
    """Exported "for video", with a box on its third photo."""
    for number in numbers:
        write_image(folder / f"images/p{number}.png", picture())
    frames = f"<start_frame>{start}</start_frame><stop_frame>{start + len(numbers) - 1}</stop_frame>"
    box = f'<box frame="{start + 2}" xtl="12" ytl="16" xbr="36" ybr="48"/>'
    text = f"<meta><job><mode>annotation</mode>{frames}</job></meta><track label='car'>{box}</track>"
    return write_text(folder / "annotations.xml", f"<annotations>{text}</annotations>")


@pytest.mark.parametrize("start", [0, 100])
def test_cvat_tracks_on_photos_go_by_position_and_not_by_name(tmp_path, start):
    images = qs.read_dataset(cvat_photo_task(tmp_path, [2, 3, 4, 5], start)).images
    assert [(image.name[-5], len(image.boxes)) for image in images] == [
        ("2", 0),
        ("3", 0),
        ("4", 1),
        ("5", 0),
    ]


def test_photos_that_cvat_may_have_sorted_by_letters_are_refused(tmp_path):
    tracks = cvat_photo_task(tmp_path, [8, 9, 10])
    write_text(tmp_path / "gt/labels.txt", "car")
    for path in (tracks, write_text(tmp_path / "gt/gt.txt", "1,1,12.0,16.0,24.0,32.0,1,1,1.0\n")):
        with pytest.raises(ValueError, match=r"may have put p10\.png before or after p9\.png"):
            qs.read_dataset(path, source=tmp_path / "images")
