"""A folder that a recorder keeps writing to."""

import os
import time
from collections import Counter
from datetime import UTC

import pytest
import quickspot as qs
from made_files import WhiteBoxFinder
from programs import encode, ffmpeg
from quickspot.counting.lines import lines_of
from quickspot.counting.rules import Rules
from quickspot.counting.secret import Secret
from quickspot.service import folder_worker
from quickspot.service.folder_worker import FolderWorker
from quickspot.service.news import Place, news_since
from quickspot.tracking.store import Store
from served import until
from toy_traffic import LINE, traffic


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """The bytes of four clips of 6 s, cut while a box is on its way."""
    folder, pictures = tmp_path_factory.mktemp("clips"), traffic(250)[10:]
    return [encode(folder / f"{n}.mp4", pictures[60 * n : 60 * n + 60]).read_bytes() for n in range(4)]


@pytest.fixture
def watch(tmp_path, monkeypatch):
    for name in ("POLL_SECONDS", "POLL_COST", "QUIET", "QUIET_IF_NEWEST"):
        monkeypatch.setattr(folder_worker, name, 0.05)
    (tmp_path / "door").mkdir()
    workers = []

    def started(detector=None):
        for old in workers:
            old.stop()
            old.thread.join()
        if detector is not False:
            source = Secret("door", tmp_path)
            workers.append(FolderWorker("door", source, lambda: detector or WhiteBoxFinder(), store, UTC))
            workers[-1].thread.start()
            return workers[-1]

    with Store(tmp_path / "site.db", writable=True) as store:
        started.is_done = lambda count: (
            store.recording("door") and sum(c.is_whole for c in store.clips("door")) == count
        )
        yield started
        started(False)


def record(folder, number, data):
    (path := folder / f"door/2026-05-04_07-00-{6 * number:02}.mp4").write_bytes(data)
    return path


def crossings(counts):
    return Counter((row.direction, round(row.seconds)) for row in counts.events)


def test_clips_count_once_as_they_are_finished_and_after_a_restart(tmp_path, clips, watch):
    worker = watch()
    until(lambda: "no clips yet" in (worker.health.trouble or ""))
    oldest = record(tmp_path, 0, clips[0])
    time.sleep(0.02)
    record(tmp_path, 1, clips[1][: len(clips[1]) // 2])  # it has no index yet
    until(lambda: watch.is_done(1) and worker.health.state == "waiting")
    assert qs.count(tmp_path / "site.db", lines=LINE).gaps == ()
    record(tmp_path, 1, clips[1])
    until(lambda: watch.is_done(2))

    watch(False)
    oldest.unlink()
    record(tmp_path, 2, clips[2])
    worker = watch()
    until(lambda: watch.is_done(3))
    assert worker.frames == 60
    watch(False)
    record(tmp_path, 0, clips[0])
    served = qs.count(tmp_path / "site.db", lines=LINE)
    assert crossings(served) == crossings(qs.count(WhiteBoxFinder(), tmp_path / "door", LINE, timezone="UTC"))
    assert served.totals.popitem()[1] == 3 and served.gaps == () and served.rows[0].source == "door"


def test_a_damaged_clip_is_a_gap_and_is_not_tried_for_ever(tmp_path, clips, watch, caplog):
    for number, data in enumerate([clips[0], b"no video" * 99, clips[2]]):
        os.utime(record(tmp_path, number, data), (number, number))
    worker = watch()
    until(lambda: worker.health.trouble and "check the recorder" in worker.health.trouble)
    time.sleep(0.3)
    assert caplog.text.count("cannot be decoded") == 1
    assert [gap.cause for gap in qs.count(tmp_path / "site.db", lines=LINE).gaps] == ["damaged"]


def test_too_little_cpu_lowers_the_rate_and_then_puts_the_newest_first(tmp_path, clips, watch, monkeypatch):
    adjust = FolderWorker._adjust_rate
    monkeypatch.setattr(FolderWorker, "_adjust_rate", lambda worker, _: adjust(worker, 2))
    monkeypatch.setattr(folder_worker, "BATCH_SECONDS", 1)
    order, put = [], Store.put_clips
    monkeypatch.setattr(
        Store, "put_clips", lambda store, name, new, *more: put(store, name, noted(new), *more)
    )

    def noted(new):
        order.extend(round(clip.start / 6) for clip in new if clip.is_whole)
        return new

    for number in range(5):
        os.utime(record(tmp_path, number, clips[number % 4]), (number, number))
    worker = watch()
    until(lambda: watch.is_done(5))
    assert order == [0, 1, 2, 4, 3] and worker.frames < 4 * 60
    rows = qs.count(tmp_path / "site.db", lines=LINE, every="6s").rows[::2]
    assert ["slow" in row.doubt for row in rows] == [False, True, True, True, True]


def test_a_clip_that_comes_late_is_announced_once(tmp_path, clips, watch):
    watch()
    place, told = Place(), []
    for done, minute in enumerate((0, 8, 4, 9), 1):
        (tmp_path / f"door/2026-05-04_07-{minute:02}-00.mp4").write_bytes(clips[0])
        until(lambda done=done: watch.is_done(done))
        with Store(tmp_path / "site.db") as store:
            news = news_since(place, store, store.recording("door"), Rules(lines_of(LINE)), is_live=False)
        place, told = news.place, told + news.crossings
    stored = [row.track for row in qs.count(tmp_path / "site.db", lines=LINE).events if row.seconds < 500]
    assert len(stored) >= 3 and sorted(each["track"] for each in told if each["seconds"] < 500) == sorted(
        stored
    )


def test_a_rewritten_clip_and_names_in_whole_minutes_do_not_stop_it(tmp_path, clips, watch):
    def minute(number, data):
        (path := tmp_path / f"door/2026-05-04_07-{number:02}.mp4").write_bytes(data)
        os.utime(path, (number, number))
        return path

    oldest, second = minute(0, clips[0]), minute(1, clips[1])
    worker = watch()
    until(lambda: watch.is_done(2))
    oldest.unlink()
    ffmpeg(
        "-i", second, "-c", "copy", "-movflags", "faststart", "-metadata", "title=shut", tmp_path / "new.mp4"
    )
    (tmp_path / "new.mp4").replace(second)
    minute(5, clips[2])
    until(lambda: watch.is_done(3) or worker.health.state == "failed")
    assert worker.health.state != "failed"
    assert qs.count(tmp_path / "site.db", lines=LINE).rows[0].count == 6
