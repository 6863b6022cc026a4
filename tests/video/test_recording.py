"""Trees of clips as recorders write them, laid out in time."""

import os
from datetime import UTC, datetime, timedelta
from functools import cache
from io import BytesIO

import av
import numpy as np
import pytest
from quickspot.video import probe, recording
from quickspot.video.clips import clip_files, clips_in
from quickspot.video.clock import instant, timezone_named
from quickspot.video.recording import recordings_in

BERLIN = timezone_named("Europe/Berlin")


@cache
def encoded(seconds, created=None):
    buffer = BytesIO()
    with av.open(buffer, "w", "mp4") as file:
        file.metadata.update({"creation_time": f"2026-05-04T{created}Z"} if created else {})
        stream = file.add_stream("mpeg4", 2, width=16, height=16)
        for _ in range(round(2 * seconds)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        file.mux(stream.encode())
    return buffer.getvalue()


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Writes clips under nvr/, and returns the recordings there."""
    monkeypatch.chdir(tmp_path)

    def write(*names, seconds=10, created=None, **options):
        for name in names:
            (path := tmp_path / "nvr" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encoded(seconds, created))
        return recordings_in("nvr", timezone=BERLIN, **options)

    return write


def local(found):
    return found.start and str(found.start.astimezone(BERLIN).replace(tzinfo=None))


def offsets(found):
    return [clip.offset for clip in found.clips]


def stems(found):
    return [clip.path.stem for clip in found.clips]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("door_20260514_070000.mp4", "door_20260514_081500.mp4"),
        ("ch01_20260514070000.mp4", "ch01_20260514081500.mp4"),
        ("192.168.1.64_01_20260514070000000_1.mp4", "192.168.1.64_01_20260514081500000_MOTION_DETECTION.mp4"),
        ("NVR_ch1_main_20260514070000_20260514070010.dav", "NVR_ch1_main_20260514081500_20260514081510.dav"),
        (
            "2026-05-14/001/dav/07/07.00.00-07.00.10[M][0@0][0].dav",
            "2026-05-14/001/dav/08/08.15.00-08.15.10[R][0@0][0].dav",
        ),
        (
            "2026-05-14/RecM02_DST20260514_070000_070010_6732828_98A366.mp4",
            "2026-05-14/RecM02_DST20260514_081500_081510_6D28808_2821E4C.mp4",
        ),
        ("2026/05/14/Door_00_20260514070000.mp4", "2026/05/14/Door_00_20260514081500.mp4"),
        ("2026-05-14/05/door/00.00.mp4", "2026-05-14/06/door/15.00.mp4"),
        ("99-20260514070000.mkv", "01-20260514081500.mkv"),
        ("1-07-20260514070000.mkv", "1-08-20260514081500.mkv"),
        ("Camera1/2026-05-14/07-00-00.mp4", "Camera1/2026-05-14/08-15-00.mp4"),
        ("2026_0514_070000_001F.MP4", "RO/2026_0514_081500_002F.MP4"),
        ("20260514_070000_NF.mp4", "20260514_081500_EF.mp4"),
        ("Normal/NO20260514-070000-000123F.MP4", "Event/EV20260514-081500-000124F.MP4"),
        ("REC_2026_05_14_07_00_00_F.MP4", "EVT_2026_05_14_08_15_00_F.MP4"),
        (
            "SavedClips/2026-05-14_07-10-00/2026-05-14_07-00-00-front.mp4",
            "RecentClips/2026-05-14_08-15-00-front.mp4",
        ),
        ("2026-05-14T07:00:00.mp4", "2026-05-14T08:15:00.mp4"),
        ("20260514T050000Z.mp4", "20260514T061500Z.mp4"),
        ("2026-05-14T00:00:00-05:00.mp4", "2026-05-14T09:15:00+03:00.mp4"),
        ("door-1778734800.000000-k3x9ab.mp4", "door-1778739300.000000-zzqwer.mp4"),
        ("door-1778734800.mp4", "door-1778739300000.mp4"),
        ("2026-05-14 at 7.00.00 AM.mov", "2026-05-14 at 8.15.00 AM.mov"),
        ("14.05.2026 07.00.00.mp4", "14.05.2026 08.15.00.mp4"),
        ("05-14-2026_07-00.mp4", "05-14-2026_08-15.mp4"),
        ("20260514_0700.mp4", "20260514_0815.mp4"),
        ("20260514/07/00.mp4", "20260514/08/15.mp4"),
        ("2026051407/00M00S.mp4", "2026051408/15M00S.mp4"),
        ("2026051407/00M00S_1778734800.mp4", "2026051408/15M00S_1778739300.mp4"),
        ("20260514/MDalarm_20260514_070000.avi", "20260514/schedule_20260514_081500.avi"),
        ("20260514/record000/A260514_070000_070010.264", "20260514/record001/P260514_081500_081510.264"),
        ("2026/05/14/070000.mp4", "2026/05/14/081500.mp4"),
        ("2026-05-14_07-00-00/video.mp4", "2026-05-14_08-15-00/video.mp4"),
    ],
)
def test_times_come_from_paths(tree, first, second):
    [found] = tree(first, second)
    assert (found.name, local(found), offsets(found)) == ("nvr", "2026-05-14 07:00:00", [0, 4500])
    assert not found.clips[1].follows
    assert len(found.notes) == 1 and "2026-05-14 07:00:00+02:00" in found.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        ("clip9.mp4", "clip10.mp4"),
        ("2026-05-04_0001.mp4", "2026-05-04_0002.mp4"),
        ("2026-05-04/000001.mp4", "2026-05-04/000002.mp4"),
        ("2026-05-04/0001.mp4", "2026-05-04/0002.mp4"),
        ("ch01_00010000123000000.mp4", "ch01_00010000124000000.mp4"),
        ("DCIM/100GOPRO/GOPR0155.MP4", "DCIM/101GOPRO/GOPR0156.MP4"),
    ],
)
def test_counters_are_no_times(tree, names):
    [found] = tree(*names)
    assert (found.start, offsets(found), found.clips[1].follows) == (None, [0, 10], True)
    assert [clip.path.as_posix() for clip in found.clips] == [f"nvr/{name}" for name in names]
    assert "end to end" in found.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        (
            "20260514AM/Door-20260514-115950-1778752790123-1.mp4",
            "20260514PM/Door-20260514-120000-1778752800456-7.mp4",
        ),
        (
            "Door 5-14-2026, 11.59.50am - 5-14-2026, 11.59.59am.mp4",
            "Door 5-14-2026, 12.00.00pm - 5-14-2026, 12.00.10pm.mp4",
        ),
    ],
)
def test_morning_and_afternoon_are_one_camera(tree, names):
    [found] = tree(*names)
    assert (local(found), offsets(found)) == ("2026-05-14 11:59:50", [0, 10])


def test_the_folders_above_the_source_give_the_date(tree):
    tree("2026-05-04/13/door/59.50.mp4", "2026-05-04/14/door/00.00.mp4")
    for source in ("nvr/2026-05-04", "nvr/2026-05-04/13/door", "nvr/2026-05-04/13/door/59.50.mp4"):
        assert local(*recordings_in(source, timezone=BERLIN)) == "2026-05-04 15:59:50"


def test_an_hour_folder_times_its_first_clip(tree):
    [found] = tree("2026-05-04/07/a.mp4", "2026-05-04/07/b.mp4", "2026-05-04/09/a.mp4")
    assert (local(found), offsets(found)) == ("2026-05-04 07:00:00", [0, 10, 7200])
    assert recordings_in("nvr/2026-05-04/07/b.mp4")[0].start is None


def test_days_without_times_are_not_joined(tree):
    assert [offsets(each) for each in tree("2026-05-04/a.mp4", "2026-05-05/a.mp4")] == [[0], [0]]
    assert len(clips_in("nvr")) == 2


@pytest.mark.parametrize(
    "layout",
    [
        "ch0{0}_202605040{1}0000.mp4",
        "NVR_0{0}_202605040{1}0000.mp4",
        "202605040{1}0000_{0}.mp4",
        "202605040{1}000{0}_{0}.mp4",
        "20260504_0{1}0000_cam{0}.mp4",
        "2026-05-04/0{1}/door{0}/00.00.mp4",
        "2026-05-04/0{0}/0{1}0000.mp4",
        "2026-05-04/00{0}/dav/0{1}/0{1}.00.00-0{1}.00.10[M][0@0][0].dav",
        "cam{0}_part{1}.mp4",
        "gate{0}/{1}.mp4",
    ],
)
def test_cameras_are_never_joined(tree, layout):
    found = tree(*(layout.format(camera, hour) for camera in (1, 2) for hour in (1, 2, 3)))
    own = [[f"nvr/{layout.format(camera, hour)}" for hour in (1, 2, 3)] for camera in (1, 2)]
    assert [[clip.path.as_posix() for clip in each.clips] for each in found] == own
    assert found[0].name != found[1].name and "kept apart" in found[0].notes[0]
    assert len(clip_files("nvr")) == 6
    with pytest.raises(ValueError, match="several cameras"):
        clips_in("nvr")


def test_series_of_counters_are_cameras(tree):
    found = tree("door_1.mp4", "door_2.mp4", "yard_1.mp4", "yard_2.mp4", "yard_3.mp4")
    assert [(each.name[-4:], len(each.clips)) for each in found] == [("door", 2), ("yard", 3)]


def test_rounded_names_make_no_gaps_or_overlaps(tree):
    [found] = tree(
        *(f"20260504_07{int(10.5 * n) // 60:02}{int(10.5 * n) % 60:02}.mp4" for n in range(9)), seconds=10.5
    )
    assert offsets(found) == [10.5 * n for n in range(9)]
    assert all(clip.follows and not clip.covered for clip in found.clips[1:])


def test_overlaps_count_once(tree):
    tree("door-20260504134135.mp4", seconds=30)
    [found] = tree("door-20260504134140.mp4", "door-20260504134201.mp4")
    assert [(clip.offset, clip.covered) for clip in found.clips] == [(0, 0), (5, 25), (26, 4)]
    assert "overlap by 14 s" in found.notes[1]


def test_the_true_end_corrects_a_wrong_length(tree):
    [found] = tree("20260504_070000.mp4", "20260504_070010.mp4")
    placed = [found.placed(1, end) for end in (4, 9.6, 13)]
    assert [(each.offset, each.covered, each.follows) for each in placed] == [
        (10, 0, False),
        (9.6, 0, True),
        (10, 3, True),
    ]


def test_start_overrides_and_names_still_space(tree):
    names = ("a_20000101_070000.mp4", "a_20000101_071500.mp4", "b_20000101_070100.mp4")
    one, other = tree(*names, start=datetime(2026, 5, 4, 12))
    assert (local(one), offsets(one), local(other)) == (
        "2026-05-04 12:00:00",
        [0, 900],
        "2026-05-04 12:01:00",
    )


def test_start_overrides_names_that_cannot_be_starts(tree):
    [found] = tree(*(f"export_20260504_07000{n}.mp4" for n in range(4)))
    assert "give --start" in found.notes[1]
    assert offsets(*tree(start=datetime(2026, 5, 1))) == [0, 10, 20, 30]


def test_an_ambiguous_date_is_not_guessed(tree):
    [found] = tree("04-05-2026_07-00-00.mp4", "04-05-2026_07-01-00.mp4")
    assert (found.start, offsets(found)) == (None, [0, 60])
    assert "2026-05-04 or 2026-04-05" in found.notes[0]
    [found] = tree("05-05-2026_07-00-00.mp4")
    assert local(found) == "2026-05-04 07:00:00" and "ambiguous" in found.notes[0]
    [found] = tree("13-05-2026_07-00-00.mp4")
    assert local(found) == "2026-05-04 07:00:00" and "ambiguous" not in found.notes[0]


def test_twins_have_one_stem_in_one_folder(tree):
    [found] = tree("a.mp4", "a.ts", "a.ts.mkv", "b.ts", "c.ts")
    assert stems(found) == ["a", "b", "c"] and found.clips[0].path.suffix == ".mp4"
    assert "left out" in found.notes[0] and "1 more" in found.notes[0]


def test_a_file_managers_copy_counts_once(tree, tmp_path):
    tree("a.mp4", "b.mp4")
    for name in ("a (1)", "a(2)", "a - Kopie", "Copy of b", "b 2"):
        (tmp_path / f"nvr/{name}.mp4").write_bytes(
            (tmp_path / "nvr/a.mp4").read_bytes() + b"0" * (name == "b 2")
        )
    [found] = tree()
    assert (
        sorted(stems(found)) == ["a", "b", "b 2"] and "3 more, for having the same content" in found.notes[0]
    )


def test_a_second_stream_is_left_out(tree):
    [found] = tree("RecM01_20260504_070000_070010_0_AB.mp4", "RecS01_20260504_070000_070010_0_1F.mp4")
    assert [stem[:4] for stem in stems(found)] == ["RecM"] and "second stream" in found.notes[0]


def test_links_are_followed_once_and_previews_are_not_clips(tree, tmp_path):
    tree("a/1.mp4", "a/@eaDir/1.mp4/preview.mp4", "a/._1.mp4")
    (tmp_path / "nvr/a/circle").symlink_to(tmp_path / "nvr")
    assert [path.as_posix() for path in clips_in("nvr")] == ["nvr/a/1.mp4"]


@pytest.mark.parametrize(
    ("created", "order", "expected"),
    [
        (("07:05:00", "07:00:00", "07:00:20"), "bca", [0, 20, 300]),
        (("07:05:10", "07:00:20", "07:00:25"), "bca", [0, 20, 300]),
        (("09:00:02", "09:00:01", "09:00:03"), "abc", [0, 10, 30]),
    ],
    ids=["starts", "ends", "copies"],
)
def test_metadata_orders_and_spaces_where_it_fits(tree, created, order, expected):
    for name, seconds, moment in zip("abc", (10, 20, 5), created, strict=True):
        [found] = tree(f"{name}.mp4", seconds=seconds, created=moment)
    assert (found.start, stems(found), offsets(found)) == (None, list(order), expected)
    assert [path.stem for path in clips_in("nvr")] == list(order)


@pytest.mark.parametrize("times", [(None, None, None), ("06:30:00", "06:30:00", "06:31:00")])
def test_chapters_follow_their_take(tree, times):
    names = ["GH010155", "GH020155", "GH010156"]
    for name, created in zip(names, times, strict=True):
        [found] = tree(f"{name}.MP4", created=created)
    assert (stems(found), offsets(found)) == (names, [0, 10, 60 if times[0] else 20])


def test_fps_changes_the_lengths(tree):
    assert offsets(*tree("a.mp4", "b.mp4", fps=4)) == [0, 5]


def test_an_unreadable_clip_keeps_its_place(tree, tmp_path):
    tree("a.mp4", "c.mp4")
    (tmp_path / "nvr/b.mp4").write_bytes(b"nothing")
    assert offsets(*tree()) == [0, 10, 20]


def test_a_long_tree_opens_few_clips(tree, monkeypatch):
    monkeypatch.setattr(recording, "MAX_PROBED", 10)
    probe._remembered.cache_clear()
    [found] = tree(*(f"2026-05-04/07/door/{n // 6:02}.{n % 6}0.mp4" for n in range(360)))
    assert offsets(found) == list(range(0, 3600, 10))
    assert probe._remembered.cache_info().misses == 10


def test_the_skipped_hour_is_no_gap(tree):
    [found] = tree("20260329_015950.mp4", "20260329_030000.mp4")
    assert offsets(found) == [0, 10]


def test_a_recorder_that_ignores_summer_time_loses_nothing(tree):
    [found] = tree("20260329_013000.mp4", "20260329_023000.mp4", "20260329_033000.mp4")
    assert offsets(found) == [0, 3600, 7200] and "skipped" in found.notes[1]


def test_the_repeated_hour_by_lengths(tree):
    times = ["014000", "020000", "022000", "024000", "020001", "022001", "024001", "030001"]
    [found] = tree(*(f"20261025_{each}.mp4" for each in times), seconds=1200)
    assert ([stem[-6:] for stem in stems(found)], offsets(found)) == (times, list(range(0, 9600, 1200)))
    assert "ambiguous" in found.notes[1]


def test_a_recording_that_begins_in_the_second_hour(tree):
    [found] = tree("20261025_025950.mp4", "20261025_030000.mp4")
    assert (found.start, offsets(found)) == (datetime(2026, 10, 25, 1, 59, 50, tzinfo=UTC), [0, 10])


def test_the_repeated_hour_by_counters_or_write_times(tree):
    [found] = tree("a/07-20261025024000.mkv", "a/08-20261025021000.mkv")
    assert (offsets(found), len(found.notes)) == ([0, 1800], 1)
    tree("b/20261025_024000.mp4", "b/20261025_021000.mp4")
    for name, minutes in (("024000", 40), ("021000", 70)):
        written = (datetime(2026, 10, 25, tzinfo=UTC) + timedelta(minutes=minutes, seconds=10)).timestamp()
        os.utime(f"nvr/b/20261025_{name}.mp4", (written, written))
    assert offsets(tree()[1]) == [0, 1800]


@pytest.mark.parametrize("variable", ["Europe/Berlin", ":Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"])
@pytest.mark.filterwarnings("ignore:Timezone offset does not match")
def test_the_machines_zone_has_its_rules(monkeypatch, variable):
    monkeypatch.setenv("TZ", variable)
    zone = timezone_named(str(timezone_named(None)))
    assert [instant(datetime(2026, month, 1, 12), zone).hour for month in (1, 7)] == [11, 10]


def test_wrong_zones_and_times_are_errors():
    with pytest.raises(ValueError, match="did you mean America/New_York"):
        timezone_named("new york")
    with pytest.raises(ValueError, match="not a time zone"):
        timezone_named("Europe")
    with pytest.raises(ValueError, match="skipped"):
        instant(datetime(2026, 3, 29, 2, 30), BERLIN)
    assert [instant(datetime(2026, 10, 25, 2, fold=fold), BERLIN).hour for fold in (0, 1)] == [0, 1]
