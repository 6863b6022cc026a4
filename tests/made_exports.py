"""One photo and one video as labelling tools export them, and what reading them must give."""

import csv
import io
import json

import pytest
import quickspot as qs
from made_files import moving_box, picture, white_boxes, write_image, write_text, write_video

CAR, BUS = [12, 16, 36, 48], [48, 8, 72, 24]
RIGHT = {"car": CAR, "red bus": BUS}
YOLO = "0 0.25 0.5 0.25 0.5\n1 0.625 0.25 0.25 0.25\n"
# The video's labelled frames.
FRAMES = (2, 3, 4)


def table(*rows, separator=","):
    text = io.StringIO()
    cells = [[json.dumps(own) if isinstance(own, dict | list) else own for own in row] for row in rows]
    csv.writer(text, delimiter=separator).writerows(cells)
    return text.getvalue()


def export(folder, files):
    """None stands for the photo."""
    for name, content in files.items():
        if content is None:
            write_image(folder / name, picture(CAR, BUS))
        else:
            write_text(folder / name, content if isinstance(content, str) else json.dumps(content))
    return folder


def objects(dataset, index=0):
    image = dataset.images[index]
    return {
        dataset.classes[id]: box
        for id, box in zip(image.box_classes, image.boxes.round(1).tolist(), strict=True)
    }


def assert_photo_is_read(folder, files, expected=RIGHT):
    dataset = qs.read_dataset(export(folder, files))
    assert objects(dataset) == expected
    (pixels,) = dataset.pixels(range(len(dataset.images)))
    assert sorted(white_boxes(pixels)) == [CAR, BUS]


def assert_video_is_read(folder, files):
    dataset = qs.read_dataset(export(folder / "export", files), source=write_video(folder / "clip.avi"))
    shown = [white_boxes(pixels) for pixels in dataset.pixels(range(len(dataset.images)))]
    boxes = [image.boxes.round(1).tolist() for image in dataset.images]
    assert boxes == shown == [[moving_box(n)] for n in FRAMES]
    assert dataset.in_time_order


def assert_refused(path, text, message):
    with pytest.raises(ValueError, match=f"{path.name}.*{message}"):
        qs.read_dataset(write_text(path, text))
