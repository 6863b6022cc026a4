"""One long file in segments, the frames that tracking takes, and guards on the output."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, picture, write_pictures
from programs import encode
from quickspot.detection.engine import DetectionOptions
from quickspot.jobs.job import Job
from quickspot.jobs.lock import locked
from quickspot.jobs.work import Work
from quickspot.model.camera import Camera
from quickspot.video import segments
from toy_data import photos
from toy_traffic import Watched, traffic

FINDER = WhiteBoxFinder()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch, threads):
    monkeypatch.chdir(tmp_path)
    threads(1)


@pytest.fixture
def long_video(monkeypatch):
    """Six segments of 20 frames."""
    monkeypatch.setattr(segments, "SEGMENT_SECONDS", 1.95)
    monkeypatch.setattr(segments, "MIN_FRAMES", 5)
    return encode("long.mp4", traffic(), "-g", 10, "-sc_threshold", 0)


def detect(detector, source, output="out.csv", **options):
    qs.detect_to_files(detector, source, output, **options)
    return Path(output).read_text()


def tracked(source, detector=FINDER, **options):
    work = Work(detector, slice(None), DetectionOptions(), rate=10, for_tracking=True)
    with Job(work, [source], needs_pixels=False, **options) as job:
        return list(job.observations())


@pytest.mark.parametrize("frames", [None, "33:-8:7"])
def test_a_split_file_gives_the_same_on_any_number_of_threads(long_video, frames, threads, monkeypatch):
    results = []
    for count in (1, 2, 5):
        threads(count)
        results.append(detect(FINDER, long_video, frames=frames))
    monkeypatch.setattr(segments, "SEGMENT_SECONDS", 1000)
    assert results == [detect(FINDER, long_video, frames=frames)] * 3


def test_times_run_on_across_segments_on_workers(long_video):
    with ThreadPoolExecutor(2) as executor:
        seen = tracked(long_video, executor=executor)
    assert [(each.number, each.seconds) for each in seen] == [(n, pytest.approx(n / 10)) for n in range(120)]


@pytest.mark.parametrize("damage", [None, lambda old: old[:-1], lambda old: b"", lambda old: b"\1" + old[1:]])
def test_a_file_resumes_partway_and_a_damaged_part_is_redone(long_video, damage):
    def interrupt(step, done, total):
        if len(list(Path().glob("*/[!.]*.chunk"))) == 3:
            raise KeyboardInterrupt

    finder = Watched("log")
    with pytest.raises(KeyboardInterrupt):
        detect(finder, long_video, progress=interrupt)
    if damage:
        part = next(Path().glob("*/[!.]*.chunk"))
        part.write_bytes(damage(part.read_bytes()))
    before = finder.frames
    assert detect(finder, long_video) == detect(FINDER, long_video, "fresh.csv")
    assert finder.frames - before == 60 + 20 * bool(damage)


def test_a_step_saves_the_work_of_a_cameras_model():
    finder = Watched("log")
    finder.camera = Camera(96, 96)
    detect(finder, write_pictures(Path("a.avi"), traffic()), frames="::10")
    assert finder.frames == 12


def crossing(speed, length):
    places = (speed * frame % 300 for frame in range(length))
    return [picture([round(x), 8, round(x) + 16, 40], size=(320, 48)) for x in places]


@pytest.mark.parametrize(("fps", "step"), [(7, 1), (15, 2), (25, 2), (30, 3), (60, 6)])
def test_tracking_takes_about_ten_frames_a_second(fps, step):
    seen = tracked(write_pictures(Path("a.avi"), crossing(1, 60), fps))
    assert [each.number for each in seen] == list(range(0, 60, step))


def test_fast_objects_get_every_frame():
    numbers = [each.number for each in tracked(write_pictures(Path("a.avi"), crossing(4, 120), 30))]
    assert numbers[:3] == [0, 3, 6] and numbers[-60:] == list(range(60, 120))


def test_repeated_pictures_are_marked_and_not_searched():
    pictures = [each for each in crossing(4, 5) for _ in range(2)] + crossing(0, 25)
    finder = Watched("log")
    seen = tracked(encode("a.mp4", pictures, "-crf", 10), finder)
    assert [each.number for each in seen if not each.is_repeat] == [0, 2, 4, 6, 8, 10, 20, 30]
    assert (len(seen), finder.frames) == (35, 8)
    np.testing.assert_array_equal(seen[3].detections.xyxy, seen[2].detections.xyxy)


def test_a_second_run_on_one_output_is_refused_until_the_first_dies():
    video = write_pictures(Path("a.avi"), traffic(3))
    script = "from quickspot.jobs.lock import locked\nwith locked('out.csv'): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        with pytest.raises(OSError, match=r"out\.csv is being written by another run"):
            detect(FINDER, video)
        first.kill()
    detect(FINDER, video)
    assert {path.name for path in Path().iterdir()} == {"a.avi", "out.csv"}


def test_a_lock_holds_against_other_threads_and_nests_in_its_own():
    video = write_pictures(Path("a.avi"), traffic(3))
    with locked("out.csv"), ThreadPoolExecutor(1) as other:
        detect(FINDER, video)
        assert "another run" in str(other.submit(detect, FINDER, video).exception())


def test_a_printed_table_is_utf_8_in_any_locale(monkeypatch, flag_detector):
    flag_detector.save("flag.qs")
    write_pictures(Path("a.avi"), [photos(1).images[0].source]).rename("門.avi")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    printed = subprocess.check_output([sys.executable, "-m", "quickspot", "detect", "flag.qs", "門.avi"])
    assert "\n門.avi,0," in printed.decode()
