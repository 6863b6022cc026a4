"""Small drawn stand-ins for the files and the variables that the docs' examples take for granted.

For a new file name, add a row to `FILES`; for a new variable, a row to `StandIns.values`.
"""

import re
import shutil
from functools import cache, partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import quickspot as qs
from doc_pages import BLOCK, ROOT
from made_files import write_coco, write_image, write_pictures, write_text
from onnx_graphs import NAMES, candidates, write_graph
from quickspot.demo.clip import street_frames
from toy_data import photos
from toy_shapes import draw_key, ground, key_photos

# The part of the demo's street where people walk.
LEFT, TOP, WIDTH, HEIGHT = 200, 160, 240, 200
SHORT, LONG = 60, 440
ONE_CAR = [(30, 30, 20, 16, 0.9, 2)]


@cache
def street():
    """Frames and their boxes."""
    frames = []
    for picture, boxes in islice(street_frames(0), LONG):
        boxes = boxes - [LEFT, TOP, LEFT, TOP]
        is_inside = (boxes[:, 2] > 0) & (boxes[:, 0] < WIDTH)
        frames.append((picture[TOP : TOP + HEIGHT, LEFT : LEFT + WIDTH].copy(), boxes[is_inside]))
    return frames


def street_video(path, length=SHORT):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (WIDTH, HEIGHT))
    for picture, _ in street()[:length]:
        writer.write(picture)
    writer.release()


def street_folder(path):
    for number, (picture, _) in enumerate(street()[:SHORT]):
        write_image(path / f"{number}.jpg", picture)


def recorded_clips(path):
    """The whole street, as a recorder leaves it."""
    path.mkdir()
    frames = street_frames(0)
    for second in (0, 2):
        pictures = [picture for picture, _ in islice(frames, 20)]
        write_pictures(path / f"ch01_2026050407000{second}.mp4", pictures, fps=10)


def shown_toml(page):
    (text,) = (body for kind, body in BLOCK.findall((ROOT / "docs" / page).read_text()) if kind == "toml")
    return text


def camera_model(path):
    street_video(clip := path.with_name("clip.mp4"))
    qs.adapt(qs.load("person"), clip).save(path)


def street_boxes(path):
    rows = (
        f"{number},-1,{x1 + 1},{y1 + 1},{x2 - x1},{y2 - y1},1\n"
        for number, (_, boxes) in enumerate(street(), 1)
        for x1, y1, x2, y2 in boxes
    )
    write_text(path, "".join(rows))


def key_picture():
    picture = ground(np.random.default_rng(1), 400, 240)
    draw_key(picture, (140, 125), 115)
    return picture


def key_folder(path, part="source"):
    for number, image in enumerate(key_photos().images):
        write_image(path / f"{number}.png", getattr(image, part))


def key_labels(path):
    key_folder(path.with_name("photos"))
    write_coco(path, {f"photos/{n}.png": image.boxes.tolist() for n, image in enumerate(key_photos().images)})


def key_detector():
    return qs.train(key_photos())


def key_detections(path):
    key_folder(path.with_name("photos"))
    qs.detect_to_files(key_detector(), path.with_name("photos"), path)


def patches(path):
    for number, image in enumerate(photos(20).images):
        x1, y1, x2, y2 = image.boxes[0].round().astype(int)
        write_image(path / f"pos/{number}.png", image.source[y1:y2, x1:x2])
        write_image(path / f"neg/{number}.png", ground(np.random.default_rng(number)))


def flows(path):
    path.mkdir()
    for number in range(SHORT):
        np.save(path / f"{number}.npy", np.zeros((HEIGHT, WIDTH, 2), np.float32))


def study(path):
    """The study file that the manual shows, with the files that it names."""
    write_text(path, shown_toml("methods/studies.md"))
    street_boxes(path.with_name("gt.txt"))
    street_video(path.with_name("gate.mp4"), LONG)


# Each function makes the path that it is given, and may put other files beside it.
FILES = {
    ("street.mp4", "today.mp4", "a.mp4"): street_video,
    ("camera.mp4",): partial(street_video, length=LONG),
    ("gt.txt",): street_boxes,
    ("street.jpg",): lambda path: write_image(path, street()[0][0]),
    ("photo.jpg",): lambda path: write_image(path, key_picture()),
    ("monday", "tuesday"): street_folder,
    ("clips/",): recorded_clips,
    ("survey.toml",): lambda path: write_text(path, shown_toml("guide/turning-count.md")),
    ("camera.qs",): camera_model,
    ("photos/",): key_folder,
    ("masks",): partial(key_folder, part="mask"),
    ("labels.json", "test.json"): key_labels,
    ("part.qs",): lambda path: key_detector().save(path),
    ("found.csv",): key_detections,
    ("yolo.onnx",): lambda path: write_graph(path, {"output0": candidates(ONE_CAR).T[None]}, names=NAMES),
    ("cars/",): patches,
    ("flow/",): flows,
    ("my-camera.toml",): study,
}


class StandIns:
    """Makes each file when an example first names it, and keeps it in `store` for later pages."""

    def __init__(self, store):
        self._store = store

    def copy_files(self, example, folder):
        for names, make in FILES.items():
            for name in names:
                if re.search(rf"(?<![\w./-]){re.escape(name)}", example) and not (folder / name).exists():
                    made = self._store / Path(name).name
                    if not made.exists():
                        made.mkdir()
                        make(made / name)
                    shutil.copytree(made, folder, dirs_exist_ok=True)

    def values(self, names):
        makers = {
            "detector": lambda: qs.load("person"),
            "dataset": key_photos,
            "image": key_picture,
            "previous": lambda: street()[0][0],
            "frame": lambda: street()[1][0],
            "frames": lambda: [picture for picture, _ in street()[:SHORT]],
            "labelled": lambda: [(number, *frame) for number, frame in enumerate(street()[:SHORT])],
            "new_frame": lambda: street()[SHORT][0],
            "new_flow": lambda: np.zeros((HEIGHT, WIDTH, 2), np.float32),
            "slow_network": lambda: lambda image: qs.load("person").detect(image).xyxy,
        }
        return {name: makers[name]() for name in names & makers.keys()}
