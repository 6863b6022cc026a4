"""What a clip's path says: when it began, and which camera made it.

The time is sought in the file's name, then in its name and folders together, then in its folders alone. What
remains of the path, without counters and event flags, tells cameras apart. docs/reference/video.md lists the
layouts.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

YEAR_FIRST, DAY_FIRST, MONTH_FIRST = "year first", "day first", "month first"

_YEAR = r"(?:19[7-9]\d|20\d\d)"
_DATE = (
    rf"(?<!\d)(?P<date>{_YEAR}(?:[-_. y]?\d\d[-_. m]?\d\dd?|[-_.]\d\d?[-_.]\d\d?(?!\d))"
    rf"|\d\d?[-_.]\d\d?[-_.]{_YEAR}|\d{{4}}{_YEAR}|\d\d[-_.]\d\d[-_.]\d\d(?!\d)|\d{{6}})"
)
_CLOCK = (
    r"(?P<hour>\d\d|\d(?=[-_.:h]))(?P<mark>[-_.:h]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=mark)|m)(?P<second>\d\d)(?P<fraction>\.\d{1,6}|\d{3})?s?|m)?(?!\d)"
    r"(?:[\s_-]?(?P<half>[ap])m(?![a-z]))?"
    r"(?P<offset>(?:z|[ _-]?utc)(?![a-z+])"
    r"|(?:[ _]?(?:utc|gmt))?[+-](?:0\d|1[0-4])[:_]?(?:00|30|45)(?![\d.]))?"
)
DATE_AND_CLOCK = re.compile(rf"(?=(?P<all>{_DATE}(?P<joint> at |[-_ .,@t]{{0,3}}){_CLOCK}))")
CLOCK = re.compile(rf"(?<!\d)(?=(?P<all>{_CLOCK}))")
DATE_FOLDER = re.compile(rf"{_DATE}(?:[-_ t]?(?P<hour>[01]\d|2[0-3])h?)?(?!\d)")
NESTED_DATE = re.compile(rf"(?<![^/])({_YEAR})[-/]?(\d\d?)/(\d\d?)(?![^/])")
HOUR_FOLDER = re.compile(r"([01]\d|2[0-3])h?")
WITHIN_HOUR = re.compile(r"(?:e\d)?([0-5]\d)(?:[-_.m]([0-5]\d)(?:s\d*(?:_\d{10})?)?)?")
# Frigate's events end in microseconds and six random characters.
UNIX_TIME = re.compile(r"(?<![\da-f])(1[3-9]\d{8})(?:\.?(\d{3}|\d{6})(?:(?<=\.\d{6})-\w{6}$)?)?(?![\da-f])")

# Folders that sort one camera's clips by kind or by day, or that a full memory card goes on in.
SORTING_FOLDER = re.compile(
    r"(recent|saved|sentry)clips|ro|events?|normal|parking|dav|video_\d+|record\d{3}|[ap]m"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day"
)
CARD_FOLDER = re.compile(r"[1-9]\d\d(gopro|media|canon|_pana|nikon|apple|msdcf|video)")
NUMBERED_CAMERA = re.compile(r"(?<![a-z])(?:ch|channel|cam|camera|ipc)[-_ ]?\d{1,3}(?!\d)|\d+(?:\.\d+){3}")
SUBSTREAM = re.compile(r"^recs(?=\w\w_)|(?<=_)(?:sub|extra\d?)(?=_)")
# What differs between the clips of one camera, in a name whose time has been replaced by "|".
FLAGS = re.compile(
    r"\[\w\]\[\d+@\d+\]\[\d+\]"  # Dahua: the trigger
    r"|^rec[ms]\w\w_.*"  # Reolink: the triggers and the file's size
    r"|(?<=_)(?:main|sub|extra\d?)(?=_)"  # the stream
    r"|(?<=\|)_(?:timing|\w+_detection)$"  # Hikvision: the trigger
    r"|^(?:[ms]dalarm_|alarm_|schedule_|[ap])(?=\|)"  # Foscam and its kin: an alarm, or the plan
    r"|(?<=\d) ?[ap]m$"  # UniFi: the half of the day in which the clip ends
    r"|^(?:no|ev|pa|la|rec|evt|mot|park|file|emer)_?(?=\|)"  # dashcams: the mode, before the time
    r"|(?<=[|\d_])[nepm](?=[fri]$)"  # or before the letter of the lens
)
END_TIME = re.compile(rf"(?<=\|)[-_~ ]+(?:{_YEAR}\d{{10}}|\d\d([-.:])\d\d\1\d\d)(?!\d)")
MOTION_EVENT = re.compile(r"(?:^|(?<=[-_]))\d{2,}-(?=\|$)")


@dataclass(frozen=True)
class PathTime:
    """`readings` has the start for each order of day, month and year that gives a valid date. They are naive
    unless the path fixes the zone, and rounded to `precision` seconds. `is_folders` says that the time is
    that of the folder, and so only of its first clip.

    `camera` is the folders and words that name the camera. `numbers` are the others in the name, which may be
    counters or may number cameras. `day` is the folder's date, for a clip that has no time.
    """

    camera: tuple[str, ...]
    readings: Mapping[str, datetime] = field(default_factory=dict)
    precision: float = 1
    is_folders: bool = False
    numbers: tuple[int, ...] = ()
    is_substream: bool = False
    day: str = ""


@dataclass(frozen=True)
class _Folders:
    """`others` are the folders inside the tree that are no part of a time. `depth` counts the folders below
    the last one that is."""

    others: tuple[str, ...]
    dates: Mapping[str, date] = field(default_factory=dict)
    hour: int | None = None
    readings: Mapping[str, datetime] = field(default_factory=dict)
    depth: int = 0


def path_times(paths: Sequence[tuple[tuple[str, ...], str]], outside: int) -> list[PathTime]:
    """For each clip of a tree, given as its folders from the file system's root and its stem. The first
    `outside` folders lead to the tree: they can give a date, but do not name a camera.

    >>> [found] = path_times([(("nvr", "2026-05-04", "door"), "07.15.00-07.30.00[M][0@0][0]")], 1)
    >>> found.camera, str(found.readings[YEAR_FIRST])
    (('door',), '2026-05-04 07:15:00')
    """
    folders = [_folders(parts, outside, True) for parts, _ in paths]
    found = [_path_time(each, stem.casefold()) for each, (_, stem) in zip(folders, paths, strict=True)]
    hours = (
        (each.hour, at.hour) for each, one in zip(folders, found, strict=True) for at in one.readings.values()
    )
    if any(folder not in (None, name) for folder, name in hours):
        # Those folders number cameras, not hours.
        found = [_path_time(_folders(parts, outside, False), stem.casefold()) for parts, stem in paths]
    if _are_counters([each for each in found if each.readings and not each.is_folders]):
        days = (next((str(at.date()) for at in each.readings.values()), each.day) for each in found)
        return [replace(each, readings={}, day=day) for each, day in zip(found, days, strict=True)]
    return found


def _are_counters(found: Sequence[PathTime]) -> bool:
    """2026-05-04_0001 and 2026-05-04_000001, and those that follow, are not just after midnight."""
    ticks = set()
    for each in found:
        at = next(iter(each.readings.values()))
        if at.hour or at.tzinfo:
            return False
        ticks.add((60 * at.minute + at.second) // each.precision)
    return 1 in ticks and (len(ticks) == 1 or max(ticks) <= len(ticks))


def _path_time(folders: _Folders, stem: str) -> PathTime:
    is_substream = bool(SUBSTREAM.search(stem))
    # Xiaomi adds the Unix time to the minute and second, which would then pass for a camera's name.
    is_within_hour = folders.hour is not None and WITHIN_HOUR.fullmatch(stem)
    if named := (None if is_within_hour else _in_name(stem)) or _in_name_and_folders(stem, folders):
        readings, precision, (start, stop) = named
        # The folder's date settles one that is ambiguous in the name.
        readings = {
            order: at for order, at in readings.items() if at.date() in folders.dates.values()
        } or readings
        words, numbers = _camera_words(f"{stem[:start]}|{stem[stop:]}")
        others = (name for name in folders.others if not SORTING_FOLDER.fullmatch(name.casefold()))
        return PathTime((*others, *words), readings, precision, False, numbers, is_substream)
    camera = (*folders.others, *NUMBERED_CAMERA.findall(stem))
    readings = folders.readings
    if not readings and folders.hour is not None:
        readings = _on(folders.dates, time(folders.hour))
    if readings and folders.depth <= 1:
        return PathTime(camera, readings, is_folders=True)
    return PathTime(camera, day=str(min(folders.dates.values(), default="")))


_Found = tuple[Mapping[str, datetime], float, tuple[int, int]]


def _in_name(name: str) -> _Found | None:
    """The readings, their precision, and where in `name` they stand."""
    found = []
    for match in DATE_AND_CLOCK.finditer(name):
        has_year = (
            bool(re.search(rf"^{_YEAR}\D?\d+\D?\d\d|\D{_YEAR}$", match["date"])) and len(match["date"]) > 6
        )
        # With a short year, only a time to the second makes it likely that the digits are a date at all.
        is_likely = has_year or (match["second"] and (match["joint"] or not match["fraction"]))
        if is_likely and (clock := _clock(match)) and (dates := _dates(match["date"])):
            found.append((has_year, (_on(dates, clock), 1 if match["second"] else 60, _span(match, clock))))
    if found:
        return max(found, key=lambda each: each[0])[1]
    if match := UNIX_TIME.search(name):  # type: ignore[assignment]
        return (
            {YEAR_FIRST: datetime.fromtimestamp(float(f"{match[1]}.{match[2] or 0}"), UTC)},
            1,
            match.span(),
        )
    return None


def _in_name_and_folders(name: str, folders: _Folders) -> _Found | None:
    if not folders.dates:
        return None
    if folders.hour is not None and (within := WITHIN_HOUR.fullmatch(name)):
        is_frigate = folders.depth == 1 and name[2:3] == "."
        clock = time(folders.hour, int(within[1]), int(within[2] or 0), tzinfo=UTC if is_frigate else None)
        # 13-05 in the folder 13 could also be five past one.
        if is_frigate or not within[2] or "m" in name or name[2] == "." or int(within[1]) != folders.hour:
            return _on(folders.dates, clock), 1 if within[2] else 60, within.span()
    for match in CLOCK.finditer(name):
        # Four digits among other words, or nine in a row, are more likely a serial number.
        is_likely = (match["second"] or match["all"] == name) and (match["mark"] or not match["fraction"])
        if is_likely and (found := _clock(match)):
            return _on(folders.dates, found), 1 if match["second"] else 60, _span(match, found)
    return None


def _on(dates: Mapping[str, date], clock: time) -> dict[str, datetime]:
    return {order: datetime.combine(day, clock) for order, day in dates.items()}


def _span(match: re.Match[str], clock: time) -> tuple[int, int]:
    is_unused = match["offset"] and not clock.tzinfo
    return match.start("all"), match.start("offset") if is_unused else match.end("all")


def _clock(match: re.Match[str]) -> time | None:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"] and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    if hour > 23 or minute > 59 or second > 59:
        return None
    microsecond = int((match["fraction"] or "").lstrip(".").ljust(6, "0"))
    return time(hour, minute, second, microsecond, _zone(match))


def _zone(match: re.Match[str]) -> tzinfo | None:
    offset = match["offset"] or ""
    # Outside ISO 8601's form, -0800 is as likely to be the time at which the clip ends.
    if not offset or (re.match(r"-\d", offset) and match.groupdict().get("joint") != "t"):
        return None
    if not (parts := re.search(r"([+-])(\d\d)\D?(\d\d)", offset)):
        return UTC
    return timezone(int(f"{parts[1]}1") * timedelta(hours=int(parts[2]), minutes=int(parts[3])))


@lru_cache(maxsize=1024)
def _dates(text: str) -> dict[str, date]:
    """The valid dates that `text` can be, by the order of their parts."""
    parts, digits = re.findall(r"\d+", text), re.sub(r"\D", "", text)
    long = len(digits) - 4
    first = parts if len(parts) == 3 else [digits[:long], digits[long:-2], digits[-2:]]
    last = parts if len(parts) == 3 else [digits[:2], digits[2:4], digits[4:]]
    orders = {YEAR_FIRST: first, DAY_FIRST: last[::-1], MONTH_FIRST: [last[2], last[0], last[1]]}
    dates = {}
    for order, (year, month, day) in orders.items():
        is_recent = len(year) == 2 and 10 <= int(year) <= date.today().year % 100
        if (is_recent or re.fullmatch(_YEAR, year)) and len(day) <= 2:
            with suppress(ValueError):
                dates[order] = date(int(year) + 2000 * is_recent, int(month), int(day))
    return dates


@lru_cache(maxsize=1024)
def _folders(parts: tuple[str, ...], outside: int, with_hours: bool) -> _Folders:
    # 2026/05/04 becomes one name, followed by empty ones so that the others keep their places.
    text = NESTED_DATE.sub(lambda it: f"{it[1]}-{it[2]}-{it[3]}" + "/" * it[0].count("/"), "/".join(parts))
    found, others = _Folders(()), []
    for index, name in enumerate(text.split("/")):
        lower, rest = name.casefold(), name
        if (full := _in_name(lower)) and full[1] == 1:
            dates = {order: reading.date() for order, reading in full[0].items()}
            found, rest = _Folders((), dates, None, full[0]), lower[: full[2][0]] + lower[full[2][1] :]
        elif (match := DATE_FOLDER.search(lower)) and _is_date_folder(match, lower):
            hour = int(match["hour"]) if match["hour"] and with_hours else None
            end = match.end("date") if hour is None else match.end()
            found, rest = _Folders((), _dates(match["date"]), hour), lower[: match.start()] + lower[end:]
        elif with_hours and found.dates and found.hour is None and (at := HOUR_FOLDER.fullmatch(lower)):
            found, rest = _Folders((), found.dates, int(at[1])), ""
        elif name:
            found = replace(found, depth=found.depth + 1)
        if index >= outside and (rest := rest.strip("-_ .")) and not CARD_FOLDER.fullmatch(lower):
            others.append(rest)
    return replace(found, others=tuple(others))


def _is_date_folder(match: re.Match[str], name: str) -> bool:
    """Six digits among others are a serial number."""
    return bool(_dates(match["date"])) and (len(match["date"]) > 6 or match["date"] == name)


def _camera_words(name: str) -> tuple[list[str], tuple[int, ...]]:
    """What names the camera in `name`, whose time is replaced by "|", and the other numbers in it."""
    name = FLAGS.sub("", END_TIME.sub("", name))
    event = MOTION_EVENT.search(name)
    before, _, after = MOTION_EVENT.sub("", name).partition("|")
    # A number before the time is a channel. One after it is a counter, unless a word says otherwise.
    numbered, after = NUMBERED_CAMERA.findall(after), NUMBERED_CAMERA.sub("", after)
    words = [before.strip("-_ ."), *numbered, *re.findall(r"[^\W\d_]+", after)]
    numbers = re.findall(r"\d+", event[0] if event else after)
    return ["_".join(filter(None, words))] if any(words) else [], tuple(map(int, numbers))
