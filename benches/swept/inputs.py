"""Pictures, clips, photos and models of every size. No setting was chosen on them."""

import json
import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import peers
import quickspot as qs
import skimage.data
from common import opencv_hog, run_python, timing_frames
from quickspot.base.images import Image
from quickspot.model.settings import METHODS

from .case import ACF_GOAL, DECODING_GOAL, Rival, Workload, command
from .clips import HD_CROWD, HD_STREET, Clip

H_PIXELS = 640 * 480
# A folder of clips lasts so many seconds.
FOLDER_SECONDS = 40


class Picture(NamedTuple):
    width: int
    height: int
    colour: bool = True
    crowded: bool = True

    def __str__(self) -> str:
        return f"{self.width}x{self.height}{' grey' * (not self.colour)}{' empty' * (not self.crowded)}"

    @property
    def frames_of_h(self) -> float:
        return self.width * self.height / H_PIXELS

    @property
    def workload(self) -> Workload:
        return Workload("1,000 images", 1000)


SMALL, MEDIUM, LARGE = Picture(320, 240, False), Picture(1280, 720), Picture(3840, 2160)
VGA_COLOUR, FULL_HD, EMPTY = Picture(640, 480), Picture(1920, 1080), MEDIUM._replace(crowded=False)


class Photos(NamedTuple):
    """Photos of one person each, enlarged to this width."""

    count: int
    width: int

    def __str__(self) -> str:
        return f"{self.count} photos {self.width} px wide"


FEW_PHOTOS, LARGE_PHOTOS, MANY_PHOTOS = Photos(20, 320), Photos(20, 3840), Photos(200, 320)


class Inputs:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self.output = folder / "output"
        self.output.mkdir(parents=True, exist_ok=True)
        self._hog, self._timing_frame = opencv_hog(), timing_frames(data)[0]
        self._trained: dict[tuple[str, Photos], qs.Detector] = {}
        self.picture, self.dataset = cache(self.picture), cache(self.dataset)

    def clear_output(self) -> None:
        shutil.rmtree(self.output)
        self.output.mkdir()

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file or folder `name`, which `make` writes unless an earlier run has."""
        path, mark = self.folder / name, self.folder / f"{name}.made"
        if not mark.exists():
            make(path)
            mark.touch()
        return path

    def in_h(self, name: str, times: float, goal: float | None = None) -> Rival:
        return Rival(f"{name} ({times:.3g} H)", lambda: self._hog(self._timing_frame), times, goal)

    def acf(self, picture: Picture, min_height: float, frames: int = 1) -> Rival:
        """Dollár's detector takes H/5 for people from 100 px, and enlarges the frame for smaller ones."""
        return self.in_h("ACF", frames * picture.frames_of_h * (100 / min_height) ** 2 / 5, ACF_GOAL)

    def picture(self, picture: Picture, step: int = 0) -> Image:
        """A crowd, or a launch pad without people, side by side with its mirror images."""
        crowd = self.data / f"stadtmitte/img1/{step + 1:06}.jpg"
        tile = cv2.imread(str(crowd)) if picture.crowded else skimage.data.rocket()[..., ::-1]
        if picture.height < len(tile):
            tile = cv2.resize(tile, None, None, *[picture.height / len(tile)] * 2, cv2.INTER_AREA)
        image = np.pad(tile, ((0, picture.height), (0, picture.width), (0, 0)), "symmetric")
        image = image[: picture.height, : picture.width]
        return image.copy() if picture.colour else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

    def photo(self, picture: Picture) -> Path:
        return self.made(f"{picture}.jpg", lambda path: cv2.imwrite(str(path), self.picture(picture)))

    def clip(self, clip: Clip) -> Path:
        return self.made(f"{clip}.mp4", partial(clip.write, self.data))

    def copies(self, clip: Clip) -> list[Path]:
        """A recorder's folder, in which each clip is named by its time."""

        def write(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            for second in range(0, FOLDER_SECONDS, clip.seconds):
                shutil.copy(self.clip(clip), folder / f"20260504_0800{second:02}.mp4")

        return sorted(self.made(str(clip), write).iterdir())

    def decoding(self, clip: Clip) -> Rival:
        return Rival("decoding", partial(peers.decode_video, str(self.clip(clip))), goal=DECODING_GOAL)

    def photos(self, photos: Photos) -> Path:
        """COCO labels, with masks/ beside them."""

        def write(folder: Path) -> None:
            (folder / "masks").mkdir(parents=True, exist_ok=True)
            dataset = qs.read_dataset(self.data / "tud/train.json", masks=self.data / "tud/masks")
            images, notes = [], []
            for number, image in enumerate(dataset.images[-photos.count :]):
                pixels, mask = cv2.imread(image.source), cv2.imread(image.mask, 0)
                zoom = photos.width / pixels.shape[1]
                cv2.imwrite(f"{folder}/{number}.jpg", cv2.resize(pixels, None, None, zoom, zoom))
                mask = cv2.resize(mask, None, None, zoom, zoom, cv2.INTER_NEAREST)
                cv2.imwrite(f"{folder}/masks/{number}.png", mask)
                images.append({"id": number, "file_name": f"{number}.jpg"})
                for x1, y1, x2, y2 in (zoom * image.boxes).tolist():
                    notes.append({"image_id": number, "bbox": [x1, y1, x2 - x1, y2 - y1]})
            (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": notes}))

        return self.made(str(photos), write) / "labels.json"

    def dataset(self, photos: Photos) -> qs.Dataset:
        labels = self.photos(photos)
        return qs.read_dataset(labels, masks=labels.with_name("masks"))

    def train(self, method: str, photos: Photos) -> qs.Detector:
        """With default settings. The detector is kept, so that `model` need not train it again."""
        self._trained[method, photos] = qs.train(self.dataset(photos), METHODS[method]())
        return self._trained[method, photos]

    def model(self, method: str) -> qs.Detector:
        return self._trained.get((method, FEW_PHOTOS)) or self.train(method, FEW_PHOTOS)

    def adapting(self, clip: Clip) -> list[str]:
        """The command that makes the `adapted` model, from the street's folder or the crowd's clip."""
        source = self.clip(clip) if clip == HD_CROWD else self.copies(clip)[0].parent
        return command("adapt", clip.model, source, "-o", self.folder / f"{clip}.qs")

    def adapted(self, clip: Clip) -> Path:
        """One model serves a camera at every size."""
        clip = HD_CROWD if clip.scene == HD_CROWD.scene else HD_STREET
        if not (path := self.folder / f"{clip}.qs").exists():
            run_python(self.adapting(clip))
        return path
