"""The tables of a live camera, written as their intervals close.

The tracks of intervals that are still open are in a store beside the table, with a record of what has been
written. So a run that was stopped, or killed, is taken up by the next, and no row is split.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TextIO

import msgspec
import numpy as np

from ..tracking.recorder import JOINING_SECONDS
from ..tracking.spans import Span
from ..tracking.store import RecordingInfo, Store
from ..video.live import MAX_LATENCY
from .counts import Counts, LazyRows
from .coverage import gaps_in
from .csv_tables import csv_text, header
from .growing import GrowingFile, merged_counts, refuse, taken_up
from .ledger import Ledger
from .margins import MAX_SECONDS
from .movements import movements_of
from .notes import Notes
from .rows import Count, Gap
from .rules import Rules
from .tally import Tally, gap_rows

# Counts are written at least this long after their interval's end, as a track is confirmed late.
GRACE_SECONDS = 3.0
# Turns and zones also wait for the interval's tracks to end, for at most so many seconds.
MAX_WAIT = 3600.0
# Tracks are kept, and read again, for so many seconds after their end. That outlasts the tracker's patience.
LOOK_BACK = 60.0
STATE = "live tables"


@dataclass
class Written:
    """What has been written, and by which `rules`. Counts and events are final up to the seconds `counted`;
    turns, zones and visits up to `followed`; and gaps up to `gapped`. `carried` are rows of counts that
    were found in the table, to be added to those of their interval."""

    rules: dict[str, str]
    counted: float
    followed: float
    gapped: float
    files: dict[str, GrowingFile]
    carried: str = ""
    crossings: list[tuple[int, int, bool, int]] = field(default_factory=list)
    motion: list[tuple[int, int, bool, int]] = field(default_factory=list)


class LiveTables:
    """Writes the tables of the recording `info`, which begins now, to `files`, or prints the `main` one to
    `stream`. Track into its `store`, and call `update` after each save. Unless it `keeps_all`, as a run
    with an end may, only counts and gaps stay in memory."""

    def __init__(
        self,
        info: RecordingInfo,
        rules: Rules,
        main: str,
        files: dict[str, Path],
        stream: TextIO | None,
        keeps_all: bool = False,
    ) -> None:
        self._name, self._rules, self._main, self._files, self._stream = info.name, rules, main, files, stream
        self._notes, self._has_printed = Notes(), False
        self._keeps_all = keeps_all
        self._rows: list[Count] = []
        self._counted: list[Tally] = []
        self._followed: list[Tally] = []
        self._gaps: list[Gap] = []
        self._open_gaps: list[Span] = []
        self._place = files[main].with_name(f".{files[main].name}.live") if files else None
        if (written := self._earlier(info)) is None:
            written = self._fresh(info)
            self._remove_store()
        self.store, self._written = Store(self._place, writable=True), written
        self._clock = rules.clock(self.store.continued(info))
        self._commit(written, files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_empty = not self.store.extent(self._name)
        self.store.close()
        if is_empty and not self._written.carried:
            self._remove_store()

    @property
    def counts(self) -> Counts:
        """All that this run has written."""
        return replace(
            Counts.of(self._counted, self._rules.every),
            rows=tuple(self._rows),
            gaps=(*self._gaps, *gap_rows(self._open_gaps, self._name, self._clock)),
            turns=LazyRows(tally.turns for tally in self._followed),
            zones=LazyRows(tally.zones for tally in self._followed),
            visits=LazyRows(tally.ended_visits for tally in self._followed),
        )

    def update(self, settled: float, is_last: bool = False) -> None:
        """Writes what is final, given that all before the seconds `settled` is in the store. The last
        update writes the open intervals too, as rows that a later run may replace."""
        info, written = self.store.recording(self._name), replace(self._written)
        if info is None:
            return
        open_tracks = self.store.open_tracks(self._name)
        # An interval's tracks must have been joined, or else have ended with the video.
        grace = JOINING_SECONDS if open_tracks else GRACE_SECONDS
        counted = max(written.counted, self._clock.floor(settled - grace * (not is_last)))
        waited_for = max(
            min([counted, *(start - MAX_SECONDS for start in open_tracks.values())]), settled - MAX_WAIT
        )
        followed = max(written.followed, self._clock.floor(min(waited_for, counted) + 1e-3))
        final = self._crossing_rows(info, written, counted, open_tracks) if counted > written.counted else {}
        final |= self._track_rows(info, written, followed) if followed > written.followed else {}
        provisional = {}
        if is_last:
            provisional = self._crossing_rows(info, replace(written), np.inf, open_tracks)
            provisional |= self._track_rows(info, replace(written), np.inf)
        was_open = self._open_gaps
        gaps = self._gap_rows(written, settled)
        if gaps or self._open_gaps != was_open:
            final["gaps"] = gaps
            provisional["gaps"] = _text("gaps", gap_rows(self._open_gaps, self._name, self._clock))
        self._write(written, final, provisional)

    def _crossing_rows(
        self, info: RecordingInfo, written: Written, stop: float, open_tracks: Iterable[int]
    ) -> dict[str, str]:
        """Counts and events up to `stop`. This and the next two move `written` on."""
        found = movements_of(self.store.tracks(info.name, written.counted - LOOK_BACK), info, self._rules)
        objects, motion = Ledger(written.crossings), Ledger(written.motion)
        new = replace(
            found,
            crossings=objects.take_new(found.crossings, open_tracks, stop),
            unexplained=motion.take_new(found.unexplained, open_tracks, stop),
        )
        tally = Tally(self.store, info, self._rules, written.counted, stop, new)
        counts, carried = _text("counts", tally.counts()), written.carried
        if len(tally.coverage):  # otherwise late crossings wait for an interval that has rows
            written.crossings, written.motion = objects.reported, motion.reported
            self._rows += tally.counts()
            self._counted += [tally] * self._keeps_all
            self._notes.of_rows(tally)
        written.counted, written.carried = stop, ""
        return {
            "counts": merged_counts(carried, counts) if carried else counts,
            "events": _text("events", tally.events()),
        }

    def _track_rows(self, info: RecordingInfo, written: Written, stop: float) -> dict[str, str]:
        tally, written.followed = Tally(self.store, info, self._rules, written.followed, stop), stop
        self._followed += [tally] * self._keeps_all
        tables = {"turns": tally.turns, "zones": tally.zones, "visits": tally.ended_visits}
        return {
            name: _text(name, rows()) for name, rows in tables.items() if name in (self._main, *self._files)
        }

    def _gap_rows(self, written: Written, settled: float) -> str:
        """The gaps that have ended. One that goes on is left in `_open_gaps`."""
        first, last = self.store.extent(self._name) or (settled, settled)
        start, stop = max(first, written.gapped), min(last, settled)
        gaps = gaps_in(self.store.spans(self._name, start, stop), start, stop)
        self._notes.of_gaps(gap_rows(gaps, self._name, self._clock), are_live=True)
        self._open_gaps = [gaps.pop()] if gaps and gaps[-1].stop > stop - 1e-3 else []
        written.gapped = self._open_gaps[0].start if self._open_gaps else max(written.gapped, stop)
        self._gaps += (rows := gap_rows(gaps, self._name, self._clock))
        return _text("gaps", rows)

    def _write(self, written: Written, final: dict[str, str], provisional: dict[str, str]) -> None:
        texts = {name: (final.get(name, ""), provisional.get(name, "")) for name in (*final, *provisional)}
        if self._stream and (text := "".join(texts.get(self._main, ""))):
            self._stream.write(header(self._main) * (not self._has_printed) + text)
            self._stream.flush()
            self._has_printed = True
        # A folder gets all its tables with the first rows, even those that are empty so far.
        has_begun = any(texts.get(self._main, ())) and len(self._files) > 2
        empty = [name for name, file in written.files.items() if has_begun and not (file.length or file.tail)]
        changed = {
            name: texts.get(name, ("", ""))
            for name in self._files
            if name in empty or any(texts.get(name, ()))
        }
        written.files = written.files | {
            name: written.files[name].as_found(self._files[name]).followed_by(name, *both)
            for name, both in changed.items()
        }
        self._written = written
        if texts:
            self._commit(written, changed)

    def _commit(self, written: Written, names: Iterable[str]) -> None:
        names = [name for name in names if written.files[name].tail]
        for name in names:
            self._files[name].touch()
        with self.store.transaction():
            self.store.put_state(STATE, msgspec.json.encode(written))
            oldest = min(written.counted, written.followed, written.gapped) - LOOK_BACK
            self.store.delete_before((self._clock.start or 0) + oldest - MAX_WAIT * bool(self._rules.zones))
        for name in names:
            written.files[name].write(self._files[name])

    def _earlier(self, info: RecordingInfo) -> Written | None:
        """The record of an earlier run, if the files are as it left them."""
        if not (self._place and self._place.exists()):
            return None
        with Store(self._place) as store:
            state, earlier = store.state(STATE), store.recording(info.name)
        if state is None:
            return None
        written, table = msgspec.json.decode(state, type=Written), self._files[self._main]
        differences = [
            what for what, rule in self._signature(info).items() if written.rules.get(what) != rule
        ]
        if earlier and earlier.address != info.address:
            differences.append(f"counts of {info.name}, from another address on that host")
        if differences and table.exists() and table.stat().st_size:
            refuse(table, differences[0])
        is_same = written.files.keys() == self._files.keys() and earlier and not differences
        return (
            written
            if is_same and all(written.files[n].describes(p) for n, p in self._files.items())
            else None
        )

    def _fresh(self, info: RecordingInfo) -> Written:
        clock, classes = self._rules.clock(info), self._rules.class_names(info.classes)
        files = {
            name: taken_up(name, path, self._rules, classes, clock) for name, path in self._files.items()
        }
        # A stream may open with frames from before now, whose interval a new table can still be given.
        is_new = not any(file.length or file.tail for file in files.values())
        counts, start = files.get("counts", GrowingFile()), clock.floor(-MAX_LATENCY * is_new)
        return Written(
            self._signature(info), start, start, start, files, counts.tail[counts.final :].decode()
        )

    def _signature(self, info: RecordingInfo) -> dict[str, str]:
        rules = self._rules
        return {
            "lines": repr([(line.name, line.ends, line.directions) for line in rules.lines]),
            "zones": repr([(zone.name, zone.corners) for zone in rules.zones] * ("zones" in self._files)),
            "intervals": f"{rules.every} s in {info.timezone}",
            "classes": repr(rules.class_names(info.classes)),
        }

    def _remove_store(self) -> None:
        for suffix in ("", "-wal", "-shm") if self._place else ():
            Path(f"{self._place}{suffix}").unlink(missing_ok=True)


def _text(name: str, rows: Iterable[Any]) -> str:
    return "".join(csv_text(name, rows))
