"""Video as cameras record it, made from public clips by mirroring, and by enlarging or tiling."""

from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import quickspot as qs

from .case import Workload

FPS = 25
STREET, CROWD = "clips/crossroads.mp4", "station/video.mp4"
ENCODERS = {
    "H.264": ("libx264", {"preset": "superfast"}),
    "H.265": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
}
# Cameras' usual rate, which is 4 Mbit/s at 1080p.
BITS_A_PIXEL = 0.08


class Clip(NamedTuple):
    """The `scene` is shown `tiles` times across and down. `model` is the bundled one that suits it."""

    scene: str
    size: tuple[int, int]
    seconds: int
    codec: str = "H.264"
    tiles: int = 1

    def __str__(self) -> str:
        return f"{self.size[1]}p {self.codec} {'crowd' if self.scene == CROWD else 'street'}"

    @property
    def model(self) -> str:
        return "person" if self.scene == CROWD else "street"

    @property
    def length(self) -> int:
        return FPS * self.seconds

    @property
    def workload(self) -> Workload:
        return Workload("an hour", 3600 / self.seconds)

    @property
    def line(self) -> tuple[int, ...]:
        return 0, 2 * self.size[1] // 3, self.size[0], 2 * self.size[1] // 3

    def write(self, data: Path, path: Path) -> None:
        (width, height), (encoder, options) = self.size, ENCODERS[self.codec]
        with av.open(str(path), "w") as file:
            stream = file.add_stream(encoder, FPS, {**options, "bf": "0", "g": str(2 * FPS)})
            stream.codec_context.width, stream.codec_context.height = self.size
            stream.bit_rate = round(BITS_A_PIXEL * width * height * FPS)
            for frame in qs.read_frames(data / self.scene, slice(self.length)):
                tile = cv2.resize(cv2.flip(frame.image, 1), (width // self.tiles, height // self.tiles))
                image = np.tile(tile, (self.tiles, self.tiles, 1))
                file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            file.mux(stream.encode())


SMALL_STREET, HD_STREET = Clip(STREET, (640, 360), 10), Clip(STREET, (1920, 1080), 6)
UHD_STREET = Clip(STREET, (3840, 2160), 2, "H.265")
# About 170 people are in view.
HD_CROWD = Clip(CROWD, (1920, 1080), 4, tiles=2)
