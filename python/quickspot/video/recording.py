"""A recording: one camera's clips, laid out in time.

Times come from the clips' paths. Failing that, creation times in the files order and space the clips, or they
are laid end to end. docs/reference/video.md has the rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby
from pathlib import Path
from statistics import median

from ..base.paths import PathLike, existing, is_image
from .clips import CameraClips, camera_of, cameras_in, clip_files_of, later_chapters
from .clock import instant, timezone_named
from .clock_changes import unix_starts
from .stated import METADATA_SLACK, metadata_offsets, stated_by

# Opening a clip takes milliseconds, and a week can have 60,000. The others' lengths are estimated.
MAX_PROBED = 100
# A recorder names a clip a moment after it began, so a pause this much over the rounding is still none.
NAMING_DELAY = 0.5


@dataclass(frozen=True)
class Clip:
    """One file of a recording. All times are in seconds.

    `offset` is from the recording's first frame to the clip's. `duration` is as stated or estimated.
    `covered` is how much of its head earlier clips have shown, which may be all of it. It `follows` if there
    is no pause before it. `stated_offset` is where its path or metadata puts it, rounded to `precision`, or
    None if it just comes next.
    """

    path: Path
    offset: float = 0.0
    duration: float = 0.0
    covered: float = 0.0
    follows: bool = False
    stated_offset: float | None = None
    precision: float = 1.0

    def after(self, previous_end: float | None) -> "Clip":
        """The clip, placed after video that ends at `previous_end`; None for the first."""
        if previous_end is None:
            return replace(self, offset=self.stated_offset or 0.0, covered=0.0, follows=False)
        pause = 0.0 if self.stated_offset is None else self.stated_offset - previous_end
        if -0.99 * self.precision < pause <= self.precision + NAMING_DELAY:
            pause = 0.0
        return replace(self, offset=previous_end + pause, covered=max(0.0, -pause), follows=pause <= 0)


@dataclass(frozen=True)
class Recording:
    """One camera's `clips` in time order. `start` is the time of the first frame, in UTC, if it is known.
    `notes` say where the times came from, and what was ambiguous or left out."""

    name: str
    start: datetime | None
    clips: tuple[Clip, ...]
    notes: tuple[str, ...] = ()

    def placed(self, index: int, previous_end: float | None) -> Clip:
        """A clip, placed by where the video before it really ended, since stated lengths may be wrong."""
        return self.clips[index].after(previous_end)


def recordings_in(
    source: PathLike,
    start: datetime | None = None,
    timezone: tzinfo | None = None,
    fps: float | None = None,
) -> list[Recording]:
    """A recording for each camera in a tree of clips, or one for a video file; none for images.

    `start` is the time of the first frame, and overrides the paths', which still space the clips. It and the
    paths are read in `timezone`, by default the machine's. `fps` replaces the rate that the files state.
    """
    path, zone, left_out = existing(source), timezone_named(timezone), list[str]()
    cameras = _cameras(path, left_out)
    if len(cameras) == 1:
        cameras = [replace(cameras[0], name=str(source))]
    elif cameras:
        names = ", ".join(camera.name for camera in cameras)
        left_out.insert(0, f"{source} holds {len(cameras)} recordings, which are kept apart: {names}")
    given = None if start is None else instant(start, zone)
    recordings = [
        _by_paths(camera, zone, fps, given) if camera.date_orders else _without_times(camera, fps, given)
        for camera in cameras
    ]
    if given:
        # The cameras of one recorder share its clock, so all are corrected alike.
        earliest = min((each.start for each in recordings if each.start), default=given)
        recordings = [
            replace(each, start=given + ((each.start or earliest) - earliest)) for each in recordings
        ]
    return [replace(each, notes=(*left_out, *each.notes)) for each in recordings[:1]] + recordings[1:]


def _cameras(path: Path, notes: list[str]) -> list[CameraClips]:
    if path.is_dir():
        return [part for camera in cameras_in(path, notes) for part in _days_apart(camera)]
    if is_image(path):
        return []
    camera = camera_of(str(path), clip_files_of([path], path.parent))
    # A folder's time is that of its first clip, which this need not be.
    return [replace(camera, date_orders=[]) if camera.files[0].said.is_folders else camera]


def _days_apart(camera: CameraClips) -> list[CameraClips]:
    """Clips that have a date but no time cannot be joined to another day's."""
    days = [(day, list(files)) for day, files in groupby(camera.files, lambda file: file.said.day)]
    if len(days) == 1:
        return [camera]
    return [CameraClips(f"{camera.name} ({day or 'no date'})", files, []) for day, files in days]


def _by_paths(camera: CameraClips, zone: tzinfo, fps: float | None, given: datetime | None) -> Recording:
    files, readings, notes = camera.files, camera.readings(), list[str]()
    paths = [file.path for file in files]
    lengths = _lengths(paths, fps)
    usual = _usual(lengths)
    starts = unix_starts(files, readings, zone, lambda index: _length(paths[index], fps) or usual, notes)
    order = sorted(range(len(files)), key=starts.__getitem__)
    first, clips = starts[order[0]], []
    for place, index in enumerate(order):
        said = files[index].said
        room = starts[order[place + 1]] - starts[index] if place + 1 < len(order) else usual
        shares_folder = said.is_folders and place > 0 and starts[order[place - 1]] == starts[index]
        duration = lengths[index] or min(usual, room) or usual
        offset = None if shares_folder else starts[index] - first
        clips.append(Clip(paths[index], duration=duration, stated_offset=offset, precision=said.precision))
    laid = _laid_out(clips)
    repeated = sum(min(clip.covered, clip.duration) for clip in laid)
    # As when an export names its files by the time at which it wrote them.
    are_no_starts = repeated > 0.55 * sum(clip.duration for clip in laid)
    if are_no_starts and given:
        laid = _laid_out([replace(clip, stated_offset=None) for clip in clips])
        note = f"{camera.name} starts at the time given, with its clips end to end: their names would overlap"
        return Recording(camera.name, None, laid, (note,))
    if repeated:
        hint = "; if their names are not their starts, give --start" if are_no_starts else ""
        notes.append(f"the clips of {camera.name} overlap by {repeated:,.0f} s, which count once{hint}")
    start, source = _start_and_source(camera, datetime.fromtimestamp(first, UTC), zone, given)
    return Recording(camera.name, start, laid, (*source, *notes))


def _start_and_source(
    camera: CameraClips, start: datetime, zone: tzinfo, given: datetime | None
) -> tuple[datetime | None, list[str]]:
    """The start, unless its date is ambiguous, and the note on where the times come from."""
    if given:
        spaced = (
            f"{camera.name} starts at the time given, and its clips are spaced by the times in their paths"
        )
        return start, [spaced] * (len(camera.files) > 1)
    readings, shown = camera.readings(), start.astimezone(zone).isoformat(" ", "seconds")
    what = "the clips' paths" if len(readings) > 1 else "its path"
    what = "the names of its folders" if camera.files[0].said.is_folders else what
    note = f"the times of {camera.name} come from {what}: it starts at {shown}"
    others = (camera.readings(order) for order in range(1, len(camera.date_orders)))
    if not (other := next((each for each in others if each != readings), None)):
        return start, [note]
    if max(other) - min(other) > max(readings) - min(readings) + timedelta(days=1):
        return start, [f"{note}; its dates are ambiguous, and read {camera.date_orders[0]} they are closest"]
    return None, [
        f"the date of {camera.name} is ambiguous, {readings[0].date()} or {other[0].date()}, so times count "
        "from its first frame; give --start"
    ]


def _without_times(camera: CameraClips, fps: float | None, given: datetime | None) -> Recording:
    paths = [file.path for file in camera.files]
    lengths, chapters = _lengths(paths, fps), later_chapters(paths)
    usual = _usual(lengths)
    clips = [Clip(path, duration=length or usual) for path, length in zip(paths, lengths, strict=True)]
    how = "laid end to end in the order of their names"
    if offsets := metadata_offsets(paths, chapters):
        how = "ordered and spaced by the creation times in the files"
        clips = [
            replace(clips[index], stated_offset=None if chapters[index] else offset, precision=METADATA_SLACK)
            for offset, index in sorted(zip(offsets, range(len(clips)), strict=True))
        ]
    origin = "it starts at the time given" if given else "times count from its first frame"
    note = f"the paths in {camera.name} give no times, so its clips are {how}, and {origin}"
    return Recording(camera.name, None, _laid_out(clips), (note,) * (len(clips) > 1))


def _laid_out(clips: Sequence[Clip]) -> tuple[Clip, ...]:
    placed, end = [], None
    for clip in clips:
        placed.append(clip := clip.after(end))
        end = max(end or 0.0, clip.offset + clip.duration)
    return tuple(placed)


def _lengths(paths: Sequence[Path], fps: float | None) -> list[float | None]:
    """In seconds; None for a clip that states none or is not opened."""
    step = -(-len(paths) // MAX_PROBED)
    return [None if index % step else _length(path, fps) for index, path in enumerate(paths)]


def _length(path: Path, fps: float | None) -> float | None:
    seconds, rate, _ = stated_by(path)
    return seconds * rate / fps if fps and seconds and rate else seconds


def _usual(lengths: Sequence[float | None]) -> float:
    """Recorders cut at a fixed length, so the other clips' is the best guess at one that is unknown."""
    return median([length for length in lengths if length] or [0.0])
