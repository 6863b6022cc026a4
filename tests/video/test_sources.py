import itertools
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest
import quickspot as qs
from made_files import moving_box, picture, white_boxes, write_frames, write_image, write_text, write_video
from quickspot.base.prefetch import prefetch
from quickspot.base.urls import public_url


@pytest.mark.parametrize("name", ["é clip.mp4", "clip.mpg", "frames"])
@pytest.mark.parametrize(
    ("frames", "numbers"),
    [(None, range(12)), ("3:10:3", [3, 6, 9]), ("-2:", [10, 11]), (":-10", [0, 1]), (slice(11, 99), [11])],
)
def test_frames_is_a_python_slice(tmp_path, name, frames, numbers):
    source = (write_video if "." in name else write_frames)(tmp_path / name, 12)
    read = [(frame.number, white_boxes(frame.image)) for frame in qs.read_frames(source, frames)]
    assert read == [(number, [moving_box(number)]) for number in numbers]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ("5", "START:STOP"),
        ("a:b", "START:STOP"),
        ("::-1", "at least 1"),
        ("20:", "0 to 9"),
        ("5:2", "no frame"),
    ],
)
def test_a_bad_slice_is_named(tmp_path, frames, message):
    with pytest.raises(ValueError, match=message):
        list(qs.read_frames(write_video(tmp_path / "a.avi"), frames))


def test_junk_is_skipped_and_a_damaged_image_keeps_its_number(tmp_path):
    for name in ("Thumbs.db", "._a1.jpg", "a2.jpg"):
        write_text(tmp_path / name, "junk")
    for name in ("A1.JPG", "a10.png"):
        write_image(tmp_path / name, picture())
    errors = []
    assert [frame.number for frame in qs.read_frames(tmp_path, on_error=errors.append)] == [0, 2]
    assert ["a2.jpg cannot be decoded" in str(error) for error in errors] == [True]


@pytest.mark.parametrize("frames", [slice(None), slice(3, 11, 3), slice(9, None), slice(-5, -1), slice(4)])
def test_a_folder_of_clips_is_one_recording(tmp_path, frames):
    clips = {"clip1.avi": 4, "clip9.MP4": 3, "clip10.avi": 5}
    for name, length in clips.items():
        write_video(tmp_path / name, length)
        write_image((tmp_path / name).with_suffix(".jpg"), picture())
    write_image(tmp_path / "mask.png", picture())
    write_text(tmp_path / "._clip1.avi", "junk")
    recording = [(str(tmp_path / name), at) for name, length in clips.items() for at in range(length)]
    read = list(qs.read_frames(tmp_path, frames))
    assert [frame.number for frame in read] == list(range(12)[frames])
    assert [(frame.source, frame.number - frame.clip_start) for frame in read] == recording[frames]
    assert [white_boxes(frame.image) for frame in read] == [[moving_box(at)] for _, at in recording[frames]]


def test_a_damaged_clip_is_reported_and_the_others_are_read(tmp_path):
    write_video(tmp_path / "1.avi", 2)
    write_text(tmp_path / "2.avi", "junk")
    write_video(tmp_path / "3.avi", 2)
    errors = []
    assert [frame.number for frame in qs.read_frames(tmp_path, on_error=errors.append)] == [0, 1, 2, 3]
    assert ["2.avi cannot be decoded" in str(error) for error in errors] == [True]
    (tmp_path / "2.avi").unlink()
    with pytest.raises(ValueError, match="has frames 0 to 3, none in 4:"):
        list(qs.read_frames(tmp_path, "4:"))


def test_a_video_among_many_images_is_skipped(tmp_path):
    write_video(write_frames(tmp_path / "frames", 3) / "drawn.avi")
    assert [frame.fps for frame in qs.read_frames(tmp_path / "frames")] == [None] * 3


@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "a.png"])
@pytest.mark.parametrize("content", ["", "some words\n" * 500])
def test_a_file_that_is_no_picture_is_named(tmp_path, name, content):
    with pytest.raises(ValueError, match=f"{name} cannot be decoded"):
        list(qs.read_frames(write_text(tmp_path / name, content)))


def test_reading_ahead_is_bounded_and_stops_with_its_reader():
    made = itertools.count()
    items = prefetch((next(made) for _ in itertools.count()), depth=2)
    assert next(items) == 0
    items.close()
    assert next(made) <= 4
    assert "quickspot-decode" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:secret@camera:554/live", "rtsp://camera:554"),
        ("rtsp://me:se@cret@camera/live", "rtsp://camera"),
        ("http://[::1]:80/video?token=secret", "http://[::1]:80"),
        ("rtmp://camera/live/secret", "rtmp://camera"),
        ("rtsp://me:123/secret@camera/live", "rtsp://..."),
        ("http://camera/video?password=a@secret", "http://..."),
    ],
)
def test_only_the_host_of_a_url_is_shown(url, shown):
    assert public_url(url) == shown


def test_an_address_without_its_scheme_keeps_its_password_too():
    with pytest.raises(FileNotFoundError, match=r"^\.\.\.@camera:554: no such file"):
        next(qs.read_frames("admin:s3cret@camera:554/live?key=s3cret"))


def test_a_folder_without_images_points_to_the_one_with_them(tmp_path):
    for folder in ("examples", "images"):
        (tmp_path / folder).mkdir()
        cv2.imwrite(str(tmp_path / folder / "a.png"), np.zeros((8, 8), np.uint8))
    with pytest.raises(ValueError, match=r"did you mean .*images\?"):
        list(qs.read_frames(tmp_path))


def test_frames_and_labelled_images_print_without_their_pixels():
    pixels = np.zeros((30, 40, 3), np.uint8)
    assert repr(qs.Frame("clip.mp4", 7, pixels)) == "<Frame 7 of 'clip.mp4': 40x30>"
    image = qs.LabelledImage(pixels, np.ones((2, 4)), frame=7, mask=pixels)
    assert repr(image) == "<LabelledImage frame 7: 2 boxes, 0 to ignore>"


def test_a_decoder_that_was_left_running_is_stopped_before_the_interpreter_ends():
    script = """
import itertools
from quickspot.base.prefetch import prefetch

def numbers():
    try:
        yield from itertools.count()
    finally:
        print("closed", flush=True)

left_open = prefetch(numbers())
next(left_open)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "closed\n")
