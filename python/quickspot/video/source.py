"""What a source is: a path, a URL, or the number of a camera on this machine."""

import binascii
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..base.paths import PathLike
from ..base.urls import is_url, public_url

Source = PathLike | int

# A part of a URL such as password=x or token=x. Some recorders join their settings with _, and not with &.
NAMED_SECRET = re.compile(
    r"(?:pas|pw|secret|token|key|auth|sig|session|expire|use?r|login|account)[a-z-]*[=:].*?(?=[&;]|_[a-z]+=|$)",
    re.IGNORECASE,
)


def listed(sources: Source | Iterable[Source]) -> list[Source]:
    every = [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else list(sources)
    for source in every:
        check_source(source)
    return every


def check_source(source: object) -> None:
    if not isinstance(source, str | int | os.PathLike):
        raise TypeError(f"source must be a path, a camera number or a URL, not {type(source).__name__}")


def camera_number(source: Source) -> int | None:
    if isinstance(source, str) and source.isdecimal() and not Path(source).exists():
        return int(source)
    return source if isinstance(source, int) else None


def is_live(source: Source) -> bool:
    """Whether it is a camera or a URL. Only opening a URL tells whether it is a file's."""
    return camera_number(source) is not None or is_url(str(source))


def source_name(source: Source) -> str:
    """Safe to publish."""
    if (camera := camera_number(source)) is not None:
        return f"camera {camera}"
    return public_url(str(source)) if is_url(str(source)) else str(source)


def address_checksum(source: Source, is_file: bool = False) -> int | None:
    """Tells apart the URLs of one host, whose paths may not be stored. None for any other source.

    The login and named secrets are left out, so a new password changes nothing. For a camera it has only 16
    bits, which tell all channel numbers apart and cannot give away a key in the path.

    >>> address_checksum("rtsp://a:old@nvr/1?token=x") == address_checksum("rtsp://a:new@nvr/1?token=y")
    True
    """
    if not is_url(url := str(source)):
        return None
    address, _, query = url.partition("://")[2].partition("?")
    public = "/".join(NAMED_SECRET.sub("", part) for part in (*address.split("/")[1:], query) if part)
    # An @ that is left ends a password with a / or ? in it.
    kept = public.rpartition("@")[2].encode(errors="backslashreplace")
    return binascii.crc32(kept) if is_file else binascii.crc_hqx(kept, 0)
