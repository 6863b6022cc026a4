"""Files as recorders write them: each frame's time, its shape, and what is missing."""

from pathlib import Path

import numpy as np
import pytest
import quickspot as qs
from made_files import WhiteBoxFinder, picture, white_boxes
from numbered_frames import number_in, numbered
from playwright.sync_api import sync_playwright
from programs import encode, ffmpeg, program
from quickspot.video import segments
from quickspot.video.file import VideoFile
from quickspot.video.probe import probe

AS_TIMED = ("-vsync", "passthrough", "-enc_time_base", "1/1000")
VP8 = ("-c:v", "libvpx", "-deadline", "realtime")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    frames = list(qs.read_frames(path))
    assert [frame.number for frame in frames] == list(range(len(frames)))
    return [number_in(frame.image) for frame in frames], [frame.seconds for frame in frames]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", ()), ("a.mkv", ()), ("a.ts", ()), ("a.flv", ()), ("a.webm", (*VP8, "-live", 1, "-r", 1000))],
)
def test_variable_rates_and_pauses(name, options, caplog):
    times = [*(np.arange(20) * 0.04), *(0.8 + np.arange(10) * 0.2), *(122.8 + np.arange(10) * 0.2)]
    clock = "settb=1/1000,setpts='if(lt(N,20),N*40,800+(N-20)*200+gte(N,30)*120000)'"
    encode(name, numbered(40), "-vf", clock, *AS_TIMED, "-bf", 0 if name == "a.ts" else 2, *options, fps=25)
    assert read(name) == (list(range(40)), pytest.approx(times, abs=0.002))
    assert not caplog.messages


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.h264", ("-x264-params", "b-adapt=0")),
        ("a.avi", ("-x264-params", "b-adapt=0")),
        ("a.avi", ("-c:v", "mpeg4", "-bf", 2)),
        ("a.mpg", ("-c:v", "mpeg2video", "-bf", 2)),
        ("a.hevc", ("-c:v", "libx265", "-x265-params", "log-level=none:pools=none")),
    ],
)
def test_b_frames_in_files_without_their_times(name, options, threads, count):
    threads(count)
    encode(name, numbered(50), *options)
    assert read(name) == (list(range(50)), pytest.approx(np.arange(50) / 10, abs=0.002))
    assert probe(name).duration == pytest.approx(5, abs=0.25)


def test_an_edit_list_hides_frames():
    encode("whole.mp4", numbered(60), "-g", 250, "-sc_threshold", 0)
    ffmpeg("-ss", 4, "-i", "whole.mp4", "-c", "copy", "cut.mp4")
    assert read("cut.mp4") == (list(range(40, 60)), pytest.approx(np.arange(20) / 10))


def test_joined_streams_whose_times_start_over():
    content = Path(encode("a.ts", numbered(20))).read_bytes()
    Path("b.ts").write_bytes(3 * content)
    assert read("b.ts") == (3 * list(range(20)), pytest.approx(np.arange(60) / 10))


def test_a_segment_that_begins_between_key_frames_is_not_damaged():
    content = Path(encode("a.ts", numbered(40), "-g", 10, "-sc_threshold", 0)).read_bytes()
    Path("b.ts").write_bytes(content[len(content) // 188 // 3 * 188 :])
    assert read("b.ts") == (list(range(20, 40)), pytest.approx(np.arange(20) / 10))


@pytest.mark.parametrize("name", ["b.mkv", "b.mp4"])
def test_sound_that_outlasts_the_picture_is_no_damage(name):
    encode("a.mp4", numbered(10))
    ffmpeg("-i", "a.mp4", "-f", "lavfi", "-i", "sine=d=3", "-c:v", "copy", name)
    assert read(name)[0] == list(range(10))


@pytest.mark.parametrize("flags", ["+faststart", "+frag_keyframe+empty_moov"])
def test_a_cut_off_mp4_gives_its_frames_and_an_error(flags):
    pictures = list(np.random.default_rng(0).integers(0, 255, (30, 32, 32, 3), np.uint8))
    content = Path(encode("a.mp4", pictures, "-movflags", flags)).read_bytes()
    Path("a.mp4").write_bytes(content[: len(content) * 2 // 3])
    errors = []
    assert 10 < len(list(qs.read_frames("a.mp4", on_error=errors.append))) < 30
    assert ["a.mp4 is cut off" in str(error) for error in errors] == [True]


@pytest.mark.parametrize("count", [1, 3])
def test_frames_after_damage_keep_their_numbers_and_times(threads, count):
    threads(count)
    encode("a.mp4", numbered(40), "-g", 10, "-bf", 0, "-sc_threshold", 0)
    with VideoFile("a.mp4") as video:
        places = [packet.pos for packet in video.packets()]
    with Path("a.mp4").open("r+b") as file:
        file.seek(places[13])
        file.write(b"\xff" * (places[16] - places[13]))
    errors = []
    frames = list(qs.read_frames("a.mp4", on_error=errors.append))[-20:]
    assert [(each.number, number_in(each.image), each.seconds) for each in frames] == [
        (number, number, pytest.approx(number / 10)) for number in range(20, 40)
    ]
    assert ["a.mp4 is damaged: about 3" in str(error) for error in errors] == [True]


def test_a_rotated_video_is_upright():
    upright = picture([8, 16, 24, 48], size=(64, 96))
    encode("a.mp4", [np.ascontiguousarray(np.rot90(upright))] * 2)
    ffmpeg("-i", "a.mp4", "-c", "copy", "-metadata:s:v", "rotate=270", "b.mp4")
    ffmpeg("-i", "b.mp4", "-frames:v", 1, "shown.png")
    frame, shown = next(qs.read_frames("b.mp4")), next(qs.read_frames("shown.png"))
    assert frame.size == shown.size == (64, 96) and frame.thumbnail().shape == (96, 64)
    assert white_boxes(frame.image) == white_boxes(frame.thumbnail()) == white_boxes(shown.image)


def test_an_interlaced_frame_shows_one_moment():
    woven = picture([8, 16, 24, 48])
    woven[1::2] = picture([40, 16, 56, 48])[1::2]
    encode("a.ts", [woven] * 3, "-flags", "+ildct+ilme", "-crf", 10)
    ((x1, y1, x2, y2),) = white_boxes(next(qs.read_frames("a.ts")).image)
    assert (x1, x2) == (8, 24) and (y1, y2) == pytest.approx((16, 48), abs=1)


def test_a_detector_sees_square_pixels_and_boxes_are_in_stored_ones():
    class Recording(WhiteBoxFinder):
        def detect(self, image, **options):
            shapes.append(image.shape)
            return super().detect(image, **options)

    shapes = []
    encode("a.mp4", [picture([8, 16, 24, 48])], "-vf", "setsar=2")
    ((frame, found),) = qs.detect_sources(Recording(), "a.mp4")
    assert (frame.size, shapes, found.xyxy.tolist()) == ((96, 64), [(64, 192, 3)], [[8, 16, 24, 48]])


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("a.mp4", (), 5),
        ("a.mp4", ("-x264-params", "open-gop=1:b-adapt=0"), 5),
        ("a.mkv", ("-x264-params", "b-adapt=0"), 5),
        ("a.ts", ("-x264-params", "b-adapt=0"), 5),
        ("a.flv", (), 5),
        ("a.h264", ("-bf", 0), 5),
        ("a.avi", ("-c:v", "mjpeg", "-pix_fmt", "yuvj420p"), 5),
        ("a.mpg", ("-c:v", "mpeg2video", "-bf", 2), None),
        ("a.webm", VP8, 5),
        ("a.avi", (), 1),
        ("a.mp4", ("-x264-params", "intra-refresh=1", "-bf", 0), None),
    ],
)
def test_segments_hold_each_frame_once_at_its_time(name, options, count, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_SECONDS", 1.95)
    monkeypatch.setattr(segments, "MIN_FRAMES", 5)
    encode(name, numbered(95), "-g", 10, "-sc_threshold", 0, *options)
    parts, seen = list(segments.segments_of(name)), []
    for segment in parts:
        with VideoFile(name, segment=segment) as video:
            frames = [(frame.seconds, frame.image.tobytes()) for frame in video.frames()]
            video.check_whole()
        assert video.decoded == len(frames)
        seen += frames
    assert seen == [(pytest.approx(each.seconds), each.image.tobytes()) for each in qs.read_frames(name)]
    assert len(seen) == 95 and len(parts) == (count or len(parts))


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
def test_a_drawn_video_keeps_the_times_and_has_a_browser_s_format(name):
    clock = "settb=1/1000,setpts='if(lt(N,10),N*40,400+(N-10)*200)'"
    encode("a.mkv", numbered(20), "-vf", clock, *AS_TIMED)
    qs.detect_to_files(WhiteBoxFinder(), "a.mkv", "out.csv", draw=name, min_confidence=1)
    assert read(name) == (list(range(20)), pytest.approx(read("a.mkv")[1], abs=0.002))
    with VideoFile(name) as video:
        codec = video.stream.codec_context
        assert (codec.name, codec.pix_fmt) == ("vp8" if name == "out.webm" else "h264", "yuv420p")
    content = Path(name).read_bytes()
    assert name != "out.mp4" or content.index(b"moov") < content.index(b"mdat")


def test_chromium_plays_a_drawn_video_to_its_end():
    encode("a.mp4", [picture([8 * frame, 16, 8 * frame + 16, 48]) for frame in range(10)])
    qs.count(WhiteBoxFinder(), "a.mp4", (40, 0, 40, 64), draw="out.mp4")
    Path("page.html").write_text('<video src="out.mp4" muted></video>')
    play = """async video => {
        await video.play();
        await new Promise((ended, failed) => { video.onended = ended; video.onerror = failed });
        return [video.videoWidth, video.currentTime, video.getVideoPlaybackQuality().totalVideoFrames];
    }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(Path("page.html").absolute().as_uri())
        width, seconds, frames = page.locator("video").evaluate(play)
    assert (width, seconds, frames) == (
        next(qs.read_frames("out.mp4")).size[0],
        pytest.approx(1, abs=0.05),
        10,
    )


def test_a_title_in_another_encoding_and_a_name_like_a_pattern_do_no_harm():
    encode("a.mkv", numbered(3), "-metadata", "title=Txr", fps=25)
    Path("a%d.mkv").write_bytes(Path("a.mkv").read_bytes().replace(b"Txr", "Tür".encode("latin-1")))
    assert read("a%d.mkv")[0] == [0, 1, 2]
